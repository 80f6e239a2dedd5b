"""Pictures of simulations. Figures are made without pyplot, so no display is needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from mdp_expert_selector.experiments.comparison import Curve, Result
from mdp_expert_selector.mdp.gridworld import Gridworld

ARROWS = {"U": "↑", "R": "→", "L": "←", "D": "↓"}
MAX_CURVES = 10


def draw_curves(axes: Any, curves: Mapping[str, Curve], x_label: str, y_label: str) -> None:
    for label, curve in curves.items():
        axes.plot(curve.at, curve.mean, label=label)
        axes.fill_between(curve.at, curve.mean - curve.margin, curve.mean + curve.margin, alpha=0.2)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    axes.legend()


def new_figure(width: float = 6) -> Figure:
    return Figure(figsize=(width, 3.8), dpi=110, constrained_layout=True)


def plot_regret(results: Sequence[Result], path: Path) -> None:
    """Both kinds of regret, with 95% intervals, for the first few results."""
    figure = new_figure(11)
    shown = {result.candidate.label: result for result in results[:MAX_CURVES]}
    by_step = {label: result.step_regret for label, result in shown.items()}
    by_block = {label: result.block_regret for label, result in shown.items()}
    draw_curves(figure.add_subplot(121), by_step, "Step", "Regret, summed over steps")
    draw_curves(figure.add_subplot(122), by_block, "Block", "Regret, summed over blocks")
    figure.savefig(path)


def plot_world(world: Gridworld, path: Path) -> None:
    """The map with its rewards, beside the experts' key maps."""
    figure = new_figure(8)
    grid, table = figure.add_subplot(121), figure.add_subplot(122)
    top = max(tile.reward for tile in world.cells)
    for cell, tile in enumerate(world.cells):
        x, y = world.position(cell)
        colour = "#7fc97f" if tile.reward == top else "white" if tile.start else "#dde6f0"
        grid.bar(x, 1, 1, y - 0.5, color="#27408b" if tile.trap else colour, edgecolor="grey")
        label = "trap\n" if tile.trap else "start\n" if tile.start else ""
        ink = "white" if tile.trap else "black"
        grid.text(x, y, f"{label}{tile.reward:g}", ha="center", va="center", color=ink)
    grid.set(aspect="equal", title="A. Tiles and their rewards")
    table.set(title="B. Where each expert thinks actions move")
    table.table(
        [[ARROWS[letter] for letter in key_map] for key_map in world.experts.values()],
        rowLabels=list(world.experts),
        colLabels=[f"action {number}" for number in range(1, 5)],
        cellLoc="center",
        loc="center",
    ).scale(1, 2)
    grid.axis("off")
    table.axis("off")
    figure.savefig(path)
