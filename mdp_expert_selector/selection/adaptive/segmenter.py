"""From each step's terms to the sums of a stretch.

An event always counts in full. A level may hide events too, as when one number has both the speed
and the bumps in it. So a sample far outside the level's usual range is a *spike*, and is summed in
a column of its own. The fit takes a spike for a sensor's glitch until a similar spike comes again.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.experience import FIRST_COLUMNS, Column, column_for

FIRST_SAMPLES = 20  # a level's first range is taken from this many samples
ABSURD = 100  # a first sample this many interquartile ranges out is a glitch
RARE = 16  # spikes are at most one sample in this many. If more come, the range was too narrow
STEP_OCCASION, EPISODE_OCCASION = 50, 2  # spikes within so many steps (episodes) are one occasion
LEAST_EVENT = 1e-100  # so that the squares of events are not 0
NEVER = 30  # orders of magnitude; a spike this far beyond the range is an error code


@dataclass(slots=True)
class Range:
    """Where the samples of one level usually lie."""

    column: int
    low: float = 1.0
    high: float = -1.0
    """Until the first samples are in, `low` is above `high`, so the range is empty."""
    latest: float = 0.0
    first: list[float] = field(default_factory=list)
    recent_spikes: float = 0.0
    last_spike: int = 0

    @property
    def width(self) -> float:
        return max(self.high - self.low, 0.0)

    def begin(self, sample: float) -> bool:
        """Add one of the first samples. The last sets the range, and returns True on a glitch."""
        self.first.append(sample)
        if len(self.first) < FIRST_SAMPLES:
            return False
        samples, self.first = sorted(self.first), []
        low, high = samples[FIRST_SAMPLES // 4], samples[-1 - FIRST_SAMPLES // 4]
        reach = ABSURD * (high - low) or math.inf
        sound = [each for each in samples if low - reach <= each <= high + reach]
        self.low, self.high = sound[0], sound[-1]
        return len(sound) < len(samples)

    def is_spike(self, sample: float, now: int, occasion: int) -> bool:
        """Whether the sample is a spike. If it is not, the range grows to include it."""
        if not self.low - self.width <= sample <= self.high + self.width:
            self.recent_spikes = max(0.0, self.recent_spikes - (now - self.last_spike) / RARE) + 1
            self.last_spike = now
            if self.recent_spikes <= min(occasion, now / RARE):
                return True
            self.recent_spikes = 0.0
        self.low, self.high = min(self.low, sample), max(self.high, sample)
        return False


@dataclass(slots=True)
class SpikeOccasions:
    """On how many separate occasions a column's spikes came, and when the latest began."""

    count: int
    began: int


@dataclass
class Segmenter:
    occasion: int = STEP_OCCASION
    is_one_number: bool = True
    """Whether the reward is a single level, which may have events hidden in it."""
    columns: list[Column] = field(default_factory=lambda: list(FIRST_COLUMNS))
    ranges: dict[str, Range] = field(default_factory=dict)
    spikes: dict[int, SpikeOccasions] = field(default_factory=dict)
    now: int = 0
    """All steps so far."""
    is_spoiled: bool = False
    """Whether a glitch was summed before there was a range to detect it with."""
    steps: int = 0
    sums: list[float] = field(default_factory=lambda: [0.0] * len(FIRST_COLUMNS))
    """`steps` and `sums` belong to the stretch in progress."""
    settling: int = 0
    """How many first steps of the stretch still show the last driver. Their levels are left out."""
    unsettled: list[float] = field(default_factory=list)
    """The sums at the end of the settling steps."""

    def add_level(self, term: str, sample: float) -> None:
        if (usual := self.ranges.get(term)) is None:
            usual = self.ranges[term] = Range(self._column(term, 0.0))
        if not usual.low <= sample <= usual.high:
            sample = self._screen(term, usual, sample, self.sums)
        self.sums[usual.column] += sample
        usual.latest = sample

    def add_event(self, term: str, amount: float) -> None:
        if abs(amount) >= LEAST_EVENT:
            self.sums[self._column(term, amount)] += amount

    def end_step(self) -> int:
        """Returns the steps of the stretch."""
        self.now += 1
        self.steps += 1
        if self.steps == self.settling:
            self.unsettled = self.sums.copy()
        return self.steps

    def close(self) -> list[float]:
        """End the stretch and return its sums. Levels are scaled up from the settled steps."""
        sums, steps, settling = self.sums, self.steps, self.settling
        if 0 < settling < steps:  # An expert that is always stopped at once must not go unscored.
            for usual in self.ranges.values():
                before = self.unsettled[usual.column] if usual.column < len(self.unsettled) else 0.0
                sums[usual.column] = (sums[usual.column] - before) * steps / (steps - settling)
        self.steps, self.sums = 0, [0.0] * len(sums)
        if settling:
            self.unsettled = []
        return sums

    def late(self, amounts: Mapping[str, float], events: Collection[str]) -> list[float]:
        """The sums for amounts that belong to an earlier step."""
        sums = [0.0] * len(self.columns)
        for term, amount in amounts.items():
            if abs(amount) < LEAST_EVENT:
                continue
            usual = self.ranges.get(term)
            if usual and term not in events and usual.low <= usual.high:
                amount = self._screen(term, usual, usual.latest + amount, sums) - usual.latest
            column = self._column(term, amount if term in events else 0.0)
            sums += [0.0] * (len(self.columns) - len(sums))
            sums[column] += amount
        return sums

    def within_ranges(self, sums: Sequence[float], steps: int) -> list[float]:
        """A stretch's sums, with each level's mean clipped to its usual range."""
        clipped = list(sums)
        for usual in self.ranges.values():
            if steps and usual.column < len(sums) and usual.low <= usual.high:
                total = max(sums[usual.column], usual.low * steps)
                clipped[usual.column] = min(total, usual.high * steps)
        return clipped

    def doubted(self) -> list[int]:
        """The columns of spikes that may be glitches. Larger spikes need more occasions."""
        found = []
        for column, occasions in self.spikes.items():
            term, size = self.columns[column]
            if width := self.ranges[term].width:
                orders = math.log10(abs(size)) - math.log10(width)
                if orders > NEVER or occasions.count < max(2.0, (max(orders, 0) / 3) ** 2):
                    found.append(column)
        return found

    def _screen(self, term: str, usual: Range, sample: float, sums: list[float]) -> float:
        """The level in a sample. If there is a spike on top, that is added to the sums."""
        if usual.low > usual.high:
            self.is_spoiled |= usual.begin(sample)
            return min(max(sample, usual.low), usual.high) if self.is_spoiled else sample
        width = usual.width
        if (
            not usual.is_spike(sample, self.now, self.occasion)
            or abs(sample - usual.latest) < LEAST_EVENT
        ):
            if usual.width > 2 * width and self.steps:  # Its earlier steps were summed as spikes.
                self.settling = 0
            return sample
        # Where the user has named the terms, a spike just after a switch is dropped as its effect.
        if self.is_one_number or self.steps >= self.settling or sums is not self.sums:
            column = self._column(term, sample - usual.latest)
            sums += [0.0] * (len(self.columns) - len(sums))
            sums[column] += sample - usual.latest
            occasions = self.spikes.setdefault(column, SpikeOccasions(1, self.now))
            if self.now - occasions.began >= self.occasion:
                occasions.count, occasions.began = occasions.count + 1, self.now
        return usual.latest

    def _column(self, term: str, size: float) -> int:
        column = column_for(self.columns, term, size)
        self.sums += [0.0] * (len(self.columns) - len(self.sums))
        return column
