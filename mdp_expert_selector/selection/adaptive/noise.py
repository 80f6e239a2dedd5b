"""The scales against which everything is measured, so that the reward's own does not matter."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.sums import Sums

STEPS_KEPT = 50_000  # steps; over an hour at 10 Hz, so that a rare bump stays in the spread
WITHIN = 2.0  # most stretches are the leader's own, so they understate how the experts differ
LOCAL_PRIOR = 4  # stretches; until a place has this many, it takes its noise from the others
POOLED_PRIOR = 2  # stretches; until there are this many, all of the spread may be noise
LOUDEST = 5  # times the pooled noise; one loud place must not make the quiet ones unsure
QUIETEST = 1e-12  # spreads; a noise of exactly 0 would give infinite weights
LEAST_SPREAD = 1e-200  # below this, variances would underflow


class LocalNoise(NamedTuple):
    variance: float
    scatter: float
    """With `freedom`, what the place should add to the noise of all."""
    freedom: float


@dataclass
class Noise:
    steps: float = 0.0
    mean: float = 0.0
    between_all: float = 0.0
    """The variance of the stretches' rewards per step, whatever its cause."""
    surprise: float = 0.0
    """The mean square of their distances from what was believed of them."""
    steps_within: float = 0.0
    within: float = 0.0
    """And of those from their place's leader, which leaves out that places pay differently."""
    scatter: float = 0.0
    freedom: float = 0.0

    @property
    def spread(self) -> float:
        """The variance in terms of which experts may differ."""
        return self.within if LEAST_SPREAD < self.within < self.between_all else self.between_all

    @property
    def has_scale(self) -> bool:
        """Not while all stretches have earned the same."""
        return self.between_all > LEAST_SPREAD

    def add(self, rate: float, steps: int, believed: float, from_leader: float | None) -> None:
        self.steps = float(min(self.steps + steps, max(STEPS_KEPT, steps)))
        weight, deviation = steps / self.steps, rate - self.mean
        self.mean += weight * deviation
        self.between_all = (1 - weight) * (self.between_all + weight * deviation * deviation)
        self.surprise += weight * ((rate - believed) * (rate - believed) - self.surprise)
        if from_leader is not None:
            self.steps_within = min(self.steps_within + steps, self.steps)
            square = WITHIN * from_leader * from_leader
            self.within += steps / self.steps_within * (square - self.within)

    def pooled(self, length: float) -> float:
        """σ² of all places: the mean of τ steps varies by σ²/τ. `length` is a usual stretch's."""
        prior = POOLED_PRIOR * length
        return (max(self.scatter, 0.0) + prior * length * min(self.spread, self.surprise)) / (
            self.freedom + prior
        )

    def local(self, sums: Collection[Sums], length: float) -> LocalNoise:
        """σ² of one place, from the stretches of all its experts."""
        scatter = sum([each.scatter for each in sums])
        freedom = sum([each.freedom for each in sums])
        pooled, prior = self.pooled(length), LOCAL_PRIOR * length
        variance = (scatter + prior * pooled) / (freedom + prior) + QUIETEST * self.spread
        return LocalNoise(variance, min(scatter, LOUDEST * pooled * freedom), freedom)

    def replace(self, place: Place, scatter: float, freedom: float) -> None:
        share = place.share
        self.scatter += scatter - share.scatter
        self.freedom += freedom - share.freedom
        share.scatter, share.freedom = scatter, freedom
