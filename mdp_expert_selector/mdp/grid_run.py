"""One run on a gridworld, with the truth that only a simulator knows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.mdp.chain import steady_rewards
from mdp_expert_selector.mdp.gridworld import Gridworld
from mdp_expert_selector.mdp.sampling import Environment


class GridRun:
    """Steps the world, follows its schedule of changes, and keeps the true regret."""

    def __init__(self, world: Gridworld, steps: int, seed: int) -> None:
        self.world = world
        self.dynamics = world.dynamics
        self.steps = 0
        self._schedule = world.schedule(steps)
        self._experts = world.train(world.experts)
        self.visits = [0] * len(world.cells)
        self.regret: float | None = 0.0
        self.environment = Environment(world.mdp(self.dynamics), seed)
        self.change(**self._schedule.pop(0, {}))

    def change(self, **values: Any) -> None:
        """Change some of the dynamics, from the next step on."""
        self.dynamics = replace(self.dynamics, **values)
        mdp = self.world.mdp(self.dynamics)
        self.environment.change(mdp)
        self.changed_at = self.steps
        try:
            self.steady_rewards = steady_rewards(mdp, self._experts)
        except InputError:  # no steady state to compare with, as when a trap never lets go
            self.steady_rewards, self.regret = {}, None
        self._best = max(self.steady_rewards.values(), default=0.0)

    def step(self, action: int) -> float:
        reward = self.environment.step(action)
        self.steps += 1
        self.visits[self.environment.state] += 1
        if self.regret is not None:
            self.regret += self._best - reward
        if self.steps in self._schedule:
            self.change(**self._schedule[self.steps])
        return reward
