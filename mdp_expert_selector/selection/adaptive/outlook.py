"""What each term would come to, if certain experts drove: the model's forecast.

Each term is fitted alone. The robot is taken to go the same ways as before, each expert at its own
pace. docs/model.md has the equation.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.experience import SUM
from mdp_expert_selector.selection.adaptive.fit import Model
from mdp_expert_selector.selection.adaptive.forecast import Forecaster
from mdp_expert_selector.selection.adaptive.memory import Memory
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.strategy import Plan

PAIRS = 20_000  # of a situation and an expert, that are forecast in one go


def outlooks(
    memory: Memory, experts: Sequence[str], plans: Sequence[Plan]
) -> list[dict[str, float | None]]:
    """For each plan, the reward and each term per step."""
    if (beliefs := memory.beliefs) is None or memory.fitted is None:
        return [{} for _ in plans]
    weights = memory.fitted.weights
    drivers = [{each: plan(each) or "" for each in beliefs.situations()} for plan in plans]

    def under_each(model: Model | None, terms: Iterable[str], sign: float) -> list[float | None]:
        if model is None or not any(model.table.measured(term)[0].any() for term in terms):
            return [None] * len(plans)
        found = [_average(model, experts, beliefs.condition, own) for own in drivers]
        return [None if each is None else sign * each for each in found]

    figures = {SUM: under_each(beliefs.model, weights or [SUM], 1.0)}
    for term, weight in weights.items():
        sign = -1.0 if weight <= 0 else 1.0  # A penalty is modelled with its aftermath.
        alone = {**dict.fromkeys(weights, 0.0), term: sign}
        figures[term] = under_each(memory.model_under(alone), [term], sign)
    return [dict(zip(figures, own, strict=True)) for own in zip(*figures.values(), strict=True)]


def _average(
    model: Model, experts: Sequence[str], condition: int, drivers: Mapping[Situation, str]
) -> float | None:
    """The reward per step. Situations without a driver are left out. None if none has one."""
    table, rows = model.table, model.table.rows
    numbers = {name: number for number, name in enumerate(experts)}
    driver = np.array([numbers.get(drivers.get(each, ""), -1) for each in table.situations])
    steps = rows.steps * (driver >= 0)[rows.situation]
    own = steps * (rows.condition != FLEET)
    progress = np.bincount(rows.situation, (own if own.any() else steps) * model.paces)
    driven, forecaster, gained, time = (
        np.flatnonzero(progress),
        Forecaster(model, experts),
        0.0,
        0.0,
    )
    for start in range(0, len(driven), size := max(1, PAIRS // len(experts))):
        some = driven[start : start + size]
        forecast = forecaster.forecast(model.design.labels[some], some, condition)
        chosen = (np.arange(len(some)), driver[some])
        gained += (progress[some] * (forecast.mean[chosen] - model.average)).sum()
        time += (progress[some] / forecast.pace[chosen]).sum()
    return float(model.average + gained / time) if time else None
