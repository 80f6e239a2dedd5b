"""Easing a velocity from the last driver's command to the next one's."""

from __future__ import annotations

import math
from collections.abc import Sequence

FIRST_STEP = 0.02  # seconds; the time step after a stop, however long the robot has stood


class Ramp:
    """Limits the acceleration of a linear or angular velocity, from a `switch` to its target."""

    def __init__(self, acceleration: float) -> None:
        self._is_on = False
        self._acceleration = acceleration
        self._sent: Sequence[float] = (0.0, 0.0, 0.0)
        self._sent_at: float | None = None

    def switch(self, is_smooth: bool) -> None:
        self._is_on = is_smooth and self._acceleration > 0

    def stopped(self) -> None:
        """The robot has stopped. An unfinished ramp continues from zero velocity."""
        self._sent, self._sent_at = (0.0, 0.0, 0.0), None

    def toward(self, target: Sequence[float], now: float) -> Sequence[float]:
        """What to send in place of the target."""
        if self._is_on:
            seconds = FIRST_STEP if self._sent_at is None else max(0.0, now - self._sent_at)
            reach, distance = self._acceleration * seconds, math.dist(self._sent, target)
            self._is_on = distance > reach
            if self._is_on:
                pairs = zip(self._sent, target, strict=True)
                target = [old + (new - old) * reach / distance for old, new in pairs]
        self._sent, self._sent_at = target, now
        return target
