"""The hour after a change of the config, against a selector that always had the new one."""

from typing import NamedTuple

import numpy as np
from common import print_table
from tasks import EXPERTS
from term_tasks import TERM_TASKS

from mdp_expert_selector import Feature, Schema, Selector
from mdp_expert_selector.experiments.parallel import in_parallel

HOUR, SEEDS, NAMES = 36_000, range(12), ["Field", "Spills"]


class Setup(NamedTuple):
    cell: float = 1.0
    """In the task's own cells."""
    penalty: float | None = 1.0
    """A factor on its weight, or None for a robot that does not measure it."""
    has_heading: bool = False


CHANGES = {
    "A weight times 20": (Setup(penalty=0.05), Setup()),
    "Cells twice the size": (Setup(), Setup(cell=2)),
    "Cells half the size": (Setup(cell=2), Setup()),
    "A feature added": (Setup(), Setup(has_heading=True)),
    "A term added": (Setup(penalty=None), Setup()),
}


def weights_of(task, setup: Setup) -> dict[str, float]:
    kept = {term: w for term, w in task.weights.items() if w > 0 or setup.penalty}
    return {term: w * (setup.penalty if w < 0 else 1) for term, w in kept.items()}


def selector_for(task, setup: Setup) -> Selector:
    weights, width = weights_of(task, setup), np.size(task.situation())
    features = [Feature("place", setup.cell, width)] + [Feature("heading")] * setup.has_heading
    events = weights.keys() & task.events
    return Selector(EXPERTS, weights=weights, events=events, schema=Schema(0.1, features))


def drive(task, selector: Selector, setup: Setup, steps: int, available=None) -> dict[str, float]:
    """Each term's mean."""
    sums = dict.fromkeys(selector.weights, 0.0)
    for _ in range(steps):
        place = task.situation()
        labels = [int(n // setup.cell) for n in (place if isinstance(place, tuple) else [place])]
        labels += [task.is_heading_east] * setup.has_heading
        terms = task.step(selector.choose(available, tuple(labels)))
        selector.update(terms := {term: terms[term] for term in sums})
        for term, value in terms.items():
            sums[term] += value / steps
    return sums


def reward(weights: dict[str, float], terms: dict[str, float]) -> float:
    return sum([weight * terms[term] for term, weight in weights.items()])


def second_hour(name: str, before: Setup, after: Setup, seed: int) -> float:
    task = TERM_TASKS[name](seed, 2 * HOUR)
    drive(task, earlier := selector_for(task, before), before, HOUR)
    (selector := selector_for(task, after)).restore(earlier.state())
    return reward(task.weights, drive(task, selector, after, HOUR))


def first_hour(name: str, setup: Setup, seed: int) -> float:
    task = TERM_TASKS[name](seed, HOUR)
    return reward(task.weights, drive(task, selector_for(task, setup), setup, HOUR))


def scale(name: str, seed: int) -> tuple[float, float]:
    """What a random expert and the oracle earn."""
    earned = []
    for expert in (*EXPERTS, None):
        task = TERM_TASKS[name](seed, HOUR)
        earned.append(
            sum(reward(task.weights, task.step(expert or task.oracle())) for _ in range(HOUR))
        )
    return np.mean(earned[:-1]) / HOUR, earned[-1] / HOUR


def main() -> None:
    known: dict[tuple, np.ndarray] = {}

    def mean(job, *arguments) -> np.ndarray:
        if (job, *arguments) not in known:
            results = in_parallel(job, [(*arguments, seed) for seed in SEEDS])
            known[(job, *arguments)] = np.mean(list(results), axis=0)
        return known[(job, *arguments)]

    rows = [["Task", "Change", "After the change", "Always had it", "Starting afresh"]]
    for name in NAMES:
        low, high = mean(scale, name)
        for change, (before, after) in CHANGES.items():
            earned = [mean(second_hour, name, each, after) for each in (before, after)]
            earned.append(mean(first_hour, name, after))
            rows.append([name, change, *(f"{100 * (x - low) / (high - low):.0f}" for x in earned)])
    print_table(rows)


if __name__ == "__main__":
    main()
