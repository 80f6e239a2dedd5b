"""Adding up the rows of other robots, without those of a broken one.

The result joins our own table, and the fit finds out how like the fleet this robot is.
"""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.experience import (
    VISITS,
    Column,
    Experience,
    join,
    largest,
    no_experience,
    within_limits,
)
from mdp_expert_selector.selection.adaptive.work import Array, Work, dot
from mdp_expert_selector.selection.situation import Situation

MOST_CONSULTED = 100  # peers, by the latest news; they already know more than one robot can check
COMPARED_ROWS = 64  # robots are compared on this many of their most driven rows
ABSURD = 20  # times the usual standard deviation of the reward, or the usual pace
ODD, MATTERS = 4, 0.25  # times the median squared miss, and the variance between the rows
MOST_STEPS = 3  # times the median; a peer that claims more does not count more


class Summary(NamedTuple):
    steps: float
    mean: float
    deviation: float
    pace: float
    """Visits per step."""
    rows: dict[tuple[Situation, str], tuple[float, float]]
    """Their steps, and their reward per step."""


def pool(
    peers: Sequence[Evidence], own: Experience, weigh: Callable[[list[Column]], Array]
) -> Work[tuple[Experience, int]]:
    """Their rows. If some have seen a change that outdates the others', also its number, or else 0.

    The peers come in the order of their news. `weigh` gives the weights of some columns.
    """
    heard = []
    for peer in peers[-MOST_CONSULTED:]:
        if len(table := peer.experience()):
            heard.append((peer, _summary(table, weigh(table.columns))))
        yield 50 * len(table)
    heard = _plausible(heard, [_summary(own, weigh(own.columns))] if len(own) else [])
    (heard, witnessed), pooled = _agreeing(heard), no_experience()
    most = MOST_STEPS * statistics.median_low([each.steps for _, each in heard] or [0.0])
    for peer, summary in heard:
        table = peer.experience()
        yield 50 * len(table)
        table = table.discounted(np.full(len(table), min(1.0, most / summary.steps)), FLEET)
        pooled = within_limits((yield from join([pooled, table])), FLEET)
    return pooled, witnessed


@np.errstate(all="ignore")  # What overflows is absurd, and is left out.
def _summary(table: Experience, weights: Array) -> Summary:
    rows = table.rows
    rates, steps = dot(rows.sums, weights) / rows.steps, rows.steps.sum()
    mean = dot(rates, rows.steps) / steps
    squares = dot((rates - mean) ** 2, rows.steps) + dot(rows.scatter, weights**2).sum()
    most_driven = {
        (table.situations[rows.situation[n]], table.experts[rows.expert[n]]): (
            float(rows.steps[n]),
            float(rates[n]),
        )
        for n in np.flatnonzero(largest(rows.steps, COMPARED_ROWS))
    }
    figures = (steps, mean, np.sqrt(squares / steps), rows.sums[:, VISITS].sum() / steps)
    return Summary._make([*map(float, figures), most_driven])


Heard = list[tuple[Evidence, Summary]]


def _plausible(heard: Heard, own: list[Summary]) -> Heard:
    """Without those whose rewards are on another scale than most robots', or than ours."""
    heard = [each for each in heard if each[1].deviation < 1e120 and abs(each[1].mean) < 1e120]
    everyone = [summary for _, summary in heard] + own
    judges = [each for each in (everyone if len(everyone) > 2 else own) if each.deviation]
    if not judges:
        return heard
    _, mean, deviation, pace = np.quantile([each[:4] for each in judges], 0.5, axis=0)
    return [
        (peer, each)
        for peer, each in heard
        if max(abs(each.mean - mean), each.deviation) <= ABSURD * deviation
        and (not (pace and each.pace) or 1 / ABSURD < each.pace / pace < ABSURD)
    ]


def _agreeing(heard: Heard) -> tuple[Heard, int]:
    """Without those that contradict the rest. But two that saw a change, and agree, are right."""
    if len(heard) < 3:
        return heard, 0
    misses, matters = _misses(heard)
    is_odd = misses > max(ODD * np.median(misses), matters)
    usual = [each for each, odd in zip(heard, is_odd, strict=True) if not odd]
    changes = statistics.median([peer.changes for peer, _ in usual])
    witnesses = [e for e, odd in zip(heard, is_odd, strict=True) if odd and e[0].changes > changes]
    if len(witnesses) > 1 and 2 * np.median(_misses(witnesses)[0]) < matters:
        return witnesses, min([peer.changes for peer, _ in witnesses])
    return usual, 0


def _misses(heard: Heard) -> tuple[Array, float]:
    """Each one's mean squared distance from the rows' medians, and the least that matters."""
    counts = Counter([key for _, summary in heard for key in summary.rows])
    keys = [key for key, _ in counts.most_common(COMPARED_ROWS)]
    found = [[summary.rows.get(key, (0.0, 0.0)) for key in keys] for _, summary in heard]
    steps, rates = np.array(found).transpose(2, 0, 1)
    medians = np.array([statistics.median(r[s > 0]) for s, r in zip(steps.T, rates.T, strict=True)])
    shares = steps / np.maximum(steps.sum(axis=1, keepdims=True), 1e-9)
    return (shares * (rates - medians) ** 2).sum(axis=1), MATTERS * float(medians.var())
