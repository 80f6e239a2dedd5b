"""Turning the values on a term's topic into amounts, for the modes `edges` and `changes`."""

from __future__ import annotations

import math

WRAP_REACH = 16  # an overflow is assumed if it means a step under 1/16 of the integer's range
LEAP = 10  # times the largest step so far; no gauge moves that much at once
LEAP_PART = 1 / 3  # of the reading; a smaller step is never a restart or a wrap
# A switch that never sends false is released after five silent intervals, within these seconds.
RELEASE = (0.3, 1.2)


class Edges:
    """Counts 1 for each change to true. Silence releases a switch that only sends while pressed.

    If the very first value is true, the switch may have been pressed long ago. That value counts
    only if the next one is false, as from a publisher that sends only changes.
    """

    def __init__(self) -> None:
        self._was_true: bool | None = None
        self._is_owed = self._says_false = self._repeats_false = False
        self._heard, self._quickest = -math.inf, math.inf

    def take_as_released(self) -> None:
        """Count a first value of true as a new press, because the publisher was silent before."""
        if self._was_true is None:
            self._was_true = False

    def release(self) -> None:
        """Release the switch, because the caller no longer has a reason to treat it as pressed."""
        if self._was_true:
            self._was_true = False

    def count(self, value: float, now: float) -> float:
        if math.isnan(value):
            return value
        silence, self._heard = now - self._heard, now
        was_true, self._was_true = self._was_true, bool(value)
        was_owed, self._is_owed = self._is_owed, was_true is None and bool(value)
        if not value:
            self._repeats_false |= not was_true and silence < math.inf
            self._says_false |= bool(was_true)
            return float(was_owed)
        if was_true:
            self._quickest = min(self._quickest, silence)
            return float(silence > self._release())
        return float(was_true is False)

    def _release(self) -> float:
        if self._repeats_false or (self._says_false and self._quickest > RELEASE[0]):
            return math.inf
        return min(max(5 * self._quickest, RELEASE[0]), RELEASE[1])


class Changes:
    """The rise since the last reading. A counter may wrap or restart, and a gauge may fall.

    Args:
        bits: The size of the field, if it is an integer.
    """

    def __init__(self, bits: int = 0) -> None:
        self._range = 2**bits if bits else 0
        self._last: float | None = None
        self._before_leap: float | None = None
        self._largest_step = self._last_leap = 0.0
        self._has_fallen, self._is_whole = False, True

    @property
    def counts_events(self) -> bool:
        """Whether the value looks like a counter (whole, never falling), and not like a gauge."""
        return self._is_whole and not self._has_fallen

    def start_at(self, value: float) -> None:
        """Measure the next change from this reading, without counting the reading itself."""
        if math.isfinite(value):
            self._last = value

    def forget(self) -> None:
        """Drop the last reading, so that the change up to the next one is not counted."""
        self._last = self._before_leap = None

    def count(self, value: float) -> float:
        if not math.isfinite(value):
            return math.nan
        last, self._last = self._last, value
        self._is_whole &= value == int(value)
        if last is None or value == last:
            return 0.0
        rise, last_leap, self._last_leap = self._unwrapped(value - last), self._last_leap, 0.0
        is_reset = self.counts_events and 0 <= 2 * value < last <= LEAP * self._largest_step
        is_trend = rise * last_leap > 0 and not is_reset  # Nothing wraps twice in a row.
        if rise == value - last and not is_trend and self._is_leap(last, value):
            return self._across_leap(last, value, is_back=last_leap < 0)
        self._largest_step = max(self._largest_step, abs(rise))
        self._has_fallen |= rise < 0
        return rise

    def _unwrapped(self, rise: float) -> float:
        around = rise - math.copysign(self._range, rise)
        return around if abs(around) * WRAP_REACH < self._range else rise

    def _is_leap(self, last: float, value: float) -> bool:
        """Whether the change is a restart of the source, or a wrap at a limit such as 360°."""
        size, step = abs(value - last), self._largest_step
        is_huge = size > max(LEAP * step, LEAP_PART * abs(last), LEAP_PART * abs(value))
        if self._has_fallen:
            return is_huge
        if value > last:  # A counter may well rise by a lot, but not to where it has just been.
            # A sensor may send 0 until it has a measurement.
            is_first_reading = not (last or step or self._is_whole)
            return is_first_reading or (is_huge and self._is_near_before(value, size))
        if not step:
            return (self._is_whole and (size > 1 or not value)) or (last > 0 and value < last / 4)
        return (
            is_huge
            or 0 <= value < last / 2
            or (self._is_whole and (size > step or 0 <= value <= step))
        )

    def _across_leap(self, last: float, value: float, is_back: bool) -> float:
        """The amount that was certainly counted during a leap, that is, a restart or a wrap."""
        before, self._last_leap = self._before_leap, value - last
        if value > last:
            if before is not None and is_back and self._is_near_before(value, value - last):
                # The counter did not restart, but only read zero for a while.
                return value - before - last
            return 0.0
        self._before_leap = last
        is_restart = 0 <= value < last / 2 and (
            value <= LEAP * self._largest_step or not self._largest_step
        )
        return value if is_restart else 0.0

    def _is_near_before(self, value: float, size: float) -> bool:
        return self._before_leap is not None and abs(value - self._before_leap) * LEAP < size
