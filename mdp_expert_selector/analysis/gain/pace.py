"""How fast the baseline would get through each zone, as a ratio to its regular."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdp_expert_selector.analysis.arrays import numbered, of_groups
from mdp_expert_selector.analysis.gain.shrinkage import DRAWS, ratios
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.probability import Array

LARGEST_PACE = 3.0  # the rivals' mean
# Scatter is the variance of the visits' lengths, over their mean squared. Above the first figure,
# they seem to end by luck and not by the ground covered. The second is for visits of one length.
MEMORYLESS, LEAST_SCATTER = 0.4, 0.01
PRIOR_VISITS = 2  # of the usual kind, in each estimate that few visits could swing


class Paces(NamedTuple):
    own: Array
    """The baseline's, by draw and zone."""
    ground: Array | None
    """By zone and expert: how much of it a step covers. None if that is not what ends a visit."""


def draw_paces(zones: Zones, random: np.random.Generator) -> Paces:
    """A *part* is one expert's steps in one visit. It gets credit for a share of the exit."""
    if len(zones.steps) == 1:
        return Paces(np.ones((DRAWS, 1)), None)
    pieces = zones.pieces
    is_regular = pieces.experts == zones.regulars[zones.places]
    lengths = np.bincount(zones.visits, pieces.steps)
    by_regular = np.bincount(zones.visits, pieces.steps * is_regular)
    stays, scatter = _usual_stays(zones, lengths, by_regular == lengths)

    parts = numbered(zones.visits * zones.experts + pieces.experts)
    rows, steps = of_groups(parts, np.arange(len(pieces))), np.bincount(parts, pieces.steps)
    visit = zones.visits[rows]
    due = steps / stays[visit]
    if scatter > MEMORYLESS:
        weight, variance = np.ones(len(due)), due
        credit = 1.0 * (pieces.experts[rows] == zones.last_drivers[visit])
    else:  # The rivals have covered the ground that the regular has not.
        weight = steps / lengths[visit]
        variance = np.maximum(1 - weight, due.clip(max=1))
        per_step = (1 - by_regular / stays) / (lengths - by_regular).clip(1)
        credit = np.where(is_regular[rows], due, steps * per_step[visit])

    counts, expected = (zones.table(weight * each, rows).clip(0) for each in (credit, due))
    noise = zones.table(weight**2 * variance, rows) * (scatter + LEAST_SCATTER)
    as_poisson = expected / noise.clip(1e-12)
    counts, expected = counts * as_poisson, expected * as_poisson
    drawn = ratios(zones, counts, expected, LARGEST_PACE, random)
    ground = np.where(zones.is_rival, (counts + PRIOR_VISITS) / (expected + PRIOR_VISITS), 1.0)
    own = np.where(zones.is_rival[:, zones.baseline], drawn, 1.0)
    return Paces(own, None if scatter > MEMORYLESS else ground)


def _usual_stays(zones: Zones, lengths: Array, is_clean: Array) -> tuple[Array, float]:
    """By visit, and their scatter. A clean visit is one that the regular drove alone."""
    places = zones.visited
    clean = np.bincount(places, is_clean)
    means = np.bincount(places, lengths * is_clean) / clean.clip(1)
    stays = np.where(clean > 0, means, zones.steps / np.bincount(places))[places]
    squares, freedom = ((lengths / stays - 1)[is_clean] ** 2).sum(), (clean - 1).clip(0).sum()
    return stays, (squares + PRIOR_VISITS / 2) / (freedom + PRIOR_VISITS)
