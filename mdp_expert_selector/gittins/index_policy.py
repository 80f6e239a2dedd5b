"""Solving a bandit one arm at a time (§3 of the notes)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.gittins.elimination import arm_indices
from mdp_expert_selector.gittins.semi_markov import Arm


class IndexPolicy:
    """Pulls the arm whose state has the highest index, which is optimal for the whole bandit."""

    def __init__(self, arms: Sequence[Arm]) -> None:
        if len({arm.discount for arm in arms}) != 1:
            raise InputError("a bandit needs one or more arms, all with the same discount")
        self.arms = list(arms)
        self.indices = [arm_indices(arm) for arm in arms]

    def choose(self, states: Sequence[int]) -> int:
        """The arm to pull, given the state of each."""
        return int(np.argmax([own[state] for own, state in zip(self.indices, states, strict=True)]))

    def value(self, states: Sequence[int]) -> float:
        """The policy's expected discounted reward, without forming the joint state space.

        Offered a pension of g per step, the policy retires once every arm has reached an index of
        g or less, and the arms do so independently. With D(g) = Π E[γ^τ] over their stopping
        times, the value is (g_max - ∫ D(g) dg) / (1 - γ) (Whittle, 1980).
        """
        levels = np.unique(np.concatenate(self.indices))
        area = 0.0
        for level, width in zip(levels[:-1], np.diff(levels), strict=True):
            decay = 1.0
            for arm, indices, state in zip(self.arms, self.indices, states, strict=True):
                going = indices > level
                system = np.eye(len(going)) - going[:, None] * arm.discounted
                decay *= np.linalg.solve(system, 1.0 - going)[state]
            area += width * decay
        return float(levels[-1] - area) / (1 - self.arms[0].discount)
