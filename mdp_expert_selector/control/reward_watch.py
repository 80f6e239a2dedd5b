"""Noticing that the reward has gone missing, and whether an expert is the cause.

An expert may be the cause, as when it loses the line whose distance is the reward. But odometry
also drops out whoever drives, and that is nobody's fault. So it takes evidence, of either kind:

- Far more gaps begin under that expert than its share of the driving explains.
- Twice in a row, a gap ended only after another expert took over. The second time, the suspected
  expert first kept driving for longer than the whole earlier gap.
"""

from __future__ import annotations

import math
import statistics
from collections import Counter, deque
from collections.abc import Collection

from mdp_expert_selector.control.config import RewardConfig

MISSED_SAMPLES = 2.5  # intervals of a slow reward: one lost sample, and some jitter
RHYTHM_MEMORY = 5  # intervals; their median is not affected by one outage
GAP_MEMORY = 30
LONGER = 1.5  # wait this many times the length of a gap that may have ended by itself
LONGEST_WAIT = 30.0  # seconds
UNLIKELY = 0.003  # significance level; it is low because the test is repeated after each gap


class TermWatch:
    """A level is missing when its samples stop. Other terms are when their publisher has gone."""

    def __init__(self, is_level: bool, timeout: float) -> None:
        self.is_published = False
        self.suspects: set[str] = set()
        """The experts that have driven long enough in the present gap, without ending it."""
        self._is_level, self._timeout, self._patience = is_level, timeout, timeout
        self._last_sample = -math.inf
        self._intervals: deque[float] = deque(maxlen=RHYTHM_MEMORY)
        self._began_under: str | None = None
        self._gaps_under: deque[str] = deque(maxlen=GAP_MEMORY)
        self._samples: Counter[str] = Counter()
        self._strikes: Counter[str] = Counter()
        self._healed: deque[float] = deque([0.0], maxlen=RHYTHM_MEMORY)
        self._wait = 0.0

    def heard(self, now: float, driver: str) -> dict[str, float]:
        """Take a usable reward. If it ends a gap, returns the gap's length by blamed expert."""
        self.is_published, length = True, now - self._last_sample
        if length < math.inf:
            self._intervals.append(length)
            rhythm = statistics.median_low(self._intervals)
            self._patience = max(self._timeout, MISSED_SAMPLES * rhythm)
        self._last_sample = now
        self._samples[driver] += 1
        if self._began_under is None:
            return {}
        length = length if length < math.inf else self._timeout
        return dict.fromkeys(self._judge(length, driver), length)

    def is_missing(self, now: float) -> bool:
        if not self._is_level:
            return not self.is_published
        return now >= self._last_sample + self._patience

    def watch(self, driver: str, since: float, now: float, least_turn: float) -> None:
        if not self._is_level or not self.is_published:
            self.suspects, self._began_under = set(), None
        elif self.is_missing(now):
            began_it = since < self._last_sample + self._patience / 2
            if self._began_under is None:
                self._began_under = driver if began_it else ""
            wait = max(self._patience, min(self._wait, LONGEST_WAIT))
            if now >= max((self._last_sample if began_it else since) + wait, since + least_turn):
                self.suspects.add(driver)

    def _judge(self, length: float, driver: str) -> set[str]:
        suspects, self.suspects = self.suspects, set()
        first, self._began_under = self._began_under, None
        blamed, wait = set(), 0.0
        if driver and suspects and driver not in suspects:
            self._strikes.update(suspects)
            blamed = {name for name in suspects if self._strikes[name] > 1}
            wait = length * any(self._strikes[name] % 2 for name in suspects)
        elif driver == first or driver in suspects:
            self._strikes.clear()
            self._healed.append(length)
        self._wait = LONGER * max(wait, *self._healed)
        if first:
            self._gaps_under.append(first)
            blamed |= {first} if self._chance_of_its_gaps(first) < UNLIKELY else set()
        return blamed

    def _chance_of_its_gaps(self, expert: str) -> float:
        """The binomial probability that at least this many gaps begin under the expert by luck."""
        share = (self._samples[expert] + 1) / (self._samples.total() - self._samples[""] + 1)
        gaps, own = len(self._gaps_under), self._gaps_under.count(expert)
        chances = [
            math.comb(gaps, n) * share**n * (1 - share) ** (gaps - n) for n in range(own, gaps + 1)
        ]
        return sum(chances)


class RewardWatch:
    """The reward is missing if any term is. Without a bump term, reckless experts would win."""

    def __init__(self, config: RewardConfig) -> None:
        self.terms = {
            name: TermWatch(term.is_level, config.timeout) for name, term in config.terms.items()
        }

    def set_published(self, published: Collection[str]) -> None:
        for name, term in self.terms.items():
            term.is_published = name in published

    def missing(self, now: float) -> list[str]:
        return [name for name, term in self.terms.items() if term.is_missing(now)]

    def watch(self, driver: str, since: float, now: float, least_turn: float) -> None:
        for term in self.terms.values():
            term.watch(driver, since, now, least_turn)

    def unsuspected(self, experts: frozenset[str], stand_ins: Collection[str]) -> frozenset[str]:
        """The stand-ins that are not yet suspected of causing the gap. If none, all `experts`."""
        if not (suspects := [term.suspects for term in self.terms.values() if term.suspects]):
            return experts
        return experts.intersection(stand_ins).difference(*suspects) or experts
