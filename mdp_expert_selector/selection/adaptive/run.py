"""All that `adaptive_ucb` stores: the table, and the little that is in progress."""

from __future__ import annotations

from dataclasses import dataclass, field

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection.adaptive.conditions import ChangeDetector
from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.flicker import Flicker
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.adaptive.memory import Memory
from mdp_expert_selector.selection.adaptive.policy import Policy
from mdp_expert_selector.selection.adaptive.segmenter import Segmenter
from mdp_expert_selector.selection.situation import BLIND, Situation

MAX_PEERS = 1000
GONE = 36_000  # steps without news; only then does a peer make room for another


@dataclass
class Standing:
    """Of one expert."""

    last_situation: Situation | None = None
    """Where it was last scored. None while it is untried."""
    owed: dict[str, float] = field(default_factory=dict)
    """Late amounts by term, which wait for its next stretch."""


@dataclass
class Peers:
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """In the order of their latest news."""
    heard_at: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, evidence: Evidence, now: int) -> bool:
        """Says whether it was news. Raises ValueError, and changes nothing, if it is of no use."""
        if self.evidence.get(name) == evidence:
            return False
        is_full = name not in self.evidence and len(self.evidence) >= MAX_PEERS
        replaced = next(iter(self.evidence)) if is_full else name
        if is_full and now - self.heard_at.get(replaced, 0) < GONE:
            raise InputError(f"the limit is {MAX_PEERS:,} peers")
        evidence.experience()
        self.evidence.pop(replaced, None)
        self.heard_at.pop(replaced, None)
        self.evidence[name], self.heard_at[name] = evidence, now
        return True


@dataclass
class Run:
    segmenter: Segmenter = field(default_factory=Segmenter)
    memory: Memory = field(default_factory=Memory)
    detector: ChangeDetector = field(default_factory=ChangeDetector)
    route_detector: ChangeDetector = field(default_factory=ChangeDetector)
    """The first watches each expert's level, and this one the reward of the whole route."""
    policy: Policy = field(default_factory=Policy)
    flicker: Flicker = field(default_factory=Flicker)
    turn: Turn = field(default_factory=Turn)
    peers: Peers = field(default_factory=Peers)
    weights: dict[str, float] = field(default_factory=dict)
    is_outdated: bool = False
    """Whether the weights or the peers have changed, so that the next answer waits for a fit."""
    has_fallen: bool = False
    situation: Situation = BLIND
    visit_steps: int = 0
    length: int = 0
    is_rival: bool = False
    """These two are of the stretch in progress."""

    def check(self) -> None:
        """Raises ValueError if the parts do not fit together, as in a damaged state."""
        segmenter, memory = self.segmenter, self.memory
        columns, requests = (
            segmenter.columns,
            [each for each in (memory.fitted, memory.fitting) if each],
        )
        numbers = [*segmenter.spikes, *[usual.column for usual in segmenter.ranges.values()]]
        prefixes = [memory.table.columns, *[request.columns for request in requests]]
        all_onsets = [memory.onsets, *[request.onsets for request in requests]]
        if not (
            len(segmenter.sums) == len(columns)
            and all(number < len(columns) for number in numbers)
            and all(columns[number].term in segmenter.ranges for number in segmenter.spikes)
            and all(each and each == columns[: len(each)] for each in prefixes)
            and all(len(stretch.sums) <= len(columns) for stretch in memory.journal)
            and all(onsets and onsets[0].first == 0 for onsets in all_onsets)
            and all(request.stretches <= len(memory.journal) for request in requests)
            and all(n < len(request.columns) for request in requests for n in request.doubted)
        ):
            raise ValueError("its parts do not fit together")
        for evidence in self.peers.evidence.values():
            evidence.experience()
