"""What a selector had learned by the end of its record, replayed from its last snapshot."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from mdp_expert_selector.analysis.recording import RecordedRun
from mdp_expert_selector.analysis.replay import Replay
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record.batch import Batch
from mdp_expert_selector.selection import Selector


class LastState:
    def __init__(self) -> None:
        self._whole: list[tuple[RecordedRun, Batch]] = []
        self._begun: list[tuple[RecordedRun, Batch]] = []
        """The batches since a snapshot whose parts are still coming."""
        self.is_final = False
        """False if a gap has cut the last snapshot off from the end."""

    def add(self, run: RecordedRun, batch: Batch) -> None:
        for kept in (self._whole, self._begun):
            if kept and kept[-1][0] is run and kept[-1][1].number + 1 == batch.number:
                kept.append((run, batch))
        if batch.snapshot:
            self._begun = [(run, batch)]
        is_whole = (batch.snapshot and batch.snapshot.state) or (batch.part and batch.part.is_last)
        if is_whole and self._begun and self._begun[-1][1] is batch:
            self._whole, self._begun = self._begun, []
        self.is_final = bool(self._whole) and self._whole[-1][1] is batch

    @cached_property
    def replay(self) -> Replay | None:
        """Use it only after all batches are added. None if no snapshot can be read."""
        with suppress(InputError, IndexError):
            replayed = Replay(self._whole[0][0], {}, follows=True)
            for _, batch in self._whole:
                replayed.add(batch)
            return replayed if replayed.selector else None
        return None

    @property
    def selector(self) -> Selector | None:
        return self.replay.selector if self.replay else None
