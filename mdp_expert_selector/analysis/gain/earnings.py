"""What the baseline would earn per step in each place: a smooth part, and rare jumps.

Both functions return an array of draws by places.
"""

from __future__ import annotations

import numpy as np

from mdp_expert_selector.analysis.arrays import long_run_variance, numbered, of_groups, running
from mdp_expert_selector.analysis.gain.route import Route
from mdp_expert_selector.analysis.gain.shrinkage import DRAWS, differences, ratios, usual_difference
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.probability import Array

WELL_TRIED = 10  # steps of an expert in a place; with more, the place counts by its own time
ZONE_PRIOR = 3  # pieces' worth of the noise of all zones, in that of each
LONGEST_SETTLING = 1000  # steps; by then even a slow starter has got going
LONGEST_JOLT = 32  # steps; a bump this soon after a switch may be the switch's doing
LARGEST_RATE = 16.0  # the rivals' mean rate of jumps, as a ratio to the usual one
# In a zone of many places the baseline was tried where it looked best. In the others it is taken
# to be worse by an exponential draw with this mean, less the offset, in usual differences. Both
# figures are set by simulation.
UNTRIED_DEFICIT, UNTRIED_OFFSET = 0.7, 0.35


def smooth_rate(
    zones: Zones, route: Route, settled_only: bool, random: np.random.Generator
) -> Array:
    pieces, baseline = zones.pieces, zones.baseline
    amounts = pieces.smooth
    if route.is_steered:  # The reward may come of where a visit leads.
        by_exit = np.bincount(route.exits, amounts) / np.bincount(route.exits, pieces.steps)
        usual, above = route.expected(by_exit), amounts - by_exit[route.exits] * pieces.steps
    else:
        regulars = np.arange(len(zones.steps)), zones.regulars
        usual = zones.by_place(amounts)[regulars] / zones.driven[regulars]
        above = amounts - usual[zones.places] * pieces.steps
    counts = _settled(zones, LONGEST_SETTLING) if settled_only else np.ones(len(pieces), bool)
    means, variances = _measure(zones, above, counts)
    drawn: Array = usual + differences(zones, means, variances, random)[:, zones.of_place]
    is_pooled = (np.bincount(zones.of_place) > 1) & zones.is_rival[:, baseline]
    unseen = is_pooled[zones.of_place] / (1 + 2 * zones.driven[:, baseline] / WELL_TRIED)
    worse = UNTRIED_DEFICIT * random.exponential(1, (DRAWS, 1)) - UNTRIED_OFFSET
    drawn -= usual_difference(zones, means, variances) * worse * unseen
    if settled_only and len(zones.steps) == 1:  # Most draws take only a small part of the bias.
        drawn -= _bad_spell_bias(zones, amounts) * random.random((DRAWS, 1)) ** 2
    return drawn


def jump_rate(
    zones: Zones, route: Route, jumps: Array, settled_only: bool, random: np.random.Generator
) -> Array:
    """Jumps are taken to come by the ground covered. They are all of one sign."""
    size = (jumps**2).sum() / jumps.sum()
    # A payment comes where the work ends, so a part of each turn would not show its rate.
    kept = _settled(zones, LONGEST_JOLT) if settled_only and size < 0 else True
    counts = zones.table(jumps * kept / size)
    own_pace, paces = (1.0, 1.0) if route.paces.ground is None else route.paces
    ground = zones.table(zones.pieces.steps * kept) * paces
    by_zone = ground.sum(axis=1)
    usual = counts.sum(axis=1) / by_zone + 1 / by_zone.sum()
    drawn = ratios(zones, counts, ground * usual[:, None], LARGEST_RATE, random)
    rates: Array = (size * usual * drawn * own_pace)[:, zones.of_place]
    return rates


def _settled(zones: Zones, longest: int) -> Array:
    """The later half of each expert's steps in each zone, by their age in the turn, or more."""
    pieces = zones.pieces
    cells, by_age = zones.of_piece * zones.experts + pieces.experts, np.argsort(-pieces.ages)
    older = running(cells[by_age], pieces.steps[by_age]) - pieces.steps[by_age]
    rows = by_age[older < np.bincount(cells, pieces.steps)[cells[by_age]] / 2]
    medians = of_groups(cells[rows], pieces.ages[rows])
    is_settled: Array = pieces.ages >= medians[cells].clip(max=longest)
    return is_settled


def _measure(zones: Zones, amounts: Array, counts: Array) -> tuple[Array, Array]:
    """Tables of the mean amount per step, and of its variance.

    That is by the scatter of the *stretches*, each a turn's part of a visit. A rival's few cannot
    show their own noise, so they are given at least that of the zone.
    """
    pieces, steps = zones.pieces, zones.pieces.steps * counts
    driven = zones.by_place(steps)[zones.places, pieces.experts]
    stretches = numbered(pieces.turns + pieces.visits)
    rows, lengths = of_groups(stretches, np.arange(len(pieces))), np.bincount(stretches, steps)
    weights = lengths * (zones.steps[zones.places] / (driven + WELL_TRIED))[rows]
    rates = np.bincount(stretches, amounts * counts) / lengths.clip(1)
    total, number = zones.table(weights, rows).clip(1e-9), zones.table(lengths > 0, rows)
    means = zones.table(weights * rates, rows) / total
    misses = rates - means[zones.of_piece[rows], pieces.experts[rows]]
    scatter = zones.table((weights * misses) ** 2, rows) * number / (number - 1).clip(1)
    least = zones.table(weights**2 * _noise(zones, amounts, rows, lengths.clip(1)), rows)
    return means, np.where(number > 0, np.maximum(scatter, least) / total**2, np.inf)


def _noise(zones: Zones, amounts: Array, rows: Array, lengths: Array) -> Array:
    """The variance of a mean over so many steps, in the zones of these rows."""
    steps, residuals = zones.pieces.steps, zones.pieces.residuals(amounts)
    squares = residuals**2 / steps
    if not (usual := squares.mean()):
        return np.zeros(len(rows))
    sums, number = np.bincount(zones.of_piece, squares / usual), np.bincount(zones.of_piece)
    own = (sums + ZONE_PRIOR) / (number + ZONE_PRIOR)
    of_a_piece = usual / steps.mean()
    long_run = long_run_variance(residuals, steps) / lengths
    # A stretch shorter than the reward's memory is about as noisy as two pieces, and no more.
    noise: Array = own[zones.of_piece[rows]] * np.minimum(long_run, 2 * of_a_piece)
    return noise


def _bad_spell_bias(zones: Zones, amounts: Array) -> float:
    """A blind selector drops the baseline in its bad spells, which flatters its mean.

    This is by how much, if each spell lasted until the baseline drove again.
    """
    pieces = zones.pieces
    is_own = pieces.experts == zones.baseline
    if not is_own.any():
        return 0.0
    latest = np.maximum.accumulate(np.where(is_own, np.arange(len(pieces)), is_own.argmax()))
    carried = np.average((amounts / pieces.steps)[latest], weights=pieces.steps)
    return max(0.0, float(amounts[is_own].sum() / pieces.steps[is_own].sum() - carried))
