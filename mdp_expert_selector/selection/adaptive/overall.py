"""How good each expert is on the whole: its mean in each place, weighed by the time there."""

from __future__ import annotations

from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.place import Belief, Place


@dataclass(slots=True)
class Total:
    """Sums over places of their steps, and of those times the expert's mean and its bound."""

    steps: float = 0.0
    means: float = 0.0
    bounds: float = 0.0


@dataclass
class Overall:
    totals: dict[str, Total] = field(default_factory=dict)

    def replace(self, place: Place, beliefs: dict[str, Belief]) -> None:
        """Give a place new beliefs."""
        self._add(place.beliefs, -place.share.steps)
        place.beliefs = beliefs
        place.share.steps = sum([arm.steps for arm in place.arms.values()])
        self._add(beliefs, place.share.steps)

    def beliefs(self) -> dict[str, Belief]:
        return {
            name: Belief(total.means / total.steps, 0.0, total.bounds / total.steps)
            for name, total in self.totals.items()
            if total.steps
        }

    def _add(self, beliefs: dict[str, Belief], steps: float) -> None:
        for name, (mean, _, bound) in beliefs.items() if steps else ():
            if (total := self.totals.get(name)) is None:
                total = self.totals[name] = Total()
            total.steps += steps
            total.means += steps * mean
            total.bounds += steps * bound
