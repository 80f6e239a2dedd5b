"""What each expert is believed to be worth: the last fit, and what has happened since.

Between two fits, a stretch changes only the belief about its own expert in its own situation.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import exp, expm1, sqrt

import numpy as np

from mdp_expert_selector.selection.adaptive.design import FLEET, encode
from mdp_expert_selector.selection.adaptive.fit import LONG_STAY, Model
from mdp_expert_selector.selection.adaptive.forecast import Forecast, Forecaster
from mdp_expert_selector.selection.adaptive.journal import Stretch
from mdp_expert_selector.selection.situation import BLIND, Situation

PAGE, PAGES_KEPT = 512, 32  # pairs of a situation and an expert that are forecast in one go
BELIEFS_KEPT = 8192
OVERALL_SAMPLE = 2048  # how many such pairs are sampled; from them the overall beliefs are averaged
SURPRISE = 0.05  # a penalty that had less chance than this calls for a new fit
OVERDUE = 2  # times the usual visit; a longer visit shows the pace before it ends


@dataclass(slots=True)
class Belief:
    """The belief about one expert in one situation. `Forecast` explains the shared fields."""

    mean: float
    level: float
    level_variance: float
    level_noise: float
    pace: float
    indirect_variance: float
    indirect_noise: float
    steps: float
    earned: float
    events: list[list[float]]
    variance: float = 0.0
    """The variance of `mean`, summed over all channels."""
    penalty: float = 0.0
    penalty_error: float = 0.0
    """`penalty` is the cost of penalties per step, and this is the standard error of its log."""
    penalty_variance: float = 0.0
    is_changed: bool = False

    def hope(self, errors: float) -> float:
        """How much less the penalties cost if their log rate is `errors` standard errors lower."""
        return -self.penalty * expm1(-errors * self.penalty_error)

    def measure_indirectly(self, steps: int) -> None:
        """Shrink the indirect variance as if these steps were already fitted. Otherwise the expert
        would be tried again and again until the next fit."""
        if before := self.indirect_variance:
            self.indirect_variance /= 1 + before * steps / self.indirect_noise
            least = self.level_variance / (self.pace * self.pace)
            self.variance = max(least, self.variance - before + self.indirect_variance)

    def add_up_variance(self, worths: Sequence[float]) -> None:
        self.variance = self.level_variance / (self.pace * self.pace) + self.indirect_variance
        if not worths:
            return
        cost = squares = 0.0
        for (rate, doubt, _), worth in zip(self.events, worths, strict=True):
            if worth > 0:
                self.variance += rate * worth * rate * worth * doubt
            else:
                cost, squares = cost - rate * worth, squares + rate * worth * rate * worth * doubt
        self.penalty, self.penalty_error = cost, sqrt(squares) / (cost or 1.0)
        self.penalty_variance = self.hope(1.0) ** 2
        self.variance += self.penalty_variance


@dataclass(slots=True)
class SituationBeliefs:
    """The beliefs in one situation."""

    experts: dict[str, Belief]
    stay: float
    """The steps of a usual visit."""
    spread: float
    """The standard deviation by which the experts' levels may differ."""
    before: dict[str, float] | None = None
    """Each expert's mean under the most driven condition. None if that is the present one."""


@dataclass(slots=True)
class Residual:
    """How a stretch turned out. `level` is its level per step, minus the expected level."""

    level: float = 0.0
    weight: float = 0.0
    """From 0 to 1: the share of the variance of `level` that is not the belief's own error."""
    worth: float = 0.0
    """The stretch's worth per step, not a difference. For a late reward, its total."""
    earned: float = 0.0
    """The stretch's total reward."""
    is_surprise: bool = False


class Beliefs:
    def __init__(
        self,
        model: Model,
        experts: Sequence[str],
        condition: int,
        own_columns: int,
        is_borrowed: bool,
    ) -> None:
        """The table's first `own_columns` columns are the journal's.

        It `is_borrowed` if all its rows are the fleet's, and stand in for this robot's own.
        """
        self.model, self.condition, self._experts = model, condition, experts
        table, (values, is_event) = model.table, model.weights
        self._numbers = {situation: number for number, situation in enumerate(table.situations)}
        self._forecaster, self._own_columns = Forecaster(model, experts), own_columns
        self._was_blind = table.situations == [BLIND]
        self._page_size = max(1, PAGE // len(experts))
        self._pages: dict[tuple[int, int], Forecast] = {}
        self._places: dict[Situation, SituationBeliefs] = {}
        self._event_rates: dict[tuple[str, ...], dict[str, float]] = {}
        """`_pages`, `_places` and `_event_rates` are caches."""
        self._worths = [float(event.worth) for event in model.events]
        fitted = np.sum([level.weights for level in model.levels], axis=0)
        self._levels = [(n, fitted[n].item()) for n in range(own_columns) if fitted[n]]
        self._events = [
            (number, event.column, table.columns[event.column].size, values[event.column].item())
            for number, event in enumerate(model.events)
        ]
        unseen = is_event & ~np.isin(np.arange(len(values)), [each.column for each in model.events])
        self._unseen = [n for n in range(own_columns) if unseen[n]]
        self._changed: dict[Situation, dict[str, Belief]] = {}
        """The beliefs that stretches have changed since the fit."""
        self._visit: tuple[Situation | None, Belief | None, int] = (None, None, 0)
        """The latest visit: its situation, the belief about its last driver, and its steps."""
        rows = table.rows
        self.conditions = set(np.unique(rows.condition).tolist())
        own_steps = rows.steps * (rows.condition != FLEET) * (not is_borrowed)
        self._steps = np.bincount(rows.situation, own_steps, len(table.situations))
        self._new_steps: dict[Situation, int] = {}
        time = np.bincount(rows.condition, own_steps, condition + 1)
        self._usual = int(time.argmax()) if time.any() else condition
        self.is_steered = model.is_steered
        self.known = frozenset(table.experts[n] for n in np.unique(rows.expert))
        self.overall = self._overall(own_steps if own_steps.any() else rows.steps)
        means = [belief.mean for belief in self.overall.experts.values()]
        self.is_sparse = max(means) - min(means) > 10 * self.overall.spread
        """Whether the experts differ far less in their levels than in what else they earn."""

    def at(self, situation: Situation) -> SituationBeliefs:
        """The beliefs in a situation. They are cached, so use this for where the robot drives."""
        if (place := self._places.get(situation)) is None:
            if len(self._places) * len(self._experts) >= BELIEFS_KEPT:
                del self._places[next(iter(self._places))]
            place = self._places[situation] = self.peek(situation)
        return place

    def peek(self, situation: Situation) -> SituationBeliefs:
        """Like `at`, but adds nothing to its cache. Use this to go through many situations."""
        if (place := self._places.get(situation)) is None:
            place = self.under(self.condition, situation)
            place.experts.update(self._changed.get(situation, ()))
        return place

    def under(self, condition: int, situation: Situation) -> SituationBeliefs:
        """The beliefs under a condition as the last fit gave them, without later stretches."""
        # Until the next fit, what was learned without features applies to every situation.
        number = self._numbers.get(situation, 0 if self._was_blind else len(self._numbers))
        forecast, line = self._forecast(condition, situation, number)
        place = self._place([field[line].tolist() for field in forecast], self.model.stay[number])
        if condition == self.condition != self._usual:
            means = self._forecast(self._usual, situation, number)[0].mean[line]
            place.before = dict(zip(self._experts, means.tolist(), strict=True))
        return place

    @property
    def only_situation(self) -> Situation | None:
        """The one known situation, or None if there are several."""
        first = self.model.table.situations[0]
        return first if self.count == 1 and self._new_steps.keys() <= {first} else None

    @property
    def is_blind(self) -> bool:
        return self.only_situation == BLIND

    def situations(self) -> list[Situation]:
        new = [situation for situation in self._new_steps if situation not in self._numbers]
        return self.model.table.situations + new

    @property
    def count(self) -> int:
        """The number of situations in the last fit."""
        return len(self._numbers)

    def steps_in(self, situation: Situation) -> int:
        """The steps that this robot has driven there, without those of its peers."""
        number = self._numbers.get(situation)
        fitted = 0 if number is None else round(self._steps[number])
        return fitted + self._new_steps.get(situation, 0)

    def event_rates(self, terms: Collection[str]) -> dict[str, float]:
        """Each expert's counted events per step, over all situations."""
        if (key := tuple(terms)) not in self._event_rates:
            table, rows = self.model.table, self.model.table.rows
            own = [n for n, column in enumerate(table.columns) if column.term in terms]
            sums, steps = (
                np.bincount(rows.expert, each, len(table.experts))
                for each in (rows.sums[:, own].sum(axis=1), rows.steps)
            )
            self._event_rates[key] = dict(
                zip(table.experts, sums / np.maximum(steps, 1), strict=True)
            )
        return self._event_rates[key]

    def risk(self, belief: Belief, terms: Collection[str], errors: float) -> float:
        """The expert's rate of these events per step, `errors` standard errors above its mean."""
        columns, risk = self.model.table.columns, 0.0
        for number, column, size, _ in self._events:
            if columns[column].term in terms:
                rate, doubt, after = belief.events[number]
                risk += size * (rate * (1 + sqrt(doubt)) ** errors + after) * belief.pace
        return risk

    def level_of(self, stretch: Stretch) -> float:
        sums = stretch.sums
        return sum([weight * sums[n] for n, weight in self._levels if n < len(sums)])

    def observe(self, stretch: Stretch) -> Residual:
        """Update the level and event rates by Bayes' rule. Other channels only lose variance."""
        situation, expert, steps, _, sums = stretch
        place = self._places.get(situation) or self.at(situation)
        self._new_steps[situation] = self._new_steps.get(situation, 0) + steps
        if (belief := place.experts.get(expert)) is None:
            return Residual()
        if not belief.is_changed:
            belief.is_changed, self._changed.setdefault(situation, {})[expert] = True, belief
        amount = 0.0
        for column, weight in self._levels:
            amount += weight * sums[column]
        belief.steps += steps
        belief.earned += amount
        gain = belief.level_variance / (belief.level_variance * steps + belief.level_noise)
        excess, kept, divisor = amount - belief.level * steps, 1 - gain * steps, steps or 1
        outcome = Residual(
            excess / divisor, kept, (belief.mean * steps + excess / belief.pace) / divisor, amount
        )
        belief.level += gain * excess
        belief.mean += gain * excess / belief.pace
        belief.level_variance *= max(kept, 1e-9)
        if steps:
            self._follow_visit(situation, place, belief, steps)
        if self._events:
            self._observe_events(belief, stretch, outcome)
        if self._unseen or len(sums) > self._own_columns:  # The fit counted no such events.
            unseen = [*self._unseen, *range(self._own_columns, len(sums))]
            outcome.is_surprise |= any(sums[column] for column in unseen)
        belief.add_up_variance(self._worths)
        return outcome

    def _follow_visit(
        self, here: Situation, place: SituationBeliefs, belief: Belief, steps: int
    ) -> None:
        there, last, visit = self._visit
        if here == there:
            steps += visit
        elif last and last.indirect_variance:
            last.measure_indirectly(visit)
        if steps > min(OVERDUE * place.stay, LONG_STAY):
            belief.measure_indirectly(steps)
            steps = 0
        self._visit = (here, belief, steps)

    def _observe_events(self, belief: Belief, stretch: Stretch, outcome: Residual) -> None:
        progress = stretch.steps * belief.pace
        for number, column, size, weight in self._events:
            amount = stretch.sums[column] if column < self._own_columns else 0.0
            rate, doubt, after = belief.events[number]
            worth, count = self._worths[number], amount / size
            shape = 1 / doubt + max(count, 0.0)
            new_rate = shape / (1 / (doubt * rate) + progress)
            belief.events[number] = [new_rate, 1 / shape, after]
            belief.mean += worth * (new_rate - rate)
            belief.earned += weight * amount
            outcome.earned += weight * amount
            outcome.worth += worth * (count / (progress or 1) - rate)
            if count and worth < 0 and rate * progress < SURPRISE * exp(-doubt):
                outcome.is_surprise = True

    def _forecast(self, condition: int, situation: Situation, number: int) -> tuple[Forecast, int]:
        """A forecast that includes the situation, and the situation's index in it."""
        if number < self.count:
            page, line = divmod(number, self._page_size)
            if (condition, page) not in self._pages:
                if len(self._pages) >= PAGES_KEPT:
                    del self._pages[next(iter(self._pages))]
                self._pages[condition, page] = self._page(condition, page)
            return self._pages[condition, page], line
        labels = encode([situation], self.model.design.labels.shape[1])
        return self._forecaster.forecast(labels, np.array([number]), condition), 0

    def _page(self, condition: int, page: int) -> Forecast:
        numbers = np.arange(page * self._page_size, min((page + 1) * self._page_size, self.count))
        return self._forecaster.forecast(self.model.design.labels[numbers], numbers, condition)

    def _place(self, fields: list[list[float]], stay: float) -> SituationBeliefs:
        beliefs = list(map(Belief, *fields))
        usual, squares = sum(fields[1]) / len(beliefs), 0.0
        for belief in beliefs:
            belief.add_up_variance(self._worths)
            squares += (belief.level - usual) ** 2 + belief.level_variance
        experts = dict(zip(self._experts, beliefs, strict=True))
        return SituationBeliefs(experts, float(stay), sqrt(squares / len(beliefs)))

    def _overall(self, steps: np.ndarray) -> SituationBeliefs:
        """The beliefs averaged over a sample of situations, weighted by the time spent in each."""
        time = np.cumsum(np.bincount(self.model.table.rows.situation, steps))
        size = max(16, OVERALL_SAMPLE // len(self._experts))
        drawn = np.searchsorted(time, (np.arange(size) + 0.5) / size * time[-1])
        numbers, times = np.unique(drawn, return_counts=True)
        labels = self.model.design.labels[numbers]
        forecast = self._forecaster.forecast(labels, numbers, self.condition)
        means = [np.tensordot(times / size, field, 1).tolist() for field in forecast]
        place = self._place(means, self.model.stay[-1])
        if self._usual != self.condition:
            before = times / size @ self._forecaster.forecast(labels, numbers, self._usual).mean
            place.before = dict(zip(self._experts, before.tolist(), strict=True))
        return place
