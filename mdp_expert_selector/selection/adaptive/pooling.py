"""Forecasting a situation from those that are like it, by as much as the data show that they are.

Each place adds its *effects* to each of its groups: its level, and each expert's distance from it.
A view's forecast is the mean of the others in the group. Its *miss* is the variance of the truth
about its forecasts, measured from how they have fared. This is empirical Bayes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.views import Group, View

LEVEL = ""  # stands beside the experts' names, none of which is empty
PRIOR_MISS, PRIOR_WEIGHT = 1.0, 2.0  # in spreads; at first no view is trusted much
CAUTION = 0.3  # of its own error is added to a miss, since one of 0 would end all trials
SURE = 2.0  # times that error is more than chance
SCORES_PER_PLACE, LEAST_SCORES = 2, 5  # a miss rests on the latest scores, since groups improve
SHARPNESS = 4  # a forecast's say in a blend is its precision to this power
NEGLIGIBLE = 1e-6  # a weight that is only what rounding left behind

Effects = Mapping[str, tuple[float, float]]
"""By expert or LEVEL: a weight, which is the spread over a variance, and a value."""
Forecast = tuple[View, float, float, float]
"""A view, the mean of its group, the variance of that mean, and the view's miss."""
Prior = tuple[float, float, float]
"""A mean, its variance, and the part of that which more data from the group would remove."""


@dataclass(slots=True)
class Miss:
    weight: float = 0.0
    total: float = 0.0

    def variance(self, spread: float, overrated: float = 0.0) -> float:
        measured, error = self._measured(spread)
        measured += overrated
        return (measured if measured > 0 else 0.0) + CAUTION * error

    def at_most(self, spread: float) -> float:
        measured, error = self._measured(spread)
        return measured + SURE * error

    def _measured(self, spread: float) -> tuple[float, float]:
        weight = self.weight + PRIOR_WEIGHT
        total = self.total + PRIOR_WEIGHT * PRIOR_MISS * spread
        return total / weight, spread / math.sqrt(weight)


UNMEASURED = Miss()


@dataclass
class Pool:
    weights: dict[Group, dict[str, float]] = field(default_factory=dict)
    """By expert or LEVEL, the sum of the members' weights."""
    totals: dict[Group, dict[str, float]] = field(default_factory=dict)
    """And that of their weighted values. Pairs of the two would burden the garbage collector."""
    expert_misses: dict[View, Miss] = field(default_factory=dict)
    level_misses: dict[View, Miss] = field(default_factory=dict)

    def forecasts(
        self, groups: Sequence[Group], own: Effects, spread: float, level_spread: float
    ) -> dict[str, list[Forecast]]:
        """What the other places say, by expert or LEVEL."""
        found: dict[str, list[Forecast]] = {}
        # A miss that is surely below 0 shows the noise to be overrated, in all the misses alike.
        overrated = -min([0.0, *[miss.at_most(spread) for miss in self.expert_misses.values()]])
        for group in groups:
            if (weights := self.weights.get(group)) is None:
                continue
            view, totals = group[0], self.totals[group]
            of_experts = self.expert_misses.get(view, UNMEASURED).variance(spread, overrated)
            of_level = self.level_misses.get(view, UNMEASURED).variance(level_spread)
            for name, weight in weights.items():
                total = totals[name]
                if name in own:
                    own_weight, value = own[name]
                    weight, total = weight - own_weight, total - own_weight * value
                if weight > NEGLIGIBLE:
                    scale, miss = (
                        (level_spread, of_level) if name == LEVEL else (spread, of_experts)
                    )
                    found.setdefault(name, []).append((view, total / weight, scale / weight, miss))
        return found

    def score(
        self,
        name: str,
        forecasts: Sequence[Forecast],
        measured: tuple[float, float],
        novelty: float,
        spread: float,
        places: int,
    ) -> None:
        """Compare forecasts with a measured value and its variance, of which `novelty` is new."""
        misses = self.level_misses if name == LEVEL else self.expert_misses
        (value, noise), keep = measured, 1 - novelty / (SCORES_PER_PLACE * places + LEAST_SCORES)
        for view, forecast, error, variance in forecasts:
            if (miss := misses.get(view)) is None:
                miss = misses[view] = Miss()
            precision, distance = spread / (variance + error + noise), value - forecast
            weight = novelty * precision * precision
            miss.weight = keep * miss.weight + weight
            miss.total = keep * miss.total + weight * (distance * distance - error - noise)

    def replace(self, groups: Sequence[Group], old: Effects, new: Effects) -> None:
        changes = {name: (-weight, -weight * value) for name, (weight, value) in old.items()}
        for name, (weight, value) in new.items():
            less, less_total = changes.get(name, (0.0, 0.0))
            changes[name] = (weight + less, weight * value + less_total)
        for group in groups if changes else ():
            weights, totals = self.weights.setdefault(group, {}), self.totals.setdefault(group, {})
            for name, (more, more_total) in changes.items():
                weights[name] = weights.get(name, 0.0) + more
                totals[name] = totals.get(name, 0.0) + more_total
                if weights[name] <= NEGLIGIBLE:
                    del weights[name], totals[name]
            if not weights:
                del self.weights[group], self.totals[group]

    def forget(self, expert: str) -> None:
        for sums in (*self.weights.values(), *self.totals.values()):
            sums.pop(expert, None)


def least_miss(forecasts: Sequence[Forecast], spread: float) -> float:
    """How far a place may be from even its closest group. That caps its weight in all of them."""
    return min([miss for *_, miss in forecasts]) if forecasts else PRIOR_MISS * spread


def blend(forecasts: Sequence[Forecast], vague_mean: float, vague_variance: float) -> Prior:
    """One forecast from several, and from a vague one.

    They rest on the same data, so the blend is no surer than the surest, which has most say.
    """
    least = least_error = vague_variance
    for _, _, error, miss in forecasts:
        if error + miss < least:
            least, least_error = error + miss, error
    weights = (least / vague_variance) ** SHARPNESS
    total = weights * vague_mean
    for _, mean, error, miss in forecasts:
        weight = (least / (error + miss)) ** SHARPNESS
        weights += weight
        total += weight * mean
    return total / weights, least, least_error
