"""Which expert a selector holds to be best where: a table for labels, and a map for positions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from mdp_expert_selector.record.legend import Cell, Legend
from mdp_expert_selector.selection import Selector, Verdict
from mdp_expert_selector.selection.situation import Situation, as_situation
from mdp_expert_selector.stored import Json

NEARLY_ALL = 0.95  # of the steps; an expert that is best where these were driven is so everywhere
CLEAR_SHARE = 2 / 3  # of a label's steps must be in cells that are sure of its best expert


class _Found(NamedTuple):
    situation: Situation
    verdict: Verdict
    among: Collection[str]


def learned(selector: Selector, legend: Legend) -> Json:
    """A cell that was met under several labels shows the best under the most driven."""
    cells: dict[Cell, Verdict] = {}
    labels: defaultdict[Situation, list[_Found]] = defaultdict(list)
    steps_where_best: Counter[str] = Counter()
    point = None
    for situation in selector.situations():
        if not (among := legend.permitted(selector.experts, situation)):
            continue
        verdict = selector.verdict(situation, available=among)
        steps_where_best[verdict.expert] += verdict.steps
        if position := legend.position(situation):
            point, cell = position
            cells[cell] = max(cells.get(cell, verdict), verdict, key=lambda each: each.steps)
        if rest := as_situation(legend.anywhere(situation)):
            labels[rest].append(_Found(situation, verdict, among))
    rows = [
        {"situation": legend.words(situation, with_position=False), **_joined(selector, found)}
        for situation, found in labels.items()
    ]
    most = NEARLY_ALL * steps_where_best.total()
    drawn = [{"x": x, "y": y, **_fields(cells[x, y])} for x, y in sorted(cells)]
    return {
        "everywhere": next((n for n, steps in steps_where_best.items() if steps > most), None),
        "labels": sorted(rows, key=lambda row: -row["steps"]),
        "map": {"feature": point.name, "resolution": point.resolution, "cells": drawn}
        if point
        else None,
    }


def _joined(selector: Selector, found: list[_Found]) -> Json:
    """The cells of one label, each by its steps."""
    votes, sure, weights, sums = (defaultdict[str, float](float) for _ in range(4))
    for situation, (expert, is_sure, steps), among in found:
        votes[expert] += steps + 1
        sure[expert] += (steps + 1) * is_sure
        for name, estimate in selector.estimates(situation).items():
            if estimate and name in among:
                weights[name] += steps + 1
                sums[name] += (steps + 1) * estimate.mean
    best, steps = max(votes, key=votes.__getitem__), sum([each.verdict.steps for each in found])
    verdict = Verdict(best, sure[best] >= CLEAR_SHARE * sum(votes.values()), steps)
    return {**_fields(verdict), "estimates": {name: sums[name] / weights[name] for name in sums}}


def _fields(verdict: Verdict) -> Json:
    return {"best": verdict.expert, "sure": verdict.is_sure, "steps": verdict.steps}
