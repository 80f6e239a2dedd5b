"""Thompson sampling on the paper's blocks."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from mdp_expert_selector.selection.blocks import BlockStrategy
from mdp_expert_selector.selection.strategy import Choice, Reason


class Thompson(BlockStrategy):
    """Draws once from each expert's Beta posterior, and plays the highest draw."""

    name = "thompson"

    def index(self, expert: str) -> float:
        """The posterior mean plus two standard deviations. It is for display: draws decide."""
        alpha, beta = self.knowledge[expert].posterior
        mean = alpha / (alpha + beta)
        return mean + 2 * math.sqrt(mean * (1 - mean) / (alpha + beta + 1))

    def pick(self, available: Sequence[str]) -> Choice:
        # Seeded anew for each block, so that a saved state need not hold a generator.
        draw = random.Random(f"{self.seed} {self.progress.blocks}").betavariate
        expert = max(available, key=lambda name: draw(*self.knowledge[name].posterior))
        return Choice(expert, Reason.DRAW)
