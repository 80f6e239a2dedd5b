"""Show live what running selectors believe: one robot's, or all that can be found."""

from __future__ import annotations

import argparse
import math
import sys
import time
from functools import partial
from typing import Any

from rich.console import Group
from rich.live import Live
from rich.text import Text

from mdp_expert_selector.analysis.figures import against, count, figure, signed
from mdp_expert_selector.cli.terminal import as_table, console, printable_data
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.validation.settings import Setting

ONE_LOOK, PATIENCE = 3.0, 10.0  # seconds; discovery may take longer than the first
SECONDS = Setting(
    "--seconds", ONE_LOOK, "end after so long (default: at Ctrl-C; with --json, 3)", (1, 1e9)
)
REDRAW, REPRINT = 0.25, 2.0  # seconds, in a terminal and in a pipe
SILENT = 2.0  # seconds; a selector speaks twice a second
MOST_DETAILED, MOST_EXPERTS = 3, 20  # more robots get a line each
OF_EXPERTS = {
    "share": "Share",
    "estimate": "Estimate here",
    "bound": "Upper bound",
    "overall": "Estimate overall",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("robot", nargs="?", default="", help="a namespace, or a selector's name")
    parser.add_argument(SECONDS.name, help=SECONDS.description)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.nodes.startup.process import StopRequest, require_ros

    require_ros()
    from mdp_expert_selector.nodes.startup import spinning
    from mdp_expert_selector.nodes.watcher import Watcher

    seconds = ONE_LOOK if arguments.json else math.inf
    seconds = SECONDS.parse(arguments.seconds) if arguments.seconds else seconds
    robot, selectors = "/" + arguments.robot.strip("/"), dict[str, Any]()
    print(f"Looking for selectors in {robot}", file=sys.stderr)
    with Live(console=console(), auto_refresh=False, transient=True) as live:
        due = time.monotonic() + (0 if live.console.is_terminal else REPRINT)

        def update(nodes: list[Any]) -> None:
            nonlocal due
            selectors.update(nodes[0].selectors())
            if selectors and not arguments.json and time.monotonic() > due:
                if live.console.is_terminal:
                    live.update(_view(printable_data(selectors)), refresh=True)
                else:
                    live.console.print(_view(printable_data(selectors)))
                due = time.monotonic() + (REDRAW if live.console.is_terminal else REPRINT)

        spinning.run(
            [partial(Watcher, robot, seconds, 0 if arguments.seconds else PATIENCE)],
            StopRequest(),
            watch=update,
        )
    if not selectors:
        raise InputError(
            f"no selector was heard in {robot}. Check that one runs, with the same ROS_DOMAIN_ID"
        )
    return {"selectors": selectors}


def show(result: dict[str, Any]) -> None:
    console().print(_view(result["selectors"]))


def _view(selectors: dict[str, Any]) -> Group:
    if len(selectors) <= MOST_DETAILED:
        return Group(*(_details(name, selectors[name]) for name in sorted(selectors)))
    rows = [
        ["Selector", "Situation", "Leader", "Driver", "Because", "Steps", "Trials", "Gain", "State"]
    ]
    for name, own in sorted(selectors.items()):
        words = [own[key] for key in ("situation", "leader", "driver", "reason")]
        trials = f"{own['trials']['share']:.1%}" if own["trials"] else "-"
        rows.append(
            [name, *words, f"{own['steps']:,.0f}", trials, _gain(own), _trouble(own) or "fine"]
        )
    return Group(as_table(rows), Text("Name one, as in `watch /robot1`, to see its experts.\n"))


def _gain(own: dict[str, Any]) -> str:
    ends = [own["comparison"].get("", {}).get(key) for key in ("low", "high")]
    return "-" if None in ends else " to ".join(map(signed, ends))


def _details(name: str, own: dict[str, Any]) -> Group:
    where = f" in {own['situation']}" if own["situation"] else ""
    driving = f"{own['driver']} drives" if own["driver"] else "nobody drives"
    driving += f", as {own['reason']}" if own["driver"] in own["experts"] else ""
    lines = [
        Text(f"{name}: {driving}", "bold"),
        Text(f"Leader{where}: {own['leader'] or 'none yet'}"),
    ]
    progress = f"{own['steps']:,.0f} steps" + ("" if own["learning"] else ", not learning now")
    if trials := own["trials"]:
        budget = (
            f"of a budget of {100 * trials['budget']:g}%" if trials["budget"] < 1 else "with no cap"
        )
        progress += f"; trials took {trials['share']:.1%}, {budget}"
    lines += [Text(progress), *([Text(_trouble(own), "bold reverse")] if _trouble(own) else [])]
    lines += map(Text, _comparison(own))
    experts = list(own["experts"].items())
    if len(experts) > MOST_EXPERTS:
        experts = sorted(experts, key=lambda pair: -pair[1].get("share", 0))[:MOST_EXPERTS]
    keys = [key for key in OF_EXPERTS if own["situation"] or key != "overall"] + list(own["terms"])
    rows = [["Expert", *(OF_EXPERTS.get(key, key) for key in keys)]]
    if own["terms"]:
        experts.append(("(all)", own["terms"]))
    for expert, figures in experts:
        cells = [
            f"{figures[key]:.1%}" if key == "share" and key in figures else figure(figures.get(key))
            for key in keys
        ]
        rows.append([expert, *cells])
    return Group(*lines, as_table(rows), Text())


def _comparison(own: dict[str, Any]) -> list[str]:
    if not own["baseline"]:
        return []
    spells, lines = count(int(own["spells"].get("count", 0)), "spell"), []
    for term, each in own["comparison"].items():
        if {"selector", "baseline"} <= each.keys():
            unit = next(
                (key.rpartition(", ")[2] for key in own["terms"] if key.startswith(f"{term}, ")), ""
            )
            interval = [each["low"], each["high"]] if {"low", "high"} <= each.keys() else None
            lines.append(
                f"  {against(term or 'reward', {**each, 'unit': unit, 'interval': interval})}"
            )
    opening = f"Against {own['baseline']} alone, after {spells}"
    return [f"{opening}:", *lines] if lines else [f"{opening}: too early to tell"]


def _trouble(own: dict[str, Any]) -> str:
    return f"silent for {own['age']:.0f} s" if own["age"] > SILENT else str(own["problems"])
