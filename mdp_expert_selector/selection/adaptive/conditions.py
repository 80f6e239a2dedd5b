"""Hidden conditions: noticing that the world has changed, or is back in an earlier state.

A change begins a new condition, which the fit treats as one more feature. So nothing is forgotten:
what was learned before still counts, as far as the conditions prove to be alike.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.beliefs import Beliefs
from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.journal import Stretch
from mdp_expert_selector.selection.adaptive.work import Work

TICK = 16  # steps; forecast errors are summed over a *tick* this long, and then tested
SCALES = 4  # noise is measured over 1, 2, 4 and 8 ticks; slower swings count as changes
LEAST_BATCHES, BATCHES_KEPT = 8, 300  # of each scale
MATTERS = 0.6  # of the experts' spread; a smaller change is unlikely to reorder them
PROOF = 1.1  # times ln t: an alarm's log-likelihood ratio
SAME, OTHER = 0.3, 1.5  # spreads by which an expert differs in the same condition, and in another
RECOGNISED = 1.5  # the logarithm of the Bayes factor at which two conditions are one


@dataclass(slots=True)
class Batches:
    """Consecutive batches of ticks, of one size."""

    last: float
    count: int = 1
    variance: float = 0.0
    """Half the recent mean square of successive differences, which a shift hardly moves."""


@dataclass
class LongRunVariance:
    """σ², such that the sum of n correlated steps varies by σ² n."""

    scales: list[Batches] = field(default_factory=list)

    def add(self, total: float, steps: int) -> None:
        value = total / math.sqrt(steps)
        for scale in self.scales:
            last, count = scale.last, scale.count
            square = (value - last) * (value - last) / 2
            scale.variance += (square - scale.variance) / min(count, BATCHES_KEPT)
            scale.last, scale.count = value, count + 1
            if count % 2 == 0:  # This is the first half of a batch of the next size.
                return
            value = (value + last) / math.sqrt(2)
        if len(self.scales) < SCALES:
            self.scales.append(Batches(value))

    def value(self) -> float:
        """Small batches miss slow correlation, so the largest estimate is the one to trust."""
        return max([each.variance for each in self.scales if each.count > LEAST_BATCHES], default=0)


@dataclass(slots=True)
class Cusum:
    """Page's CUSUM test. It sums the errors since their sum was last within the allowed drift."""

    total: float = 0.0
    allowed: float = 0.0
    largest: float = 0.0
    steps: int = 0
    began: int = 0

    def add(self, miss: float, steps: int, allowed: float, began: int) -> float:
        """Returns the sum without its largest tick, which may be a single mishap."""
        if self.total + miss <= self.allowed + allowed:
            self.total = self.allowed = self.largest = 0.0
            self.steps = 0
            return 0.0
        self.began = self.began if self.steps else began
        self.total, self.allowed = self.total + miss, self.allowed + allowed
        self.steps, self.largest = self.steps + steps, max(self.largest, miss)
        return max(0.0, self.total - self.largest)


@dataclass(slots=True)
class ForecastErrors:
    """By how much one expert's level has differed from what was believed."""

    total: float = 0.0
    steps: int = 0
    began: int = 0
    """`total`, `steps` and `began` belong to the tick in progress."""
    fall: Cusum = field(default_factory=Cusum)
    rise: Cusum = field(default_factory=Cusum)


class Alarm(NamedTuple):
    is_fall: bool
    began: int
    """The step at which the change began."""
    steps: int
    """The steps that the expert has driven since then."""


@dataclass
class ChangeDetector:
    experts: dict[str, ForecastErrors] = field(default_factory=dict)
    noise: LongRunVariance = field(default_factory=LongRunVariance)

    def add(
        self, expert: str, miss: float, steps: int, now: int, spread: float, tick: int
    ) -> Alarm | None:
        """Add a stretch that has just ended. `miss` is its sum minus the expected sum."""
        own = self.experts.get(expert) or self.experts.setdefault(expert, ForecastErrors())
        if not own.steps:
            own.began = now - steps
        own.total += miss
        own.steps += steps
        if own.steps < tick:
            return None
        miss, steps, own.total, own.steps = own.total, own.steps, 0.0, 0
        self.noise.add(miss, steps)
        if not (variance := self.noise.value()):
            return None
        allowed = max(MATTERS * spread * steps, 0.05 * math.sqrt(variance * steps))
        for excursion, sign in ((own.fall, -1), (own.rise, 1)):
            height = excursion.add(sign * miss, steps, allowed, own.began)
            if height * height > 2 * PROOF * math.log(now + 20) * variance * excursion.steps:
                self.experts = {}
                return Alarm(sign < 0, excursion.began, excursion.steps)
        return None


def recognise(beliefs: Beliefs, stretches: Sequence[Stretch]) -> Work[int]:
    """The earlier condition that predicts these stretches well, or else the present one."""
    best, highest = beliefs.condition, RECOGNISED
    spread = beliefs.overall.spread
    for condition in sorted(beliefs.conditions - {FLEET, beliefs.condition}):
        places = {}
        for situation in dict.fromkeys([stretch.situation for stretch in stretches]):
            places[situation] = beliefs.under(condition, situation)
            yield 100 * len(beliefs.overall.experts)
        weights, pulls = defaultdict[str, float](float), defaultdict[str, float](float)
        for stretch in stretches:
            if stretch.steps and (belief := places[stretch.situation].experts.get(stretch.expert)):
                weight = 1 / (belief.level_variance + belief.level_noise / stretch.steps)
                miss = beliefs.level_of(stretch) / stretch.steps - belief.level
                weights[stretch.expert] += weight
                pulls[stretch.expert] += weight * miss
        evidence = 0.0
        for expert, weight in weights.items():
            same, miss = 1 / weight + (SAME * spread) ** 2, pulls[expert] / weight
            other = same + (OTHER * spread) ** 2
            evidence += (miss * miss * (1 / other - 1 / same) + math.log(other / same)) / 2
        if evidence > highest:
            best, highest = condition, evidence
    return best
