"""Gittins indices by state elimination (§2 of the notes, with the reward rate corrected).

The state with the largest ratio R/T of expected reward to expected discounted time has that ratio
as its index. It is then removed, by folding visits to it into the transitions that lead there.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from mdp_expert_selector.gittins.semi_markov import Arm
from mdp_expert_selector.validation.arrays import Array

PANEL = 128  # eliminations whose updates are applied together, as one matrix product


def gittins_indices(
    transitions: ArrayLike, rewards: ArrayLike, discount: float, durations: ArrayLike = 1
) -> Array:
    """The index of each state of a Markov or semi-Markov arm, in reward per step.

    >>> gittins_indices([[0, 0.5, 0.5], [0, 0, 1], [0, 0, 1]], [0, 1, 0], 0.9).round(6).tolist()
    [0.310345, 1.0, 0.0]
    """
    return arm_indices(Arm.of(transitions, rewards, discount, durations))


def arm_indices(arm: Arm) -> Array:
    """The index of each state of an arm, in O(n³) time."""
    discounted, rewards, times = arm.discounted, arm.rewards.copy(), arm.times.copy()
    states = np.arange(len(rewards))
    indices = np.empty(len(rewards))
    while size := len(states):
        # Each elimination adds an outer product to Q. Only one row and one column are needed to
        # go on, so, as in blocked LU, the products wait in a panel.
        width = min(PANEL, size)
        inflows, outflows = np.empty((width, size)), np.empty((width, size))
        remaining = np.ones(size, dtype=bool)
        for k in range(width):
            best = np.where(remaining, rewards / times, -np.inf).argmax()
            indices[states[best]] = rewards[best] / times[best]
            remaining[best] = False
            outflows[k] = discounted[best] + inflows[:k, best] @ outflows[:k]
            inflow = discounted[:, best] + outflows[:k, best] @ inflows[:k]
            inflows[k] = inflow / (1 - outflows[k, best])
            rewards += inflows[k] * rewards[best]
            times += inflows[k] * times[best]
        discounted = discounted[remaining].compress(remaining, axis=1)
        discounted += inflows[:, remaining].T @ outflows[:, remaining]
        states, rewards, times = states[remaining], rewards[remaining], times[remaining]
    return indices
