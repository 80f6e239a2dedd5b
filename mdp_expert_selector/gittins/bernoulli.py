"""Gittins indices of a slot machine with an unknown chance (§1 of the notes).

The information state Beta(α, β) counts successes and failures on top of the prior.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.validation.arrays import Array, check_discount

MAX_LOOKAHEAD = 5000
MAX_TABLE_PULLS = 500
LOOKUP_PULLS = 100


def bernoulli_index(alpha: float, beta: float, discount: float) -> float:
    """The index of Beta(α, β), for any positive α and β.

    >>> round(bernoulli_index(1, 1, 0.9), 4)
    0.7029
    """
    check_discount(discount)
    if not (alpha > 0 and beta > 0 and math.isfinite(alpha + beta)):
        raise InputError(f"alpha and beta must be positive and finite, not {alpha} and {beta}")
    depth = _lookahead(discount, 10)
    index = alpha / (alpha + beta)
    # Dinkelbach's iteration: stop optimally against g, then let g be that rule's ratio R/T.
    while True:
        mean = (alpha + np.arange(depth + 1)) / (alpha + beta + depth)
        time = np.full(depth + 1, 1 / (1 - discount))
        surplus = (mean - index) * time
        for pulls in reversed(range(depth)):
            time, surplus = time * (surplus > 0), surplus.clip(0)
            mean = (alpha + np.arange(pulls + 1)) / (alpha + beta + pulls)
            surplus = mean - index + discount * (mean * surplus[1:] + (1 - mean) * surplus[:-1])
            time = 1 + discount * (mean * time[1:] + (1 - mean) * time[:-1])
        step = float(surplus[0] / time[0])
        index += step
        if step < 1e-10:
            return index


def bernoulli_table(pulls: int, discount: float) -> list[Array]:
    """The indices after up to `pulls` pulls from a uniform prior, as table[pulls][successes]."""
    check_discount(discount)
    if not 0 <= pulls <= MAX_TABLE_PULLS:
        raise InputError(f"a table holds 0 to {MAX_TABLE_PULLS} pulls, not {pulls}")
    return _table(pulls, discount, min(_lookahead(discount, 6), 2000), resolution=2000)


@functools.lru_cache(maxsize=8)
def bernoulli_lookup(discount: float) -> Callable[[float, int], float]:
    """A constant-time approximation of the index, given fractional successes and whole pulls.

    It interpolates in a table by half successes. Past the table, the index's excess over the mean
    falls as 1 / (n + c), with c fitted to the table's last half.
    """
    lookahead = min(_lookahead(discount, 3), 250)
    whole, halves = (_table(LOOKUP_PULLS, discount, lookahead, 128, prior) for prior in (1, 1.5))
    means, excess = [], []
    for pulls, indices in enumerate(whole):
        merged = np.insert(indices, range(1, pulls + 1), halves[pulls - 1][:pulls])
        means.append(np.arange(1, pulls + 1.5, 0.5) / (pulls + 2))
        excess.append(np.maximum(merged - means[-1], 1e-9))
    half = LOOKUP_PULLS // 2
    decay = max(0.0, (excess[half].mean() / excess[-1].mean() - 1) / half)

    return functools.partial(_look_up, means, excess, decay)  # unlike a closure, this pickles


def _look_up(
    means: list[Array], excess: list[Array], decay: float, successes: float, pulls: int
) -> float:
    mean, row = (1 + successes) / (2 + pulls), min(pulls, LOOKUP_PULLS)
    bonus = np.interp(mean, np.r_[0, means[row], 1], np.r_[0, excess[row], 0])
    return mean + float(bonus / (1 + decay * (pulls - row)))


def _lookahead(discount: float, time_constants: int) -> int:
    return min(math.ceil(time_constants / (1 - discount)), MAX_LOOKAHEAD)


def _table(
    pulls: int, discount: float, lookahead: int, resolution: int, prior: float = 1
) -> list[Array]:
    """Backward induction for all cells and a grid of stopping rewards g at once.

    The surplus of going on over stopping falls with g, and is zero at the index.
    """
    pensions = np.linspace(0, 1, resolution + 1)
    depth = pulls + lookahead
    surplus = ((prior + np.arange(depth + 1)[:, None]) / (depth + 2 * prior) - pensions) / (
        1 - discount
    )
    table = []
    for level in reversed(range(depth)):
        mean = (prior + np.arange(level + 1)[:, None]) / (level + 2 * prior)
        future = np.maximum(surplus, 0, out=surplus)
        future *= discount
        surplus = future[1:] - future[:-1]
        surplus += 1
        surplus *= mean
        surplus += future[:-1]
        surplus -= pensions
        if level <= pulls:
            cells, last = np.arange(level + 1), (surplus[:, :-1] > 0).sum(axis=1) - 1
            above, below = surplus[cells, last], surplus[cells, last + 1]
            table.append((last + above / (above - below)) / resolution)
    return table[::-1]
