"""What an operator lets the strategy do: how much it may try, and how soon it may switch.

The limits stand outside the model. They apply no matter what it believes, and no fit resets them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

REST = 4.0  # after `max_trial_steps`, rivals wait REST √t steps, or the limit only adds switches


class Limits(NamedTuple):
    max_trial_steps: int
    trial_share: float
    min_turn_steps: int

    @property
    def has_budget(self) -> bool:
        return self.trial_share < 1


@dataclass(slots=True)
class Turn:
    """Who drives, and what has been used of the limits."""

    expert: str = ""
    steps: int = 0
    rival_steps: int = 0
    """How many of the turn's latest steps the expert drove as a rival."""
    debt: float = 0.0
    """Steps of trials still to be paid off, at `trial_share` per step. No trial begins until this
    is 0, and no credit is saved up. So in any span of time, rivals drive for at most that share
    plus one trial."""
    rest: int = 0
    """Steps until a rival may drive again."""
    held: int = 0
    """Steps until the turn is old enough to end."""

    def holder(self, available: Sequence[str]) -> str | None:
        return self.expert if self.held and self.expert in available else None

    def give_to(self, expert: str, limits: Limits) -> None:
        if expert != self.expert:
            self.expert, self.steps, self.rival_steps = expert, 0, 0
            self.held = limits.min_turn_steps

    def spend(self, steps: int, is_rival: bool, limits: Limits, now: int) -> None:
        self.steps += steps
        self.rival_steps = self.rival_steps + steps if is_rival else 0
        if self.held or self.rest:
            self.held, self.rest = max(0, self.held - steps), max(0, self.rest - steps)
        if self.debt or is_rival:
            self.debt = max(0.0, self.debt + steps * (is_rival - limits.trial_share))
        if self.rival_steps >= limits.max_trial_steps:
            self.rest = int(REST * math.sqrt(now))
