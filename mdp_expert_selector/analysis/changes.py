"""Finding, with hindsight, where an expert came to earn more or less than it did.

The strategy's own alarms are hasty, as they must be: a missed change costs it more than a false
one. A report can afford to wait for proof. This is binary segmentation by a score test.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdp_expert_selector.analysis.pieces import Pieces, long_run_variance, numbered, running
from mdp_expert_selector.probability import Array

SUSPECTED, PROVEN = (
    18.0,
    28.0,
)  # squared standard errors; rewards have far heavier tails than normal
LEAST_STEPS, LEAST_EPISODES = 30, 3  # on each side
ECHO = 20  # times those; changes that lie closer together are one
MOST_CHANGES = 100
PER_WITNESS = 2.0  # what each further expert's score must exceed to add to the proof
LONGEST_WARM_UP = 3000  # steps
ROUNDING = 1e-9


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
    found: list[Change] = []
    spans = [(0, len(pieces))]
    while spans and len(found) < MOST_CHANGES:
        start, stop = spans.pop(0)
        span, least = pieces[start:stop], LEAST_EPISODES if episodic else LEAST_STEPS
        # Rare jumps are so noisy that they would hide a change in the rest.
        series = [span.rewards] + [span.levels] * bool(np.any(span.levels != span.rewards))
        if suspects := [each for amounts in series if (each := _likeliest(span, amounts, least))]:
            found.append(change := max(suspects, key=lambda each: each.score))
            row = int(np.searchsorted(pieces.starts, change.by_step))
            spans += [(start, row), (row, stop)]
    return sorted(found)


def proven(changes: list[Change], episodic: bool) -> list[Change]:
    """Those to report. One event often shows in several places, and then the clearest stands."""
    kept: list[Change] = []
    near = ECHO * (LEAST_EPISODES if episodic else LEAST_STEPS)
    for change in sorted(changes, key=lambda each: -each.score):
        is_echo = any(
            change.after_step - near < other.by_step and other.after_step < change.by_step + near
            for other in kept
            if (change.rise > 0) == (other.rise > 0) or change.expert != other.expert
        )
        if change.score > PROVEN and not change.is_warm_up and not is_echo:
            kept.append(change)
    return sorted(kept)


def _likeliest(pieces: Pieces, amounts: Array, least: int) -> Change | None:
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
        own = excess**2 / (noise * noisier[groups] * weights.clip(1)) * (weights >= least)
        scores = own if is_local else _together(groups, (own - PER_WITNESS).clip(0)) + PER_WITNESS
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


def _together(groups: Array, values: Array) -> Array:
    """For each row, the sum over all groups of their latest value. A group's last value is 0."""
    order, rises = np.argsort(groups, kind="stable"), np.empty(len(values))
    rises[order] = np.diff(values[order], prepend=0)
    return np.cumsum(rises)
