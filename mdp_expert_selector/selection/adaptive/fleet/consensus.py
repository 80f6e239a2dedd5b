"""Weighted means of what several robots have measured. An infinite variance stands for nothing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

CONFLICT = 2.7  # standard errors; beyond this, two measurements are not of the same thing
OUTLIER = 8.0  # the same for one peer against the others; a rare bump must not look like a fault


class Measured(NamedTuple):
    """Arrays by expert, or by peer and expert."""

    means: Any
    variances: Any

    def only(self, peers: Any) -> Measured:
        return Measured(self.means, np.where(peers[:, None], self.variances, np.inf))


def consensus(peers: Measured) -> Measured:
    """Without those that are far from the median, if there are three to make one."""
    means, variances = peers
    is_known = np.isfinite(variances)
    counts = is_known.sum(axis=0)
    if counts.max() > 2:
        middle = (np.maximum(counts - 1, 0) // 2, np.arange(len(counts)))
        median = np.sort(np.where(is_known, means, np.inf), axis=0)[middle]
        usual = np.sort(variances, axis=0)[middle]
        is_outlier = (counts > 2) & ((means - median) ** 2 > OUTLIER**2 * (variances + usual))
        variances = np.where(is_outlier, np.inf, variances)
    return _weighted(means, variances)


def fused(first: Measured, second: Measured) -> Measured:
    return _weighted(*np.array([first, second]).swapaxes(0, 1))


def conflict(first: Measured, second: Measured, miss: float) -> float:
    """The largest square of a distance, less what luck and the usual miss explain; or 0."""
    explained = CONFLICT**2 * (first.variances + second.variances + miss)
    return max(float(((first.means - second.means) ** 2 - explained).max()), 0.0)


def in_conflict(peers: Measured, other: Measured) -> Any:
    """For each peer, whether luck cannot explain its distance in some expert."""
    explained = CONFLICT**2 * (peers.variances + other.variances)
    return ((peers.means - other.means) ** 2 > explained).any(axis=1)


def median(values: Any) -> float:
    """The lower one, and several times as quick as NumPy's for a few values."""
    return float(np.sort(values)[(len(values) - 1) // 2])


def _weighted(means: Any, variances: Any) -> Measured:
    precision = (1 / variances).sum(axis=0)
    is_known = precision > 0
    variance = np.divide(1, precision, out=np.full(len(precision), np.inf), where=is_known)
    return Measured((means / variances).sum(axis=0) * np.where(is_known, variance, 0), variance)
