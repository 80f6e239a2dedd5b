"""A CUSUM test on correlated ticks, which remembers whose they were."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from mdp_expert_selector.selection.situation import Situation

SCALES = 4  # noise is measured over 1, 2, 4 and 8 ticks; slower swings count as changes
BATCHES_KEPT = 300  # of each scale; enough for a variance within a tenth
LEAST_BATCHES = 8  # before a scale's variance is believed
BLAME = 0.25  # of the largest part in an excursion; a driver with less keeps its evidence
MAX_DRIVERS = 32  # the latest ones; forgetting more at once would delay a command

Driver = tuple[Situation, str]
"""An expert in a situation."""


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
            memory = count if count < BATCHES_KEPT else BATCHES_KEPT
            scale.variance += ((value - last) * (value - last) / 2 - scale.variance) / memory
            scale.last, scale.count = value, count + 1
            if count % 2 == 0:  # This is the first half of a batch of the next size.
                return
            value = (value + last) / math.sqrt(2)
        if len(self.scales) < SCALES:
            self.scales.append(Batches(value))

    def value(self) -> float | None:
        """Small batches miss slow correlation, so the largest estimate is the one to trust."""
        variances = [scale.variance for scale in self.scales if scale.count > LEAST_BATCHES]
        return max(variances) if variances else None


@dataclass
class Excursion:
    """The ticks since their sum was last within the drift that is allowed per step."""

    total: float = 0.0
    allowed: float = 0.0
    largest: float = 0.0
    steps: int = 0
    parts: dict[Driver, float] = field(default_factory=dict)

    def add(self, parts: Mapping[Driver, float], steps: int, sign: int, drift: float) -> bool:
        """Take a tick, and say whether the excursion goes on."""
        amount = sign * sum(parts.values())
        if self.total + amount <= self.allowed + drift * steps:
            if self.steps:
                self.clear()
            return False
        self.total += amount
        self.allowed += drift * steps
        self.steps += steps
        self.largest = max(self.largest, amount)
        for driver, part in parts.items():
            self.parts[driver] = self.parts.pop(driver, 0.0) + sign * part
        while len(self.parts) > MAX_DRIVERS:
            del self.parts[next(iter(self.parts))]
        return True

    def is_beyond(self, variance: float, doubt: float) -> bool:
        """Whether its chance is under e^-doubt without its largest tick, which may be a bump."""
        rest = self.total - self.largest
        return rest > 0 and rest * rest > 2 * variance * self.steps * doubt

    def most_to_blame(self) -> list[Driver]:
        largest = max(self.parts.values())
        return [driver for driver, part in self.parts.items() if part >= BLAME * largest]

    def clear(self) -> None:
        self.total = self.allowed = self.largest = 0.0
        self.steps, self.parts = 0, {}
