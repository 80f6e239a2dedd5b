"""Compact stores for what a long record has millions of."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from mdp_expert_selector.selection import Reason
from mdp_expert_selector.validation.arrays import Array

T = TypeVar("T")
REASONS: list[Reason | None] = [None, *Reason]


class Moment(NamedTuple):
    step: int
    """The number of steps in this bag that were credited before this moment."""
    seconds: float
    """Since the first event. Jumps back in time are left out."""


class Block(NamedTuple):
    at: Moment
    expert: str
    reason: str
    steps: int


class Blocks:
    """All blocks, in under 20 bytes each. A block lasts until the next begins."""

    def __init__(self, experts: list[str], rewards: array[float]) -> None:
        self._experts, self._rewards = experts, rewards
        self._starts, self._seconds = array("I"), array("d")
        self._owners, self._reasons = array("I"), array("B")
        self._begins_turn = array("B")

    def append(self, at: Moment, expert: str, reason: Reason | None, begins_turn: bool) -> None:
        self._starts.append(at.step)
        self._seconds.append(at.seconds)
        self._owners.append(self._experts.index(expert))
        self._reasons.append(REASONS.index(reason))
        self._begins_turn.append(begins_turn)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int) -> Block:
        start = self._starts[index]
        end = self._starts[index + 1] if index + 1 < len(self) else len(self._rewards)
        expert, reason = self._experts[self._owners[index]], REASONS[self._reasons[index]]
        at = Moment(start, self._seconds[index])
        return Block(at, expert, str(reason or "not recorded"), end - start)

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    def turns(self) -> tuple[Array, Array]:
        """The first step and the expert's index of each turn, which a break also ends."""
        firsts = np.flatnonzero(self._begins_turn)
        return np.asarray(self._starts)[firsts].astype(int), np.asarray(self._owners)[firsts]

    def trial_steps(self) -> int:
        lengths = np.diff(np.asarray(self._starts), append=len(self._rewards))
        is_trial = np.array([bool(reason and reason.is_trial) for reason in REASONS])
        return int(lengths[is_trial[np.asarray(self._reasons)]].sum())

    def pinned(self) -> set[str]:
        is_pinned = np.asarray(self._reasons) == REASONS.index(Reason.PINNED)
        return {self._experts[n] for n in np.unique(np.asarray(self._owners)[is_pinned])}

    def switches(self) -> Array:
        """The indices of the blocks whose expert differs from the one before."""
        indices: Array = np.flatnonzero(np.diff(np.asarray(self._owners))) + 1
        return indices


class Thinned(Generic[T]):
    """Evenly spaced items of a stream, never more than a limit, and always the last."""

    def __init__(self, limit: int) -> None:
        self._kept: list[T] = []
        self._limit, self._stride, self._seen = limit, 1, 0

    def append(self, item: T) -> None:
        if self._seen % self._stride == 0:
            self._kept.append(item)
            if len(self._kept) > self._limit:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._seen += 1
        self._last = item

    def items(self) -> list[T]:
        is_complete = not self._kept or self._kept[-1] is self._last
        return self._kept if is_complete else [*self._kept, self._last]
