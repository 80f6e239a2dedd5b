"""The latest driving, stretch by stretch, and how it becomes rows of the table.

Driving stays in the journal for a while, because some of it is known only later: how long its visit
took, what followed it, and under which hidden condition it was.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.experience import (
    TIMED_STEPS,
    VISITS,
    Column,
    Experience,
    Links,
    Rows,
    moved,
    number,
    row_keys,
    total,
)
from mdp_expert_selector.selection.adaptive.work import Array, Work
from mdp_expert_selector.selection.situation import Situation

WINDOW, MOST_FOLLOWERS = 30, 4  # a row's aftermath: up to 4 samples that begin within 30 steps
SHORT_SAMPLE, LONG_SAMPLE = 32, 256  # steps; samples are long because the noise is correlated
LONGEST_VISIT = 3  # times the usual one; further steps count as waiting, not as a slow pace
CHUNK = 512  # stretches that are read in one go


class Stretch(NamedTuple):
    """The driving that one decision covered: one expert, in one situation."""

    situation: Situation
    expert: str
    steps: int
    """0 for a reward that came late. Such a stretch only adds to a row's sums."""
    goes_on: bool
    """Whether the next stretch follows directly. After a stop or an episode it does not."""
    sums: Sequence[float]
    """By column. The list lacks any column that was added after this stretch."""


class Journal(list[Stretch]):
    def __deepcopy__(self, _: Any) -> Journal:
        return Journal(self)  # Its stretches never change.


class ConditionStart(NamedTuple):
    """From this stretch of the journal on, this condition holds."""

    first: int
    condition: int


class Stretches(NamedTuple):
    """A journal as arrays."""

    situations: list[Situation]
    experts: list[str]
    situation: Array
    expert: Array
    steps: Array
    goes_on: Array
    sums: Array


def as_arrays(journal: Sequence[Stretch], width: int) -> Work[Stretches]:
    situations: dict[Situation, int] = {}
    experts: dict[str, int] = {}
    index = np.zeros(0, int)
    chunks = [(index, index, index, index > 0, np.zeros((0, width)))]
    for start in range(0, len(journal), CHUNK):
        where, who, steps, goes_on, sums = zip(*journal[start : start + CHUNK], strict=True)
        if {*map(len, sums)} != {width}:
            sums = tuple([*each, *[0.0] * width][:width] for each in sums)
        named = number(where, situations), number(who, experts)
        chunks.append((*named, np.array(steps), np.array(goes_on), np.array(sums)))
        yield 50 * len(steps)
    fields = map(np.concatenate, zip(*chunks, strict=True))
    return Stretches(list(situations), list(experts), *fields)


def tabulate(
    journal: Sequence[Stretch],
    onsets: Sequence[ConditionStart],
    terms: list[str],
    columns: list[Column],
    count: int,
) -> Work[Experience]:
    """The first `count` stretches as a table. Later stretches count only as their aftermath.

    If two columns are equal, the later is added to the earlier.
    """
    arrays = yield from as_arrays(journal, len(columns))
    situations, experts, situation, expert, steps, goes_on, sums = arrays
    sums = moved(sums, [columns.index(column) for column in columns], len(columns))
    firsts, conditions = np.array(onsets).T
    condition = conditions[np.searchsorted(firsts, np.arange(len(journal)), "right") - 1]
    for own in np.unique(expert[steps == 0]):  # What comes late belongs to its expert's last row.
        is_own = expert == own
        last_driven = np.maximum.accumulate(np.arange(len(steps)) * (is_own & (steps > 0)))
        condition[is_own] = condition[last_driven[is_own]]
    order = np.argsort(steps == 0, kind="stable")
    condition, situation, expert, steps, goes_on, sums = (
        field[order] for field in (condition, situation, expert, steps, goes_on, sums)
    )
    leaves = goes_on & np.append((situation[1:] != situation[:-1]) & (steps[1:] > 0), False)
    sums[:, VISITS], sums[:, TIMED_STEPS] = _visits(situation, steps, leaves)
    counted, keys = order < count, row_keys(condition, situation, expert)
    first = _first_of_samples(2 * keys + counted, steps, goes_on)
    last = np.append(first[1:], len(keys)) - 1
    steps, sums = np.add.reduceat(steps, first).astype(float), np.add.reduceat(sums, first)
    yield 10 * len(journal)
    counts = counted[first] * 1.0
    source, target = _followers(keys[first], steps, goes_on[last], counts)
    rows = Rows(
        condition=condition[first],
        situation=situation[first],
        expert=expert[first],
        samples=counts * (steps > 0),
        steps=counts * steps,
        sums=counts[:, None] * sums,
        scatter=np.zeros_like(sums),
        steps_after=total(source, steps[target], len(first)),
        sums_after=total(source, sums[target], len(first)),
    )
    exits = 1.0 * ((target == source + 1) & leaves[last][source])
    yield 10 * len(source)
    return Experience(
        situations, experts, terms, columns, rows, Links(source, target, exits, steps[target])
    )


def _visits(situation: Array, steps: Array, leaves: Array) -> tuple[Array, Array]:
    """Each stretch's share of its visit, and how many of its steps measure the pace.

    A visit that did not end counts as one of the usual pace, until it is overdue.
    """
    is_last = np.append(situation[1:] != situation[:-1], True)
    visit, where, ended = np.cumsum(is_last) - is_last, situation[is_last], leaves[is_last]
    if not ended.any():
        return np.zeros(len(steps)), np.zeros(len(steps))
    lengths = np.bincount(visit, steps)
    times, logs = np.bincount(where, ended), ended * np.log(np.maximum(lengths, 1))
    typical = np.where(times, np.bincount(where, logs) / np.maximum(times, 1), logs[ended].mean())
    usual = np.exp(typical)[where]
    before = np.cumsum(steps) - steps - (np.cumsum(lengths) - lengths)[visit]
    lengths = np.clip(lengths, np.where(ended, 1, usual), LONGEST_VISIT * usual)[visit]
    timed = np.clip(lengths - before, 0, steps)
    return timed / lengths, timed


def _first_of_samples(keys: Array, steps: Array, goes_on: Array) -> Array:
    """The first stretch of each sample. Consecutive stretches of one row are summed into samples,
    whose length doubles from SHORT_SAMPLE to LONG_SAMPLE."""
    is_new = np.append(True, (keys[1:] != keys[:-1]) | ~goes_on[:-1]) | (steps == 0)
    start = np.cumsum(steps) - steps
    driven = start - np.maximum.accumulate(start * is_new)
    doublings = np.frexp(np.minimum(driven, LONG_SAMPLE) // SHORT_SAMPLE)[1]
    return np.flatnonzero(is_new | (np.diff(doublings + driven // LONG_SAMPLE, prepend=0) != 0))


def _followers(keys: Array, steps: Array, goes_on: Array, counts: Array) -> tuple[Array, Array]:
    """Index pairs: the last sample before the row changes, and a sample that came soon after."""
    lasts = np.flatnonzero((keys[1:] != keys[:-1]) * counts[:-1])
    source = np.repeat(lasts, MOST_FOLLOWERS)
    target = source + np.tile(np.arange(1, MOST_FOLLOWERS + 1), len(lasts))
    source, target = source[target < len(keys)], target[target < len(keys)]
    spans = steps + WINDOW * ~goes_on
    begins = np.cumsum(spans) - spans
    is_soon = (begins[target] - begins[source] - steps[source] < WINDOW) & (steps[target] > 0)
    return source[is_soon], target[is_soon]
