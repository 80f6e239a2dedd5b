"""Which experts are speaking, and which of those have failed too lately to be trusted."""

from __future__ import annotations

import math
from collections.abc import Mapping

FIRST_REST = 1.0
LONGEST_REST = 600.0
GOOD_CONDUCT = 60.0  # seconds of driving that halve an expert's next rest


class Liveness:
    """An expert is live for its timeout after each usable suggestion.

    One that fails at the wheel must rest, for twice as long each time, while others can drive.
    Its rewards cannot show such failures: it earns well until the moment it stops.
    """

    def __init__(self, timeouts: Mapping[str, float]) -> None:
        self._timeouts = timeouts
        self.live_until = dict.fromkeys(timeouts, -math.inf)
        self._rests_until = dict.fromkeys(timeouts, -math.inf)
        self._next_rest = dict.fromkeys(timeouts, FIRST_REST)

    def live(self, among: frozenset[str], now: float) -> frozenset[str]:
        return frozenset(name for name in among if now < self.live_until[name])

    def resting(self, now: float) -> frozenset[str]:
        return frozenset(name for name, end in self._rests_until.items() if now < end)

    def outlasting(self, expert: str) -> frozenset[str]:
        """Those that kept speaking after an expert fell silent. Shared silence is just idling."""
        halfway = self.live_until[expert] - self._timeouts[expert] / 2
        ends = self.live_until.items()
        return frozenset(name for name, end in ends if end - self._timeouts[name] > halfway)

    def failed(self, expert: str, now: float) -> None:
        """The chosen expert is no longer live."""
        if self.outlasting(expert):
            self._rests_until[expert] = now + self._next_rest[expert]
            self._next_rest[expert] = min(2 * self._next_rest[expert], LONGEST_REST)

    def drove(self, expert: str, seconds: float) -> None:
        shorter = self._next_rest[expert] / 2 ** (seconds / GOOD_CONDUCT)
        self._next_rest[expert] = max(FIRST_REST, shorter)

    def pardon(self, expert: str) -> None:
        self._rests_until[expert], self._next_rest[expert] = -math.inf, FIRST_REST

    def silence_all(self) -> None:
        self.live_until = dict.fromkeys(self._timeouts, -math.inf)
