"""Places, gathered into few enough zones that the baseline has been seen in most."""

from __future__ import annotations

import numpy as np

from mdp_expert_selector.analysis.arrays import numbered, of_groups
from mdp_expert_selector.analysis.pieces import Pieces
from mdp_expert_selector.probability import Array

FEW_PLACES = 40  # up to here each is a zone
LARGE_SHARE = 0.04  # of the time; so is a place with this much


class Zones:
    """Small places form one zone if the same expert usually drives them.

    That expert is the zone's *regular*, and all others are its *rivals*. Tables are by zone and
    expert.
    """

    def __init__(self, pieces: Pieces, baseline: int) -> None:
        self.pieces, self.baseline = pieces, baseline
        self.experts = max(baseline, int(pieces.experts.max())) + 1
        self.places, self.visits = numbered(pieces.places), numbered(pieces.visits)
        """Of each piece."""
        self.visited = of_groups(self.visits, self.places)
        self.last_drivers = of_groups(self.visits, pieces.experts)
        """Of each visit: its place, and who ended it."""
        self.driven = self.by_place(pieces.steps)
        self.steps, self.regulars = self.driven.sum(axis=1), self.driven.argmax(axis=1)
        """Of each place."""
        count = len(self.steps)
        is_alone = (self.steps >= LARGE_SHARE * self.steps.sum()) | (count <= FEW_PLACES)
        self.of_place = numbered(np.where(is_alone, self.experts + np.arange(count), self.regulars))
        self.of_piece = self.of_place[self.places]
        self.is_rival = np.arange(self.experts) != of_groups(self.of_place, self.regulars)[:, None]

    @property
    def untried_steps(self) -> int:
        """Those of the places of each regular, if the baseline drove in none of them."""
        tried = np.bincount(self.regulars, self.driven[:, self.baseline])
        return int(self.steps[tried[self.regulars] == 0].sum())

    @property
    def not_by_baseline(self) -> Array:
        """By zone, the share of the steps that the baseline left to others."""
        own = np.bincount(self.of_place, self.driven[:, self.baseline])
        share: Array = 1 - own / np.bincount(self.of_place, self.steps)
        return share

    def by_place(self, amounts: Array) -> Array:
        """Sums over pieces, by place and expert."""
        cells = self.places * self.experts + self.pieces.experts
        size = (self.places.max() + 1) * self.experts
        return np.bincount(cells, amounts, size).reshape(-1, self.experts)

    def table(self, amounts: Array, rows: Array | slice = slice(None)) -> Array:
        """Sums of amounts, each of which goes with one of these rows of the pieces."""
        cells = self.of_piece[rows] * self.experts + self.pieces.experts[rows]
        return np.bincount(cells, amounts, self.is_rival.size).reshape(self.is_rival.shape)
