"""The time by which all parts of `control` go."""

from __future__ import annotations

from collections.abc import Iterable

SHORTEST_JUMP = 0.1  # seconds; an ordinary machine can be this late
LONGEST_GAP = 1.0


class Clock:
    """Follows a source, which is the steady clock or simulated time, but leaves out its jumps.

    So `now` starts at 0, never goes back, and never moves by more than one gap at once. No part can
    be asked to catch up on years.

    Args:
        timeouts: The experts' timeouts. A gap longer than the shortest one counts as a jump.
    """

    def __init__(self, timeouts: Iterable[float]) -> None:
        self.now = 0.0
        self.steady = 0.0
        """Seconds since the first tick by the steady clock, which no simulator can stop."""
        self.longest_gap = max(SHORTEST_JUMP, min(LONGEST_GAP, *timeouts))
        self._reading = self._reading_at_tick = self._moved_at = 0.0
        self._first_tick: float | None = None

    def advance(self, reading: float) -> bool:
        """Take a reading of the source, and say whether it jumped."""
        last, self._reading = self._reading, reading
        if not last:  # simulated time is 0 until it is first heard
            return False
        if 0 <= reading - last <= self.longest_gap:
            self.now += reading - last
            return False
        return True

    def tick(self, steady: float) -> None:
        """Take a reading of the steady clock, just after one of the source."""
        self._first_tick = steady if self._first_tick is None else self._first_tick
        self.steady = steady - self._first_tick
        if self._reading != self._reading_at_tick:
            self._reading_at_tick, self._moved_at = self._reading, self.steady

    @property
    def is_stalled(self) -> bool:
        """While the source stands still no timeout works, so nothing may move."""
        return not self._reading or self.steady - self._moved_at > self.longest_gap
