"""From the table and the weights to a model of what each expert is worth, in each situation.

The worth of a step is a sum of channels, and each is one regression on the table:

    level       the weighted terms that come in every step, such as speed
    pace        how soon the expert gets through a visit
    direction   whether its visits lead to better situations than the others' do
    events      each kind of event, at a Poisson rate
    aftermath   the level and the penalties just after it has handed over or left

docs/model.md has the equations. Nothing here has side effects.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.design import FLEET, Design, design_for
from mdp_expert_selector.selection.adaptive.experience import (
    STANDSTILL,
    TIMED_STEPS,
    VISITS,
    Experience,
    Links,
    row_keys,
    total,
)
from mdp_expert_selector.selection.adaptive.regression import (
    Observations,
    Prior,
    Regression,
    regress,
)
from mdp_expert_selector.selection.adaptive.relevance import chances, evidence
from mdp_expert_selector.selection.adaptive.work import Array, Work, dot

# The priors say how much each channel is presumed to vary. The data soon outweigh them.
LEVEL = Prior(1.0, 0.8)  # times the level's variance: over all rows, and within a situation
PACE = Prior(0.05, 0.09)  # variances of the logarithm, as are the priors of the events below
DIRECTION = Prior(0.001, 0.01)  # small, since on a planner's routes no expert decides where to go
PENALTY, PAYMENT = Prior(2.0, 2.0), Prior(2.0, 0.3)
# Used where the pace is fitted too. Positive events mostly come with the job, whoever drives.
PAYMENT_BY_VISIT = Prior(2.0, 0.03)
PENALTY_AFTER = Prior(0.5, 1.0)
LEVEL_AFTER = Prior(0.2, 0.25)  # times the noise of what follows one visit

LEAST_AFTER = 0.4  # the least weight of a level's aftermath, or its cause might never be explored
DIRECTION_SLAB, LEVEL_SLAB = 0.5, 2.0  # prior variances in situations where experts do differ
STEERED = 0.3  # of the situations; if experts differ in direction in more, they steer the robot

LONG_STAY = 600  # steps; where visits take longer, their pace and direction do not count
DISCOUNT, LOOK_AHEAD = 0.95, 40  # the discount per visit, and how many visits are looked ahead
PRIOR_VISITS = 0.3  # each situation's visit length starts from this many average visits
PLACE_NOISE, ROW_NOISE = 8, 4  # the pooled noise counts as this many samples in a place, and a row


class ColumnWeights(NamedTuple):
    """For each column of the table: its weight, and whether it counts events."""

    values: Array
    is_event: Array


class Sparse(NamedTuple):
    """A channel in which the experts may not differ at all."""

    regression: Regression
    relevance: Array
    """For each situation, the probability that the experts differ there."""


class Level(NamedTuple):
    """A weighted sum of the levels that were measured in the same steps: usually all of them."""

    weights: Array
    """By column."""
    regression: Regression
    noise: Array
    """By place."""
    steps: Array
    steps_after: Array
    """For each row, how many of its `steps` and `steps_after` measured these levels."""


class EventColumn(NamedTuple):
    column: int
    worth: float
    """The reward for one event of the column's size."""
    rate: Regression
    """Per step at the usual pace."""
    after: Regression | None = None
    """The factor by which the expert changes the events that follow."""
    usual_after: Array | None = None
    """By place: the events that follow, per step."""


@dataclass
class Model:
    """A *place* is a situation under a condition. An array by place or by situation has one more
    entry at its end, for those that are not in the table."""

    table: Experience
    weights: ColumnWeights
    design: Design
    places: Array
    """The places' sorted keys, from `row_keys`."""
    average: float
    """ρ, the reward per step under the present condition."""
    stay: Array
    """By situation, the steps of a visit."""
    reward: Array
    paces: Array
    """For each row, `reward` is its total reward and `paces` its fitted pace."""
    levels: list[Level]
    pace: Regression | None
    direction: Sparse | None
    events: list[EventColumn]
    after: Sparse | None
    after_unit: Array
    """For each place, the factor that turns a value of `after` into reward per step."""
    is_steered: bool
    """Whether the experts decide where the robot goes, as on a grid."""


def fit(table: Experience, weights: ColumnWeights, condition: int) -> Work[Model]:
    """Fit all channels. The table must come from `join`, and every row must have steps."""
    design = yield from design_for(table, condition)
    data = _Data(table, weights, design)
    levels = []
    for level_weights, steps, steps_after in _measured_together(table, weights):
        levels.append((yield from _level(data, level_weights, steps, steps_after)))
    pace = yield from _pace(data)
    direction = yield from _direction(data)
    is_steered = bool(direction and direction.relevance[-1] > STEERED)
    # Where the experts steer, the direction already holds all that follows.
    after, after_unit = (
        (None, levels[0].noise) if is_steered else (yield from _level_after(data, levels))
    )
    is_now = table.rows.condition == condition
    average = data.average(is_now if is_now.any() else ~is_now)
    paces, events = np.where(data.is_brief, pace.fitted, 1.0) if pace else np.ones(len(table)), []
    for column, worth in _events_that_count(table, weights, average):
        events.append((yield from _event(data, column, worth, paces)))
    channels = (data.reward, paces, levels, pace, direction, events, after, after_unit, is_steered)
    return Model(table, weights, design, data.places, average, data.stay, *channels)


class _Data:
    """Arrays that several channels need, computed once."""

    def __init__(self, table: Experience, weights: ColumnWeights, design: Design) -> None:
        self.table, self.design = table, design
        rows = self.rows = table.rows
        self.reward = dot(table.filled(), weights.values)
        self.places, self.place = np.unique(row_keys(*rows[:2], 0), return_inverse=True)
        self.freedom = np.maximum(rows.samples - 1, 0)
        self.visits = rows.sums[:, VISITS]
        usual = rows.steps.sum() / max(self.visits.sum(), 1e-9)
        steps, visits = (self.by_situation(each) for each in (rows.steps, self.visits))
        self.stay = np.append((steps + PRIOR_VISITS * usual) / (visits + PRIOR_VISITS), usual)
        self.is_brief = self.stay[rows.situation] < LONG_STAY

    def freedom_in(self, steps: Array) -> Array:
        """Each row's degrees of freedom, if only this many of its steps were measured."""
        freedom: Array = np.maximum(self.rows.samples * (steps / self.rows.steps) - 1, 0)
        return freedom

    def average(self, among: Array) -> float:
        return float(self.reward[among].sum() / self.rows.steps[among].sum())

    def by_situation(self, values: Array) -> Array:
        return total(self.rows.situation, values, len(self.table.situations))

    def by_place(self, values: Array) -> Array:
        return total(self.place, values, len(self.places))

    def pooled(self, squares: Array, freedom: Array, guess: float) -> Array:
        """Each place's variance, shrunk towards the overall one, and that towards `guess`."""
        counts = self.rows.condition != FLEET  # Noisy peers must not inflate our own noise.
        counts |= freedom[counts].sum() < PLACE_NOISE
        overall = (squares[counts].sum() + guess) / (freedom[counts].sum() + 1)
        own = (self.by_place(squares) + PLACE_NOISE * overall) / (
            self.by_place(freedom) + PLACE_NOISE
        )
        return np.append(own, overall)

    def relevance(self, seen: Observations, slab: float) -> Array:
        situation = np.zeros(len(self.places), int)
        situation[self.place] = self.rows.situation
        factors = evidence(seen, self.place, slab)
        return chances(total(situation, factors, len(self.table.situations)))

    def links_in(self, steps: Array) -> Links:
        """The links, scaled down to the part in which both rows measured a term in `steps`."""
        links, share = self.table.links, steps / self.rows.steps
        both = np.minimum(share[links.source], share[links.target])
        return links._replace(steps=links.steps * both)

    def following(self, per_step: Array, links: Links, steps_after: Array) -> Array:
        """For each row, the expected sum in `steps_after`, if the rows' rates are `per_step`."""
        size = len(self.table)
        usual = np.average(per_step, weights=self.rows.steps)  # for links that were cut
        steps = total(links.source, links.steps, size)
        excess = total(links.source, links.steps * (per_step - usual)[links.target], size)
        expected: Array = steps_after * (usual + excess / np.maximum(steps, 1e-9))
        return expected


def _measured_together(
    table: Experience, weights: ColumnWeights
) -> list[tuple[Array, Array, Array]]:
    """Group the levels that were measured in the same steps. For each group, return its weights and
    the two arrays of `Experience.measured`."""
    groups: dict[bytes, tuple[Array, Array, Array]] = {}
    for column in np.flatnonzero(weights.values * ~weights.is_event):
        steps, steps_after = table.measured(table.columns[column].term)
        if steps.any():  # A term that is yet to be measured counts for nothing.
            group = groups.setdefault(steps.tobytes(), (0 * weights.values, steps, steps_after))
            group[0][column] = weights.values[column]
    return list(groups.values()) or [(0 * weights.values, table.rows.steps, table.rows.steps_after)]


def _level(data: _Data, weights: Array, steps: Array, steps_after: Array) -> Work[Level]:
    rows, is_seen, freedom = data.rows, steps > 0, data.freedom_in(steps)
    amount, squares = dot(rows.sums, weights) * is_seen, dot(rows.scatter, weights**2) * is_seen
    rates, mean = amount[is_seen] / steps[is_seen], amount.sum() / steps.sum()
    least = 1e-20 * mean * mean + 1e-60  # What is smaller is rounding.
    in_rows = squares.sum() / steps.sum()
    overall = max(np.mean((rates - mean) ** 2) + in_rows, least)
    # The experts may differ far less than the situations do, so they have a scale of their own.
    counts = np.bincount(place := data.place[is_seen])
    local = rates - np.bincount(place, rates)[place] / counts[place]
    pairs = len(rates) - np.count_nonzero(counts)
    within = max(dot(local, local) / pairs + in_rows, 1e-3 * overall) if pairs > 1 else overall
    noise = data.pooled(squares, freedom, within * rows.steps.sum() / rows.samples.sum() / 4)
    own_noise = (squares + ROW_NOISE * noise[data.place]) / (freedom + ROW_NOISE)
    prior = Prior(LEVEL.common * overall, LEVEL.expert * within)
    regression = yield from regress(data.design, Observations(amount, steps, own_noise), prior)
    return Level(weights, regression, noise, steps, steps_after)


def _pace(data: _Data) -> Work[Regression | None]:
    """Visits finished, against those that the usual pace would have finished in the same time."""
    rows, visits, timed = data.rows, data.visits, data.rows.sums[:, TIMED_STEPS] * data.is_brief
    if not timed.any():
        return None
    guess = PRIOR_VISITS * timed.sum() / max(visits[data.is_brief].sum(), 1e-9)
    usual = (data.by_situation(timed) + guess) / (data.by_situation(visits) + PRIOR_VISITS)
    usual, is_timed = usual[rows.situation], timed > 0
    # The samples of one visit all have its pace, so together they count as one sample.
    squares = rows.scatter[:, VISITS] * usual * np.maximum(1, rows.samples / np.maximum(visits, 1))
    noise = data.pooled(squares * is_timed, data.freedom * is_timed, 0.1)[data.place]
    seen = Observations(visits * is_timed, timed / usual, noise)
    return (yield from regress(data.design, seen, PACE, is_count=True))


def _direction(data: _Data) -> Work[Sparse | None]:
    """The value of where a visit led, above that of where visits from there usually lead."""
    rows, links, size = data.rows, data.table.links, len(data.table)
    is_exit = (links.exits > 0) & data.is_brief[links.source]
    row, exits = links.source[is_exit], links.exits[is_exit]
    here, there = rows.situation[row], rows.situation[links.target[is_exit]]
    chance = exits / np.bincount(here, exits)[here]
    averages = np.bincount(rows.condition, data.reward) / np.maximum(
        np.bincount(rows.condition, rows.steps), 1e-9
    )
    above = data.by_situation(data.reward - averages[rows.condition] * rows.steps)
    value = above = above / np.maximum(data.by_situation(data.visits), 0.5)
    if not len(row) or chance.min() > 1 - 1e-9:
        return None
    for _ in range(LOOK_AHEAD):  # Policy evaluation: h = E[R - ρτ + γ h(next)].
        ahead = np.bincount(here, chance * value[there], len(value))
        value = above + DISCOUNT * ahead
        yield len(row) // 10
    better = value[there] - np.bincount(here, chance * value[there])[here]
    variance = np.average(better * better, weights=exits)
    if variance <= (1e-9 * data.stay[-1] * averages.max()) ** 2 + 1e-60:
        return None
    count, amount = total(row, exits, size), total(row, exits * better, size)
    squares = total(row, exits * better * better, size) - amount * amount / np.maximum(count, 1e-9)
    noise = data.pooled(np.maximum(squares, 0), np.maximum(count - 1, 0), variance)[data.place]
    stay = data.stay[rows.situation]
    seen, unit = Observations(amount, count * stay, noise / stay), variance / data.stay[-1] ** 2
    direction = yield from regress(data.design, seen, Prior(*np.multiply(DIRECTION, unit)))
    return Sparse(direction, data.relevance(seen, DIRECTION_SLAB * unit))


def _level_after(data: _Data, levels: list[Level]) -> Work[tuple[Sparse | None, Array]]:
    """Fit the level that follows each row, in units of its noise. So where the level that follows
    is steady, no expert is presumed to disturb it."""
    rows, noise = data.rows, np.sum([level.noise for level in levels], axis=0)
    exposure = rows.steps * (rows.steps_after > 0) * data.is_brief
    if not exposure.any():
        return None, noise
    surprise = sum(
        dot(rows.sums_after, weights) * (steps_after > 0)
        - data.following(regression.fitted, data.links_in(steps), steps_after)
        for weights, regression, _, steps, steps_after in levels
    )
    expected_noise = data.following(noise[data.place], data.table.links, rows.steps_after)
    expected_noise *= data.is_brief
    unit = np.sqrt(data.pooled(expected_noise, exposure, 1e-9 * noise[-1]))
    seen = Observations(surprise / unit[data.place] * data.is_brief, exposure, 1.0)
    prior = Prior(*np.divide(LEVEL_AFTER, min(data.stay[-1], 64)))
    after = yield from regress(data.design, seen, prior)
    relevance = data.relevance(seen, LEVEL_SLAB / min(data.stay[-1], 64))
    return Sparse(after, np.maximum(relevance, LEAST_AFTER)), unit


def _events_that_count(
    table: Experience, weights: ColumnWeights, average: float
) -> list[tuple[int, float]]:
    """Event columns, each with the reward of one event. A standstill costs the reward it misses."""
    sums, steps = table.rows.sums.sum(axis=0), table.rows.steps.sum()
    is_standstill = np.array([column.term == STANDSTILL for column in table.columns])
    lost = max(average, 0.0) * steps / (steps + sums[is_standstill].sum())
    worths = np.where(is_standstill, -lost, weights.values) * [each.size for each in table.columns]
    counts = weights.is_event & (worths != 0) & (sums != 0)
    found = [(int(column), float(worths[column])) for column in np.flatnonzero(counts)]
    return [each for each in found if table.measured(table.columns[each[0]].term)[0].any()]


def _event(data: _Data, column: int, worth: float, paces: Array) -> Work[EventColumn]:
    rows, (term, size) = data.rows, data.table.columns[column]
    steps, steps_after = data.table.measured(term)
    count, progress = np.maximum(rows.sums[:, column] / size, 0) * (steps > 0), steps * paces
    # Positive events may be far more regular than a Poisson process, and penalties come in bursts.
    guess = 5 * count.sum() / steps.sum() + 1e-12
    noise = (rows.scatter[:, column].sum() / size**2 + guess) / (
        dot(data.freedom_in(steps), count / np.maximum(steps, 1e-9)) + guess
    )
    payment = PAYMENT_BY_VISIT if data.is_brief.any() else PAYMENT
    prior, noise = (payment, noise) if worth > 0 else (PENALTY, max(noise, 1.0))
    rate = yield from regress(data.design, Observations(count, progress, noise), prior, True)
    if worth > 0 or not steps_after.any():
        return EventColumn(column, worth, rate)
    links = data.links_in(steps)
    expected = data.following(rate.fitted * paces, links, rows.steps_after)
    share = steps_after / np.maximum(rows.steps_after, 1e-300)
    followed = np.maximum(rows.sums_after[:, column] / size, 0) * (share > 0)
    seen = Observations(followed, expected * share, noise)
    after = yield from regress(data.design, seen, PENALTY_AFTER, True)
    # Fit the rate again, so that a row is not blamed for events that the row before it caused.
    inherited, caused = (
        total(links.target, links.steps * each, len(count))
        for each in (1, after.fitted[links.source] - 1)
    )
    seen = Observations(
        count, progress * (1 + caused / np.maximum(inherited, steps + 1e-300)), noise
    )
    rate = yield from regress(data.design, seen, prior, True)
    progress = rows.steps * paces
    usual = data.by_place(expected) / data.by_place(progress)
    return EventColumn(
        column, worth, rate, after, np.append(usual, expected.sum() / progress.sum())
    )
