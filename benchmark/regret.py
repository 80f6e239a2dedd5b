"""Regret of our strategies and of river's and MABWiser's, on families of random worlds."""

import random
from functools import partial

import numpy as np
import worlds
from common import print_table
from mabwiser.mab import MAB, LearningPolicy
from river import bandit, proba, stats

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel
from mdp_expert_selector.mdp.chain import steady_rewards
from mdp_expert_selector.mdp.sampling import Environment
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.selection.blocks import horizon

STEPS, WORLDS = 100_000, 16
FAMILIES = {
    "Random MDP": worlds.random_mdp,
    "Changing MDP": worlds.changing_mdp,
    "Rival improves": worlds.rival_improves,
    "Slow start": worlds.slow_start,
    "Rare rewards": worlds.rare_rewards,
    "Plain bandit": worlds.plain_bandit,
    "Paper's grid": partial(worlds.shipped, "paper_grid"),
    "Changing grid": partial(worlds.shipped, "changing_grid"),
}


class Mabwiser:
    """With river's two verbs."""

    def __init__(self, policy: object, experts: list[str], seed: int) -> None:
        self._bandit, self._untried = MAB(experts, policy, seed=seed), list(experts)

    def pull(self, _: list[str]) -> str:
        return self._untried.pop(0) if self._untried else self._bandit.predict()

    def update(self, expert: str, reward: float) -> None:
        self._bandit.partial_fit([expert], [reward])


class Rival:
    """A library's bandit, pulled each step or for the paper's blocks, with our two verbs."""

    def __init__(self, name: str, experts: list[str], seed: int) -> None:
        library, _, unit = name.rpartition(", ")
        self._bandit = {
            "river UCB": lambda: bandit.UCB(delta=1, seed=seed),
            "river Thompson": lambda: bandit.ThompsonSampling(proba.Beta(), seed=seed),
            "river ε-greedy": lambda: bandit.EpsilonGreedy(
                0.1, reward_obj=stats.EWMean(0.1), seed=seed
            ),
            "MABWiser UCB1": lambda: Mabwiser(LearningPolicy.UCB1(), experts, seed),
            "MABWiser Thompson": lambda: Mabwiser(LearningPolicy.ThompsonSampling(), experts, seed),
        }[library]()
        self._experts, self._by_block, self._binary = experts, unit == "blocks", "Thompson" in name
        self._draw, self._blocks, self._rewards = random.Random(seed).random, 0, []

    def choose(self) -> str:
        if not self._rewards:
            self._expert = self._bandit.pull(self._experts)
        return self._expert

    def update(self, reward: float) -> None:
        self._rewards.append(reward)
        if not self._by_block or len(self._rewards) == horizon(self._blocks, 4, 0.1):
            mean = sum(self._rewards) / len(self._rewards)
            self._bandit.update(self._expert, int(self._draw() < mean) if self._binary else mean)
            self._blocks, self._rewards = self._blocks + 1, []


RIVALS = [
    "river UCB, steps",
    "river UCB, blocks",
    "river Thompson, steps",
    "river Thompson, blocks",
    "river ε-greedy, blocks",
    "MABWiser UCB1, blocks",
    "MABWiser Thompson, blocks",
]


def regret(name: str, family: str, seed: int) -> tuple[float, float]:
    """The strategy's regret, and that of keeping one expert drawn at random."""
    scenario = FAMILIES[family](np.random.default_rng([2027, seed]), STEPS)
    experts = list(scenario.experts)
    selector = Selector(experts, name, seed) if name in STRATEGIES else Rival(name, experts, seed)
    actions = {expert: table.argmax(axis=1).tolist() for expert, table in scenario.experts.items()}
    environment, lost, lost_at_random = Environment(scenario.phases[0], seed), 0.0, 0.0
    for start, end, mdp in scenario.spans():
        steady = list(steady_rewards(mdp, scenario.experts).values())
        shortfall = (max(steady) - mdp.expected_rewards).tolist()  # free of the rewards' own noise
        lost_at_random += (max(steady) - np.mean(steady)) * (end - start)
        environment.change(mdp)
        for _ in range(start, end):
            action = actions[selector.choose()][environment.observation]
            lost += shortfall[environment.state][action]
            selector.update(environment.step(action))
    return lost, lost_at_random


if __name__ == "__main__":
    names = [*STRATEGIES, *RIVALS]
    jobs = [(name, family, seed) for name in names for family in FAMILIES for seed in range(WORLDS)]
    totals = np.reshape(list(in_parallel(regret, jobs)), (len(names), -1, WORLDS, 2)).sum(axis=2)
    shares = 100 * totals[..., 0] / totals[..., 1]
    shares = np.column_stack([shares, shares.mean(axis=1), shares.max(axis=1)])
    rows = [["Strategy", *FAMILIES, "Mean", "Worst"]]
    for name, row in zip(names, shares, strict=True):
        marked = zip(row, row == shares.min(axis=0), strict=True)
        rows.append(
            [name, *(f"**{share:.1f}**" if best else f"{share:.1f}" for share, best in marked)]
        )
    print_table(rows)
