"""How good each expert is on the whole: its mean in each place, weighed by the time there."""

from __future__ import annotations

from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.place import Belief, Place


@dataclass(slots=True)
class Total:
    """Sums over places of their steps, and of those times a mean and a bound."""

    steps: float = 0.0
    means: float = 0.0
    bounds: float = 0.0

    def add(self, steps: float, mean: float, bound: float) -> None:
        self.steps += steps
        self.means += steps * mean
        self.bounds += steps * bound


@dataclass
class Overall:
    highest: Total = field(default_factory=Total)
    """Of each place's highest mean."""
    totals: dict[str, Total] = field(default_factory=dict)
    """Of each expert's distance from that. So a new one is not judged by where it has been."""

    def replace(self, place: Place, beliefs: dict[str, Belief], counts: bool = True) -> None:
        """Give a place new beliefs."""
        self._add(place, -1)
        place.beliefs = beliefs
        place.share.steps = sum([arm.steps for arm in place.arms.values()]) * counts
        place.share.highest = max([belief.mean for belief in beliefs.values()], default=0.0)
        self._add(place, 1)

    def beliefs(self) -> dict[str, Belief]:
        level = self.highest.means / self.highest.steps if self.highest.steps else 0.0
        return {
            name: Belief(level + total.means / total.steps, 0.0, level + total.bounds / total.steps)
            for name, total in self.totals.items()
            if total.steps
        }

    def _add(self, place: Place, sign: int) -> None:
        steps, highest = sign * place.share.steps, place.share.highest
        self.highest.add(steps, highest, highest)
        for name, (mean, _, bound) in place.beliefs.items() if steps else ():
            if (total := self.totals.get(name)) is None:
                total = self.totals[name] = Total()
            total.add(steps, mean - highest, bound - highest)
