"""Cutting a stream of rewards into steps of equal duration."""

from __future__ import annotations

import math


class StepClock:
    """Runs while an expert drives. A step is the mean of its samples, or the sum of its events.

    So a score depends on time driven, not on how often anything is published.
    """

    def __init__(self, period: float, events: bool) -> None:
        self.period = period
        self.running = False
        self.ends = math.inf
        """When the step in progress ends; never, while the clock is stopped."""
        self._events = events
        self._total, self._count = 0.0, 0

    def start(self, now: float) -> None:
        self.running, self.ends = True, now + self.period

    def add(self, reward: float) -> None:
        self._total += reward
        self._count += 1

    def next(self) -> float | None:
        """Finish the step and begin the next. A step with no sample has no reward."""
        self.ends += self.period
        reward = self._take()
        return 0.0 if reward is None and self._events else reward

    def stop(self) -> float | None:
        """Stop in mid-step, and return what has been gathered."""
        self.running, self.ends = False, math.inf
        return self._take()

    def _take(self) -> float | None:
        total, count = self._total, self._count
        self._total, self._count = 0.0, 0
        if count == 0:
            return None
        return total if self._events else total / count
