"""Algorithm 1 of the paper, without ROS: one selector on one MDP."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.mdp.chain import Chain, steady_rewards
from mdp_expert_selector.mdp.finite import FiniteMdp
from mdp_expert_selector.mdp.gridworld import Gridworld
from mdp_expert_selector.mdp.sampling import Environment, index_sampler
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.validation.arrays import Array

MAX_STEPS = 20_000_000


@dataclass(frozen=True)
class Scenario:
    """Experts, as [observation, action] probabilities, and the MDP from each step on."""

    experts: Mapping[str, Array]
    phases: Mapping[int, FiniteMdp]
    steps: int
    situations: Sequence[Any] | None = None
    """What the selector is told for each observation. Without them it is blind."""

    def __post_init__(self) -> None:
        if not 1 <= self.steps <= MAX_STEPS:
            raise InputError(f"a simulation has 1 to {MAX_STEPS:,} steps, not {self.steps}")
        if min(self.phases, default=None) != 0 or max(self.phases) >= self.steps:
            raise InputError("phases must begin at step 0, and before the last step")
        observations = self.phases[0].observations.shape[1]
        if self.situations is not None and len(self.situations) != observations:
            raise InputError(f"situations needs one entry for each of {observations} observations")

    @classmethod
    def of(cls, world: Gridworld, steps: int, by_cell: bool = False) -> Scenario:
        phases, dynamics = {}, world.dynamics
        for step, values in {0: {}, **world.schedule(steps)}.items():
            dynamics = replace(dynamics, **values)
            phases[step] = world.mdp(dynamics)
        cells = [world.position(cell) for cell in range(len(world.cells))] if by_cell else None
        return cls(world.train(world.experts), phases, steps, cells)

    def spans(self) -> Iterator[tuple[int, int, FiniteMdp]]:
        for start, end in pairwise([*sorted(self.phases), self.steps]):
            yield start, end, self.phases[start]

    def check_recurs(self, state: int) -> None:
        """§3.2 of the notes needs a state to which every expert is sure to return."""
        for mdp in self.phases.values():
            for name, expert in self.experts.items():
                with located(f"expert {name}"):
                    if state not in Chain.induced(mdp, expert).recurrent_states():
                        raise InputError(f"state {state} does not recur, so a block may never end")


@dataclass(frozen=True)
class Run:
    """Each step's reward and regret, and each block's first step and expert."""

    rewards: Array
    regrets: Array
    """R̄* - r_t, with R̄* the best steady-state reward under the dynamics of the moment."""
    block_starts: Array
    block_experts: list[str]

    def block_regrets(self) -> Array:
        """The terms of the paper's regret (Definition 1): each block's mean regret."""
        lengths = np.diff(self.block_starts, append=len(self.regrets))
        means: Array = np.add.reduceat(self.regrets, self.block_starts) / lengths
        return means


@dataclass(frozen=True)
class Candidate:
    """A strategy with some of its parameters."""

    strategy: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    recurrent_state: int | None = None

    @property
    def label(self) -> str:
        values = (
            f"{k.removeprefix(self.strategy + '.')}={v:g}" for k, v in self.parameters.items()
        )
        return " ".join([self.strategy, *values])

    def selector(self, experts: Sequence[str], seed: int) -> Selector:
        return Selector(
            experts, self.strategy, seed, recurrent_state=self.recurrent_state, **self.parameters
        )


def simulate(scenario: Scenario, selector: Selector, seed: int) -> Run:
    """Run a selector. On a gridworld, the ROS nodes do just the same for the same seed."""
    environment = Environment(scenario.phases[0], seed)
    generator = random.Random(f"experts {seed}")
    policies = {
        name: [index_sampler(row, generator) for row in np.asarray(expert, dtype=float)]
        for name, expert in scenario.experts.items()
    }
    rewards, best = np.empty(scenario.steps), np.empty(scenario.steps)
    starts, experts, block, situations = [], [], None, scenario.situations
    for start, end, mdp in scenario.spans():
        best[start:end] = max(steady_rewards(mdp, scenario.experts).values())
        environment.change(mdp)
        for step in range(start, end):
            seen = environment.observation
            expert = selector.choose(situation=None if situations is None else situations[seen])
            if selector.choice is not block:
                block = selector.choice
                experts.append(expert)
                starts.append(step)
            rewards[step] = reward = environment.step(policies[expert][seen]())
            selector.update(reward, environment.state)
    return Run(rewards, best - rewards, np.array(starts), experts)
