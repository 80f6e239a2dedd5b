"""Noticing that the robot has nothing to do. What it earns then says nothing of the experts."""

from __future__ import annotations

import math
from collections.abc import Collection

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig

LONGEST_AFTERMATH = 30.0  # seconds; unloading may take this long, and then confirm a delivery


class Standstill:
    """A standstill begins when no live expert among the `counted` ones suggests motion."""

    def __init__(self, config: SelectorConfig, clock: Clock) -> None:
        self.mover = ""
        """The expert that last moved the robot."""
        self.counted: Collection[str] = config.experts
        self._clock = clock
        self._patience = config.reward.standstill if config.action.forwards else 0.0
        self._moves_until = dict.fromkeys(config.experts, 0.0)

    def heard(self, expert: str, is_stop: bool, live_until: float) -> None:
        if not is_stop:
            self._moves_until[expert] = live_until
        elif self._moves_until[expert] > self._clock.now:
            self._moves_until[expert] = self._clock.now

    @property
    def has_lasted(self) -> bool:
        return self._seconds() >= self._patience

    def cause_of_events(self, driver: str) -> str:
        """The expert to credit for an event now.

        That is the driver while the robot moves. In a standstill it is the expert that last moved
        the robot, and after a long standstill it is nobody.
        """
        seconds = self._seconds()
        if seconds < 0:
            return driver
        return "" if seconds >= self._patience + LONGEST_AFTERMATH else self.mover or driver

    def _seconds(self) -> float:
        if not self._patience:
            return -math.inf
        return self._clock.now - max(map(self._moves_until.__getitem__, self.counted), default=0.0)
