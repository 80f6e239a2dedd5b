"""The terms that the strategy is told, so that it can tell a rare penalty from noise."""

from __future__ import annotations

from collections.abc import Mapping

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.record.meaning import DRIFT
from mdp_expert_selector.selection.strategy import LARGEST_REWARD


def by_term(values: Mapping[str, float]) -> dict[str, float]:
    """The values by the user's term names. The drift of a gauge is added to its term."""
    merged = {name: value for name, value in values.items() if not name.endswith(DRIFT)}
    for name in values.keys() - merged.keys():
        term = name.removesuffix(DRIFT)
        merged[term] = merged.get(term, 0.0) + values[name]
    return merged


class ToldTerms:
    """The terms that the strategy receives. A strategy that knows only their sum gets none."""

    def __init__(self, config: SelectorConfig) -> None:
        self.configure(config)

    def configure(self, config: SelectorConfig) -> None:
        self.step_weights = config.meaning.weights(is_episodic=False)
        """What one unit of each term adds to a step's reward."""
        self.weights = config.told_weights
        self._most = {
            name: LARGEST_REWARD / 2 / max(1.0, abs(weight)) / len(self.weights)
            for name, weight in self.weights.items()
        }

    def of_step(self, values: Mapping[str, float]) -> dict[str, float] | None:
        """The values, clipped to what the strategy accepts. None if it takes only their sum."""
        if not (most := self._most):
            return None
        return {name: min(max(value, -most[name]), most[name]) for name, value in values.items()}

    def of_episode(self, values: Mapping[str, float]) -> dict[str, float] | None:
        """A term that did not come counts as 0."""
        return self.of_step({name: values.get(name, 0.0) for name in self.weights})
