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

from mdp_expert_selector.cli import report
from mdp_expert_selector.selection import STRATEGIES

WATCHABLE_RATE = "30"
TILE_STYLES = {"#": "white on dark_blue", "G": "black on green"}

show = report.show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", metavar="N", help="default: the config's 20000; 0 for no limit")
    parser.add_argument("--strategy", choices=STRATEGIES, help="default: adaptive_ucb")
    parser.add_argument("--seed", metavar="N", help="default: 0")
    parser.add_argument("--rate", help="steps per second (default: full speed, or 30 with --watch)")
    parser.add_argument("--watch", action="store_true", help="draw the grid as the robot moves")
    parser.add_argument("--config", metavar="FILE", help="a parameter file like gridworld.yaml")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/DATE-TIME")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.nodes.startup.process import require_ros

    require_ros()
    from mdp_expert_selector.analysis.report import write_report
    from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes
    from mdp_expert_selector.nodes.startup.one_process import private_namespace, run_in_one_process

    out = arguments.out or Path("runs", time.strftime("%Y%m%d-%H%M%S"))
    rate = arguments.rate or (WATCHABLE_RATE if arguments.watch else "")
    typed = {**vars(arguments), "rate": rate, "record": str(out / "bag")}
    with private_namespace() as namespace:
        nodes = gridworld_nodes(typed, namespace)
        with Live(console=Console(stderr=True), auto_refresh=False) as live:
            display = _Display(live, arguments.watch)
            run_in_one_process(nodes, namespace, watch=display.update)
    return write_report(out / "bag", out / "report.html")


class _Display:
    def __init__(self, live: Live, with_grid: bool) -> None:
        self._live, self._with_grid = live, with_grid
        self._logged = time.monotonic()

    def update(self, nodes: dict[str, Any]) -> None:
        gridworld, control = nodes["gridworld"], nodes["selector"].control
        run, limit = gridworld.run, gridworld.step_limit
        line = f"step {run.steps:,}" + (f" of {limit:,}" if limit else "")
        line += f", key map {run.dynamics.key_map}"
        if control.mux.driver:
            line += f": {control.mux.driver} drives, {control.learner.reason}"
        if self._live.console.is_terminal:
            bar = ProgressBar(total=limit or None, completed=run.steps, width=60)
            grid = [_grid(run)] if self._with_grid else []
            self._live.update(Group(*grid, Text(line), bar), refresh=True)
        elif time.monotonic() > self._logged + 1:
            self._logged = time.monotonic()
            self._live.console.print(Text(line), soft_wrap=True)


def _grid(run: Any) -> Text:
    text, width = Text(), len(run.world.rows[0])
    for cell, symbol in enumerate("".join(run.world.rows)):
        here = cell == run.environment.state
        text.append(
            " @ " if here else f" {symbol} ", "reverse" if here else TILE_STYLES.get(symbol)
        )
        text.append("\n" if cell % width == width - 1 else "")
    return text
