"""Many simulations on all cores, summed up as curves with confidence intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from mdp_expert_selector.experiments.parallel import in_parallel
from mdp_expert_selector.experiments.simulation import Candidate, Scenario, simulate
from mdp_expert_selector.validation.arrays import Array

POINTS = 400
ShowProgress = Callable[[float], None]
"""Is told the share of the work that is done."""


@dataclass(frozen=True)
class Curve:
    """A mean over seeds at some steps or blocks, and the half-width of its 95% interval."""

    at: Array
    mean: Array
    margin: Array
    """NaN if there is only one seed."""

    @classmethod
    def over_seeds(cls, at: Array, values: Sequence[Array]) -> Curve:
        seeds = len(values)
        margin = np.full(len(at), np.nan)
        if seeds > 1:
            margin = stats.t.ppf(0.975, seeds - 1) * stats.sem(values, axis=0)
        return cls(at, np.mean(values, axis=0), margin)

    def final(self) -> dict[str, float | None]:
        margin = float(self.margin[-1])
        return {
            "at": int(self.at[-1]),
            "mean": float(self.mean[-1]),
            "margin": None if np.isnan(margin) else margin,
        }


@dataclass(frozen=True)
class Result:
    candidate: Candidate
    step_regret: Curve
    """Cumulative regret over steps: the reward that was lost."""
    block_regret: Curve
    """The paper's regret, over as many blocks as every seed had."""
    mean_reward: Curve
    """Reward per step so far."""


def compare(
    entries: Sequence[tuple[Scenario, Candidate]],
    seeds: Sequence[int],
    progress: ShowProgress = lambda share: None,
) -> list[Result]:
    """Run each candidate on its scenario with every seed."""
    for scenario, candidate in entries:
        selector = candidate.selector(list(scenario.experts), 0)  # A mistake is named at once.
        if scenario.situations is not None:
            selector.best(scenario.situations[0])
        if candidate.recurrent_state is not None:
            scenario.check_recurs(candidate.recurrent_state)
    jobs = [(scenario, candidate, seed) for scenario, candidate in entries for seed in seeds]
    work = np.cumsum([scenario.steps for scenario, _, _ in jobs])
    results, runs = [], []
    finished = in_parallel(_curves, jobs)
    for (scenario, candidate, _), done, curves in zip(jobs, work, finished, strict=True):
        progress(done / work[-1])
        runs.append(curves)
        if len(runs) == len(seeds):
            regret, by_block, reward = zip(*runs, strict=True)
            steps, blocks = _points(scenario.steps), _points(min(map(len, by_block)))
            block_regret = Curve.over_seeds(blocks, [curve[blocks - 1] for curve in by_block])
            step_regret, mean_reward = (Curve.over_seeds(steps, c) for c in (regret, reward))
            results.append(Result(candidate, step_regret, block_regret, mean_reward))
            runs = []
    return results


def _curves(scenario: Scenario, candidate: Candidate, seed: int) -> tuple[Array, Array, Array]:
    run = simulate(scenario, candidate.selector(list(scenario.experts), seed), seed)
    steps = _points(scenario.steps)
    return (
        run.regrets.cumsum()[steps - 1],
        run.block_regrets().cumsum(),
        run.rewards.cumsum()[steps - 1] / steps,
    )


def _points(last: int) -> Array:
    points: Array = np.unique(np.linspace(1, last, POINTS).round().astype(int))
    return points
