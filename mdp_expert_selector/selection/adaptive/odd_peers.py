"""Telling which peers are broken or outdated, by comparing a summary of each with the others'."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.experience import VISITS, Experience, Rows, largest
from mdp_expert_selector.selection.adaptive.work import Array, dot
from mdp_expert_selector.selection.situation import Situation

COMPARED_ROWS = 64  # robots are compared on this many of their most driven rows
ABSURD = 20  # times the usual standard deviation of the reward, or the usual pace
ODD, MATTERS = 4, 0.25  # an odd peer's error is over 4 medians, and over 1/4 of the rows' variance
OVERFLOW = 1e120


class Summary(NamedTuple):
    """Each array is by term, in weighted reward per step. It is NaN for a term not measured."""

    steps: float
    pace: float
    """Visits per step."""
    means: Array
    variances: Array
    level_variances: Array
    """`variances` without the events, because even a huge event may be real."""
    rows: dict[tuple[Situation, str], tuple[float, Array]]
    """For the most driven rows: their steps, and the mean of each term."""


Heard = list[tuple[Evidence, Summary]]


@np.errstate(all="ignore")  # What overflows is absurd, and is left out.
def summarise(table: Experience, weights: Mapping[str, float]) -> Summary:
    rows, by_row, figures = table.rows, [], []
    is_level = np.array([not column.size for column in table.columns])
    for term, weight in weights.items():
        own = weight * np.array([column.term == term for column in table.columns])
        steps = table.measured(term)[0]
        rates, mean, variance = _moments(rows, steps, own)
        by_row.append(rates)
        figures.append((mean, variance, _moments(rows, steps, own * is_level)[2]))
    chosen = np.flatnonzero(largest(rows.steps, COMPARED_ROWS))
    most_driven = {
        (table.situations[rows.situation[n]], table.experts[rows.expert[n]]): (rows.steps[n], own)
        for n, own in zip(chosen, np.array(by_row).T[chosen], strict=True)
    }
    whole = float(rows.steps.sum())
    pace = float(rows.sums[:, VISITS].sum() / whole)
    means, variances, level_variances = np.array(figures).T
    return Summary(whole, pace, means, variances, level_variances, most_driven)


def _moments(rows: Rows, steps: Array, weights: Array) -> tuple[Array, float, float]:
    """Each row's mean, and the mean and the variance of all steps."""
    rates = np.where(steps > 0, dot(rows.sums, weights) / steps, np.nan)
    mean = np.nansum(rates * steps) / steps.sum()
    squares = np.nansum((rates - mean) ** 2 * steps) + dot(rows.scatter, weights * weights).sum()
    return rates, mean, squares / steps.sum() if steps.any() else np.nan


def sound_peers(heard: Heard, own: Summary | None) -> tuple[Heard, int]:
    """The peers that agree with the majority, and 0.

    But if two or more of the others have seen a newer change and agree with each other, the
    majority is outdated. Then return only those peers, and how many changes they have seen.
    """
    if len(heard := _plausible(heard, [own] if own else [])) < 3:
        return heard, 0
    misses, matters = _misses(heard)
    is_odd = misses > max(ODD * np.median(misses), matters)
    usual = [each for each, odd in zip(heard, is_odd, strict=True) if not odd]
    changes = statistics.median([peer.changes for peer, _ in usual])
    witnesses = [e for e, odd in zip(heard, is_odd, strict=True) if odd and e[0].changes > changes]
    if len(witnesses) > 1 and 2 * np.median(_misses(witnesses)[0]) < matters:
        return witnesses, min([peer.changes for peer, _ in witnesses])
    return usual, 0


def _plausible(heard: Heard, own: list[Summary]) -> Heard:
    """Drop the peers whose rewards or pace are on another scale than most robots', or than ours."""
    heard = [
        (peer, each)
        for peer, each in heard
        if not (abs(each.means) > OVERFLOW).any() and not (each.variances > OVERFLOW**2).any()
    ]
    everyone = [summary for _, summary in heard] + own
    judges = [
        each for each in (everyone if len(everyone) > 2 else own) if np.nansum(each.variances)
    ]
    if not judges:
        return heard
    means = _medians(np.array([each.means for each in judges]))
    deviation = np.sqrt(np.nansum(_medians(np.array([each.variances for each in judges]))))
    pace = np.median([each.pace for each in judges])

    def is_plausible(each: Summary) -> bool:
        apart = each.means - means  # It can be judged only by the terms that the judges have.
        spread = np.sqrt(each.level_variances[~np.isnan(apart)].sum())
        is_in_step = not (pace and each.pace) or 1 / ABSURD < each.pace / pace < ABSURD
        return bool(is_in_step and max(abs(np.nansum(apart)), spread) <= ABSURD * deviation)

    return [(peer, each) for peer, each in heard if is_plausible(each)]


def _misses(heard: Heard) -> tuple[Array, float]:
    """Each peer's mean squared distance from the rows' medians, and the least one that matters."""
    counts = Counter([key for _, summary in heard for key in summary.rows])
    keys = [key for key, _ in counts.most_common(COMPARED_ROWS)]
    absent = (0.0, np.nan * heard[0][1].means)
    found = [[summary.rows.get(key, absent) for key in keys] for _, summary in heard]
    steps, rates = (np.array([[row[n] for row in own] for own in found]) for n in (0, 1))
    medians = _medians(rates)
    shares = steps / np.maximum(steps.sum(axis=1, keepdims=True), 1e-9)
    misses = (shares * np.nansum(rates - medians, axis=2) ** 2).sum(axis=1)
    return misses, MATTERS * float(np.nansum(medians, axis=1).var())


def _medians(values: Array) -> Array:
    """The medians over the first axis, ignoring NaN."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0, keepdims=True)
    middle = [np.take_along_axis(ordered, n, 0)[0] for n in ((count - 1) // 2, count // 2)]
    medians: Array = (middle[0] + middle[1]) / 2
    return medians
