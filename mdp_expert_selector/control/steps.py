"""Cutting a stream of rewards into steps of equal duration."""

from __future__ import annotations

import math

from mdp_expert_selector.control.config import RewardConfig

# Seconds after a stop. What a robot was paid is on its way at once, but a bump takes time to happen
# and to be reported. Later rewards may be the doing of an operator.
LATE_GAIN, LATE_PENALTY = 0.1, 0.5
LEAST_STREAM = 5  # steps with a sample; fewer could be one announcement, repeated


class StepClock:
    """Runs while an expert drives. A step is the mean of its samples, or the sum of its events.

    So a score depends on time driven, not on how often anything is published.
    """

    def __init__(self, config: RewardConfig) -> None:
        self.ends = math.inf
        """When the step in progress ends; never, while the clock is stopped."""
        self._period, self._is_events = config.period, config.is_events
        self._total, self._count = 0.0, 0

    @property
    def is_running(self) -> bool:
        return self.ends < math.inf

    def start(self, now: float) -> None:
        self.ends = now + self._period

    def add(self, reward: float) -> None:
        self._total += reward
        self._count += 1

    def next(self) -> float | None:
        """Finish the step and begin the next. A step with no sample has no reward."""
        self.ends += self._period
        reward = self._take()
        return 0.0 if reward is None and self._is_events else reward

    def stop(self) -> float | None:
        """Stop in mid-step, and return what has been gathered."""
        self.ends = math.inf
        return self._take()

    def _take(self) -> float | None:
        total, count = self._total, self._count
        self._total, self._count = 0.0, 0
        if count == 0:
            return None
        return total if self._is_events else total / count


class Coverage:
    """Tells a stream of samples that broke off from a reward that is rare by nature."""

    def __init__(self) -> None:
        self._steps = self._sampled = 0
        self._usual = 0.0
        """The share of steps with a sample, if the reward has shown itself to be a stream."""

    def add(self, is_sampled: bool) -> None:
        self._steps += 1
        self._sampled += is_sampled

    def close_finds_gaps(self) -> bool:
        """End an episode, and say whether it had under half the usual samples."""
        steps, sampled, self._steps, self._sampled = self._steps, self._sampled, 0, 0
        if steps >= LEAST_STREAM and sampled < steps * self._usual / 2:
            return True
        if sampled >= max(LEAST_STREAM, steps / 2):
            self._usual = sampled / steps
        return False
