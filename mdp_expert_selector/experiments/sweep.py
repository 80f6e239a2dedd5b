"""Comparing strategies and values of their parameters, and saving the outcome."""

from __future__ import annotations

import csv
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.experiments.comparison import Result
from mdp_expert_selector.experiments.simulation import Candidate
from mdp_expert_selector.mdp.gridworld import Gridworld
from mdp_expert_selector.selection import strategy_settings

MAX_CANDIDATES = 1000


def candidates(
    strategies: Sequence[str],
    world: Gridworld,
    typed: Mapping[str, Sequence[str]],
    recurrent_state: int | None = None,
) -> list[Candidate]:
    """Each strategy with every combination of the values typed for its parameters."""
    settings = {
        strategy: strategy_settings(strategy, list(world.experts)) for strategy in strategies
    }
    known = [name for own in settings.values() for name in own]
    for name in typed:
        if name not in known:
            raise unknown(f"parameter of {' or '.join(settings)}:", name, known)
    found: list[Candidate] = []
    for strategy, own in settings.items():
        values = {name: [end] for name, end in world.reward_range.items() if name in own}
        values.update({n: [own[n].parse(text) for text in typed[n]] for n in typed if n in own})
        if len(found) + math.prod(map(len, values.values())) > MAX_CANDIDATES:
            raise InputError(f"a sweep has at most {MAX_CANDIDATES} combinations of values")
        for combination in itertools.product(*values.values()):
            parameters = dict(zip(values, combination, strict=True))
            found.append(Candidate(strategy, parameters, recurrent_state))
    return found


def ranked(results: Sequence[Result]) -> list[Result]:
    """Best first, by the reward lost."""
    return sorted(results, key=lambda result: result.step_regret.mean[-1])


def write_parameters(candidate: Candidate, path: Path) -> None:
    """A ROS parameter file for the selector, valid under any namespace."""
    parameters = {"strategy": candidate.strategy, **candidate.parameters}
    with path.open("x", encoding="utf-8") as file:
        yaml.safe_dump({"/**/selector": {"ros__parameters": parameters}}, file, sort_keys=False)


def write_csv(results: Sequence[Result], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["candidate", "measure", "at", "mean", "low", "high"])
        for result, measure in itertools.product(
            results, ("step_regret", "block_regret", "mean_reward")
        ):
            curve = getattr(result, measure)
            for at, mean, margin in zip(curve.at, curve.mean, curve.margin, strict=True):
                interval = ("", "") if math.isnan(margin) else (mean - margin, mean + margin)
                writer.writerow([result.candidate.label, measure, at, mean, *interval])
