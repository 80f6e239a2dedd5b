"""What the baseline's spells cost once the selector is ahead, and how well a cap is kept."""

import numpy as np
from changes import HOUR, Setup, drive, reward
from common import print_table
from tasks import EXPERTS
from term_tasks import TERM_TASKS

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

SEEDS, CHEAP = range(3000, 3016), 0.05  # the penalty's weight is cut to this, so that a cap binds


def hours(name: str, seed: int, penalty: float = 1.0, only=None, **given) -> np.ndarray:
    """For each of four hours: the reward per step, the penalty's events, and the spells' share."""
    task = TERM_TASKS[name](seed, 4 * HOUR)
    weights = {term: w * (penalty if w < 0 else 1) for term, w in task.weights.items()}
    if (cap := given.pop("cap", None)) is not None:
        given["at_most"] = {task.events[-1]: cap}
    selector = Selector(EXPERTS, seed=seed, weights=weights, events=task.events, **given)
    experiment, rows = selector.oversight.watch.experiment, []
    for _ in range(4):
        before, terms = experiment.drawn, drive(task, selector, Setup(), HOUR, only)
        steps = (experiment.drawn - before) * selector.parameters["baseline.steps"]
        share = (steps << experiment.doublings) / HOUR
        rows.append([reward(weights, terms), [*terms.values()][-1], share])
    return np.array(rows)


def spells(name: str, seed: int) -> list[float]:
    """In the last two hours: the reward alone, without spells and with them, and their share."""
    ways = ({"only": EXPERTS[:1]}, {}, {"baseline_share": 0.25})
    alone, without, got = (hours(name, seed, **way)[2:].mean(axis=0) for way in ways)
    return [alone[0], without[0], got[0], got[2]]


def capped(name: str, seed: int) -> list[float]:
    """Events: the cap, under it, the safest expert and the baseline. Reward: its, and ours."""
    free = hours(name, seed, CHEAP, baseline_share=0.25).mean(axis=0)
    under = hours(name, seed, CHEAP, baseline_share=0.25, cap=free[1] / 3).mean(axis=0)
    alone = [hours(name, seed, CHEAP, [expert]).mean(axis=0) for expert in EXPERTS]
    return [free[1] / 3, under[1], min(own[1] for own in alone), alone[0][1], alone[0][0], under[0]]


if __name__ == "__main__":
    rows = [["Task", "Runs with a gain of a tenth", "Time in spells", "Part of the gain lost"]]
    for name in ("Field", "Spills", "Sway", "Dew"):
        runs = np.array(list(in_parallel(spells, [(name, seed) for seed in SEEDS])))
        alone, without, got, share = runs.T
        better = without - alone > abs(alone) / 10
        lost = (without - got)[better].sum() / (without - alone)[better].sum()
        rows.append([name, better.sum(), f"{share[better].mean():.1%}", f"{lost:.1%}"])
    print_table(rows)

    rows = [["Task", "Runs", "Events over the cap, mean", "Highest", "Reward over the baseline's"]]
    rows[0].append("The same, where the baseline keeps the cap")
    for name in ("Field", "Spills"):
        runs = np.array(list(in_parallel(capped, [(name, seed) for seed in SEEDS])))
        cap, events, _, theirs, alone, got = runs[runs[:, 2] < runs[:, 0]].T
        ratios, keeps = events / cap, theirs < cap
        figures = (ratios.mean(), ratios.max(), got.sum() / alone.sum())
        figures += (got[keeps].sum() / alone[keeps].sum(),)
        rows.append([name, len(cap), *(f"{each:.2f}" for each in figures)])
    print_table(rows)
