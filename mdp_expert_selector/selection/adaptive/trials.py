"""Scheduled trials of rivals with low bounds, since a rival may have improved or start slowly.

Costs are in *gains*: what a better expert might earn per step. The time between trials grows
with the square root of the run's age. That balances their cost against noticing a change late.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt

from mdp_expert_selector.selection.strategy import Choice, Reason

LEAST_GAP, LARGEST_GAP = 0.1, 3.0  # gains; even a trial of an equally good expert costs something
GAP_POWER = 2.5  # above 1, since a rival that is far behind is also less likely to catch up
SPACING = 4.0  # a rival waits this times √(age · rivals · situations · cost) steps for a trial
FIRST_RETRY = 50  # steps; the leader from before a change is tried each time the age doubles
HEAD_START = 5.0  # steps' worth of gain that a trial may lose before it is ended
LONG_TRIAL, LONG_TRIAL_GROWTH = 300, 5  # steps; and times the expert's longest turn so far
LONG_TRIAL_BUDGET, MATURE_AGE = 7.0, 20_000  # all long trials may cost 7 √(age · rivals)


def long_trial_budget(rivals: int, age: int) -> float:
    """The most that long trials may cost, in gains. It is less before MATURE_AGE, when short trials
    have more to find."""
    return LONG_TRIAL_BUDGET * sqrt(max(rivals, 0) * age * min(1, age / MATURE_AGE))


@dataclass
class TrialHistory:
    """What the trial schedule remembers about one expert."""

    last_trial: int = 0
    longest_turn: int = 0
    warm_up: int = 0
    """How many steps the expert was seen to need before it drives well."""


@dataclass
class Trial:
    choice: Choice
    steps_left: int
    """The trial lasts at least this many more steps, and then while `ahead` is positive."""
    ahead: float
    to_beat: float

    @property
    def goes_on(self) -> bool:
        return bool(self.steps_left) or self.ahead > 0

    def add(self, worth: float, steps: int) -> None:
        self.steps_left = max(0, self.steps_left - steps)
        self.ahead += worth - self.to_beat * steps


@dataclass
class Rivals:
    """What trials are planned from."""

    means: Mapping[str, float]
    best: float
    """The leader's mean."""
    gain: float

    def gap(self, name: str) -> float:
        return min(LARGEST_GAP, max(0.0, self.best - self.means[name]) / self.gain)

    def trial(self, name: str, reason: Reason, least_steps: int = 0) -> Trial:
        ahead = 0.0 if least_steps else HEAD_START * self.gain
        return Trial(Choice(name, reason), least_steps, ahead, self.best + LEAST_GAP * self.gain)


@dataclass
class TrialSchedule:
    habits: dict[str, TrialHistory] = field(default_factory=dict)
    since: int = 0
    """The step at which the leader last fell. The age counts from there."""
    long_trial_cost: float = 0.0

    def habits_of(self, expert: str) -> TrialHistory:
        return self.habits.get(expert) or self.habits.setdefault(expert, TrialHistory())

    def short_trial(
        self, rivals: Rivals, deposed: str | None, steps: float, now: int
    ) -> Trial | None:
        """`steps` is what it takes to try one rival in every situation."""
        age = now - self.since
        scale = SPACING * SPACING * age * len(rivals.means) * steps
        for name in rivals.means:
            waited = now - max(self.habits_of(name).last_trial, self.since)
            is_retry = name == deposed and waited > max(age / 2, FIRST_RETRY)
            if is_retry or waited * waited > scale * (rivals.gap(name) + LEAST_GAP) ** GAP_POWER:
                return rivals.trial(name, Reason.TRIAL)
        return None

    def long_trial(self, rivals: Rivals, now: int) -> Trial | None:
        """A long trial for the rival with the shortest turns, if the budget covers its cost."""
        name = min(rivals.means, key=lambda each: self.habits_of(each).longest_turn)
        steps = max(LONG_TRIAL, LONG_TRIAL_GROWTH * self.habits[name].longest_turn)
        cost = self.long_trial_cost + steps * (rivals.gap(name) ** 3 + 0.5)
        if cost > long_trial_budget(len(rivals.means), now - self.since):
            return None
        self.long_trial_cost = cost
        return rivals.trial(name, Reason.LONG_TRIAL, steps)
