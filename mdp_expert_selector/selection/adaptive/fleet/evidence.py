"""The format of `Selector.evidence()`. docs/formats.md describes it.

A robot takes in a hundred of these a minute between its commands. So the table is packed, and a
receiver reads only the rows of the situations that it comes to.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_expert_selector.selection.situation import BLIND, SITUATION, Situation
from mdp_expert_selector.selection.strategy import LARGEST_REWARD, Mode
from mdp_expert_selector.stored import (
    COUNT,
    OBJECT,
    REAL,
    TEXT,
    Json,
    Layout,
    MalformedError,
    by_value,
    list_of,
)

VERSION = 1
MAX_ROWS, MAX_LABEL_BYTES, MAX_EXPERTS = 16_000, 150_000, 256
ROW = np.dtype(
    [
        ("expert", "u1"),  # Its place in `experts`.
        ("changes", "u1"),  # How often the sender has seen the situation change.
        ("root_steps", "<f2"),  # The square root keeps them within a half float.
        ("mean", "<f2"),  # Reward per step. This and the next are in `unit`s.
        ("noise", "<f2"),  # The mean's standard error, times `root_steps`.
        ("pace", "<f2"),  # Visits per step; 0 if unknown.
    ]
)
COLUMNS = ROW.names or ()
LARGEST_HALF = 60_000.0


@dataclass(frozen=True)
class Evidence:
    mode: Mode
    experts: list[str]
    steps: int
    level: float
    """Its reward per step on the whole, for which a `mean` of 0 stands."""
    unit: float
    spread: float
    """The standard deviation by which its experts differ, in units. 0 if it cannot tell yet."""
    steering: float
    """From 0 to 1: how far it counts where a visit leads, and how soon."""
    table: str
    history: str = ""
    """That of the checkpoint which it was taken from, if it was."""


_LAYOUT = Layout(
    Evidence,
    mode=by_value(Mode),
    experts=list_of(TEXT),
    steps=COUNT,
    level=REAL,
    unit=REAL,
    spread=REAL,
    steering=REAL,
    table=TEXT,
    history=TEXT,
)


def write_evidence(evidence: Evidence) -> Json:
    return {"version": VERSION, **_LAYOUT.write(evidence)}


def read_evidence(data: Any) -> Evidence:
    """Raises ValueError if it is none. The table is checked when it is unpacked."""
    if OBJECT.read(data).get("version") != VERSION:
        raise MalformedError(f"version {VERSION}", data.get("version"))
    evidence = _LAYOUT.read(data)
    largest = max(abs(evidence.level), evidence.unit, evidence.spread * evidence.unit)
    if (
        evidence.unit <= 0
        or evidence.spread < 0
        or not 0 <= evidence.steering <= 1
        or largest > 2 * LARGEST_REWARD
    ):
        raise MalformedError("a level, unit and spread that rewards can have", largest)
    if (
        len(evidence.experts) > MAX_EXPERTS
        or len(evidence.table + evidence.history) > 2 * _MAX_BYTES
    ):
        raise MalformedError("less", evidence.table)
    return evidence


def key_of(situation: Situation) -> bytes:
    return json.dumps(situation, separators=(",", ":")).encode()


def situation_of(key: bytes) -> Situation:
    """A key that stands for none is never looked up, and counts as blind here."""
    try:
        return SITUATION.read(json.loads(key))
    except (ValueError, RecursionError):
        return BLIND


def pack(rows_by_key: Mapping[bytes, Sequence[tuple[float, ...]]]) -> str:
    """A line of JSON for each situation, an empty line, their counts of rows, and the rows."""
    flat = [row for rows in rows_by_key.values() for row in rows]
    numbers = np.array(flat, float).reshape(-1, len(COLUMNS)).clip(-LARGEST_HALF, LARGEST_HALF)
    table = np.rec.fromarrays(list(numbers.T), dtype=ROW)
    counts = bytes([len(rows) - 1 for rows in rows_by_key.values()])
    packed = b"\n".join(rows_by_key) + b"\n\n" + counts + table.tobytes()
    return base64.b64encode(zlib.compress(packed)).decode()


def unpack(evidence: Evidence, experts: Sequence[str]) -> dict[bytes, bytes]:
    """The rows of each situation. `expert` counts in our list; a stranger's have no steps."""
    try:
        unpacker = zlib.decompressobj()
        packed = unpacker.decompress(base64.b64decode(evidence.table), _MAX_BYTES)
    except (zlib.error, ValueError):
        raise MalformedError("a table", evidence.table) from None
    labels, _, numbers = packed.partition(b"\n\n")
    keys = labels.split(b"\n") if labels else []
    ends = (np.frombuffer(numbers[: len(keys)], "u1").astype(int) + 1).cumsum() * ROW.itemsize
    size = int(ends[-1]) if len(ends) else 0
    if not unpacker.eof or len(numbers) != len(keys) + size or size > MAX_ROWS * ROW.itemsize:
        raise MalformedError("a whole table", evidence.table)
    rows = np.frombuffer(numbers, ROW, offset=len(keys)).copy()
    halves = rows.view("u1").reshape(len(rows), ROW.itemsize)[:, 3::2]
    is_finite = not ((halves & 0x7C) == 0x7C).any()  # By their exponents, which is far quicker.
    if not is_finite or (rows["expert"] >= len(evidence.experts)).any():
        raise MalformedError("finite numbers of listed experts", evidence.table)
    if evidence.experts != list(experts):
        ours = {name: place for place, name in enumerate(experts[:MAX_EXPERTS])}
        places = np.array([ours.get(name, -1) for name in evidence.experts], int)[rows["expert"]]
        rows["expert"], rows["root_steps"][places < 0] = np.maximum(places, 0), 0
    data, stops = rows.tobytes(), ends.tolist()
    return {key: data[a:b] for key, a, b in zip(keys, [0, *stops], stops, strict=False)}


_MAX_BYTES = MAX_LABEL_BYTES + MAX_ROWS * (ROW.itemsize + 2) + 2
