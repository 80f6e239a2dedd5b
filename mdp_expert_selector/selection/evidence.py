"""Running statistics of a stream of correlated samples, in constant memory."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

BATCH_SIZES = 6  # 1, 2, 4 ... 32 samples; longer batches would take a change for noise
VARIANCE_MEMORY = 200  # batches
LEAST_BATCHES = 10
WINDOW_OCTAVES = 13  # two marks each, so the longest window has about 8,000 samples


def _slot(count: int) -> int:
    """A mark at a count that 2^k divides lasts 4 * 2^k samples, in one of octave k's two slots."""
    octave = min((count & -count).bit_length(), WINDOW_OCTAVES) - 1
    return 2 * octave + ((count >> min(octave + 1, WINDOW_OCTAVES - 1)) & 1)


SLOTS = [_slot(2**WINDOW_OCTAVES + count) for count in range(2**WINDOW_OCTAVES)]


@dataclass
class Extremes:
    """The two lowest and two highest samples. The second of each counts, so one outlier cannot."""

    lowest: list[float] = field(default_factory=list)
    highest: list[float] = field(default_factory=list)
    spread: float = 0.0

    def add(self, sample: float) -> None:
        if len(self.lowest) < 2 or not self.lowest[1] <= sample <= self.highest[0]:
            self.lowest = sorted([*self.lowest, sample])[:2]
            self.highest = sorted([*self.highest, sample])[-2:]
            self.spread = max(0.0, self.highest[0] - self.lowest[-1])


@dataclass
class Batches:
    """The means of consecutive batches of one size."""

    last: float
    count: int = 1
    half_square: float = 0.0
    """Half the recent mean square of successive differences: a variance that ignores shifts."""


@dataclass
class Noise:
    """The long-run variance σ²: the mean of n correlated samples varies by σ²/n."""

    levels: list[Batches] = field(default_factory=list)
    variance: float = 0.0
    """As of the last `measure`."""

    def add(self, sample: float, spread: float) -> None:
        for level in self.levels:
            last, count = level.last, level.count
            step = sample - last if -spread < sample - last < spread else spread
            memory = count if count < VARIANCE_MEMORY else VARIANCE_MEMORY
            level.half_square += (step * step / 2 - level.half_square) / memory
            level.last, level.count = sample, count + 1
            if count % 2 == 0:  # half of a batch of the next size
                return
            sample = (sample + last) / 2
        if len(self.levels) < BATCH_SIZES:
            self.levels.append(Batches(sample))

    def measure(self) -> None:
        """Small batches miss slow correlation, so the largest estimate is the one to trust."""
        variance, size = 0.0, 1
        for level in self.levels:
            if size * level.half_square > variance and (size == 1 or level.count > LEAST_BATCHES):
                variance = size * level.half_square
            size *= 2
        self.variance = variance


class Shift(NamedTuple):
    """The latest samples, if their mean is at odds with that of the older ones."""

    rose: bool
    samples: int
    total: float


@dataclass
class History:
    """The count and sum of the samples, now and at marks that thin out with age."""

    samples: int = 0
    total: float = 0.0
    marks: list[list[float]] = field(default_factory=lambda: [[]] * (2 * WINDOW_OCTAVES))

    def __post_init__(self) -> None:
        valid = all(
            not mark or (len(mark) == 2 and 0 < mark[0] < self.samples) for mark in self.marks
        )
        if not valid or len(self.marks) != 2 * WINDOW_OCTAVES:
            raise ValueError("the marks of a history are damaged")

    @property
    def mean(self) -> float:
        return self.total / self.samples

    def add(self, sample: float) -> None:
        if count := self.samples:
            self.marks[SLOTS[count % len(SLOTS)]] = [count, self.total]
        self.samples += 1
        self.total += sample

    def shift(self, variance: float, slack: float, level: float) -> Shift | None:
        """The most surprising window, if any exceeds Bernstein's margin for chance e^-level."""
        found, surprise = None, 1.0
        count, total = self.samples, self.total
        mean, ordinary = total / count, 2 * variance * level / count
        for older, older_total in filter(None, self.marks):
            recent, excess = count - older, mean * older - older_total
            if excess * excess <= ordinary * recent * older:
                continue  # within the margin's first term alone, as nearly always
            rise = (total - older_total) / recent - older_total / older
            share = level * count / (recent * older)
            margin = math.sqrt(2 * variance * share) + slack * share
            if abs(rise) > surprise * margin > 0:
                surprise = abs(rise) / margin
                found = Shift(rise > 0, int(recent), total - older_total)
        return found
