"""Which rows are presumed alike.

A *view* puts the rows into groups, such as "the same expert in the same tile of 3 by 3 cells". The
rows of a group share one effect. The fit estimates from the data how much each view matters.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.experience import Experience
from mdp_expert_selector.selection.adaptive.work import Array, Work
from mdp_expert_selector.selection.situation import MAX_FEATURES, Label, Situation

FLEET = 0
"""The condition of the rows that came from other robots. This robot's conditions start at 1."""
TILES = (9, 5, 3, 2)  # cells; sizes that do not divide each other rarely share a border
OFTEN = 0.1  # of the steps; rows that lack a feature are parents if they hold this many
MOST_PAIRED = 4  # features; with more, their pairs would be too many
# The prior variance between robots and between conditions, as fractions of the shared variance.
ROBOT_SHARE, CONDITION_SHARE = 0.01, 0.5
ADDED_SHARE = 0.1  # the same for a feature that parents lack, since the robot did without it
NAMES = 2**61  # the codes of labels that are no integers begin here
CHUNK = 500  # situations that are encoded in one go
_MIX = np.array([pow(6364136223846793005, n + 1, 2**63) for n in range(MAX_FEATURES + 3)])


class Views(NamedTuple):
    """Each array has one entry per view. The last view puts each row in a group of its own."""

    tiles: Array
    """By feature: 0 if the view ignores it, or else how many labels make one tile."""
    by_expert: Array
    by_robot: Array
    by_condition: Array
    share: Array
    """The view's share of the prior variance."""

    def keys(self, labels: Array, condition: Any, situation: Array, expert: Array) -> Array:
        """By view and row, a hash of the row's group. Its top byte is the view's number."""
        tiles = self.tiles[:, None]
        mix = (tiles > 0) * _MIX[3 : 3 + tiles.shape[2]]
        keys = (labels // np.maximum(tiles, 1) * mix).sum(axis=2)[:, situation]
        keys += self.by_expert[:, None] * (expert * _MIX[0])
        keys += self.by_robot[:, None] * ((condition == FLEET) * _MIX[1])
        keys += self.by_condition[:, None] * (condition * _MIX[2])
        hashes: Array = (keys >> 7) & (2**55 - 1)
        return hashes


class Parents(NamedTuple):
    """Rows that lack some features: rows from before a feature was added, or a peer's rows.

    Such a *parent* row stands for all values of the missing features, so views that use those
    features leave it out. Its *children* are the rows that have them and match it otherwise.
    """

    is_child: Array
    """By row: 1 if it has those features, and otherwise 0."""
    of_children: Array
    """For each view, whether it uses a feature that the parents lack."""
    view: int
    """The view in which a parent is in one group with its children."""
    rows: Array
    """By group, the parent in it, or -1."""


@dataclass
class Design:
    views: Views
    labels: Array
    """The table's situations, encoded."""
    groups: list[Array]
    """By view, each row's group."""
    keys: Array
    """The sorted keys of all groups, in all views."""
    parents: Parents | None = None

    def find(self, labels: Array, condition: int, situation: Array, expert: Array) -> Array:
        """For each view, the index in `keys` of each row's group. A new group lies past the end."""
        view = np.arange(len(self.groups))[:, None]
        keys = self.views.keys(labels, np.array(condition), situation, expert) + (view << 55)
        found = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[found] == keys, found, len(self.keys) + view)


def design_for(table: Experience, condition: int) -> Work[Design]:
    width, rows, chunks = max(map(len, table.situations)), table.rows, []
    for start in range(0, len(table.situations), CHUNK):
        chunks.append(encode(table.situations[start : start + CHUNK], width))
        yield 20 * chunks[-1].size
    labels = np.concatenate(chunks)
    known = _often_known_alone(labels, np.bincount(rows.situation, rows.steps, len(labels)))
    views = _views(labels, known, {condition, *np.unique(rows.condition).tolist()})
    groups, keys = [], []
    for view in range(len(views.share)):
        own = Views(*(field[view : view + 1] for field in views)).keys(labels, *rows[:3])
        unique, group = np.unique(own[0], return_inverse=True)
        groups.append(group)
        keys.append(unique + (view << 55))
        yield 5 * len(group)
    design = Design(views, labels, groups, np.concatenate(keys))
    if not known.all():
        is_known = (labels != _code(None))[rows.situation]
        view = int(np.argmax((views.tiles == known).all(axis=1) & (views.by_expert > 0)))
        own = np.flatnonzero((is_known == known).all(axis=1))
        own = own[np.argsort(rows.steps[own])]  # So the most driven row of a group is its parent.
        by_group = np.full(len(design.keys) + len(groups), -1)
        by_group[sum(map(len, keys[:view])) + groups[view][own]] = own
        is_child, of_children = (is_known > known).any(axis=1), (views.tiles > 0)[:, known == 0]
        design.parents = Parents(1.0 * is_child, of_children.sum(axis=1) > 0, view, by_group)
    return design


def encode(situations: Sequence[Situation], width: int) -> Array:
    """Integers stay as they are, so that close ones share tiles. Other labels lie far apart."""
    padding = (None,) * width
    codes = [[*map(_code, (situation + padding)[:width])] for situation in situations]
    return np.array(codes, int).reshape(len(situations), width)


@lru_cache(maxsize=4096, typed=True)
def _code(label: Label) -> int:
    if type(label) is int and abs(label) < NAMES:
        return label
    return NAMES + (zlib.crc32(ascii(label).encode()) << 8)


def _views(labels: Array, known: Array, conditions: set[int]) -> Views:
    """Each grouping of situations is used twice: for all experts together, and for each."""
    groupings = _groupings(labels, known)
    few = [groupings[n] for n in sorted({0, len(groupings) // 2, len(groupings) - 1})]
    kinds = [(groupings, 0, 0, 1.0)]
    if FLEET in conditions:
        kinds.append((few, 1, 0, ROBOT_SHARE))
    if len(conditions - {FLEET}) > 1:
        kinds.append((few, 0, 1, CONDITION_SHARE))
    views = []
    for own, by_robot, by_condition, share in kinds:
        parts = [ADDED_SHARE if tiles[known == 0].any() else 1.0 for tiles in own]
        views += [
            (tiles, by_expert, by_robot, by_condition, share * part / sum(parts))
            for tiles, part in zip(own, parts, strict=True)
            for by_expert in (0, 1)
        ]
    return Views(*map(np.array, zip(*views, strict=True)))


def _groupings(labels: Array, known: Array) -> list[Array]:
    """From coarse to fine: everywhere, tiles, each feature, pairs of features, each situation."""
    width, is_number = labels.shape[1], labels < NAMES
    if len(labels) == 1:
        return [np.zeros(width, int)]
    numbers = np.where(is_number.any(axis=0), 1, 0)
    extent = max([np.ptp(labels[is_number[:, n], n]) for n in np.flatnonzero(numbers)], default=0)
    features: list[Array] = [*np.eye(width, dtype=int)[numbers == 0]]
    features += [numbers] if numbers.any() else []
    groupings: list[Array] = [np.zeros(width, int)]
    groupings += [size * numbers for size in TILES if size <= extent]
    if len(features) > 1:
        groupings += features
    if 2 < len(features) <= MOST_PAIRED:
        groupings += [one + other for one, other in combinations(features, 2)]
    if not known.all():
        tiles = [size * numbers * known for size in TILES if size <= extent]
        for each in [*tiles, known]:
            groupings += [] if any((each == other).all() for other in groupings) else [each]
    return [*groupings, np.ones(width, int)]


def _often_known_alone(labels: Array, steps: Array) -> Array:
    """A mask of the features that parent rows have. It is all ones if too few steps lack any."""
    is_known, width = labels != _code(None), labels.shape[1]
    is_partial = is_known.any(axis=1) & ~is_known.all(axis=1)
    by_pattern = np.bincount(is_known @ 2 ** np.arange(width), steps * is_partial)
    if by_pattern.max() < OFTEN * steps.sum():
        return np.ones(width, int)
    known: Array = by_pattern.argmax() >> np.arange(width) & 1
    return known
