"""What the spells have shown: the baseline's mean, and whether the selector is ahead of it.

The spells are a random sample of the run, so this is a t test and needs no model of the robot. A
spell counts by the inverse of its chance (Horvitz and Thompson), which keeps the test valid while
that chance changes.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.work import Array
from mdp_expert_selector.selection.oversight.spell import PARTS, Spell

Weights = Mapping[str, float]

Z_95 = 1.96
LEAST_SPELLS = 4  # of the baseline, for an interval
MOST_BATCHES, LATEST = 32, 12  # of each kind; all but the LATEST may be joined to make room
SETTLED = 2.5  # standard errors; an early part of the spells that differs by more is left out
STILL_IMPROVING = 3.1  # standard errors; a rise like this late in the spells makes them too short
MAD_TO_DEVIATION = 1.48  # from the median absolute deviation of normal noise
UNSEEN_EVENTS = 3.7  # the upper end for the mean of a Poisson count that was 0


class Comparison(NamedTuple):
    """Per step, or per episode. A figure is None while it is too early to give it."""

    selector: float | None = None
    """What the robot got in all, the baseline's spells included."""
    baseline: float | None = None
    """What the baseline gets alone."""
    gain: float | None = None
    interval: tuple[float, float] | None = None
    """95%, for the gain."""


@dataclass(frozen=True)
class SpellGroup:
    """A *batch*: one spell, or several in a row. Steps and sums are multiplied by their weight."""

    spells: int
    steps: list[float]
    sums: dict[str, list[float]]
    squares: float
    """The steps, times the square of the weight."""

    def __deepcopy__(self, _: Any) -> SpellGroup:
        return self

    def __add__(self, other: SpellGroup) -> SpellGroup:
        sums = {
            term: np.add(self.sums.get(term, 0), other.sums.get(term, 0)).tolist()
            for term in {**self.sums, **other.sums}
        }
        steps = np.add(self.steps, other.steps).tolist()
        return SpellGroup(self.spells + other.spells, steps, sums, self.squares + other.squares)


class Mean(NamedTuple):
    value: float
    noise: float
    """The variance of a sum over one step."""
    steps: float
    """The effective number of steps: so many of equal weight would give the same precision."""
    batches: int


@dataclass
class Glitches:
    count: int = 0
    largest: float = 0.0


@dataclass
class Ledger:
    steps: float = 0.0
    sums: dict[str, float] = field(default_factory=dict)
    """`steps` and `sums` are the totals of all spells, with no part left out."""
    baseline: list[SpellGroup] = field(default_factory=list)
    selector: list[SpellGroup] = field(default_factory=list)
    doublings: int = 0
    glitches: dict[str, Glitches] = field(default_factory=dict)

    @property
    def spells(self) -> int:
        """How many of the baseline's spells count in the comparison."""
        return sum([batch.spells for batch in self.baseline])

    def add(self, spell: Spell) -> None:
        steps = sum(spell.steps)
        self.steps += steps
        for term, sums in spell.sums.items():
            self.sums[term] = self.sums.get(term, 0.0) + sum(sums)
        for term, value in spell.glitches:
            own = self.glitches.setdefault(term, Glitches())
            own.count, own.largest = own.count + 1, max(own.largest, value, key=abs)
        if spell.doublings > self.doublings:  # The shorter spells made the baseline look poor.
            self.doublings, self.baseline = spell.doublings, []
        if spell.chance and steps > spell.steps[0] and spell.doublings == self.doublings:
            weight = 1 / spell.chance if spell.is_baseline else 1.0
            sums_by_part = {
                term: [weight * each for each in own] for term, own in spell.sums.items()
            }
            batch = SpellGroup(
                1, [weight * n for n in spell.steps], sums_by_part, weight * weight * steps
            )
            _append(self.baseline if spell.is_baseline else self.selector, batch)

    def compare(
        self,
        weights: Weights,
        events: Collection[str],
        open_spell: tuple[float, Weights] = (0.0, {}),
    ) -> Comparison:
        """Compare a weighted sum of terms. `open_spell` is the spell in progress: steps, sums."""
        if not (steps := self.steps + open_spell[0]):
            return Comparison()
        earned = [
            w * (self.sums.get(t, 0.0) + open_spell[1].get(t, 0.0)) for t, w in weights.items()
        ]
        got, first = sum(earned) / steps, self._first_settled(weights)
        if (alone := _mean(self.baseline, weights, first)) is None:
            return Comparison(got)
        if alone.batches < LEAST_SPELLS or self.is_still_improving(weights):
            return Comparison(got, alone.value, got - alone.value)
        # A few spells may miss what is rare, so the selector's noise counts as one of them.
        rest = _mean(self.selector, weights, first)
        noise = max(alone.noise, rest.noise / alone.batches if rest else 0.0)
        below = above = t_for(Z_95, alone.batches - 1) * math.sqrt(noise / alone.steps)
        for term in events:  # Spells that had no bump, and so no noise, do not rule bumps out.
            more = UNSEEN_EVENTS * weights.get(term, 0.0) * self._size_of(term) / alone.steps
            below, above = max(below, -more), max(above, more)
        gain = got - alone.value
        return Comparison(got, alone.value, gain, (gain - above, gain + below))

    def lead(self, weights: Weights, latest: int = MOST_BATCHES, of_baseline: int = 0) -> float:
        """By how many standard errors the selector's latest spells beat the baseline's (Welch)."""
        first = self._first_settled(weights)
        ours = _mean(self.selector[-latest:], weights, first)
        theirs = _mean(self.baseline[-(of_baseline or latest) :], weights, first)
        if not ours or not theirs or min(ours.batches, theirs.batches) < 2:
            return 0.0
        least = min(ours.noise, theirs.noise) / 2 + max(ours.noise, theirs.noise) / (
            ours.batches + theirs.batches
        )
        errors = [
            max(each.noise, least) / each.steps + _rounding(each.value) for each in (ours, theirs)
        ]
        freedom = 1 / sum(
            [
                (e / sum(errors)) ** 2 / (m.batches - 1)
                for e, m in zip(errors, (ours, theirs), strict=True)
            ]
        )
        return z_for((ours.value - theirs.value) / math.sqrt(sum(errors)), freedom)

    def is_still_improving(self, weights: Weights) -> bool:
        """Whether some or all of the baseline's spells end while its reward is still rising."""
        steps, sums = self._by_part(weights)
        if len(steps) < 3:
            return False
        rates = sums / steps
        rise = rates[:, -1] - rates[:, -2]
        if _z(rise.mean(), rise.var(ddof=1), rates) > STILL_IMPROVING:
            return True
        # Against the usual start, by medians, which a few spells that got going early do not move.
        start = sums[:, 1:4].sum(axis=1) / steps[:, 1:4].sum(axis=1)
        spread = MAD_TO_DEVIATION * np.median(abs(start - np.median(start)))
        rest = _mean(self.selector, weights, 1)
        noise = max(spread**2, rest.noise / steps[:, 1:4].sum(axis=1).mean() if rest else 0.0)
        return _z(rates[:, -1].mean() - np.median(start), 2.5 * noise, rates) > STILL_IMPROVING

    def _first_settled(self, weights: Weights) -> int:
        """The first part of a spell that counts. Earlier parts still show the previous driver:
        always part 0, and at most half of the spell."""
        steps, sums = self._by_part(weights)
        if len(steps) < 3:
            return 1
        rates, lengths = sums / steps, steps.mean(axis=0)
        noise = (rates[:, -1] - rates[:, -2]).var(ddof=1) / 2 * lengths[-1]
        all_steps, all_sums = (own.sum(axis=0) for own in _arrays(self.baseline, weights))
        means = all_sums / np.maximum(all_steps, 1e-9)
        for part in (3, 2, 1):
            variance = noise * (1 / lengths[part] + 1 / lengths[-2:].sum())
            if abs(_z(means[part] - means[-2:].mean(), variance, rates)) > SETTLED:
                return part + 1
        return 1

    def _by_part(self, weights: Weights) -> tuple[Array, Array]:
        """Steps and sums by part, for the baseline's complete batches, with the weights undone."""
        steps, sums = _arrays(self.baseline, weights)
        scale = steps.sum(axis=1) / np.array([batch.squares for batch in self.baseline])
        whole = (steps[:, 1:] > 0).all(axis=1)
        return np.maximum(steps * scale[:, None], 1e-9)[whole], (sums * scale[:, None])[whole]

    def _size_of(self, term: str) -> float:
        """The size of one event of this term: 1, unless smaller amounts were seen."""
        singles = [b for b in self.baseline + self.selector if b.spells == 1 and term in b.sums]
        amounts = [x * sum(b.steps) / b.squares for b in singles for x in b.sums[term] if x]
        smallest = min(amounts, key=abs, default=1.0)
        return math.copysign(min(abs(smallest), 1.0), smallest)


def z_for(t: float, freedom: float) -> float:
    """The normal deviate that is as rare as this of Student's t (Wallace 1959)."""
    size = math.sqrt(freedom * math.log1p(min(abs(t), 1e100) ** 2 / freedom))
    return math.copysign((8 * freedom + 1) / (8 * freedom + 3) * size, t)


def t_for(z: float, freedom: float) -> float:
    """The inverse of `z_for`."""
    size = z * (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt(freedom * math.expm1(size * size / freedom))


def _z(mean: float, variance: float, rates: Array) -> float:
    """The z score of a mean over the batches of `rates`, each of which has that variance."""
    return z_for(mean / math.sqrt(variance / len(rates) + _rounding(rates.max())), len(rates) - 1)


def _rounding(value: float) -> float:
    return (1e-9 * value) ** 2 + 1e-300


def _append(batches: list[SpellGroup], batch: SpellGroup) -> None:
    batches.append(batch)
    if len(batches) > MOST_BATCHES:
        older = range(len(batches) - LATEST - 1)
        place = min(older, key=lambda n: batches[n].spells + batches[n + 1].spells)
        batches[place : place + 2] = [batches[place] + batches[place + 1]]


def _arrays(batches: Sequence[SpellGroup], weights: Weights) -> tuple[Array, Array]:
    """The steps and the weighted sums, by batch and part."""
    steps, none = np.reshape([batch.steps for batch in batches], (-1, PARTS)), [0.0] * PARTS
    sums = np.zeros_like(steps)
    for term, weight in weights.items():
        sums += weight * np.reshape([batch.sums.get(term, none) for batch in batches], (-1, PARTS))
    return steps, sums


def _mean(batches: Sequence[SpellGroup], weights: Weights, first: int) -> Mean | None:
    """The mean per step, over the parts from `first` on. None if they have no steps."""
    all_steps, all_sums = _arrays(batches, weights)
    steps, sums = all_steps[:, first:].sum(axis=1), all_sums[:, first:].sum(axis=1)
    if not (kept := steps > 0).any():
        return None
    squares = (np.array([batch.squares for batch in batches]) * steps / all_steps.sum(axis=1))[kept]
    mean, count = sums.sum() / steps.sum(), int(kept.sum())
    noise = ((sums - mean * steps)[kept] ** 2 / squares).sum() / max(count - 1, 1)
    return Mean(float(mean), float(noise), float(steps.sum() ** 2 / squares.sum()), count)
