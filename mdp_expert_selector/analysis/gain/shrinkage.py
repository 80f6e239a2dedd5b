"""How the baseline differs from each zone's regular, judged in the light of all the rivals.

A rival that starts unluckily is given up, so its own few steps understate it. A posterior has no
such bias, if its prior is right. So the prior is learned too, on a grid, from how all the rivals
differ. Both functions return an array of draws by zones.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import gammaln

from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.probability import Array

DRAWS = 1000
CENTRES, SPREADS = np.linspace(-2, 1, 31), np.geomspace(0.15, 2, 8)  # of the usual difference
FREEDOM = 8  # of Student's t; variances from so few steps are themselves unsure
SHAPES = np.geomspace(0.5, 128, 9)  # of a gamma distribution, from wild to nearly fixed
ALIKE, ALIKE_SHAPE = 0.5, 1e5  # the prior odds that rivals do not differ at all


def usual_difference(zones: Zones, means: Array, variances: Array) -> float:
    """The root mean square of the rivals' means. A variance is infinite where there is none."""
    known = zones.is_rival & np.isfinite(variances)
    return math.sqrt(np.mean(means[known] ** 2 + variances[known])) if known.any() else 0.0


def differences(zones: Zones, means: Array, variances: Array, random: np.random.Generator) -> Array:
    """Each is the rivals' centre, plus an effect of the expert, plus one of the zone."""
    known, own = zones.is_rival & np.isfinite(variances), zones.is_rival[:, zones.baseline]
    if not (scale := usual_difference(zones, means, variances)):
        return np.zeros((DRAWS, len(own)))
    means, variances = means / scale, variances / scale**2
    centre, spread = (grid.ravel() for grid in np.meshgrid(CENTRES, SPREADS))
    total = spread**2 + variances[known, None]
    misfit = (np.log(total) + (means[known, None] - centre) ** 2 / total).sum(axis=0) / 2
    centre, half = (each[_pick(-misfit, random), None] for each in (centre, spread**2 / 2))
    seen, noise = means[:, zones.baseline], np.where(own, variances[:, zones.baseline], np.inf)
    weight = half / (half + noise)
    precision = 1 + weight.sum(axis=1, keepdims=True)
    centre = centre + (weight * (seen - centre)).sum(axis=1, keepdims=True) / precision
    centre += np.sqrt(half / precision) * random.standard_t(FREEDOM, centre.shape)
    scatter = np.sqrt(half * (1 - weight)) * random.standard_t(FREEDOM, weight.shape)
    # Where the baseline is the regular, its mean is unsure for the steps that it did not drive.
    error = np.sqrt(np.where(own, 0, variances[:, zones.baseline]) * zones.not_by_baseline)
    as_regular = error * random.standard_normal(weight.shape)
    drawn: Array = np.where(own, centre + weight * (seen - centre) + scatter, as_regular) * scale
    return drawn


def ratios(
    zones: Zones, counts: Array, expected: Array, largest: float, random: np.random.Generator
) -> Array:
    """Of Poisson counts to what was expected. `largest` bounds the rivals' mean ratio."""
    shape, tilt = (grid.ravel() for grid in np.meshgrid(SHAPES, np.linspace(-1, 1, 21)))
    prior = np.exp(-2 * tilt**2)  # So `largest` is two standard deviations, on a log scale.
    prior = np.r_[prior / prior.sum(), ALIKE]
    shape, rate = np.r_[shape, ALIKE_SHAPE], np.r_[shape / largest**tilt, ALIKE_SHAPE]
    known = zones.is_rival & (expected > 0)
    more_shape, more_rate = shape + counts[known, None], rate + expected[known, None]
    fit = (
        gammaln(more_shape) - gammaln(shape) + shape * np.log(rate) - more_shape * np.log(more_rate)
    )
    picks = _pick(fit.sum(axis=0) + np.log(prior), random)
    count, due = counts[:, zones.baseline], expected[:, zones.baseline]
    drawn = random.gamma(shape[picks, None] + count) / (rate[picks, None] + due)
    as_seen = np.divide(count, due, out=np.ones(len(due)), where=due > 0)
    error = np.sqrt((count + 1) * zones.not_by_baseline) * (due > 0) / due.clip(1e-12)
    as_regular = (as_seen + error * random.standard_normal(drawn.shape)).clip(0)
    either: Array = np.where(zones.is_rival[:, zones.baseline], drawn, as_regular)
    return either


def _pick(log_weights: Array, random: np.random.Generator) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return random.choice(len(weights), DRAWS, p=weights / weights.sum())
