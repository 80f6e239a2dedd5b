"""One quantity per step, such as speed or bumps, as a sum of effects: one from each view.

This is a random-effects model. Its effects are found by Gaussian belief propagation, which takes
time in proportion to the rows. Each view's variance is fitted on the way, by MacKay's update. For
counts, the sum is the logarithm of a Poisson rate.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.design import Design, Parents
from mdp_expert_selector.selection.adaptive.work import Array, Work, dot

SWEEPS = 3  # over all views; more move the means by far less than their errors
PRIOR_GROUPS = 0.5  # a view's prior variance counts as much as this many well measured groups
# Where only one expert has driven, an unusual value may be due to it or to the situation. So the
# ratio of the experts' variance to the situations' is kept above this fraction of its prior value.
LEAST_RATIO = 0.3
# Most robots are like their fleet, and a few are far from it. The sweeps lower a variance faster
# than they raise it, so the variance between robots starts at this many times its prior.
ODD_ROBOT = 20.0
CONFLICT = 2.5  # standard errors; a row that is further from its forecast is an exception to it
LARGEST_LOG_RATE = 50.0


class Prior(NamedTuple):
    """The variance of the quantity before any data, summed over the views."""

    common: float
    """`common` is between situations, whoever drives, and `expert` is between the experts."""
    expert: float


class Observations(NamedTuple):
    """The data for one regression. Each array has one entry per row."""

    amount: Array
    exposure: Array
    noise: Any
    """The variance of the amount: per unit of exposure or, for counts, per count."""


@dataclass
class Regression:
    is_count: bool
    mean: float
    effects: Array
    """The effect of each group in the design, and then that of an unseen group in each view."""
    variances: Array
    """The variances of `effects`. An effect that all experts share has 0: it changes no choice."""
    amount: Array
    exposure: Array
    """`amount` and `exposure` are divided by the noise. The last entry stands for a missing row."""
    noise: Array
    fitted: Array
    """The posterior mean of each row."""
    parents: Parents | None

    def predict(self, groups: Array, row: Array) -> tuple[Array, Array]:
        """The mean and its variance. For counts: the rate, and the variance of its logarithm."""
        mean, variance = np.array(self.mean), np.array(0.0)
        if parents := self.parents:  # A child starts from its parent's own data.
            parent, shared = parents.rows[groups[parents.view]], groups[~parents.of_children]
            mean, variance = self._given(
                mean, variance, shared, np.where(parent == row, -1, parent)
            )
            mean, groups = np.log(mean) if self.is_count else mean, groups[parents.of_children]
        return self._given(mean, variance, groups, row)

    def _given(
        self, mean: Array, variance: Array, groups: Array, row: Array
    ) -> tuple[Array, Array]:
        mean = mean + self.effects[groups].sum(axis=0)
        variance = variance + self.variances[groups].sum(axis=0)
        return _update(self.is_count, mean, variance, self.amount[row], self.exposure[row])


def _update(
    is_count: bool, mean: Array, variance: Array, amount: Array, exposure: Array
) -> tuple[Array, Array]:
    """Bayes' rule for one row: with a gamma prior, or a Gaussian that widens for an exception."""
    if is_count:
        shape, inverse_rate = 1 / variance + amount, np.exp(-_bounded(mean))
        return shape / (inverse_rate / variance + exposure), 1 / shape
    miss = amount - mean * exposure
    beyond = miss * miss - CONFLICT**2 * exposure * (variance * exposure + 1)
    variance = variance + (np.sqrt(np.maximum(beyond, 0)) / np.where(exposure, exposure, 1)) ** 2
    posterior = 1 / (1 / variance + exposure)
    return mean + posterior * miss, posterior


def _bounded(log_rate: Array) -> Array:
    bounded: Array = np.minimum(np.maximum(log_rate, -LARGEST_LOG_RATE), LARGEST_LOG_RATE)
    return bounded


def regress(
    design: Design, seen: Observations, prior: Prior, is_count: bool = False
) -> Work[Regression]:
    """Fit one quantity. At least one row must have an exposure above 0."""
    views, size = design.views, len(seen.amount)
    exposure = (seen.exposure + 1e-9 * seen.exposure.max() * (seen.exposure == 0)) / seen.noise
    if not is_count:  # A row without exposure must say nothing, however small the noise.
        exposure = np.where(seen.exposure > 0, exposure, 1e-12 / (prior.common + prior.expert))
    amount = seen.amount / seen.noise
    if is_count:
        mean = math.log((amount.sum() + 0.5) / exposure.sum())
    else:
        mean = seen.amount.sum() / seen.exposure.sum()
        value, noise = amount / exposure - mean, 1 / exposure
    priors = np.where(views.by_expert, prior.expert, prior.common) * views.share
    spreads = priors * np.where(views.by_robot, ODD_ROBOT, 1.0)
    # By view and row: what all the other rows say of the effect of that row's group.
    told, doubts = np.zeros((len(priors), size)), np.repeat(priors[:, None], size, axis=1)
    if parents := design.parents:
        doubts[parents.of_children] *= parents.is_child
    effects, variances = [np.zeros(0)] * len(priors), [np.zeros(0)] * len(priors)
    for _ in range(SWEEPS):
        forecast, doubt = told.sum(axis=0), doubts.sum(axis=0)
        if is_count:  # Laplace's approximation turns a count into a value with Gaussian noise.
            rate = _update(True, mean + forecast, doubt, amount, exposure)[0]
            noise = 1 / np.maximum(rate * exposure, (rate * exposure + amount) / 2)
            value = np.log(rate) - mean + (amount - rate * exposure) * noise
        rest, doubt = value - forecast, doubt + noise
        for view, group in enumerate(design.groups):
            rest += told[view]
            doubt -= doubts[view]
            weight = 1 / np.maximum(doubt, noise)
            members = parents.is_child if parents and parents.of_children[view] else None
            if members is not None:
                weight *= members
            pull = weight * rest
            weights, pulls = np.bincount(group, weight), np.bincount(group, pull)
            variance = 1 / (weights + 1 / spreads[view])
            effect = pulls * variance
            spreads[view] = (dot(effect, effect) + PRIOR_GROUPS * priors[view]) / (
                dot(weights, variance) + PRIOR_GROUPS
            )
            if views.by_expert[view] and views.tiles[view].any():  # view - 1 is for all experts.
                least = LEAST_RATIO * spreads[view - 1] / priors[view - 1] * priors[view]
                spreads[view] = max(spreads[view], least)
            variances[view] = 1 / (weights + 1 / spreads[view])
            effects[view] = pulls * variances[view]
            doubts[view] = 1 / (weights[group] - weight + 1 / spreads[view])
            if members is not None:
                doubts[view] *= members
            told[view] = (pulls[group] - pull) * doubts[view]
            rest -= told[view]
            doubt += doubts[view]
            yield size
    # A row's own effect is left to `predict`, which can then weigh the row's data exactly.
    effects[-1], variances[-1] = 0 * effects[-1], np.full(len(effects[-1]), spreads[-1])
    variances = [each * counts for each, counts in zip(variances, views.by_expert, strict=True)]
    shared, variance = (
        sum([each[group] for each, group in zip(parts, design.groups, strict=True)], np.zeros(size))
        for parts in (effects, variances)
    )
    noise = np.broadcast_to(seen.noise, size)
    return Regression(
        is_count,
        mean,
        np.concatenate([*effects, 0 * spreads]),
        np.concatenate([*variances, spreads * views.by_expert]),
        np.append(amount, 0.0),
        np.append(exposure, 0.0),
        np.append(noise, noise.mean()),
        _update(is_count, mean + shared, variance, amount, exposure)[0],
        parents,
    )
