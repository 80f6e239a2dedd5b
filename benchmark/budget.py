"""What a small `trial_share` earns against the baseline, on the robots of tasks.py."""

import numpy as np
from common import print_table
from tasks import EXPERTS, TASKS

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

HOUR, STEPS_PER_EPISODE, SEEDS, SHARE = 36_000, 60, 20, 0.05


def run(name: str, seed: int) -> tuple[float, float, float, float]:
    """What the baseline, the oracle and the selector earn, and the latter's share of trials."""
    alone, knowing, task = (TASKS[name](seed, HOUR) for _ in range(3))
    selector = Selector(EXPERTS, episodic=task.episodic, trial_share=SHARE)
    steps, totals = HOUR // STEPS_PER_EPISODE if task.episodic else HOUR, np.zeros(4)
    for _ in range(steps):
        expert = selector.choose(situation=task.situation())
        is_trial = expert != selector.best(situation=selector.situation)
        selector.update(reward := task.step(expert))
        totals += (alone.step(EXPERTS[0]), knowing.step(knowing.oracle()), reward, is_trial)
    return tuple(totals / steps)


if __name__ == "__main__":
    rows = [["Task", "Reward", "Runs with 97% of the baseline's", "Time on trials"]]
    for name in TASKS:
        runs = np.array(list(in_parallel(run, [(name, seed) for seed in range(SEEDS)])))
        baseline, oracle, ours, trials = runs.T
        way = 100 * (ours - baseline).mean() / (oracle - baseline).mean()
        kept = np.mean(ours - baseline >= -0.03 * abs(baseline))
        rows.append([name, f"{way:.0f}", f"{kept:.0%}", f"{trials.mean():.1%}"])
    print_table(rows)
