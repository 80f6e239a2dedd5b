"""Noticing that the reward has gone missing, and whether an expert is the cause."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Collection

from mdp_expert_selector.control.config import RewardConfig

MISSED_SAMPLES = 2.5  # intervals of a slow reward: one lost sample, and some jitter
RHYTHM_MEMORY = 5  # intervals; their median shrugs off one outage


class TermWatch:
    """Samples are missing when they stop coming, and other terms when their publisher has gone.

    An expert may be the cause, as when it loses the line whose distance is the reward. So during a
    silence each expert is tried once. If the reward returns with one, those before it are to blame.
    """

    def __init__(self, is_level: bool, timeout: float) -> None:
        self.is_published = False
        self._is_level, self._timeout, self._patience = is_level, timeout, timeout
        self._last_sample = -math.inf
        self._intervals: deque[float] = deque(maxlen=RHYTHM_MEMORY)
        self.suspects: set[str] = set()

    def heard(self, now: float, driver: str) -> set[str]:
        """Take a usable reward. Returns the experts whose silence it has ended."""
        self.is_published = True
        if self._last_sample > -math.inf:
            self._intervals.append(now - self._last_sample)
            rhythm = statistics.median_low(self._intervals)
            self._patience = max(self._timeout, MISSED_SAMPLES * rhythm)
        self._last_sample = now
        suspects, self.suspects = self.suspects, set()
        return suspects if driver and driver not in suspects else set()

    def is_missing(self, now: float) -> bool:
        if not self._is_level:
            return not self.is_published
        return now >= self._last_sample + self._patience

    def watch(self, driver: str, since: float, now: float) -> None:
        """Suspect the driver once it has driven through most of a silence."""
        if not self._is_level or not self.is_published:
            self.suspects.clear()
        elif self.is_missing(now):
            began_it = since < self._last_sample + self._patience / 2
            if began_it or now >= since + self._patience:
                self.suspects.add(driver)


class RewardWatch:
    """The reward is missing if any term is. Without its bumps it would favour the reckless."""

    def __init__(self, config: RewardConfig) -> None:
        self.terms = {
            name: TermWatch(term.is_level, config.timeout) for name, term in config.terms.items()
        }

    def set_published(self, published: Collection[str]) -> None:
        for name, term in self.terms.items():
            term.is_published = name in published

    def missing(self, now: float) -> list[str]:
        return [name for name, term in self.terms.items() if term.is_missing(now)]

    def watch(self, driver: str, since: float, now: float) -> None:
        for term in self.terms.values():
            term.watch(driver, since, now)

    def unsuspected(self, experts: frozenset[str]) -> frozenset[str]:
        """Those still to be tried. If none is left, the silence is nobody's fault."""
        return experts.difference(*[term.suspects for term in self.terms.values()]) or experts
