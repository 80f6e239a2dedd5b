"""Semi-MDPs and optimal stopping (§2 of the notes)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.validation.arrays import Array, check_discount, finite, markov_chain


@dataclass(frozen=True)
class Arm:
    """A semi-Markov reward process: an arm of a bandit, or one action of a semi-MDP.

    Discounting needs only three expectations of each transition, whose duration is Δ.
    """

    discounted: Array
    """Q[s, s'] = E[γ^Δ; next state s']."""
    rewards: Array
    """R[s], the expected reward of the transition, discounted to its start."""
    times: Array
    """T[s] = E[(1 - γ^Δ) / (1 - γ)], its expected discounted duration."""
    discount: float

    @classmethod
    def of(
        cls, transitions: ArrayLike, rewards: ArrayLike, discount: float, durations: ArrayLike = 1
    ) -> Arm:
        """An arm from P[s, s'], and the reward and duration of leaving each state.

        Rewards and durations may also be given per transition, as [s, s'].
        """
        check_discount(discount)
        chain = markov_chain(transitions)
        pay = _per_transition("rewards", rewards, len(chain))
        lasting = _per_transition("durations", durations, len(chain))
        if ((lasting <= 0) & (chain > 0)).any():
            row = np.argwhere((lasting <= 0) & (chain > 0))[0, 0]
            raise InputError(f"durations must be positive, but one from state {row + 1} is not")
        decay = discount**lasting
        times = _expected(chain, 1 - decay) / (1 - discount)
        return cls(chain * decay, _expected(chain, pay), times, discount)

    @classmethod
    def from_kernel(cls, kernel: ArrayLike, rewards: ArrayLike, discount: float) -> Arm:
        """An arm with random durations: kernel[s, Δ - 1, s'] is the notes' P(s', Δ | s).

        The rewards R(s, Δ, s') broadcast to the kernel's shape.
        """
        check_discount(discount)
        joint = finite("kernel", kernel)
        if joint.ndim != 3 or joint.min() < 0:
            raise InputError("kernel must hold probabilities as [state, duration - 1, next state]")
        markov_chain(joint.sum(axis=1))
        decay = discount ** np.arange(1, joint.shape[1] + 1)
        return cls(
            np.einsum("sdt,d->st", joint, decay),
            (joint * finite("rewards", rewards, joint.shape)).sum(axis=(1, 2)),
            joint.sum(axis=2) @ (1 - decay) / (1 - discount),
            discount,
        )


def value_iteration(actions: Sequence[Arm], tolerance: float = 1e-11) -> tuple[Array, Array]:
    """The optimal values of a semi-MDP, within the tolerance, and the best action in each state.

    Iterates V(s) = max_a R_a(s) + Σ Q_a(s, s') V(s').
    """
    if len({arm.discounted.shape for arm in actions}) != 1:
        raise InputError("a semi-MDP needs one or more actions, all over the same states")
    discounted = np.array([arm.discounted for arm in actions])
    rewards = np.array([arm.rewards for arm in actions])
    contraction = discounted.sum(axis=-1).max()
    values = np.zeros(rewards.shape[1])
    # The a priori error bound, unlike the change per sweep, cannot stall on rounding.
    error = abs(rewards).max() / (1 - contraction)
    while True:
        action_values = rewards + discounted @ values
        values = action_values.max(axis=0)
        error *= contraction
        if error <= tolerance:
            return values, action_values.argmax(axis=0)


def optimal_stopping(arm: Arm, stopping_reward: float) -> tuple[Array, Array]:
    """Each state's value, and whether to stop there, if stopping pays g per step for ever."""
    size = len(arm.rewards)
    pension = finite("stopping_reward", stopping_reward, (size,)) / (1 - arm.discount)
    stop = Arm(np.zeros((size, size)), pension, np.full(size, 1 / (1 - arm.discount)), arm.discount)
    values, actions = value_iteration([stop, arm])
    return values, actions == 0


def _per_transition(name: str, values: ArrayLike, size: int) -> Array:
    array = finite(name, values)
    if array.shape not in ((), (size,), (size, size)):
        raise InputError(f"{name} has shape {array.shape}, but the chain has {size} states")
    return array if array.ndim == 2 else np.broadcast_to(array, (size,))[:, None]


def _expected(chain: Array, values: Array) -> Array:
    expected: Array = values[:, 0] if values.shape[1] == 1 else (chain * values).sum(axis=1)
    return expected
