"""What each mechanism of the default strategy earns: the score that is lost with it turned off."""

import math
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import regret
import situations
import terms
import worlds
from common import print_table
from tasks import EXPERTS
from term_tasks import TERM_TASKS

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel
from mdp_expert_selector.experiments.simulation import simulate
from mdp_expert_selector.selection.adaptive.regression import Prior

SEEDS = range(8)
NOTHING = Prior(1e-6, 1e-6)
MOMENTUM = ["Spills", "Sway", "Paid by the trip"]
CELLS = ["Field", "Yard"]
CHANGES = ["Dew", "A spill", "Changing MDP", "Changing grid"]
GRIDS = ["patchwork", "changing_grid"]
"""Worlds in which the selector is told its cell."""
BLIND = ["Random MDP", "Changing MDP", "Rival improves", "Slow start"]


def no_channel(*_: object):
    yield 0


def no_aftermath(_data: object, levels: list):
    yield 0
    return None, np.sum([level.noise for level in levels], axis=0)


# Each is tried on the tasks on which it comes into play, and is turned off by these replacements.
MECHANISMS = {
    "Sharing between situations": (
        [*CELLS, "Four features", "Spills"],
        {"design._groupings": lambda labels, _known: [np.ones(labels.shape[1], int)]},
    ),
    "Pace": (
        ["Errands", "Paid by the trip", "Spills"],
        {"forecast.PACE_RANGE": 1, "fit.PACE": NOTHING},
    ),
    "Direction": ([*GRIDS, "Field"], {"fit._direction": no_channel}),
    "Aftermath of penalties": ([*MOMENTUM[::2], "Field"], {"fit.PENALTY_AFTER": NOTHING}),
    "Aftermath of levels": (["Sway", "Spills", "Field"], {"fit._level_after": no_aftermath}),
    "Relevance": (["Errands", *MOMENTUM, "Field"], {"fit.chances": lambda x: np.ones(len(x) + 1)}),
    "Spikes": (["Corridors", "Errands", "Rare rewards"], {"segmenter.RARE": math.inf}),
    "Settling": (["Corridors", "Four features", "Field", "Random MDP"], {"policy.SETTLING": 0}),
    "Hidden conditions": (CHANGES, {"conditions.PROOF": math.inf}),
    "Recognising a condition": (CHANGES, {"conditions.RECOGNISED": math.inf}),
    "Watching the route": (GRIDS, {"fit.STEERED": math.inf}),
    "Slumps": ([*BLIND[:2], "Corridors, blind", "Yard, blind"], {"slumps.SLUMP": 0}),
    "Trials": ([*BLIND[:3], "A spill"], {"trials.SPACING": math.inf}),
    "Long trials": (BLIND[::3], {"trials.LONG_TRIAL_BUDGET": 0}),
    "Exceptions": (["Field", "Spills", "patchwork"], {"regression.CONFLICT": 1e9}),
    "Flicker": (["Misread labels"], {"flicker.COMMON": math.inf}),
}


def earned(task: str, driver: str, seed: int) -> float:
    if task in TERM_TASKS:
        return terms.earned(task, driver.replace("adaptive_ucb", "Terms"), seed)
    name, _, how = task.partition(", ")
    return situations.earned(name, f"{driver}, {how}" if how and "ucb" in driver else driver, seed)


def way(task: str, off: str, seed: int) -> tuple[float, float]:
    """How far the selector gets, and how far there is to go. On a grid that is from 0."""
    with ExitStack() as patches:
        for name, value in MECHANISMS[off][1].items() if off else ():
            patches.enter_context(patch(f"mdp_expert_selector.selection.adaptive.{name}", value))
        if task in regret.FAMILIES:
            lost, lost_at_random = regret.regret("adaptive_ucb", task, seed)
            return lost_at_random - lost, lost_at_random
        if task in GRIDS:
            scenario = worlds.by_cell(task, situations.HOUR)
            return simulate(scenario, Selector(list(scenario.experts)), seed).rewards.sum(), 0.0
        ours = earned(task, "adaptive_ucb", seed)
    if off:
        return ours, math.nan
    low = np.mean([earned(task, expert, seed) for expert in EXPERTS])
    return ours, earned(task, "oracle", seed) - low


if __name__ == "__main__":
    cases = [(task, off) for off, (tasks, _) in MECHANISMS.items() for task in tasks]
    cases += [(task, "") for task in dict(cases)]
    sums = np.reshape(
        list(in_parallel(way, [(*c, seed) for c in cases for seed in SEEDS])), (len(cases), -1, 2)
    )
    found = dict(zip(cases, sums.sum(axis=1), strict=True))
    rows = [["Turned off", "Points lost, on average", "By task"]]
    for off, (tasks, _) in MECHANISMS.items():
        whole = {task: found[task, ""] for task in tasks}
        lost = {
            t: 100 * (ours - found[t, off][0]) / (span or ours) for t, (ours, span) in whole.items()
        }
        by_task = "; ".join(f"{task} {round(points)}" for task, points in lost.items())
        rows.append([off, f"{np.mean([*lost.values()]):.1f}", by_task])
    print_table(rows)
