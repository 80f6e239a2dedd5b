"""Noticing that the reward has gone missing, and whether an expert is the cause."""

from __future__ import annotations

import math
import statistics
from collections import deque

from mdp_expert_selector.control.config import RewardConfig

MISSED_SAMPLES = 2.5  # intervals of a slow reward: one lost sample, and some jitter
RHYTHM_MEMORY = 5  # intervals; their median shrugs off one outage


class RewardWatch:
    """Samples are missing when they stop coming, and events when their publisher has gone.

    An expert may be the cause, as when it loses the line whose distance is the reward. So during a
    silence each expert is tried once. If the reward returns with one, those before it are to blame.
    """

    def __init__(self, config: RewardConfig) -> None:
        self.is_published = False
        self._is_events, self._timeout = config.is_events, config.timeout
        self._patience = config.timeout
        self._last_sample = -math.inf
        self._intervals: deque[float] = deque(maxlen=RHYTHM_MEMORY)
        self._silent_under: set[str] = set()

    def heard(self, now: float, driver: str) -> set[str]:
        """Take a usable reward. Returns the experts whose silence it has ended."""
        self.is_published = True
        if self._last_sample > -math.inf:
            self._intervals.append(now - self._last_sample)
            rhythm = statistics.median_low(self._intervals)
            self._patience = max(self._timeout, MISSED_SAMPLES * rhythm)
        self._last_sample = now
        suspects, self._silent_under = self._silent_under, set()
        return suspects if driver and driver not in suspects else set()

    def is_missing(self, now: float) -> bool:
        if self._is_events:
            return not self.is_published
        return now >= self._last_sample + self._patience

    def watch(self, driver: str, since: float, now: float) -> None:
        """Suspect the driver once it has driven through most of a silence."""
        if self._is_events or not self.is_published:
            self._silent_under.clear()
        elif self.is_missing(now):
            began_it = since < self._last_sample + self._patience / 2
            if began_it or now >= since + self._patience:
                self._silent_under.add(driver)

    def unsuspected(self, experts: frozenset[str]) -> frozenset[str]:
        """Those still to be tried. If none is left, the silence is nobody's fault."""
        return experts - self._silent_under or experts
