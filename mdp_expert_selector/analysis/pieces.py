"""A run cut into short pieces, in each of which one expert drove in one place.

A *place* is a situation's number, a *visit* an unbroken stay in it, and a *turn* an expert's
unbroken run of steps.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mdp_expert_selector.probability import Array

LONGEST = 16  # steps; a change is placed no more exactly than this
EARLY_CUTS = (0, 2, 4, 8)  # steps into a turn, so that its start can be left out
FLICKER = 5  # steps; a label that is back this soon was misread, unless all visits are as short
USUAL = (2.5, 50, 97.5)  # percentiles; a jump lies further outside them than they are apart
TINY = 1e-100  # the square of a smaller difference might be lost
BATCH_SIZES = (1, 16, 64, 256, 1024)  # steps over which noise is measured
LEAST_BATCHES = 20

Runs = tuple[Array, Array]
"""The first step of each turn or visit, and its expert or place."""


@dataclass(frozen=True)
class Pieces:
    """Columns, with a row for each piece."""

    starts: Array
    steps: Array
    rewards: Array
    """Their sum."""
    payments: Array
    penalties: Array
    """These two are the parts of it that came in rare jumps, as deliveries and bumps do."""
    experts: Array
    places: Array
    turns: Array
    visits: Array
    ages: Array
    """The steps of its turn that came before it."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> Pieces:
        return Pieces(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def levels(self) -> Array:
        """The rewards without their jumps."""
        levels: Array = self.rewards - self.payments - self.penalties
        return levels

    @property
    def drivers(self) -> Array:
        """A number for each pair of an expert and a place."""
        return numbered(self.places * (self.experts.max() + 1) + self.experts)

    def residuals(self, amounts: Array) -> Array:
        """Each piece's amount, less what is usual for its expert in its place."""
        drivers = self.drivers
        means = np.bincount(drivers, amounts) / np.bincount(drivers, self.steps)
        above: Array = amounts - means[drivers] * self.steps
        return above


def cut(rewards: Array, turns: Runs, visits: Runs) -> Pieces:
    """There must be at least one reward."""
    (turn_starts, experts), (visit_starts, places) = turns, _without_flicker(visits, len(rewards))
    early = np.add.outer(turn_starts, EARLY_CUTS).ravel()
    starts = np.unique(np.r_[early, visit_starts, : len(rewards) : LONGEST]).astype(int)
    starts = starts[starts < len(rewards)]
    turn, visit = (np.searchsorted(e, starts, "right") - 1 for e in (turn_starts, visit_starts))
    low, middle, high = np.percentile(rewards, USUAL)
    payments, penalties = (
        np.bincount(np.searchsorted(starts, at, "right") - 1, rewards[at] - middle, len(starts))
        for at in map(
            np.flatnonzero, (rewards > 2 * high - low + TINY, rewards < 2 * low - high - TINY)
        )
    )
    return Pieces(
        starts=starts,
        steps=np.diff(starts, append=len(rewards)),
        rewards=np.add.reduceat(rewards, starts),
        payments=payments,
        penalties=penalties,
        experts=experts[turn].astype(int),
        places=places[visit].astype(int),
        turns=turn,
        visits=visit,
        ages=starts - turn_starts[turn],
    )


def _without_flicker(visits: Runs, steps: int) -> Runs:
    starts, places = visits
    is_long = np.diff(starts, append=steps) > FLICKER
    if steps <= FLICKER * len(starts):
        return visits
    long_before = np.maximum.accumulate(np.where(is_long, np.arange(len(starts)), 0))
    long_after = np.flatnonzero(is_long).take(np.cumsum(is_long) - is_long, mode="clip")
    places = np.where(places[long_before] == places[long_after], places[long_before], places)
    is_new = np.r_[True, places[1:] != places[:-1]]
    return starts[is_new], places[is_new]


def numbered(labels: Array) -> Array:
    """The same groups, numbered from 0 without gaps."""
    numbers: Array = np.unique(labels, return_inverse=True)[1]
    return numbers


def of_groups(groups: Array, values: Array) -> Array:
    """For each group, the value of its last row."""
    latest = np.zeros(groups.max() + 1, values.dtype)
    latest[groups] = values
    return latest


def running(groups: Array, values: Array) -> Array:
    """For each row, the sum of its group's values up to it."""
    order, totals = np.argsort(groups, kind="stable"), np.bincount(groups, values)
    sums = np.empty(len(values))
    sums[order] = np.cumsum(values[order])
    own: Array = sums - (np.cumsum(totals) - totals)[groups]
    return own


def long_run_variance(amounts: Array, steps: Array, memory: int = 256) -> float:
    """σ², such that a sum over n steps varies by σ² n, if rewards have no longer a memory.

    It goes by the differences of successive batches, which a trend or a change hardly moves. Small
    batches miss slow correlation, so the largest estimate is the one to trust.
    """
    largest, ends = 0.0, np.cumsum(steps)
    for size in BATCH_SIZES:
        if size > min(memory, max(1, ends[-1] / LEAST_BATCHES)):
            break
        batches = numbered((ends - 1) // size)
        lengths = np.bincount(batches, steps)
        squares = np.diff(np.bincount(batches, amounts) / lengths) ** 2
        if len(squares):
            largest = max(largest, squares.sum() / (1 / lengths[1:] + 1 / lengths[:-1]).sum())
    return float(largest)
