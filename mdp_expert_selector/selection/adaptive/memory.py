"""The table and the journal, and the scheduling of their fits.

A fit is asked for with a `FitRequest`, and is done in slices while the robot drives. Its result
replaces the beliefs. Beliefs are never stored, since they can be computed again from the table,
the journal and the request.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.beliefs import Beliefs
from mdp_expert_selector.selection.adaptive.conditions import recognise
from mdp_expert_selector.selection.adaptive.converting import with_sum_as_terms
from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.experience import (
    SUM,
    Column,
    Experience,
    join,
    no_experience,
    within_limits,
)
from mdp_expert_selector.selection.adaptive.fit import ColumnWeights, Model, fit
from mdp_expert_selector.selection.adaptive.fleet import pool
from mdp_expert_selector.selection.adaptive.journal import (
    ConditionStart,
    Journal,
    Stretch,
    tabulate,
)
from mdp_expert_selector.selection.adaptive.work import Job, Work, finish
from mdp_expert_selector.selection.schema import Schema

KEPT = 128  # stretches that stay in the journal, once it has twice as many
GROWTH = 0.1  # fit again when the run has become older by this fraction
YOUTH = 3  # under a new condition, the run's age counts as at most 3 times the condition's age
SMALL, STEPS_PER_ROW, MOST_STEPS = 100, 2, 8192  # a table of over SMALL rows is fitted less often


@dataclass(frozen=True)
class FitRequest:
    """With the table and the journal, all that a fit depends on."""

    stretches: int
    onsets: list[ConditionStart]
    is_new: bool
    """Whether the latest condition may yet prove to be an earlier one."""
    changes: int
    """How many changes of condition this robot has seen, or has heard of from its peers."""
    columns: list[Column]
    weights: dict[str, float]
    schema: Schema
    doubted: list[int]
    """Columns that count for nothing, since they may be glitches."""
    widths: dict[str, float]
    """The width of each level's range. Old spikes that now fit in it count as level again."""
    peers: dict[str, Evidence]
    robots: int
    """1 for this robot, plus the peers with recent news. They all share the work of trials."""

    @property
    def terms(self) -> list[str]:
        return list(self.weights) or [SUM]

    @property
    def summed_as(self) -> list[Column]:
        return [each if self._is_event(each) else Column(each.term) for each in self.columns]

    def _is_event(self, column: Column) -> bool:
        return abs(column.size) > 2 * self.widths.get(column.term, 0.0)

    def weigh(self, columns: list[Column]) -> ColumnWeights:
        ignored = [self.columns[n] for n in self.doubted]
        is_event = [self._is_event(column) for column in columns]
        values = [
            0.0
            if event and column in ignored
            else self.weights.get(column.term, column.term == SUM)
            for column, event in zip(columns, is_event, strict=True)
        ]
        return ColumnWeights(np.array(values, float), np.array(is_event))


class Fitted(NamedTuple):
    table: Experience
    settled: int
    """How many of the journal's stretches have gone into the table."""
    request: FitRequest
    """The request that gives the same beliefs from the new table and the rest of the journal."""
    beliefs: Beliefs | None


@dataclass
class Memory:
    table: Experience = field(default_factory=no_experience)
    journal: Journal = field(default_factory=Journal)
    onsets: list[ConditionStart] = field(default_factory=lambda: [ConditionStart(0, 1)])
    is_new: bool = False
    began: int = 0
    """The step at which the present condition began."""
    changes: int = 0
    fitted: FitRequest | None = None
    fitted_at: int = 0
    fitting: FitRequest | None = None
    slices: int = 0
    """How many slices of the fit in progress are done."""
    is_due: bool = False
    """Whether there is news that should not wait for the usual time."""

    def __post_init__(self) -> None:
        self.beliefs: Beliefs | None = None
        self.is_ready = False
        """Whether `beliefs` and `_job` have been computed. After a copy they have not."""
        self._job: Job[Fitted] | None = None
        self._due = (0.0, 0.0, 0.0)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "beliefs": None, "is_ready": False, "_job": None}

    @property
    def condition(self) -> int:
        return self.onsets[-1].condition

    def get_ready(self, experts: Sequence[str]) -> None:
        """Compute the beliefs anew, and do the fit in progress as far as it had got."""
        self._experts, self.is_ready, self.beliefs, self._job = experts, True, None, None
        if self.fitted:
            self._believe(finish(self._work(replace(self.fitted, is_new=False))).beliefs)
        if self.fitting:
            self._job = Job(self._work(self.fitting))
            for _ in range(self.slices):
                if self._job.result is not None:
                    break
                self._job.advance()

    def wants_a_fit(self, now: int) -> bool:
        soonest, usual, longest_journal = self._due
        return self.fitting is None and (
            now >= (soonest if self.is_due else usual) or len(self.journal) >= longest_journal
        )

    def begin_fit(self, request: FitRequest) -> None:
        """Start a fit, and abandon any fit that is in progress."""
        self.fitting, self.slices, self.is_due = request, 0, False
        self._job = Job(self._work(request))
        self.advance()

    def advance(self, to_the_end: bool = False) -> None:
        while self._job and self._job.result is None:
            self._job.advance()
            self.slices += 1
            if not to_the_end:
                return

    def adopt(self, now: int) -> None:
        """Let the fit take effect, if it is done."""
        if self._job is None or (result := self._job.result) is None:
            return
        self.table, self.fitted, self.fitted_at = result.table, result.request, now
        self.onsets, self.is_new = result.request.onsets, result.request.is_new
        self.fitting, self.slices, self._job = None, 0, None
        del self.journal[: result.settled]
        self._believe(result.beliefs)

    def begin_condition(self, began: int, now: int) -> None:
        """Start a new condition at the step `began`, or as far back as the journal reaches."""
        first, start = len(self.journal), now
        while first and start > began:
            first -= 1
            start -= self.journal[first].steps
        self.changes, condition = self.changes + 1, _unused(self.table, self.onsets)
        earlier = [each for each in self.onsets if each.first < first]
        self.onsets, self.began, self.is_new = (
            [*earlier, ConditionStart(first, condition)],
            start,
            True,
        )

    def experience(self, request: FitRequest) -> Experience:
        """The table with all of the journal in it."""
        return finish(_with_journal(self.table, self.journal, request))

    def known(self, request: FitRequest) -> Experience:
        """Our own rows up to now, and those of the peers as of the last fit."""
        own = self.experience(request).without(request.doubted)
        if self.beliefs is None or not request.peers:
            return own
        table = self.beliefs.model.table
        return finish(join([own, table.only(table.rows.condition == FLEET)])) if len(own) else table

    def model_under(self, weights: dict[str, float]) -> Model | None:
        """The last fit, done again with other weights. Nothing changes."""
        assert self.fitted is not None
        beliefs = finish(self._work(replace(self.fitted, weights=weights, is_new=False))).beliefs
        return beliefs.model if beliefs else None

    def forget(self, expert: str, request: FitRequest) -> None:
        table = self.experience(request)
        is_others = np.array([name != expert for name in table.experts], bool)
        self.table, self.journal = table.only(is_others[table.rows.expert]), Journal()
        self.onsets, self.is_new = [ConditionStart(0, self.condition)], False

    def _believe(self, beliefs: Beliefs | None) -> None:
        assert self.fitted is not None
        self.beliefs, now = beliefs, self.fitted_at
        for stretch in self.journal[self.fitted.stretches :] if beliefs else ():
            assert beliefs is not None
            beliefs.observe(stretch)
        rows = len(beliefs.model.table) if beliefs else 0
        least = min(STEPS_PER_ROW * max(0, rows - SMALL), MOST_STEPS)
        usual = GROWTH * min(now, YOUTH * (now - self.began))
        soonest = now + max(usual, least) / 10
        self._due = (soonest, now + max(usual, least), self.fitted.stretches + 2 * (KEPT + least))

    def _work(self, request: FitRequest) -> Work[Fitted]:
        journal = self.journal[: request.stretches]
        return _fit(self.table, journal, request, self._experts, self.beliefs)


def _fit(
    table: Experience,
    journal: list[Stretch],
    request: FitRequest,
    experts: Sequence[str],
    before: Beliefs | None,
) -> Work[Fitted]:
    onsets, is_new, columns = request.onsets, request.is_new, request.columns
    first, condition = onsets[-1]
    if is_new and before and before.condition == condition:
        found = yield from recognise(before, journal[max(first, len(journal) - KEPT) :])
        onsets, is_new, condition = (
            [*onsets[:-1], ConditionStart(first, found)],
            found == condition,
            found,
        )
    if settled := len(journal) - KEPT if len(journal) > 2 * KEPT else 0:
        older = yield from tabulate(journal, onsets, request.terms, request.summed_as, settled)
        table = within_limits((yield from join([no_experience(columns), table, older])), condition)
        current = bisect_right([each.first for each in onsets], settled) - 1
        onsets = [ConditionStart(max(0, at - settled), number) for at, number in onsets[current:]]
        journal, is_new = journal[settled:], is_new and first >= settled
    request = replace(request, stretches=len(journal), onsets=onsets, is_new=is_new)
    known = yield from _with_journal(table, journal, request)
    if SUM in known.terms and request.weights:
        known = yield from with_sum_as_terms(known, request.schema.sum_weights, request.weights)
        known = yield from join([no_experience(columns), known])
    is_borrowed = False
    if request.peers:
        peers = [*request.peers.values()]
        own = known.without(request.doubted)
        fleet, witnessed = yield from pool(peers, own, request.schema, request.weights)
        if witnessed > request.changes:  # Others have seen a change, and we have not yet.
            condition = _unused(table, onsets)
            onsets = [*onsets, ConditionStart(len(journal), condition)]
            request = replace(request, onsets=onsets, is_new=False, changes=witnessed)
        known = known.only(known.rows.condition == condition) if witnessed else known
        # Until this robot has driven, nothing can show how it differs from the fleet.
        is_borrowed = not len(own)
        known = yield from join([known, fleet.under(condition) if is_borrowed else fleet])
    if not len(known):
        return Fitted(table, settled, request, None)
    model = yield from fit(known, request.weigh(known.columns), condition)
    return Fitted(
        table, settled, request, Beliefs(model, experts, condition, len(columns), is_borrowed)
    )


def _unused(table: Experience, onsets: list[ConditionStart]) -> int:
    """A number for a new condition."""
    return 1 + max([int(table.rows.condition.max(initial=0))] + [each.condition for each in onsets])


def _with_journal(
    table: Experience, journal: Sequence[Stretch], request: FitRequest
) -> Work[Experience]:
    tables = [no_experience(request.columns), table]
    if journal:
        how = (request.onsets, request.terms, request.summed_as)
        tables.append((yield from tabulate(journal, *how, len(journal))))
    joined = yield from join(tables)
    return joined if joined.rows.steps.all() else joined.only(joined.rows.steps > 0)
