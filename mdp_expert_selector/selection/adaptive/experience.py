"""The table of experience: what happened, as sums, with no weights and no estimates.

A *row* is one expert's driving in one situation, under one hidden condition. A *link* says how much
of one row's driving came just after another's. Rows add, so tables can be joined and cut down.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mdp_expert_selector.selection.adaptive.work import Array, Work
from mdp_expert_selector.selection.situation import Situation

MAX_SITUATIONS = 10_000
MAX_CONDITIONS = 6  # beyond this, the condition with the fewest steps is dropped
LINKS_PER_ROW = 6  # on average; a robot that jumps at random would otherwise link all with all
SIMILAR = 10.0  # events of one term and sign, whose sizes are within this factor, share a column
SUM = ""
"""The term of a selector that is given one number. Its weight is 1."""
STANDSTILL = " standstill"
"""The term that counts the steps for which the robot stood. No user's term has this name."""
GAP = " without "
"""GAP + a term names the column that counts the steps in which that term was not measured."""

H = TypeVar("H", bound=Hashable)


class Column(NamedTuple):
    term: str
    size: float = 0.0
    """0 for the term's level. Otherwise the column sums its events of about this size."""

    def holds(self, term: str, size: float) -> bool:
        if not (size and self.size):
            return (term, size) == self
        return term == self.term and 1 / SIMILAR < size / self.size < SIMILAR


FIRST_COLUMNS = (Column(" visits"), Column(" timed steps"))
"""Every table begins with these: the expert's share of finished visits, and their steps."""
VISITS, TIMED_STEPS = range(2)


class Rows(NamedTuple):
    """Each array has one entry per row. The sums and the scatter also have the table's columns."""

    condition: Array
    situation: Array
    expert: Array
    samples: Array
    """How many samples were summed. A sample is one stretch, or several in a row."""
    steps: Array
    sums: Array
    scatter: Array
    """Σ (x - mean τ)² / τ over those samples, each with a sum x in τ steps: their noise."""
    steps_after: Array
    sums_after: Array
    """The `_after` fields cover the driving just after the expert handed over or left."""


class Links(NamedTuple):
    source: Array
    target: Array
    exits: Array
    """How often a visit ended in the source row, and the next began in the target row."""
    steps: Array
    """How many of the source row's `steps_after` were driven in the target row."""


@dataclass(frozen=True, eq=False)
class Experience:
    """The table. It is immutable, so a copy of the selector may share it."""

    situations: list[Situation]
    experts: list[str]
    terms: list[str]
    """The measured terms. Each was measured in every step, unless it has a `GAP` column."""
    columns: list[Column]
    rows: Rows
    links: Links

    def __deepcopy__(self, _: Any) -> Experience:
        return self

    def __len__(self) -> int:
        return len(self.rows.steps)

    def only(self, kept: Array) -> Experience:
        """The rows for which `kept` is true, and their situations."""
        rows, links = Rows(*(field[kept] for field in self.rows)), self.links
        links = Links(*(field[kept[links.source] & kept[links.target]] for field in links))
        number, (used, situation) = np.cumsum(kept) - 1, np.unique(rows.situation, False, True)
        return replace(
            self,
            situations=[self.situations[each] for each in used.tolist()],
            rows=rows._replace(situation=situation),
            links=links._replace(source=number[links.source], target=number[links.target]),
        )

    def scaled(self, factors: Array) -> Experience:
        """The table with each row's steps, samples and sums multiplied by that row's factor."""
        rows, links = self.rows, self.links
        exits, steps = links.exits * factors[links.source], links.steps * factors[links.source]
        # The scatter goes with the degrees of freedom, so that the noise stays what it was.
        freedom = np.maximum(rows.samples * factors - 1, 0) / np.maximum(rows.samples - 1, 1e-9)
        scatter = rows.scatter * np.where(rows.samples > 1, freedom, factors)[:, None]
        rows = Rows(*rows[:3], *[(f.T * factors).T for f in rows[3:]])._replace(scatter=scatter)
        return replace(self, rows=rows, links=links._replace(exits=exits, steps=steps))

    def under(self, condition: int) -> Experience:
        return replace(self, rows=self.rows._replace(condition=np.full(len(self), condition)))

    def without(self, columns: Collection[int]) -> Experience:
        """The table without these columns."""
        kept, rows = [n for n in range(len(self.columns)) if n not in columns], self.rows
        rows = Rows(*[field[:, kept] if field.ndim > 1 else field for field in rows])
        return replace(self, columns=[self.columns[n] for n in kept], rows=rows)

    def measured(self, term: str) -> tuple[Array, Array]:
        """For each row, how many of its `steps` and `steps_after` measured this term."""
        rows = self.rows
        if (GAP + term, 0.0) in self.columns:
            gap = self.columns.index(Column(GAP + term))
            return _rest(rows.steps, rows.sums[:, gap]), _rest(
                rows.steps_after, rows.sums_after[:, gap]
            )
        is_measured = term in self.terms or term == STANDSTILL
        return rows.steps * is_measured, rows.steps_after * is_measured

    def with_gaps(self, gaps: Mapping[str, tuple[Any, Any]]) -> Experience:
        """Set the `GAP` columns. `gaps` has each term's unmeasured `steps` and `steps_after`."""
        if not gaps:
            return self
        table = self.without(
            [n for n, c in enumerate(self.columns) if c.term in {GAP + t for t in gaps}]
        )
        added = {term: pair for term, pair in gaps.items() if any(map(np.any, pair))}
        rows, zeros = table.rows, np.zeros(len(self))
        rows = rows._replace(
            sums=np.column_stack([rows.sums, *[zeros + steps for steps, _ in added.values()]]),
            scatter=np.column_stack([rows.scatter, *[zeros] * len(added)]),
            sums_after=np.column_stack([rows.sums_after, *[zeros + a for _, a in added.values()]]),
        )
        columns = [*table.columns, *[Column(GAP + term) for term in added]]
        return replace(
            table, terms=list(dict.fromkeys([*self.terms, *gaps])), columns=columns, rows=rows
        )

    def by_situation(self, terms: Iterable[str]) -> dict[Situation, dict[str, tuple[float, float]]]:
        """For each situation and term: the sum, and the steps in which the term was measured."""
        found: dict[Situation, dict[str, tuple[float, float]]] = {s: {} for s in self.situations}
        for term in terms:
            amounts = self.rows.sums[:, [column.term == term for column in self.columns]].sum(
                axis=1
            )
            sums, steps = (
                total(self.rows.situation, each, len(found)).tolist()
                for each in (amounts, self.measured(term)[0])
            )
            for own, pair in zip(found.values(), zip(sums, steps, strict=True), strict=True):
                own[term] = pair
        return found

    def filled(self) -> Array:
        """The sums, with each gap filled at the row's own rate, or else at that of all rows."""
        rows, steps = self.rows, _steps_by_column(self.rows, self.columns)
        if steps.shape[1] == 1:
            return rows.sums
        overall = (rows.sums * (steps > 0)).sum(axis=0) / np.maximum(steps.sum(axis=0), 1e-9)
        rates = np.where(steps > 0, rows.sums / np.maximum(steps, 1e-9), overall)
        sums: Array = rates * rows.steps[:, None]
        return sums


def no_experience(columns: Sequence[Column] = FIRST_COLUMNS) -> Experience:
    index, vector, matrix = np.zeros(0, int), np.zeros(0), np.zeros((0, len(columns)))
    rows = Rows(index, index, index, vector, vector, matrix, matrix, vector, matrix)
    return Experience([], [], [], list(columns), rows, Links(index, index, vector, vector))


def row_keys(condition: Any, situation: Any, expert: Any) -> Array:
    """One integer key for each row. The rows of a joined table are sorted by it."""
    keys: Array = (condition << 40) + (situation << 20) + expert
    return keys


def total(groups: Array, values: Array, count: int) -> Array:
    """Add up the entries of a vector, or the rows of a matrix, by their groups."""
    if values.ndim > 1:
        return np.column_stack([total(groups, column, count) for column in values.T])
    return np.bincount(groups, values, count).astype(float, copy=False)


def moved(matrix: Array, places: Sequence[int], width: int) -> Array:
    """Move column n to `places[n]`. Columns that move to the same place are added."""
    new = np.zeros((len(matrix), width))
    for column, place in enumerate(places):
        new[:, place] += matrix[:, column]
    return new


def number(names: Iterable[H], numbers: dict[H, int]) -> Array:
    """Each name's number. A new name gets the next one."""
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], int)


def column_for(columns: list[Column], term: str, size: float) -> int:
    """The number of the column that holds such amounts. It is appended if there is none."""
    if (term, size) in columns:
        return columns.index(Column(term, size))
    for place, column in enumerate(columns):
        if column.holds(term, size):
            return place
    columns.append(Column(term, size))
    return len(columns) - 1


def join(tables: Sequence[Experience]) -> Work[Experience]:
    """One table, with one row for each condition, situation and expert."""
    situations: dict[Situation, int] = {}
    experts: dict[str, int] = {}
    columns: list[Column] = []
    terms = list(dict.fromkeys([term for table in tables if len(table) for term in table.terms]))
    tables = [_with_terms(table, terms) for table in tables]
    places = [[column_for(columns, *column) for column in table.columns] for table in tables]
    all_rows, all_links, before = [], [], 0
    for table, place in zip(tables, places, strict=True):
        rows, links = table.rows, table.links
        rows = rows._replace(
            situation=number(table.situations, situations)[rows.situation],
            expert=number(table.experts, experts)[rows.expert],
        )
        all_rows.append(
            [moved(field, place, len(columns)) if field.ndim > 1 else field for field in rows]
        )
        all_links.append(links._replace(source=links.source + before, target=links.target + before))
        before += len(table)
        yield 10 * len(table)
    rows, new_row = _add_rows(Rows(*map(np.concatenate, zip(*all_rows, strict=True))), columns)
    yield 10 * before
    links = Links(*map(np.concatenate, zip(*all_links, strict=True)))
    pairs, link = np.unique(new_row[links.source] * before + new_row[links.target], False, True)
    sums = (total(link, field, len(pairs)) for field in (links.exits, links.steps))
    yield 10 * len(link)
    links = Links(*divmod(pairs, max(before, 1)), *sums)
    return Experience(list(situations), list(experts), terms, columns, rows, links)


def _with_terms(table: Experience, terms: list[str]) -> Experience:
    missing = [term for term in terms if term not in table.terms and len(table)]
    return table.with_gaps(dict.fromkeys(missing, (table.rows.steps, table.rows.steps_after)))


def _steps_by_column(rows: Rows, columns: list[Column]) -> Array:
    """The measured steps, by row and column. With no gaps, one column stands for all."""
    gaps = {
        term.removeprefix(GAP): n for n, (term, _) in enumerate(columns) if term.startswith(GAP)
    }
    if not gaps:
        return rows.steps[:, None]
    unmeasured = [rows.sums[:, gaps[term]] if term in gaps else 0.0 for term, _ in columns]
    return np.column_stack([_rest(rows.steps, each) for each in unmeasured])


def _rest(steps: Array, unmeasured: Any) -> Array:
    return np.where(unmeasured < steps * (1 - 1e-9), steps - np.maximum(unmeasured, 0), 0.0)


def _add_rows(rows: Rows, columns: list[Column]) -> tuple[Rows, Array]:
    """Add up the rows that have the same key. Also returns each old row's new index.

    The scatter adds as in Chan, Golub and LeVeque (1979).
    """
    keys, first, new_row = np.unique(row_keys(*rows[:3]), True, True)
    added = Rows(
        *(field[first] for field in rows[:3]),
        *(total(new_row, field, len(keys)) for field in rows[3:]),
    )
    steps = _steps_by_column(rows, columns)  # 0 for a reward that came late, which is no sample
    means = added.sums / np.maximum(_steps_by_column(added, columns), 1e-9)
    apart = rows.sums - steps * means[new_row]
    between = np.divide(apart * apart, steps, out=np.zeros_like(apart), where=steps > 0)
    return added._replace(scatter=added.scatter + total(new_row, between, len(keys))), new_row


def within_limits(table: Experience, condition: int) -> Experience:
    """Drop the least driven situations, past conditions and links, to keep the size limits."""
    rows = table.rows
    by_condition = np.bincount(rows.condition, rows.steps, condition + 1).astype(float)
    by_condition[condition] = np.inf
    kept = largest(by_condition, MAX_CONDITIONS)[rows.condition] & (rows.steps > 0)
    kept &= largest(np.bincount(rows.situation, rows.steps), MAX_SITUATIONS)[rows.situation]
    table = table if kept.all() else table.only(kept)
    kept = largest(table.links.steps, LINKS_PER_ROW * len(table) + 100)
    return replace(table, links=Links(*(field[kept] for field in table.links)))


def largest(values: Array, count: int) -> Array:
    """A mask of the `count` largest values. In a tie, the later value is taken."""
    kept = np.ones(len(values), bool)
    if len(values) > count:
        kept[np.argsort(values, kind="stable")[:-count]] = False
    return kept
