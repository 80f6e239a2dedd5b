"""Cutting a stream of rewards into steps of equal duration."""

from __future__ import annotations

import math
from typing import NamedTuple

from mdp_expert_selector.control.config import RewardConfig
from mdp_expert_selector.control.told_terms import ToldTerms
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

# Seconds after a stop. What a robot was paid is on its way at once, but a bump takes time to happen
# and to be reported. Later rewards may be the doing of an operator.
LATE_GAIN, LATE_PENALTY = 0.1, 0.5
LEAST_STREAM = 5  # steps with a sample; fewer could be one announcement, repeated


class Step(NamedTuple):
    reward: float
    values: dict[str, float]
    """The value of each term: the mean of a level, the change of a gauge, or else the sum."""


class StepClock:
    """Runs while an expert drives, and weighs the terms that it has gathered into one reward.

    So a score depends on time driven, not on how often anything is published.
    """

    def __init__(self, config: RewardConfig, told: ToldTerms) -> None:
        self.ends = math.inf
        """When the step in progress ends; never, while the clock is stopped."""
        self._told = told
        self._period, self._holds_levels = config.period, config.is_per_second
        self._levels = {name for name, term in config.terms.items() if term.is_level}
        self._held: dict[str, float] = {}
        self._gathered: dict[str, tuple[float, int]] = {}
        self._finished_until = -math.inf

    @property
    def weights(self) -> dict[str, float]:
        return self._told.step_weights

    @property
    def is_running(self) -> bool:
        return self.ends < math.inf

    @property
    def is_covered(self) -> bool:
        """Whether the step in progress has a sample of each level."""
        return self._levels <= self._gathered.keys()

    def start(self, now: float) -> None:
        self.ends = max(now, self._finished_until) + self._period

    def hold(self, term: str, value: float) -> None:
        """With `rewards`, keep a level's value until its next sample, so slow topics count too."""
        if self._holds_levels and term in self._levels:
            self._held[term] = value

    def add(self, term: str, value: float) -> None:
        total, count = self._gathered.get(term, (0.0, 0))
        self._gathered[term] = (total + value, count + 1)

    def next(self) -> Step | None:
        """Finish the step, even if it is early, and begin the next where it would have ended."""
        self._finished_until, self.ends = self.ends, self.ends + self._period
        return self._take()

    def is_ahead(self, now: float) -> bool:
        """Whether the step for this moment has been finished already."""
        return now < self._finished_until

    def stop(self) -> Step | None:
        """Stop in the middle of a step. That step counts only if a value arrived during it."""
        self.ends = math.inf
        return self._take() if self._gathered else None

    def take_events(self) -> dict[str, float]:
        """Remove and return the events gathered so far. The samples of levels are dropped."""
        gathered, self._gathered = self._gathered, {}
        return {term: total for term, (total, _) in gathered.items() if term not in self._levels}

    def _take(self) -> Step | None:
        """A step has no reward if a level has no value."""
        gathered, self._gathered = self._gathered, {}
        reward, values = 0.0, {}
        for term, weight in self.weights.items():
            total, count = gathered.get(term, (0.0, 0))
            if term not in self._levels:
                values[term] = total
            elif count or term in self._held:
                values[term] = total / count if count else self._held[term]
            else:
                return None
            reward += weight * values[term]
        return Step(min(max(reward, -LARGEST_REWARD), LARGEST_REWARD), values)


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
