"""What robots gain by sharing evidence, and what an odd one loses, on tasks.py."""

import random

import numpy as np
from common import print_table
from tasks import EXPERTS, TASKS

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

NAMES, SEEDS, PERIOD = ["Corridors", "Errands", "Four features"], range(6), 300
CASES = {"Alike": (10, 6000, False), "Odd": (5, 36_000, True)}
ON_ODD_WHEELS = dict(zip(EXPERTS, [*EXPERTS[1:], EXPERTS[0]], strict=True))


def bounds(name: str, seed: int, steps: int) -> tuple[float, float]:
    """What a random expert and the oracle earn."""
    earned = []
    for expert in (*EXPERTS, None):
        task = TASKS[name](seed, steps)
        earned.append(sum(task.step(expert or task.oracle()) for _ in range(steps)))
    return np.mean(earned[:-1]), earned[-1]


def earned(name: str, seed: int, robots: int, steps: int, is_odd: bool) -> float:
    tasks = [TASKS[name](seed, steps) for _ in range(robots)]
    selectors, totals = [Selector(EXPERTS) for _ in tasks], np.zeros(robots)
    for number, task in enumerate(tasks[1:]):
        task.luck = random.Random(f"robot {number} at {seed}")
    for _ in range(steps // PERIOD):
        for number, (task, selector) in enumerate(zip(tasks, selectors, strict=True)):
            wheels = ON_ODD_WHEELS if is_odd and number == 0 else {}
            for _ in range(PERIOD):
                expert = selector.choose(situation=task.situation())
                selector.update(reward := task.step(wheels.get(expert, expert)))
                totals[number] += reward
        for sender, evidence in enumerate([selector.evidence() for selector in selectors]):
            for selector in selectors[:sender] + selectors[sender + 1 :]:
                selector.merge(f"robot{sender}", evidence)
    return totals[0] if is_odd else totals.mean()


def scores(name: str, fleet: int, steps: int, is_odd: bool) -> list[float]:
    low, high = np.mean(list(in_parallel(bounds, [(name, seed, steps) for seed in SEEDS])), axis=0)
    jobs = [(name, seed, robots, steps, is_odd) for robots in (1, fleet) for seed in SEEDS]
    means = np.reshape(list(in_parallel(earned, jobs)), (2, -1)).mean(axis=1)
    return list(100 * (means - low) / (high - low))


if __name__ == "__main__":
    table = np.array([[x for case in CASES.values() for x in scores(n, *case)] for n in NAMES])
    rows = [["Task", *(f"{case}, {how}" for case in CASES for how in ("alone", "in the fleet"))]]
    for name, row in zip([*NAMES, "Mean"], [*table, table.mean(axis=0)], strict=True):
        rows.append([name, *(f"{score:.0f}" for score in row)])
    print_table(rows)
