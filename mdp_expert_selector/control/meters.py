"""From the values on a term's topic to the amounts that count, for the modes that need memory."""

from __future__ import annotations

import math

WRAP_REACH = 16  # a step across the end of an integer's range is a wrap, if under this part of it
LEAP = 10  # times the largest step so far; no gauge falls that much at once


class Edges:
    """Each turn to true counts 1.

    A first true may be a switch that has long been pressed. So it counts only once a false follows
    it directly, as from a publisher that speaks on each change.
    """

    def __init__(self) -> None:
        self._was_true: bool | None = None
        self._is_owed = False

    def take_as_released(self) -> None:
        """Its publisher has been silent, so the first true is news."""
        self._was_true = bool(self._was_true)

    def count(self, value: float) -> float:
        if math.isnan(value):
            return value
        was_true, self._was_true = self._was_true, bool(value)
        was_owed, self._is_owed = self._is_owed, was_true is None and bool(value)
        return float(was_true is False if value else was_owed)


class Changes:
    """The rise since the last reading. A counter may wrap or restart, and a gauge may fall.

    Args:
        bits: The size of the field, if it is an integer.
    """

    def __init__(self, bits: int = 0) -> None:
        self._range = 2**bits if bits else 0
        self._last: float | None = None
        self._before_restart: float | None = None
        self._largest_step = 0.0
        self._has_fallen, self._is_whole = False, True

    @property
    def counts_events(self) -> bool:
        """Whether it counts deliveries or the like, and does not drift as a battery does."""
        return self._is_whole and not self._has_fallen

    def start_at(self, value: float) -> None:
        """Take a reading that is no news."""
        if math.isfinite(value):
            self._last = value

    def count(self, value: float) -> float:
        if not math.isfinite(value):
            return math.nan
        last, self._last = self._last, value
        self._is_whole &= value == int(value)
        if last is None or value == last:
            return 0.0
        before, self._before_restart = self._before_restart, None
        rise = self._unwrapped(value - last)
        is_leap = abs(rise) > LEAP * self._largest_step
        if before is not None and is_leap and abs(value - before) * LEAP < abs(rise):
            return value - before - last  # It did not restart. It read zero for a while.
        if rise == value - last and self._has_restarted(last, value):
            self._before_restart = last
            return value
        self._largest_step = max(self._largest_step, abs(rise))
        self._has_fallen |= rise < 0
        return rise

    def _unwrapped(self, rise: float) -> float:
        around = rise - math.copysign(self._range, rise)
        return around if abs(around) * WRAP_REACH < self._range else rise

    def _has_restarted(self, last: float, value: float) -> bool:
        """It is back near zero. One that has shown that it can fall must have leapt there."""
        if self._has_fallen:
            return abs(value) * LEAP < abs(last) and abs(last - value) > LEAP * self._largest_step
        return 0 <= value < last / (2 if self._largest_step else 4)
