"""Robots with momentum: the default strategy given the terms or their sum, and the libraries."""

import numpy as np
from common import print_table
from situations import BLOCK, HOUR, LIBRARIES, SEEDS, InBlocks, score_rows
from tasks import EXPERTS
from term_tasks import TERM_TASKS

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

OURS = {"Terms": {}, "Terms, with a budget": {"trial_share": 0.05}, "Their sum": {}}


def earned(name: str, driver: str, seed: int) -> float:
    task, total, selector = TERM_TASKS[name](seed, HOUR), 0.0, None
    has_terms = driver.startswith("Terms")
    if driver in LIBRARIES:
        selector = InBlocks(LIBRARIES[driver](seed), BLOCK)
    elif driver in OURS:
        terms = {"weights": task.weights, "events": task.events} if has_terms else {}
        selector = Selector(EXPERTS, **terms, **OURS[driver])
    for _ in range(HOUR):
        if selector:
            values = task.step(selector.choose(situation=task.situation()))
        else:
            values = task.step(task.oracle() if driver == "oracle" else driver)
        total += (reward := sum([task.weights[term] * value for term, value in values.items()]))
        if selector:
            selector.update(values if has_terms else reward)
    return total


if __name__ == "__main__":
    drivers = [*EXPERTS, "oracle", *OURS, *LIBRARIES]
    jobs = [(name, who, seed) for name in TERM_TASKS for who in drivers for seed in range(SEEDS)]
    totals = np.reshape(list(in_parallel(earned, jobs)), (len(TERM_TASKS), len(drivers), SEEDS))
    print_table(score_rows(TERM_TASKS, [*OURS, *LIBRARIES], totals))
