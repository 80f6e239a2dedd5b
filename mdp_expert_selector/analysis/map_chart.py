"""The maps: which expert is best where, and where things go wrong."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from mdp_expert_selector.analysis.drawing import literal, new_figure
from mdp_expert_selector.analysis.floor_plan import FloorPlan
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.palette import COLOURS, SURE_SIZE, UNSURE_SIZE, Badge
from mdp_expert_selector.validation.arrays import Array

CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
CIRCLE = np.array([(np.cos(turn), np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, 24)]) / 2
TALLEST, MARGIN = 5.5, 0.7  # inches
LARGEST_CELL = 0.7  # inches
SMALLEST_SIGN = 6  # points
MOST_SHAPES = 300  # more are drawn as one image, which keeps the page small
MOST_NAMED = 60  # areas
OVER_PLAN = 0.65  # opacity, so that the walls show through
OTHER = Badge(COLOURS[-1], "")
PENALTY, POOR, DRIVEN = "#d55e00", "#6b7280", "#dfe3ea"


def draw_map(chart: Json, badges: dict[str, Badge], plan: FloorPlan | None, width: float) -> Any:
    cells, (axes, centres, inches) = chart["cells"], _frame(chart, plan, width)
    sides = np.array([SURE_SIZE if cell["sure"] else UNSURE_SIZE for cell in cells])
    shown = [badges.get(cell["best"], OTHER) for cell in cells]
    colours = [badge.colour for badge in shown]
    _add(axes, chart, centres, sides[:, None, None] * CORNERS, colours, OVER_PLAN if plan else 1.0)
    font = min(12, 72 * inches * UNSURE_SIZE * 0.8)
    if font >= SMALLEST_SIGN and len(cells) <= MOST_SHAPES:
        for (x, y), badge in zip(chart["resolution"] * centres, shown, strict=True):
            axes.text(
                x, y, badge.sign, color=badge.ink, size=font, ha="center", va="center_baseline"
            )
    return axes.figure


def draw_trouble(chart: Json, term: str, plan: FloorPlan | None, width: float) -> Any:
    """A circle's area is the penalty's total there. `term` is empty if there is no penalty."""
    cells, (axes, centres, _) = chart["cells"], _frame(chart, plan, width)
    colours = [POOR if cell["poor"] else DRIVEN for cell in cells]
    _add(axes, chart, centres, SURE_SIZE * CORNERS[None], colours, OVER_PLAN if plan else 1.0)
    totals = np.array([abs(cell["penalties"].get(term, {"total": 0})["total"]) for cell in cells])
    if (has_any := totals > 0).any():
        sizes = 0.85 * np.sqrt(totals[has_any] / totals.max())
        _add(axes, chart, centres[has_any], sizes[:, None, None] * CIRCLE, [PENALTY], 1.0)
    return axes.figure


def draw_areas(
    areas: list[Json], badges: dict[str, Badge], plan: FloorPlan | None, width: float
) -> Any:
    """Draw the areas of one feature. The first listed lies on top, since it gives the label."""
    corners = np.concatenate([area["corners"] for area in areas])
    size = np.ptp(corners, axis=0).max() / 20
    low, high = corners.min(axis=0) / size - 1, corners.max(axis=0) / size + 1
    axes = _axes(areas[0]["feature"], size, low, high, plan, width)[0]
    for area in reversed(areas):
        colour = badges.get(area["best"], OTHER).colour if area["best"] else DRIVEN
        opacity = OVER_PLAN if area["sure"] else OVER_PLAN / 3
        shape = {"facecolor": (*to_rgb(colour), opacity), "edgecolor": POOR}
        axes.fill(*np.transpose(area["corners"]), **shape, linestyle="-" if area["sure"] else "--")
        if len(areas) <= MOST_NAMED:
            text = area["name"]
            if area["best"]:
                text += f"\n{area['best']}" + ("" if area["sure"] else "?")
            axes.text(
                *np.mean(area["corners"], axis=0), literal(text), size=8, ha="center", va="center"
            )
    return axes.figure


def _frame(chart: Json, plan: FloorPlan | None, width: float) -> tuple[Any, Array, float]:
    """The axes, the cells' centres in cells, and the inches of a cell."""
    border = 1.0 if plan else 0.5
    centres = np.array([(cell["x"], cell["y"]) for cell in chart["cells"]], float) + 0.5
    low, high = centres.min(axis=0) - border, centres.max(axis=0) + border
    axes, inches = _axes(chart["feature"], chart["resolution"], low, high, plan, width)
    return axes, centres, inches


def _axes(
    feature: str, size: float, low: Array, high: Array, plan: FloorPlan | None, width: float
) -> tuple[Any, float]:
    """Returns the axes and the inches per cell. `low` and `high` are in cells of that `size`."""
    inches = min(LARGEST_CELL, *(np.array([width, TALLEST]) - MARGIN) / (high - low))
    axes = new_figure(*np.maximum(inches * (high - low) + MARGIN, (2.5, 1.2))).add_subplot()
    if plan:
        x, y, yaw = plan.origin
        place = Affine2D().rotate(yaw).translate(x, y) + axes.transData
        extent = (0, plan.size[0], 0, plan.size[1])
        axes.imshow(plan.shades, "gray", vmin=0, vmax=255, extent=extent, transform=place)
    name, (left, bottom), (right, top) = literal(feature), size * low, size * high
    axes.set(
        xlim=(left, right), ylim=(bottom, top), xlabel=f"{name}: x", ylabel="y", aspect="equal"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=size >= 1))
    return axes, inches


def _add(
    axes: Any, chart: Json, centres: Array, shapes: Array, colours: list[str], opacity: float
) -> None:
    corners = list(chart["resolution"] * (centres[:, None] + shapes))
    is_large = len(corners) > MOST_SHAPES or len(corners) * shapes.shape[1] > 8 * MOST_SHAPES
    axes.add_collection(
        PolyCollection(corners, facecolors=colours, alpha=opacity, rasterized=is_large)
    )
