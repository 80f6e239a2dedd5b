"""What is known of each cell: who is best there, what goes wrong there, and if all do badly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.legend import Cell, Legend
from mdp_expert_selector.selection import Selector, Verdict
from mdp_expert_selector.selection.oversight.oversight import ONE_NUMBER
from mdp_expert_selector.selection.situation import Situation, as_situation

POOR = 0.25  # of the usual reward; a cell is poor if even an expert's upper bound is this far short
OVERLAP = 0.25  # of the driving; if more is in cells that several labels share, each needs its map

Units = Mapping[str, tuple[str, Mapping[str, float]]]
"""As `Meaning.units` gives them."""


class SituationVerdict(NamedTuple):
    """The best expert in one situation, and the experts that it was chosen from."""

    situation: Situation
    verdict: Verdict
    among: Collection[str]
    """The experts that may drive there."""


def maps_of(
    selector: Selector, legend: Legend, found: Sequence[SituationVerdict], penalties: Units
) -> Json:
    """`maps` has a map for each combination of the other features. `map` merges them into one."""
    placed = [(each, *own) for each in found if (own := legend.position(each.situation))]
    if not placed:
        return {"map": None, "maps": [], "is_layered": False}
    measured, layers = selector.measured(), defaultdict[Situation, list[Json]](list)
    for each, _, at in placed:  # In the selector's own order, in which it answers fastest.
        label = as_situation(legend.anywhere(each.situation))
        layers[label].append(_cell(selector, at, each, measured, penalties))
    for cells in layers.values():
        cells.sort(key=itemgetter("x", "y"))
    _mark_poor([cell for cells in layers.values() for cell in cells])
    stacks: defaultdict[Cell, list[Json]] = defaultdict(list)
    for cell in [cell for cells in layers.values() for cell in cells]:
        stacks[cell["x"], cell["y"]].append(cell)
    flat = [_flattened(stacks[at]) for at in sorted(stacks)]
    steps = [sum([cell["steps"] + 1 for cell in cells]) for cells in (flat, *layers.values())]
    point = placed[-1][1]
    grid = {"feature": point.name, "resolution": point.resolution}
    maps = [
        {**grid, "situation": legend.words(label, with_position=False), "cells": cells}
        for label, cells in layers.items()
    ]
    return {
        "map": {**grid, "situation": {}, "cells": flat},
        "maps": [
            chart for _, chart in sorted(zip(steps[1:], maps, strict=True), key=lambda p: -p[0])
        ],
        "is_layered": steps[0] < (1 - OVERLAP / 2) * sum(steps[1:]) or _differ_much(stacks),
    }


def to_draw(where: Json) -> list[Json]:
    """Zones that lie side by side go on one map. Floors, which lie on each other, do not."""
    maps: list[Json] = where["maps"] if where["is_layered"] else [where["map"]]
    return maps if where["map"] else []


def _differ_much(stacks: Mapping[Cell, list[Json]]) -> bool:
    """Whether the labels have different best experts in many cells."""
    return sum(
        [len({cell["best"] for cell in own}) > 1 for own in stacks.values()]
    ) > OVERLAP * len(stacks)


def _cell(
    selector: Selector,
    at: Cell,
    found: SituationVerdict,
    measured: Mapping[Situation, Mapping[str, tuple[float, float]]],
    penalties: Units,
) -> Json:
    situation, (best, is_sure, steps), among = found
    estimates = {name: each for name, each in selector.estimates(situation).items() if each}
    bounds = [estimates[name].bound for name in among if name in estimates]
    sums, weights = measured.get(situation, {}), selector.weights or {ONE_NUMBER: 1.0}
    cell: Json = {
        "x": at[0],
        "y": at[1],
        "best": best,
        "sure": is_sure,
        "steps": steps,
        "penalties": {},
    }
    cell.update(
        estimate=estimates[best].mean if best in estimates else None,
        bound=max(bounds, default=None),
        earned=sum([weights.get(term, 0.0) * total / n for term, (total, n) in sums.items() if n]),
    )
    for name, (unit, parts) in penalties.items():
        found_parts = [(sums.get(part), factor) for part, factor in parts.items()]
        if known := [(*own, factor) for own, factor in found_parts if own and own[1]]:
            rate = sum([factor * total / count for total, count, factor in known])
            cell["penalties"][name] = {
                "total": sum([each[0] for each in known]),
                "unit": unit,
                "rate": rate,
            }
    return cell


def _mark_poor(cells: list[Json]) -> None:
    """An estimate includes where a cell leads, so what was earned there must be low as well."""
    low_estimate, low_earnings = _well_below(cells, "estimate"), _well_below(cells, "earned")
    for cell in cells:
        is_hopeless = cell["bound"] is not None and cell["bound"] < low_estimate
        cell["poor"] = is_hopeless and cell["earned"] < low_earnings


def _well_below(cells: list[Json], key: str) -> float:
    """The limit below which a cell is poor: POOR under the median over the robot's time."""
    known = sorted([cell for cell in cells if cell[key] is not None], key=lambda cell: cell[key])
    time = np.cumsum([cell["steps"] + 1 for cell in known])
    usual = known[int(np.searchsorted(time, time[-1] / 2))][key] if known else 0.0
    return usual - POOR * abs(usual)


def _flattened(stack: list[Json]) -> Json:
    """Merge one cell's layers into the most driven. It is unsure if another clearly disagrees."""
    top = max(stack, key=lambda cell: cell["steps"])
    is_disputed = any(cell["sure"] and cell["best"] != top["best"] for cell in stack)
    penalties = {
        name: {
            **own,
            "total": sum([c["penalties"].get(name, {"total": 0.0})["total"] for c in stack]),
        }
        for cell in (*stack, top)
        for name, own in cell["penalties"].items()
    }
    return {**top, "sure": top["sure"] and not is_disputed, "penalties": penalties}
