"""The map of which expert is best where."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from mdp_expert_selector.analysis.drawing import literal, new_figure
from mdp_expert_selector.palette import COLOURS, SURE_SIZE, UNSURE_SIZE, Badge
from mdp_expert_selector.stored import Json

CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
TALLEST, MARGIN = 5.5, 0.7  # inches
LARGEST_CELL = 0.7  # inches
SMALLEST_SIGN = 6  # points
MOST_SHAPES = 300  # more are drawn as one image, which keeps the page small
OTHER = Badge(COLOURS[-1], "")


def draw_map(chart: Json, badges: dict[str, Badge], width: float) -> Any:
    cells, size = chart["cells"], chart["resolution"]
    centres = np.array([(cell["x"], cell["y"]) for cell in cells], float) + 0.5
    sides = np.array([SURE_SIZE if cell["sure"] else UNSURE_SIZE for cell in cells])
    shown = [badges.get(cell["best"], OTHER) for cell in cells]
    low, high = centres.min(axis=0) - 0.5, centres.max(axis=0) + 0.5
    inches = min(LARGEST_CELL, *(np.array([width, TALLEST]) - MARGIN) / (high - low))
    figure = new_figure(*np.maximum(inches * (high - low) + MARGIN, (2.5, 1.2)))
    axes = figure.add_subplot()
    squares = size * (centres[:, None] + sides[:, None, None] * CORNERS)
    colours, is_large = [badge.colour for badge in shown], len(cells) > MOST_SHAPES
    axes.add_collection(PolyCollection(list(squares), facecolors=colours, rasterized=is_large))
    if (font := min(12, 72 * inches * UNSURE_SIZE * 0.8)) >= SMALLEST_SIGN and not is_large:
        for (x, y), badge in zip(size * centres, shown, strict=True):
            axes.text(
                x, y, badge.sign, color=badge.ink, size=font, ha="center", va="center_baseline"
            )
    name, (left, bottom), (right, top) = literal(chart["feature"]), size * low, size * high
    axes.set(
        xlim=(left, right), ylim=(bottom, top), xlabel=f"{name}: x", ylabel="y", aspect="equal"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=size >= 1))
    return figure
