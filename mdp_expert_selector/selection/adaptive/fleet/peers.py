"""The evidence of other robots, and how like this one each has proved to be."""

from __future__ import annotations

import statistics
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection.adaptive.fleet.evidence import (
    COLUMNS,
    ROW,
    Evidence,
    key_of,
    unpack,
)
from mdp_expert_selector.selection.adaptive.fleet.likeness import Likeness
from mdp_expert_selector.selection.situation import Situation

MAX_PEERS = 1000
MOST_CONSULTED = 100  # in one place, by the latest news; more would delay a command
GONE = 36_000  # steps without news; only then does a peer make room for another


@dataclass
class Peer:
    evidence: Evidence
    heard_at: int
    """Our step at which it last had news."""
    likeness: Likeness = field(default_factory=Likeness)
    rows: dict[bytes, bytes] | None = field(default=None, compare=False)
    """The table, once it is unpacked."""


class Reports(NamedTuple):
    """What the peers that know a situation say of it. Each matrix is by peer and expert."""

    peers: list[Likeness]
    heard_at: Any
    changes: Any
    steps: Any
    """0 where a peer has not tried an expert."""
    means: Any
    noises: Any
    """σ²: a mean varies by this over its steps."""
    paces: Any


@dataclass
class Fleet:
    peers: dict[str, Peer] = field(default_factory=dict)
    news: int = 0
    """How often a merge has brought any."""
    likeness: Likeness = field(default_factory=Likeness)
    """Of the peers' consensus, as a forecast of our own means."""
    spread: float = field(default=0.0, init=False, compare=False)
    """The peers' median of the variance by which experts differ."""
    rate: float = field(default=0.0, init=False, compare=False)
    """Their reward per step."""
    steering: float = field(default=0.0, init=False, compare=False)
    """Nearly the highest of theirs, since the first to be paid are the first to know."""
    signature: int = field(default=0, init=False, compare=False)
    """Of the peers' names. It differs between the robots of a fleet, since each lacks its own."""

    def __post_init__(self) -> None:
        spreads = [(p.evidence.spread * p.evidence.unit) ** 2 for p in self.peers.values()]
        driven = [peer.evidence for peer in self.peers.values() if peer.evidence.steps]
        trim = (len(driven) + 7) // 10  # So one of three or more cannot set either.
        rates = sorted([each.level for each in driven] or [0.0])
        self.rate = statistics.fmean(rates[trim : len(rates) - trim])
        self.steering = sorted([each.steering for each in driven] or [0.0])[-1 - trim]
        self.signature = zlib.crc32(ascii(sorted(self.peers)).encode())
        self.spread = statistics.median_low([each for each in spreads if each] or [0.0])

    @property
    def tried(self) -> set[str]:
        return set().union(*[peer.evidence.experts for peer in self.peers.values()])

    def merge(self, name: str, evidence: Evidence, experts: Sequence[str], now: int) -> bool:
        """Raises ValueError, and changes nothing, if the evidence is damaged or has no room."""
        peer = self.peers.get(name)
        if peer and peer.evidence == evidence:
            return False
        if peer is None and len(self.peers) >= MAX_PEERS:
            oldest = min(self.peers, key=lambda each: self.peers[each].heard_at)
            if now - self.peers[oldest].heard_at < GONE:
                raise InputError(f"the limit is {MAX_PEERS:,} peers")
        rows = unpack(evidence, experts)
        if peer is None:
            if len(self.peers) >= MAX_PEERS:
                del self.peers[oldest]
            peer = self.peers[name] = Peer(evidence, now)
        peer.evidence, peer.heard_at, peer.rows = evidence, now, rows
        self.news += 1
        self.__post_init__()
        return True

    def unpack_all(self, experts: Sequence[str]) -> None:
        for peer in self.peers.values():
            peer.rows = unpack(peer.evidence, experts)

    def reports(self, situation: Situation, experts: int) -> Reports | None:
        key = key_of(situation)
        peers = [peer for peer in self.peers.values() if peer.rows and key in peer.rows]
        if len(peers) > MOST_CONSULTED:
            peers = sorted(peers, key=lambda peer: peer.heard_at)[-MOST_CONSULTED:]
        packed = [peer.rows[key] for peer in peers if peer.rows]
        rows = np.frombuffer(b"".join(packed), ROW)
        whose = np.repeat(np.arange(len(peers)), [len(each) // ROW.itemsize for each in packed])
        is_ours = rows["root_steps"] > 0
        rows, whose = rows[is_ours], whose[is_ours]
        if not len(rows):
            return None
        table = np.zeros((len(COLUMNS) - 1, len(peers), experts))
        for matrix, column in zip(table, COLUMNS[1:], strict=True):
            matrix[whose, rows["expert"]] = rows[column]
        changes, root_steps, means, noises, paces = table
        heads = [(peer.evidence.level, peer.evidence.unit, peer.heard_at) for peer in peers]
        level, unit, heard_at = np.array(heads).T[..., None]
        scaled = (level + unit * means, (unit * noises) ** 2)
        return Reports(
            [peer.likeness for peer in peers],
            heard_at,
            changes.max(axis=1),
            root_steps**2,
            *scaled,
            paces,
        )
