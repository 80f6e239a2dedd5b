"""Sums by group, and the noise of a series. Groups are numbered from 0."""

from __future__ import annotations

import numpy as np

from mdp_expert_selector.probability import Array

TINY = 1e-100  # the square of a smaller difference might be lost
BATCH_SIZES = (1, 16, 64, 256, 1024)  # steps over which noise is measured
LEAST_BATCHES = 20  # fewer would give a variance that is itself too noisy


def numbered(labels: Array) -> Array:
    """The same groups, numbered from 0 without gaps."""
    numbers: Array = np.unique(labels, return_inverse=True)[1]
    return numbers


def of_groups(groups: Array, values: Array) -> Array:
    """For each group, the value of its last row."""
    latest = np.zeros(groups.max() + 1, values.dtype)
    latest[groups] = values
    return latest


def running(groups: Array, values: Array) -> Array:
    """For each row, the sum of its group's values up to it."""
    order, totals = np.argsort(groups, kind="stable"), np.bincount(groups, values)
    sums = np.empty(len(values))
    sums[order] = np.cumsum(values[order])
    own: Array = sums - (np.cumsum(totals) - totals)[groups]
    return own


def long_run_variance(amounts: Array, steps: Array, memory: int = 256) -> float:
    """σ², such that a sum over n steps varies by σ² n, if rewards have no longer a memory.

    It goes by the differences of successive batches, which a trend or a change hardly moves. Small
    batches miss slow correlation, so the largest estimate is the one to trust.
    """
    largest, ends = 0.0, np.cumsum(steps)
    for size in BATCH_SIZES:
        if size > min(memory, max(1, ends[-1] / LEAST_BATCHES)):
            break
        batches = numbered((ends - 1) // size)
        lengths = np.bincount(batches, steps)
        squares = np.diff(np.bincount(batches, amounts) / lengths) ** 2
        if len(squares):
            largest = max(largest, squares.sum() / (1 / lengths[1:] + 1 / lengths[:-1]).sum())
    return float(largest)
