"""Keeping an expert that fails from driving, for longer after each failure."""

from __future__ import annotations

from typing import NamedTuple


class RestLengths(NamedTuple):
    """The lengths of a back-off, all in one unit."""

    first_rest: float
    longest_rest: float
    halving: float
    """This amount of driving without a failure halves an expert's next rest."""


IN_SECONDS = RestLengths(first_rest=1.0, longest_rest=600.0, halving=60.0)
IN_EPISODES = RestLengths(first_rest=1.0, longest_rest=64.0, halving=1.0)


class BackOff:
    """Exponential back-off. Rewards cannot show failures such as an expert that suddenly stops."""

    def __init__(self, pace: RestLengths) -> None:
        self.now = 0.0
        """The time, in seconds or episodes like `pace`. The scorer advances it."""
        self._pace = pace
        self._rests_until: dict[str, float] = {}
        self._next_rest: dict[str, float] = {}

    def resting(self) -> set[str]:
        return {expert for expert, end in self._rests_until.items() if self.now < end}

    def rest(self, expert: str, least: float = 0.0) -> None:
        rest = max(self._next_rest.get(expert, self._pace.first_rest), least)
        rest = min(rest, self._pace.longest_rest)
        self._rests_until[expert] = self.now + rest
        self._next_rest[expert] = min(2 * rest, self._pace.longest_rest)

    def drove_well(self, expert: str, length: float) -> None:
        if expert in self._next_rest:
            shorter = self._next_rest[expert] / 2 ** (length / self._pace.halving)
            self._next_rest[expert] = max(self._pace.first_rest, shorter)

    def forget(self, expert: str) -> None:
        self._rests_until.pop(expert, None)
        self._next_rest.pop(expert, None)
