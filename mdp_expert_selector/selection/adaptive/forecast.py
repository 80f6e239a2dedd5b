"""Adding up the model's channels, for many situations and all experts at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.experience import STANDSTILL, row_keys
from mdp_expert_selector.selection.adaptive.fit import LONG_STAY, EventColumn, Level, Model
from mdp_expert_selector.selection.adaptive.work import Array

PACE_RANGE = 5  # no expert is taken to be more than this much faster or slower than is usual


class Forecast(NamedTuple):
    """Per step, by situation and expert."""

    mean: Array
    level: Array
    level_variance: Array
    level_noise: Array
    pace: Array
    indirect_variance: Array
    """The variance from pace, direction and aftermath, which are known only after a visit."""
    indirect_noise: Array
    steps: Array
    earned: Array
    """The total reward that the expert earned there in `steps`."""
    events: Array
    """For each event: its rate, the variance of the log rate, and the rate of its aftermath."""


class Forecaster:
    def __init__(self, model: Model, experts: Sequence[str]) -> None:
        table, self._model = model.table, model
        numbers = {name: number for number, name in enumerate(table.experts)}
        self._experts = np.array([numbers.setdefault(name, len(numbers)) for name in experts])
        self._rows = row_keys(*table.rows[:3])
        self._steps = np.append(table.rows.steps, 0.0)
        self._earned = np.append(model.reward, 0.0)

    def forecast(self, labels: Array, situations: Array, condition: int) -> Forecast:
        """`situations` are their numbers in the table, or one past its end."""
        model, shape = self._model, (len(situations), len(self._experts))
        which, expert = np.repeat(np.arange(shape[0]), shape[1]), np.tile(self._experts, shape[0])
        groups = model.design.find(labels, condition, which, expert).reshape(-1, *shape)
        row = _find(self._rows, row_keys(condition, situations[:, None], self._experts))
        place = _find(model.places, row_keys(condition, situations[:, None], 0))
        stay = model.stay[situations, None]
        is_brief, ones = stay < LONG_STAY, np.ones(shape)
        steps = self._steps[row]
        levels = np.sum([_level(each, groups, row, place) for each in model.levels], axis=0)
        level = levels[0]
        pace, mean, variance, noise = ones, 0 * ones, 0 * ones, 0 * ones
        if model.pace:
            pace, doubt = model.pace.predict(groups, row)
            pace = np.where(is_brief, np.clip(pace, 1 / PACE_RANGE, PACE_RANGE), 1.0)
            slope = ((level - model.average) / pace) ** 2 * is_brief
            variance += slope * doubt
            noise += slope * model.pace.noise[row] * stay / pace
        mean += model.average + (level - model.average) / pace
        for channel, unit in ((model.direction, 1.0), (model.after, model.after_unit[place])):
            if channel:
                effect, doubt = channel.regression.predict(groups, row)
                chance = channel.relevance[situations, None] * is_brief
                mean += chance * unit * _above_the_usual(effect, steps)
                variance += chance * unit * unit * doubt
                noise += chance * unit * unit * channel.regression.noise[row]
        rates = np.zeros((*shape, len(model.events), 3))
        for number, event in enumerate(model.events):
            rate, doubt = event.rate.predict(groups, row)
            rates[:, :, number, 0], rates[:, :, number, 1] = rate, doubt
            worth = event.worth * rate
            is_standstill = model.table.columns[event.column].term == STANDSTILL
            mean += _above_the_usual(worth, steps) if is_standstill else worth
            worth, doubt = _aftermath(event, groups, row, place)
            mean += (caused := _above_the_usual(worth * ones, steps))
            rates[:, :, number, 2] = caused / event.worth
            variance += doubt
            noise += doubt * np.maximum(steps, stay * is_brief + 20)
        return Forecast._make(
            [mean, *levels, pace, variance, noise, steps, self._earned[row], rates]
        )


def _level(level: Level, groups: Array, row: Array, place: Array) -> Array:
    """The level's mean, the variance of that mean, and the noise of one step."""
    noise = np.where(row < 0, level.noise[place], level.regression.noise[row])
    return np.array([*level.regression.predict(groups, row), noise])


def _aftermath(event: EventColumn, groups: Array, row: Array, place: Array) -> tuple[Array, Array]:
    """The worth of the events that follow an expert, and its possible improvement, squared."""
    if event.after is None or event.usual_after is None:
        return np.zeros(1), np.zeros(1)
    factor, doubt = event.after.predict(groups, row)
    worth = event.worth * event.usual_after[place] * factor
    hope = worth * np.expm1(-np.sqrt(doubt))
    return worth, hope * hope


def _above_the_usual(values: Array, steps: Array) -> Array:
    """Subtract each situation's mean over the experts, since no expert causes what all share."""
    weights = steps + 1
    usual = (values * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    above: Array = values - usual
    return above


def _find(keys: Array, wanted: Array) -> Array:
    """The index of each wanted key among the sorted keys, or -1."""
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[found] == wanted, found, -1)
