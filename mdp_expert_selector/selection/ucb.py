"""Algorithm 2 of Mazumdar et al. (arXiv 1707.05714): upper confidence bounds for MDPs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mdp_expert_selector.selection.blocks import BlockStrategy
from mdp_expert_selector.selection.strategy import Choice, Reason
from mdp_expert_selector.validation.settings import Setting


def confidence_bound(pulls: int, blocks: int, mixing_constant: float, first_horizon: int) -> float:
    """c_{k,n} = K/T0 + sqrt(8 ln n / k), after k blocks of one expert among n in all.

    The steady-state reward exceeds the mean of the k blocks by more with probability at most n^-4.
    """
    return mixing_constant / first_horizon + math.sqrt(8 * math.log(max(blocks, 1)) / pulls)


class Ucb(BlockStrategy):
    """Each expert plays once, in the listed order; then the highest S/k + c_{k,n} plays."""

    name = "ucb"

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        description = "The expert's mixing constant (K). Equal values cancel."
        return super().settings(experts) + [
            Setting(f"ucb.mixing_constant.{expert}", 2.0, description, (0, 1e9), live=True)
            for expert in experts
        ]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        super().configure(parameters)
        self.mixing = {name: parameters[f"ucb.mixing_constant.{name}"] for name in self.experts}

    def index(self, expert: str) -> float:
        tally = self.knowledge[expert]
        if tally.blocks == 0:
            return math.inf
        return tally.mean + confidence_bound(
            tally.blocks, self.progress.blocks, self.mixing[expert], self.initial_horizon
        )

    def pick(self, available: Sequence[str]) -> Choice:
        expert = max(available, key=self.index)
        return Choice(expert, Reason.BOUND if self.knowledge[expert].blocks else Reason.UNTRIED)
