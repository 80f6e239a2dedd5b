"""Summing a *spell*: a minute or so in which either the baseline or the selector drives."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.segmenter import STEP_OCCASION, Range
from mdp_expert_selector.selection.strategy import Terms

PART_ENDS = (1, 2, 4, 6, 9, 12)  # twelfths of a spell; its parts show if the baseline starts slowly
PARTS = len(PART_ENDS)
# Widths of a level's range. A sample that is further out is a glitch. If the reward is one number,
# it may be a crash instead, so such samples count from the second on, unless they exceed ABSURD.
GLITCH, ABSURD = 100, 10_000
MOST_SUSPECTS = 600  # in one spell


class Glitch(NamedTuple):
    term: str
    value: float


@dataclass(frozen=True)
class Spell:
    is_baseline: bool
    chance: float
    """The probability that this spell would go to the baseline."""
    doublings: int
    """How often the spells' length had been doubled, for a baseline that starts slowly."""
    steps: list[float]
    sums: dict[str, list[float]]
    """`steps` and each term's `sums` have one entry for each part of the spell."""
    glitches: list[Glitch]
    """The samples that were taken for glitches, and left out of the sums."""


class Suspect(NamedTuple):
    """A spike. It is judged when its spell is over, since the range may yet grow to hold it."""

    term: str
    value: float
    usual: float
    part: int


@dataclass
class SpellRecorder:
    length: int = 0
    part: int = 0
    done: int = 0
    steps: list[float] = field(default_factory=lambda: [0.0] * PARTS)
    sums: dict[str, list[float]] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)
    """The fields from `length` to here belong to the spell in progress."""
    now: int = 0
    ranges: dict[str, Range] = field(default_factory=dict)
    has_crashed: bool = False
    """Whether a reward of one number has been as far out as a glitch before."""

    def add(self, terms: Terms, events: Collection[str]) -> bool:
        """Take a step, and say whether the spell is over."""
        while 12 * self.done >= PART_ENDS[self.part] * self.length - 6 and self.part < PARTS - 1:
            self.part += 1
        self.steps[self.part] += 1
        self.done += 1
        self.now += 1
        for term, value in terms.items():
            if term not in events:
                usual = self.ranges.get(term) or self.ranges.setdefault(term, Range(0))
                if not usual.low <= value <= usual.high:
                    value = self._screen(term, usual, value)
                usual.latest = value
            if value:
                self._sums_of(term)[self.part] += value
        return self.done >= self.length

    def add_late(self, amounts: Terms) -> None:
        for term, amount in amounts.items():
            self._sums_of(term)[self.part] += amount

    def close(self, is_baseline: bool, chance: float, doublings: int, is_one_number: bool) -> Spell:
        glitches = []
        for term, value, usual, part in self.suspects:
            width = self.ranges[term].width if term in self.ranges else 0.0
            widths = abs(value - usual) / width if width else 0.0
            if widths > (ABSURD if is_one_number and self.has_crashed else GLITCH):
                glitches.append(Glitch(term, value))
                self.has_crashed |= widths <= ABSURD
            else:
                self._sums_of(term)[part] += value - usual
        spell = Spell(is_baseline, chance, doublings, self.steps, self.sums, glitches)
        self.part, self.done, self.steps, self.sums, self.suspects = 0, 0, [0.0] * PARTS, {}, []
        return spell

    def _screen(self, term: str, usual: Range, value: float) -> float:
        """The value to sum now. A spike is replaced by the last usual value until `close`."""
        if usual.low > usual.high:
            samples = [*usual.first, value]
            if usual.begin(value):  # A glitch was among the first samples, which are summed again.
                sound = [each for each in samples if usual.low <= each <= usual.high]
                usual.latest = sound[-1]
                self.suspects += [
                    Suspect(term, x, sound[-1], self.part) for x in samples if x not in sound
                ]
                self.sums[term] = [0.0] * PARTS
                self.sums[term][self.part] = sum(sound) / len(sound) * min(self.done, len(samples))
                return 0.0
            return value
        is_absurd = (
            0 < ABSURD * usual.width < abs(value - usual.latest) and usual.last_spike < self.now - 1
        )
        if not (is_absurd or usual.is_spike(value, self.now, STEP_OCCASION)):
            return value
        usual.last_spike = self.now
        if len(self.suspects) < MOST_SUSPECTS:
            self.suspects.append(Suspect(term, value, usual.latest, self.part))
        elif not is_absurd:
            self._sums_of(term)[self.part] += value - usual.latest
        return usual.latest

    def _sums_of(self, term: str) -> list[float]:
        return self.sums.get(term) or self.sums.setdefault(term, [0.0] * PARTS)
