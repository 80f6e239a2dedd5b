"""Watch the selector find the right expert on a gridworld, over real ROS 2 topics."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from mdp_expert_selector.cli import report, where
from mdp_expert_selector.selection import STRATEGIES, Selector

# Steps per second. A robot can be followed at the first. A map needs thousands of steps to fill.
WATCHABLE_RATE, MAP_RATE = 30.0, 600.0
COLOURING_PAUSE = 20  # times as long as it took, so that a large map does not slow the run
TILE_STYLES = {"#": "white on dark_blue", "G": "black on green"}

show = report.show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--world", help="a world file, or a shipped one such as patchwork")
    parser.add_argument("--steps", metavar="N", help="default: the world's, or 20000; 0: no limit")
    parser.add_argument("--strategy", choices=STRATEGIES, help="default: adaptive_ucb")
    parser.add_argument("--seed", metavar="N", help="default: 0")
    parser.add_argument(
        "--rate", help="steps per second (default: full speed, or slower with --watch)"
    )
    parser.add_argument(
        "--watch", action="store_true", help="draw the robot, and the map as it is learned"
    )
    parser.add_argument("--config", metavar="FILE", help="a parameter file like gridworld.yaml")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/DATE-TIME")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.nodes.startup.process import require_ros

    require_ros()
    from mdp_expert_selector.analysis.report import ReportOptions, write_report
    from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes
    from mdp_expert_selector.nodes.startup.one_process import private_namespace, run_in_one_process

    out = arguments.out or Path("runs", time.strftime("%Y%m%d-%H%M%S"))
    typed = {**vars(arguments), "record": str(out / "bag")}
    with private_namespace() as namespace:
        nodes = gridworld_nodes(typed, namespace)
        if arguments.watch and not arguments.rate:
            rate = MAP_RATE if "situations" in nodes[0].parameters else WATCHABLE_RATE
            nodes = gridworld_nodes({**typed, "rate": str(rate)}, namespace)
        with Live(console=Console(stderr=True), auto_refresh=False) as live:
            display = _Display(live, arguments.watch)
            run_in_one_process(nodes, namespace, watch=display.update)
    return write_report([out / "bag"], ReportOptions(out / "report.html"))


class _Display:
    def __init__(self, live: Live, with_grid: bool) -> None:
        self._live, self._with_grid = live, with_grid
        self._logged = time.monotonic()
        self._cells: dict[tuple[int, int], Text] = {}
        self._next_colouring = 0.0

    def update(self, nodes: dict[str, Any]) -> None:
        gridworld, control = nodes["gridworld"], nodes["selector"].control
        run, limit = gridworld.run, gridworld.step_limit
        line = f"step {run.steps:,}" + (f" of {limit:,}" if limit else "")
        line += "" if run.world.regions else f", key map {run.dynamics.key_map}"
        if control.mux.driver:
            line += f": {control.mux.driver} drives, {control.learner.reason}"
        is_terminal = self._live.console.is_terminal
        if not is_terminal and time.monotonic() < self._logged + 1:
            return
        grid = [self._grid(run, nodes["selector"])] if self._with_grid else []
        if is_terminal:
            bar = ProgressBar(total=limit or None, completed=run.steps, width=60)
            self._live.update(Group(*grid, Text(line), bar), refresh=True)
        else:
            self._logged = time.monotonic()
            self._live.console.print(*grid, Text(line), sep="\n", soft_wrap=True)

    def _grid(self, run: Any, node: Any) -> Text:
        """The tiles and the robot. Beside them is the map, if the selector is told the cell."""
        world, selector = run.world, node.control.learner.selector
        if time.monotonic() > self._next_colouring:
            self._colour_in(selector, node.values)
        text, width = Text(), len(world.rows[0])
        for row, symbols in enumerate(world.rows):
            cells = range(row * width, (row + 1) * width)
            for cell, symbol in zip(cells, symbols, strict=True):
                is_here = cell == run.environment.state
                text.append(
                    *((" @ ", "reverse") if is_here else (f" {symbol} ", TILE_STYLES.get(symbol)))
                )
            text.append("    ")
            for cell in cells if self._cells else ():
                text.append(self._cells.get(world.position(cell), where.NO_CELL))
            text.append("\n")
        return text + where.key(selector.experts) if self._cells else text

    def _colour_in(self, selector: Selector, parameters: dict[str, Any]) -> None:
        from mdp_expert_selector.analysis.learned import learned
        from mdp_expert_selector.record.legend import Legend

        began = time.monotonic()
        if chart := learned(selector, Legend(parameters))["map"]:
            self._cells = where.squares(chart, selector.experts)
        self._next_colouring = began + COLOURING_PAUSE * (time.monotonic() - began)
