"""The rows of a table under other features: cut into finer cells, or joined into coarser ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mdp_expert_selector.selection.adaptive.experience import (
    MAX_SITUATIONS,
    VISITS,
    Experience,
    Links,
    Rows,
    join,
    number,
    row_keys,
    total,
)
from mdp_expert_selector.selection.adaptive.work import Array, Work
from mdp_expert_selector.selection.conversion import Conversion
from mdp_expert_selector.selection.situation import Situation

LEAST_PIECES, MOST_PIECES = 4, 100  # bounds on the limit of new situations per old one
CHUNK = 50  # situations that are converted in one go


def regroup(table: Experience, conversion: Conversion) -> Work[Experience]:
    if not len(table):
        return table
    situations: dict[Situation, int] = {}
    counts: list[int] = []
    most = min(MOST_PIECES, max(LEAST_PIECES, MAX_SITUATIONS // len(table.situations)))
    targets, shares = [], []
    for start in range(0, len(table.situations), CHUNK):
        pieces = [conversion.pieces(each, most) for each in table.situations[start : start + CHUNK]]
        counts += map(len, pieces)
        targets.append(number([new for own in pieces for new, _ in own], situations))
        shares += [share for own in pieces for _, share in own]
        yield 200 * len(targets[-1])
    rows, links, count = table.rows, table.links, np.array(counts)
    row, nth = _repeated(count[rows.situation])
    piece = (np.cumsum(count) - count)[rows.situation[row]] + nth
    cut = Rows(*(field[row] for field in rows))
    situation, share = np.concatenate(targets)[piece], np.array(shares)[piece]
    factors = share * _standardised(cut, situation, share)
    yield 20 * len(row)
    # Each piece of a row is followed by the matching piece of the row that followed it.
    first = np.flatnonzero(nth == 0)
    link, nth = _repeated(count[rows.situation[links.source]])
    source = first[links.source[link]] + nth
    target = first[links.target[link]] + nth % count[rows.situation[links.target[link]]]
    exits = links.exits[link] * (situation[source] != situation[target])
    # Each border crossing ends a visit, so finer cells give more visits, and coarser cells fewer.
    left, had_left = (
        total(situation[source], each * share[source], len(situations)) + 1e-9
        for each in (exits, links.exits[link])
    )
    crossings = (left / had_left * conversion.refinement * (len(situations) > 1))[situation]
    cut.sums[:, VISITS] *= crossings
    cut.scatter[:, VISITS] *= crossings * crossings
    table = replace(
        table,
        situations=list(situations),
        rows=cut._replace(situation=situation),
        links=Links(source, target, exits, links.steps[link]),
    )
    yield 10 * len(link)
    return (yield from join([table.scaled(factors)]))


def _repeated(counts: Array) -> tuple[Array, Array]:
    """Each index as often as its count says, and the number of each repetition."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def _standardised(rows: Rows, situation: Array, share: Array) -> Array:
    """A factor on each row, so that the experts of a joined situation have the same mix of parts.

    An expert drove mostly where it is best, so plain sums would overrate it (Simpson's
    paradox). Its parts are weighted by the robot's time there instead, and together count for
    as many steps as would give that precision (Kish's effective sample size).
    """

    def group_sums(keys: Array, values: Array) -> Array:
        group = np.unique(keys, return_inverse=True)[1]
        sums: Array = np.bincount(group, values)[group]
        return sums

    time = share * group_sums(row_keys(rows.condition, rows.situation, situation), rows.steps)
    joined, steps = row_keys(rows.condition, situation, rows.expert), share * rows.steps
    weights = time * (rows.samples + 1e-9) / (rows.samples + 1)  # One sample may be only luck.
    weights /= group_sums(joined, weights)
    factors: Array = weights / steps / group_sums(joined, weights * weights / steps)
    return factors
