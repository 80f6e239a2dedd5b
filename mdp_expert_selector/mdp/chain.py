"""The Markov chain that an expert induces on an MDP, and how it settles (Proposition 1)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph, csr_matrix

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.mdp.finite import FiniteMdp
from mdp_expert_selector.validation.arrays import Array, distributions, finite, markov_chain

SETTLED = 1e-10  # distance from the steady state at which a supremum over time is cut off
MAX_MIXING_STEPS = 200_000


class NotErgodicError(InputError):
    """The chain lacks a property without which the figure asked for means nothing."""


def induced_policy(mdp: FiniteMdp, expert: ArrayLike) -> Array:
    """π_e[s, a] = Σ_y O[s, y] f[y, a], for an expert f that sees only observations."""
    table = distributions("expert", expert, 2)
    shape = (mdp.observations.shape[1], mdp.transitions.shape[1])
    if table.shape != shape:
        raise InputError(f"an expert is [observation, action], here {shape}, not {table.shape}")
    policy: Array = mdp.observations @ table
    return policy


class Chain:
    """A Markov chain, with the mean reward of leaving each state."""

    def __init__(self, transitions: ArrayLike, rewards: ArrayLike) -> None:
        self.transitions = markov_chain(transitions)
        self.rewards = finite("rewards", rewards, (len(self.transitions),))

    @classmethod
    def induced(cls, mdp: FiniteMdp, expert: ArrayLike) -> Chain:
        """P̃_e, the chain of an MDP that follows one expert."""
        policy = induced_policy(mdp, expert)
        rewards = (policy * mdp.expected_rewards).sum(axis=1)
        return cls(np.einsum("sa,sat->st", policy, mdp.transitions), rewards)

    @cached_property
    def closed_classes(self) -> list[Array]:
        """The sets of states that the chain, once in one, keeps visiting and never leaves."""
        moves = self.transitions > 0
        count, labels = csgraph.connected_components(csr_matrix(moves), connection="strong")
        leaking = set(labels[(moves & (labels[:, None] != labels)).any(axis=1)])
        return [np.flatnonzero(labels == label) for label in range(count) if label not in leaking]

    @cached_property
    def period(self) -> int:
        """The greatest common divisor of the return times in the one closed class."""
        states = self.recurrent_states()
        moves = csr_matrix(self.transitions[np.ix_(states, states)] > 0)
        depth = csgraph.shortest_path(moves, indices=0, unweighted=True).astype(int)
        sources, targets = moves.nonzero()
        return int(np.gcd.reduce(depth[sources] + 1 - depth[targets]))

    def recurrent_states(self) -> Array:
        """The states of the one closed class."""
        if len(self.closed_classes) > 1:
            first, second = (states[0] for states in self.closed_classes[:2])
            raise NotErgodicError(
                f"the chain is not irreducible: it has {len(self.closed_classes)} closed classes "
                f"(states {first} and {second}, counted from 0, never reach each other), so its "
                "long-run reward depends on where it starts"
            )
        return self.closed_classes[0]

    def check_ergodic(self) -> None:
        """The paper's assumption: raise unless the chain is irreducible and aperiodic."""
        if transient := len(self.rewards) - len(self.recurrent_states()):
            raise NotErgodicError(f"the chain is not irreducible: {transient} states are transient")
        self._check_aperiodic()

    @cached_property
    def stationary(self) -> Array:
        """μ_e, the long-run share of time in each state. It needs only one closed class."""
        self.recurrent_states()
        system = self.transitions.T - np.eye(len(self.rewards))
        system[0] = 1  # the balance equations are one short; the shares sum to 1
        shares: Array = np.linalg.solve(system, np.eye(1, len(system))[0]).clip(0)
        return shares

    @cached_property
    def steady_reward(self) -> float:
        """R̄^e, the long-run reward per step."""
        return float(self.stationary @ self.rewards)

    @cached_property
    def mixing_rate(self) -> float:
        """α_e, the second largest modulus of an eigenvalue."""
        self._check_aperiodic()
        return float(abs(np.linalg.eigvals(self.transitions - self.stationary)).max())

    @cached_property
    def second_eigenvalue(self) -> float:
        """What the paper takes for α_e. It misses slow oscillations, so it bounds nothing."""
        return float(np.linalg.eigvals(self.transitions - self.stationary).real.max())

    @cached_property
    def mixing_factor(self) -> float:
        """C_e, the least constant with max_s ‖P̃^t(s, ·) - μ_e‖₁ ≤ C_e α_e^t at every t."""
        factor = 0.0
        for t, deviation in enumerate(self._deviations()):
            envelope = self.mixing_rate**t
            factor = max(factor, abs(deviation).sum(axis=1).max() / envelope if envelope else 1e99)
        if factor > 1 / SETTLED:
            raise NotErgodicError(
                "no constant fits the chain's second modulus, as when it settles exactly after a "
                "few steps; use least_mixing_constant"
            )
        return float(factor)

    @property
    def mixing_constant(self) -> float:
        """K_e = C_e / (1 - α_e)."""
        return self.mixing_factor / (1 - self.mixing_rate)

    @cached_property
    def least_mixing_constant(self) -> float:
        """The least K for which a block of any length T, from any state, is within K/T of R̄^e."""
        excess, largest = np.zeros(len(self.rewards)), 0.0
        for deviation in self._deviations():
            excess += deviation @ self.rewards
            largest = max(largest, abs(excess).max())
        return float(largest)

    def _deviations(self) -> Iterator[Array]:
        """P̃^t - μ_e for t = 0, 1, ..., until the chain has settled."""
        if self.mixing_rate > math.exp(math.log(SETTLED) / MAX_MIXING_STEPS):
            raise NotErgodicError(f"the chain needs over {MAX_MIXING_STEPS:,} steps to settle")
        deviation = np.eye(len(self.rewards)) - self.stationary
        step = self.transitions - self.stationary
        while abs(deviation).max() > SETTLED:
            yield deviation
            deviation = deviation @ step

    def _check_aperiodic(self) -> None:
        if self.period > 1:
            raise NotErgodicError(f"the chain is periodic, with period {self.period}")


def steady_rewards(mdp: FiniteMdp, experts: Mapping[str, ArrayLike]) -> dict[str, float]:
    """R̄^e for each expert."""
    rewards = {}
    for name, expert in experts.items():
        with located(f"expert {name}"):
            rewards[name] = Chain.induced(mdp, expert).steady_reward
    return rewards


def gaps(rewards: Mapping[str, float]) -> dict[str, float]:
    """Δ_e = R̄* - R̄^e, from the steady-state rewards."""
    best = max(rewards.values())
    return {name: best - reward for name, reward in rewards.items()}
