"""The index policy of the lecture notes, on the paper's blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from mdp_expert_selector.selection.blocks import BlockStrategy
from mdp_expert_selector.selection.strategy import Choice, Reason
from mdp_expert_selector.validation.settings import Setting


class Gittins(BlockStrategy):
    """Plays the expert whose Beta posterior has the highest Bernoulli Gittins index."""

    name = "gittins"

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        description = "Discount per block or episode (γ). Nearer to 1 explores more."
        discount = Setting("gittins.discount", 0.99, description, (0.01, 0.9999), live=True)
        return [*super().settings(experts), discount]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        # Imported here so that the other strategies need not load that subpackage.
        from mdp_expert_selector.gittins import bernoulli_lookup

        super().configure(parameters)
        self.lookup = bernoulli_lookup(parameters["gittins.discount"])

    def index(self, expert: str) -> float:
        tally = self.knowledge[expert]
        return self.lookup(tally.blocks * tally.mean, tally.blocks)

    def pick(self, available: Sequence[str]) -> Choice:
        return Choice(max(available, key=self.index), Reason.INDEX)
