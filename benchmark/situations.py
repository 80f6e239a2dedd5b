"""Choosing by situation: ours, river's LinUCB and Vowpal Wabbit, on the robots of tasks.py."""

import random
from collections.abc import Iterable

import numpy as np
from common import print_table
from river.bandit import LinUCBDisjoint
from tasks import EXPERTS, TASKS
from vowpalwabbit import Workspace

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

HOUR, SEEDS, STEPS_PER_EPISODE = 36_000, 20, 60
BLOCK = 20  # the most steps for which a library's decision holds


def features(situation: object) -> list[str]:
    """For a linear model: each label, and the first two together. A cell is its 4 by 4 tile."""
    labels = situation if isinstance(situation, tuple) else (situation,)
    if all(type(label) is int for label in labels):
        labels = (tuple(label // 4 for label in labels),)
    names = [f"{n}={label}".replace(" ", "") for n, label in enumerate(labels)]
    return ["bias", *names, *(["&".join(names[:2])] if len(names) > 1 else [])]


class River:
    def __init__(self, seed: int) -> None:
        self._bandit = LinUCBDisjoint(seed=seed)

    def decide(self, names: list[str]) -> str:
        return self._bandit.pull(EXPERTS, dict.fromkeys(names, 1))

    def learn(self, names: list[str], expert: str, reward: float) -> None:
        self._bandit.update(expert, dict.fromkeys(names, 1), reward)


class VowpalWabbit:
    def __init__(self, seed: int) -> None:
        self._model = Workspace(f"--cb_explore_adf --squarecb -q ce --quiet --random_seed {seed}")
        self._random = random.Random(seed)

    def _example(self, names: list[str], labels: dict[str, str]) -> list[str]:
        return [f"shared |c {' '.join(names)}", *(f"{labels.get(e, '')} |e {e}" for e in EXPERTS)]

    def decide(self, names: list[str]) -> str:
        self._chances = self._model.predict(self._example(names, {}))
        return self._random.choices(EXPERTS, self._chances)[0]

    def learn(self, names: list[str], expert: str, reward: float) -> None:
        label = f"0:{-reward}:{self._chances[EXPERTS.index(expert)]}"
        self._model.learn(self._example(names, {expert: label}))


class InBlocks:
    """A library's contextual bandit, with our two verbs. It learns from each block's mean."""

    def __init__(self, bandit: River | VowpalWabbit, length: int) -> None:
        self._bandit, self._length, self._rewards, self._situation = bandit, length, [], None

    def choose(self, situation: object) -> str:
        if self._rewards and (len(self._rewards) == self._length or situation != self._situation):
            mean = sum(self._rewards) / len(self._rewards)
            self._bandit.learn(features(self._situation), self._expert, mean)
            self._rewards = []
        if not self._rewards:
            self._situation, self._expert = situation, self._bandit.decide(features(situation))
        return self._expert

    def update(self, reward: float) -> None:
        self._rewards.append(reward)


LIBRARIES = {"river LinUCB": River, "Vowpal Wabbit": VowpalWabbit}
DRIVERS = ["adaptive_ucb", "adaptive_ucb, blind", *LIBRARIES]


def earned(name: str, driver: str, seed: int) -> float:
    task = TASKS[name](seed, HOUR)
    steps = range(HOUR // STEPS_PER_EPISODE if task.episodic else HOUR)
    if driver not in DRIVERS:
        return sum(task.step(task.oracle() if driver == "oracle" else driver) for _ in steps)
    if driver in LIBRARIES:
        selector = InBlocks(LIBRARIES[driver](seed), 1 if task.episodic else BLOCK)
    else:
        selector = Selector(EXPERTS, episodic=task.episodic)
    total = 0.0
    for _ in steps:
        reward = task.step(
            selector.choose(situation=None if "blind" in driver else task.situation())
        )
        selector.update(reward)
        total += reward
    return total


def score_rows(tasks: Iterable[str], learners: list[str], totals: np.ndarray) -> list[list[str]]:
    """The totals are by task, driver and seed. The drivers are the experts, oracle and learners."""
    fixed, oracle, learned = np.split(totals, [len(EXPERTS), len(EXPERTS) + 1], axis=1)
    means = np.column_stack([fixed.max(axis=1).mean(axis=1), learned.mean(axis=2)])
    low, high = fixed.mean(axis=(1, 2))[:, None], oracle.mean(axis=2)
    scores = 100 * (means - low) / (high - low)
    rows = [["Task", "Best fixed expert", *learners]]
    for name, row in zip([*tasks, "Mean"], [*scores, scores.mean(axis=0)], strict=True):
        rows.append([name, *(f"**{x:.0f}**" if x == row.max() else f"{x:.0f}" for x in row)])
    return rows


if __name__ == "__main__":
    drivers = [*EXPERTS, "oracle", *DRIVERS]
    jobs = [(name, driver, seed) for name in TASKS for driver in drivers for seed in range(SEEDS)]
    totals = np.reshape(list(in_parallel(earned, jobs)), (len(TASKS), len(drivers), SEEDS))
    print_table(score_rows(TASKS, DRIVERS, totals))
