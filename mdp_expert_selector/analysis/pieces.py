"""A run cut into short pieces, in each of which one expert drove in one place.

A *place* is a situation's number, a *visit* an unbroken stay in it, and a *turn* an expert's
unbroken run of steps.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from mdp_expert_selector.analysis.arrays import TINY, numbered
from mdp_expert_selector.probability import Array

LONGEST = 16  # steps; a change is placed no more exactly than this
EARLY_CUTS = (0, 2, 4, 8)  # steps into a turn, so that its start can be left out
FLICKER = 5  # steps; a label that lasts no longer was misread, unless visits are that short
NEIGHBOURS = 5  # steps; what lasts for three of them is no jump
USUAL = (2.5, 97.5)  # percentiles; a jump lies further outside them than they are apart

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
    def smooth(self) -> Array:
        """The rewards without their jumps."""
        smooth: Array = self.rewards - self.payments - self.penalties
        return smooth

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


def cut(rewards: Array, turns: Runs, visits: Runs, episodic: bool = False) -> Pieces:
    """There must be at least one reward. Each episode is a piece."""
    (turn_starts, experts), (visit_starts, places) = turns, _without_flicker(visits, len(rewards))
    early = np.add.outer(turn_starts, EARLY_CUTS).ravel()
    starts = np.unique(
        np.r_[early, visit_starts, : len(rewards) : 1 if episodic else LONGEST]
    ).astype(int)
    starts = starts[starts < len(rewards)]
    turn, visit = (np.searchsorted(e, starts, "right") - 1 for e in (turn_starts, visit_starts))
    steps = np.diff(starts, append=len(rewards))
    drivers = numbered(places[visit].astype(int) * (int(experts.max()) + 1) + experts[turn])
    jumps, sizes = _jumps(rewards, np.repeat(drivers.astype(np.int32), steps))
    rows = np.searchsorted(starts, jumps, "right") - 1
    payments, penalties = (
        np.bincount(rows, sizes * is_it, len(starts)) for is_it in (sizes > 0, sizes < 0)
    )
    return Pieces(
        starts=starts,
        steps=steps,
        rewards=np.add.reduceat(rewards, starts),
        payments=payments,
        penalties=penalties,
        experts=experts[turn].astype(int),
        places=places[visit].astype(int),
        turns=turn,
        visits=visit,
        ages=starts - turn_starts[turn],
    )


def _jumps(rewards: Array, drivers: Array) -> tuple[Array, Array]:
    """The steps that stand far out, in the run and among their driver's, and by how much.

    The first alone would not do: a poor expert's rewards are rare too, but they are usual for it.
    """
    order = np.argsort(drivers, kind="stable")
    above = rewards[order]
    is_rare = _is_far_out(above)
    above -= median_filter(above, NEIGHBOURS, mode="mirror")
    far = np.flatnonzero(is_rare & _is_far_out(above))
    far = far[np.bincount(drivers)[drivers[order[far]]] > NEIGHBOURS // 2]
    return order[far], above[far]


def _is_far_out(values: Array) -> Array:
    low, high = np.percentile(values, USUAL)
    is_far: Array = (values > 2 * high - low + TINY) | (values < 2 * low - high - TINY)
    return is_far


def _without_flicker(visits: Runs, steps: int) -> Runs:
    starts, places = visits
    is_long = np.diff(starts, append=steps) > FLICKER
    if steps <= FLICKER * len(starts):
        return visits
    long_before = np.maximum.accumulate(np.where(is_long, np.arange(len(starts)), 0))
    places = places[long_before]
    is_new = np.r_[True, places[1:] != places[:-1]]
    return starts[is_new], places[is_new]
