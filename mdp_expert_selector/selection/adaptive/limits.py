"""What an operator lets the strategy do: how much it may try, and how soon it may switch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Limits(NamedTuple):
    max_trial_steps: int
    trial_share: float
    min_turn_steps: int

    @property
    def has_budget(self) -> bool:
        return self.trial_share < 1


@dataclass(slots=True)
class Budget:
    """A trial is borrowed, and none begins until the last is paid off at `trial_share` per step.

    Nothing is saved up. So in any stretch of time, rivals drive for that share plus one trial.
    """

    debt: float = 0.0

    def spend(self, steps: int, is_rival: bool, share: float) -> None:
        self.debt = max(0.0, self.debt + steps * (is_rival - share))


@dataclass(slots=True)
class Hold:
    """The expert whose turn is too young to end."""

    expert: str = ""
    steps_left: int = 0

    def holder(self, available: Sequence[str]) -> str | None:
        return self.expert if self.steps_left and self.expert in available else None

    def chosen(self, expert: str, least_steps: int) -> None:
        if not least_steps:
            self.expert, self.steps_left = "", 0
        elif expert != self.expert:
            self.expert, self.steps_left = expert, least_steps

    def pass_steps(self, steps: int) -> None:
        self.steps_left = max(0, self.steps_left - steps)
