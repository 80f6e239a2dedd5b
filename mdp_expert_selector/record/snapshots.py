"""Putting the selector's state into the record, so that a replay can start there.

A small state rides whole in one batch. A large one is compressed and spread over many, so that the
record's rate does not grow with what has been learned.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable
from contextlib import suppress

from mdp_expert_selector.record.background import Background
from mdp_expert_selector.record.batch import Part
from mdp_expert_selector.record.checkpoint import MAX_STATE_BYTES
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.stored import OBJECT, Json

# rosbag2 subscribes with a depth of 10, so any 10 batches should hold a place to start a replay.
BATCHES_PER_SNAPSHOT = 10
SMALL, SMALL_AT_FIRST = 64, 1000  # experts times situations, of about 200 bytes each
PART = 3500  # characters; 7 kB/s at two batches a second
LAST_PART = 2_000_000  # at shutdown, so that a short run from a checkpoint can be replayed
LEAST_PAUSE, PAUSE_PER_PART = 120, 3  # batches from a large snapshot's end until the next
LAST_WAIT = 0.5  # seconds


class Snapshots:
    def __init__(self, selector: Selector) -> None:
        self._selector = selector
        self._packing: Background | None = None
        self._sent = self._pause = 0
        self._is_first = False

    def is_due(self, number: int) -> bool:
        self._pause = max(0, self._pause - 1)
        return number % BATCHES_PER_SNAPSHOT == 0 and not self._packing and not self._pause

    def take(self, number: int) -> Json | None:
        """The state as it is now, or None if it will follow in parts."""
        self._is_first = number == 0
        if self._selector.size <= (SMALL_AT_FIRST if self._is_first else SMALL):
            return self._selector.state()
        self._sent, self._pause = 0, LEAST_PAUSE
        with suppress(OSError):  # Then no parts come, and a replay starts at the next snapshot.
            self._packing = Background(lambda: _pack(self._selector.state()))
        return None

    def next_part(self, is_closing: bool) -> Part | None:
        packing, wants_all = self._packing, is_closing and self._is_first
        if packing and is_closing:
            packing.wait(LAST_WAIT if wants_all else 0)
            packing.cancel()
        if packing is None or not packing.is_done:
            return None
        packed, start = packing.result or b"", self._sent
        self._sent += LAST_PART if wants_all and len(packed) - start <= LAST_PART else PART
        if is_last := self._sent >= len(packed):
            self._packing, self._pause = None, LEAST_PAUSE + PAUSE_PER_PART * len(packed) // PART
        return Part(packed[start : self._sent].decode(), is_last) if packed else None


def _pack(state: Json) -> bytes:
    return base64.b64encode(zlib.compress(json.dumps(state, separators=(",", ":")).encode()))


def unpack(parts: Iterable[Part]) -> Json:
    """The state that some parts make up. Raises ValueError if they are damaged."""
    try:
        unpacker = zlib.decompressobj()
        packed = base64.b64decode("".join(part.data for part in parts))
        state = json.loads(unpacker.decompress(packed, MAX_STATE_BYTES))
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from None
    return OBJECT.read(state)
