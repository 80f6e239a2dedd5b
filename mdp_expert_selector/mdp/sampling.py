"""Drawing trajectories. Runs with and without ROS share this, and so their random numbers."""

from __future__ import annotations

import functools
import random
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from mdp_expert_selector.mdp.finite import FiniteMdp
from mdp_expert_selector.validation.arrays import Array

Item = TypeVar("Item")


def sampler(
    outcomes: Sequence[Item], chances: Sequence[float], generator: random.Random
) -> Callable[[], Item]:
    """A function that draws an outcome, several times faster than `random.choices`."""
    if len(outcomes) == 1:
        return lambda: outcomes[0]
    edges, uniform = list(accumulate(chances[:-1])), generator.random
    return lambda: outcomes[bisect(edges, uniform())]


def index_sampler(chances: Array, generator: random.Random) -> Callable[[], int]:
    possible = np.flatnonzero(chances)
    return sampler(possible.tolist(), chances[possible].tolist(), generator)


class Environment:
    """An MDP in motion."""

    def __init__(self, mdp: FiniteMdp, seed: int) -> None:
        self._generator = random.Random(f"environment {seed}")
        self.change(mdp)
        self.state = index_sampler(mdp.start, self._generator)()
        self.observation = self._sensors[self.state]()

    def change(self, mdp: FiniteMdp) -> None:
        """Go on from the same state under other dynamics."""
        self._sensors = [index_sampler(row, self._generator) for row in mdp.observations]
        self._moves = functools.cache(functools.partial(self._move, mdp))

    def step(self, action: int) -> float:
        """Act, and return the reward. `state` and `observation` move on."""
        self.state, reward = self._moves(self.state, action)()
        self.observation = self._sensors[self.state]()
        return reward

    def _move(self, mdp: FiniteMdp, state: int, action: int) -> Callable[[], tuple[int, float]]:
        joint = mdp.transitions[state, action][:, None] * mdp.reward_chances[state, action]
        possible = np.nonzero(joint)
        rewards = mdp.rewards[state, action][possible]
        outcomes = list(zip(possible[0].tolist(), rewards.tolist(), strict=True))
        return sampler(outcomes, joint[possible].tolist(), self._generator)
