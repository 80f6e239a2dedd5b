"""Finding, with hindsight, where an expert came to earn more or less than it did.

The strategy's own alarms are hasty, as they must be: a missed change costs it more than a false
one. A report can afford to wait for proof. This is binary segmentation by a score test.
"""

from __future__ import annotations

import math
from bisect import insort
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.analysis.arrays import long_run_variance, numbered, running
from mdp_expert_selector.analysis.pieces import Pieces
from mdp_expert_selector.probability import Array

# Squared standard errors. They are high, since rewards have far heavier tails than a normal law.
SUSPECTED, PROVEN = 18.0, 27.0
SIDE_STEPS, SIDE_EPISODES = 10, 3  # the least on each side of a change
NEAR_STEPS, NEAR_EPISODES = 600, 20  # changes that lie closer together are one
# Of the standard deviation of the smooth reward. A smaller change may be the selector's own doing:
# an expert earns otherwise in long turns than in trials, which begin at another's speed.
MATERIAL = 0.75
NOTICEABLE = 0.1  # of that of the whole reward, since the smooth part may never vary
MOST_CHANGES = 100  # this bounds the time, since each costs a pass over its span
PER_WITNESS = 2.0  # what each further expert's score must exceed to add to the proof
PER_SUSPECT = 4.0  # times the logarithm of their number, for a change in one place
LONGEST_WARM_UP = 3000  # steps into a turn; a later rise is a change
LONGEST_HALT = 300  # steps; a longer visit is no mere wait at a door
ROUNDING = 1e-9  # of the largest reward; noise below this is that of floating point


class Change(NamedTuple):
    """It happened between the expert's last step of the old kind, and its first of the new."""

    after_step: int
    by_step: int
    expert: int
    place: int | None
    """None if it shows in the expert's places together."""
    rise: float
    """In reward per step."""
    score: float
    is_warm_up: bool
    """Whether it is a rise in a turn longer than any before, as when a slow starter gets going."""


def find_changes(pieces: Pieces, episodic: bool) -> list[Change]:
    """All that are suspected, in order."""
    least, cuts = SIDE_EPISODES if episodic else SIDE_STEPS, [0, len(pieces)]
    spans = [(0, len(pieces))]
    while spans and len(cuts) < MOST_CHANGES:
        start, stop = spans.pop(0)
        if change := _likeliest(pieces[start:stop], least):
            insort(cuts, row := int(pieces.starts.searchsorted(change.by_step)))
            spans += [(start, row), (row, stop)]
    # A cut that was made with other changes in its span may be off, so each is sought anew.
    found, start = [], 0
    for stop in cuts[2:]:
        if change := _likeliest(pieces[start:stop], least):
            found.append(change)
            start = int(pieces.starts.searchsorted(change.by_step))
    return found


def proven(changes: list[Change], pieces: Pieces, episodic: bool) -> list[Change]:
    """Those to report. One event often shows in several places, and then the clearest stands."""
    kept: list[Change] = []
    smooth, whole = (
        math.sqrt(np.cov(amounts / pieces.steps, fweights=pieces.steps, ddof=0))
        for amounts in (pieces.smooth, pieces.rewards)
    )
    least = max(MATERIAL * smooth, NOTICEABLE * whole)
    near = NEAR_EPISODES if episodic else NEAR_STEPS
    for change in sorted(changes, key=lambda each: -each.score):
        is_repeat = any(
            change.after_step - near < other.by_step and other.after_step < change.by_step + near
            for other in kept
            if (change.rise > 0) == (other.rise > 0) or change.expert != other.expert
        )
        if (
            change.score > PROVEN
            and abs(change.rise) > least
            and not (change.is_warm_up or is_repeat)
        ):
            kept.append(change)
    return sorted(kept)


def _likeliest(pieces: Pieces, least: int) -> Change | None:
    """Rare jumps are so noisy that they would hide a change in the rest, so that is tried too."""
    suspects = [_likeliest_in(pieces, pieces.smooth, least, is_smooth=True)]
    if np.any(pieces.smooth != pieces.rewards):
        suspects.append(_likeliest_in(pieces, pieces.rewards, least, is_smooth=False))
    return max(filter(None, suspects), key=lambda change: change.score, default=None)


def _likeliest_in(pieces: Pieces, amounts: Array, least: int, is_smooth: bool) -> Change | None:
    if len(pieces) < 2:
        return None
    drivers, steps, residuals = pieces.drivers, pieces.steps, pieces.residuals(amounts)
    noise, squares = long_run_variance(residuals, steps), residuals**2 / steps
    if noise <= (ROUNDING * abs(pieces.rewards).max()) ** 2:
        return None
    # A driver with a steps before a cut and b after it tells as much as ab / (a + b) steps would.
    total, before = np.bincount(drivers, steps)[drivers], running(drivers, steps)
    added = (before * (total - before) - (before - steps) * (total - before + steps)) / total
    best, highest = None, SUSPECTED
    for groups, is_local in ((numbered(pieces.experts), False), (drivers, True)):
        noisier = np.maximum(1, np.bincount(groups, squares) / np.bincount(groups) / squares.mean())
        weights, excess = running(groups, added), running(groups, residuals)
        beyond = (abs(excess) - is_smooth * _largest_visit(pieces, groups, residuals)).clip(0)
        own = beyond**2 / (noise * noisier[groups] * weights.clip(1)) * (weights >= least)
        if is_local:  # Among many, one stands out by luck.
            scores = own - PER_SUSPECT * math.log(len(noisier))
        else:
            scores = _together(groups, (own - PER_WITNESS).clip(0)) + PER_WITNESS
        row = int(scores.argmax())
        if scores[row] > highest:
            highest, witness = float(scores[row]), row
            if not is_local:  # The expert that shows it most, at its last piece before the cut.
                latest = row - np.unique(groups[row::-1], return_index=True)[1]
                witness = int(latest[own[latest].argmax()])
            rise = float(-excess[witness] / weights[witness])
            best = _change(pieces, row, witness, groups, is_local, rise, highest)
    return best


def _change(
    pieces: Pieces, row: int, witness: int, groups: Array, is_local: bool, rise: float, score: float
) -> Change:
    is_own = groups == groups[witness]
    first = row + 1 + int(is_own[row + 1 :].argmax())
    expert, turn = pieces.experts[witness], pieces.turns[first]
    is_its = pieces.experts == expert
    earlier = pieces.ages[is_its & (pieces.turns < turn)].max(initial=0)
    is_warm_up = rise > 0 and earlier <= pieces.ages[is_its & (pieces.turns == turn)].max() / 2
    return Change(
        after_step=int(pieces.starts[witness] + pieces.steps[witness]),
        by_step=int(pieces.starts[first]),
        expert=int(expert),
        place=int(pieces.places[witness]) if is_local else None,
        rise=rise,
        score=score,
        is_warm_up=bool(is_warm_up and 0 < pieces.ages[first] < LONGEST_WARM_UP),
    )


def _largest_visit(pieces: Pieces, groups: Array, residuals: Array) -> Array:
    """For each row, the most that one visit adds to its group. One long wait is no change."""
    parts = numbered(pieces.visits * (groups.max() + 1) + groups)
    is_brief = np.bincount(parts, pieces.steps) < LONGEST_HALT
    largest = np.zeros(groups.max() + 1)
    np.maximum.at(largest, groups, (abs(np.bincount(parts, residuals)) * is_brief)[parts])
    of_rows: Array = largest[groups] * (pieces.visits[0] != pieces.visits[-1])
    return of_rows


def _together(groups: Array, values: Array) -> Array:
    """For each row, the sum over all groups of their latest value. A group's last value is 0."""
    order, rises = np.argsort(groups, kind="stable"), np.empty(len(values))
    rises[order] = np.diff(values[order], prepend=0)
    return np.cumsum(rises)
