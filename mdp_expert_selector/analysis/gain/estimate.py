"""The gain over a baseline, with its interval.

The baseline drove only now and then, mostly where it is good, and was given up wherever it began
badly. So its plain mean says little. Instead, each span between changes gets a model of the
baseline alone: what it earns in each place, and how long it would spend there. The model's
uncertainty is carried by random draws.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.analysis.arrays import long_run_variance
from mdp_expert_selector.analysis.changes import Change
from mdp_expert_selector.analysis.gain.earnings import jump_rate, smooth_rate
from mdp_expert_selector.analysis.gain.route import Route
from mdp_expert_selector.analysis.gain.shrinkage import DRAWS
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.analysis.pieces import Pieces
from mdp_expert_selector.probability import Array

# These widen the interval's two halves, for what the model leaves out. They are set by simulation.
ALLOWANCE = (1.25, 1.3)
ROUTE_MEMORY = 1024  # steps; the selector's own luck includes where it happened to go


class Gain(NamedTuple):
    """In reward per step."""

    estimate: float
    low: float
    high: float
    untried: float
    """The share of the run under conditions in which the baseline never drove."""


def gain_over(baseline: int, pieces: Pieces, changes: Sequence[Change], episodic: bool) -> Gain:
    """The interval holds two readings of the record, and a step beyond the second.

    The first takes all of a turn, and dates each change as early as can be. The second dates them
    late, and drops the start of each turn, which still shows the expert before.
    """
    random, steps = np.random.default_rng(0), pieces.steps.sum()
    noise = long_run_variance(pieces.rewards, pieces.steps, ROUTE_MEMORY)
    luck = math.sqrt(noise / steps) * random.standard_normal(DRAWS)
    readings, untried = [], 0.0
    for is_late in (False, True):
        cuts = [change.by_step if is_late else change.after_step for change in changes]
        gains, unseen = pieces.rewards.sum() + luck * steps, 0
        for start, stop in pairwise(sorted({0, *pieces.starts.searchsorted(cuts), len(pieces)})):
            zones = Zones(pieces[start:stop], baseline)
            gains -= zones.steps.sum() * _alone(zones, is_late and not episodic, random)
            unseen += zones.untried_steps
        readings.append(np.percentile(gains / steps, [2.5, 50, 97.5]))
        untried = max(untried, unseen / steps)
    early, late = readings
    ends, middle = np.r_[early, late, late + (late[1] - early[1])], (early[1] + late[1]) / 2
    low, high = middle + np.multiply(ALLOWANCE, [ends.min() - middle, ends.max() - middle])
    return Gain(float(middle), float(low), float(high), float(untried))


def _alone(zones: Zones, settled_only: bool, random: np.random.Generator) -> Array:
    """Draws of the baseline's reward per step."""
    route = Route(zones, random)
    rates = smooth_rate(zones, route, settled_only, random)
    for jumps in (zones.pieces.payments, zones.pieces.penalties):
        if jumps.any():
            rates = rates + jump_rate(zones, route, jumps, settled_only, random)
    alone: Array = (route.time_shares() * rates).sum(axis=1)
    return alone
