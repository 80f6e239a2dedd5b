"""Whether the experts differ at all in a channel, situation by situation.

In most places an expert does not decide where the robot goes next, and harms nothing after it has
left. There such a channel is only noise. So each channel is weighted by the probability that the
experts really differ. The prior is spike-and-slab, with a slab share fitted over all situations.
"""

from __future__ import annotations

import numpy as np

from mdp_expert_selector.selection.adaptive.regression import Observations
from mdp_expert_selector.selection.adaptive.work import Array

SHARES = np.array([0.003, 0.03, 0.15, 0.5, 0.95])  # equally likely values of the slab share


def evidence(seen: Observations, place: Array, slab: float) -> Array:
    """By place, the log Bayes factor that its rows differ by the variance `slab`."""
    precision = seen.exposure / seen.noise + 1e-9 / slab
    value = seen.amount / seen.noise / precision

    def log_likelihood(weight: Array) -> Array:
        total = np.bincount(place, weight)
        apart = value - (np.bincount(place, weight * value) / total)[place]
        return (np.bincount(place, np.log(weight) - weight * apart * apart) - np.log(total)) / 2

    factor: Array = log_likelihood(1 / (1 / precision + slab)) - log_likelihood(precision)
    return factor


def chances(log_factors: Array) -> Array:
    """The probability that the experts differ: for each Bayes factor, and last for no evidence."""
    odds = np.exp(np.clip(np.append(log_factors, 0.0), -20, 20))
    slabs = np.outer(SHARES, odds)
    likelihoods = slabs + 1 - SHARES[:, None]
    support = np.log(likelihoods).sum(axis=1)
    found: Array = np.average(slabs / likelihoods, axis=0, weights=np.exp(support - support.max()))
    return found
