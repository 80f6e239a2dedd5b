"""A finite, partially observed MDP (§3.2 of the paper), and solving it."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.validation.arrays import Array, check_discount, distributions, finite


class FiniteMdp:
    """The kernels P, R and O, and the start distribution μ0.

    Args:
        transitions: P[s, a, s'].
        rewards: What a transition pays. Broadcasts to [s, a, s'] or, if `reward_chances` is given,
            to [s, a, s', k] with k running over the possible outcomes.
        reward_chances: The probability of each outcome k. Broadcasts likewise.
        observations: O[s, y]. By default the state itself is observed.
        start: μ0[s]. By default the first state.
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        *,
        reward_chances: ArrayLike | None = None,
        observations: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        self.transitions = distributions("transitions", transitions, 3)
        states = len(self.transitions)
        if self.transitions.shape[2] != states:
            raise InputError(f"transitions must be [s, a, s'], not {self.transitions.shape}")
        if reward_chances is None:
            rewards, reward_chances = finite("rewards", rewards)[..., None], [1]
        chances = distributions("reward_chances", reward_chances)
        outcomes = (*self.transitions.shape, chances.shape[-1])
        self.rewards = finite("rewards", rewards, outcomes)
        self.reward_chances = finite("reward_chances", chances, outcomes)
        self.observations = distributions(
            "observations", np.eye(states) if observations is None else observations, 2
        )
        self.start = distributions("start", np.eye(1, states)[0] if start is None else start, 1)
        if len(self.observations) != states or len(self.start) != states:
            raise InputError(f"observations and start need one entry for each of {states} states")
        self.expected_rewards: Array = np.einsum(
            "sat,satk,satk->sa", self.transitions, self.reward_chances, self.rewards
        )
        """The mean reward of each state and action."""


def value_iteration(mdp: FiniteMdp, discount: float, tolerance: float = 1e-11) -> Array:
    """The optimal action values Q[s, a], within the tolerance, if the state were observed."""
    check_discount(discount)
    action_values = mdp.expected_rewards
    flat = mdp.transitions.reshape(-1, len(mdp.start))
    error = abs(action_values).max() / (1 - discount)
    while (error := error * discount) > tolerance:
        future = flat @ action_values.max(axis=1)
        action_values = mdp.expected_rewards + discount * future.reshape(action_values.shape)
    return action_values


def greedy_actions(action_values: Array) -> Array:
    """The best action in each state. Ties go to the first, whatever the rounding."""
    best: Array = (action_values >= action_values.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)
    return best
