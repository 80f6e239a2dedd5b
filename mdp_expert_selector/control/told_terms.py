"""The terms that the strategy is told, so that it can tell a rare penalty from noise."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mdp_expert_selector.selection.strategy import LARGEST_REWARD

if TYPE_CHECKING:
    from mdp_expert_selector.control.config import SelectorConfig

DRIFT = "/drift"
"""After a term's name: the changes of a gauge, which are a level. Those of a counter are events."""
REST_OF_RETURN = "episode/return"


def by_term(values: Mapping[str, float]) -> dict[str, float]:
    """By the names that the user gave."""
    merged = {name: value for name, value in values.items() if not name.endswith(DRIFT)}
    for name in values.keys() - merged.keys():
        term = name.removesuffix(DRIFT)
        merged[term] = merged.get(term, 0.0) + values[name]
    return merged


class ToldTerms:
    """There are none if the reward is one level, which may have events hidden in it."""

    def __init__(self, config: SelectorConfig) -> None:
        self.weights: dict[str, float] = {}
        self.events: list[str] = []
        reward = config.reward
        if config.lockstep or config.strategy != "adaptive_ucb":
            return
        counted = {name: term.weight for name, term in reward.terms.items() if not term.is_level}
        if config.episodic:
            if penalties := {name: weight for name, weight in counted.items() if weight < 0}:
                self.weights, self.events = {REST_OF_RETURN: 1.0, **penalties}, list(penalties)
        elif counted or len(reward.terms) > 1:
            self.weights, self.events = reward.step_weights, list(counted)

    def of_step(self, values: Mapping[str, float]) -> dict[str, float] | None:
        """Each within what the strategy accepts. None if it takes one number."""
        if not self.weights:
            return None
        return {name: self._accepted(name, value) for name, value in values.items()}

    def of_episode(self, total: float, values: Mapping[str, float]) -> dict[str, float] | None:
        counts = {name: values.get(name, 0.0) for name in self.events}
        rest = total - sum([self.weights[name] * count for name, count in counts.items()])
        return self.of_step({REST_OF_RETURN: rest, **counts})

    def _accepted(self, name: str, value: float) -> float:
        most = LARGEST_REWARD / 2 / max(1.0, abs(self.weights[name])) / len(self.weights)
        return min(max(value, -most), most)
