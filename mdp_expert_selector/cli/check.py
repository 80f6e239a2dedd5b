"""Listen to the robot for a few seconds, and say whether a selector's config would work."""

from __future__ import annotations

import argparse
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import print_table
from mdp_expert_selector.errors import located
from mdp_expert_selector.validation.settings import Setting

SECONDS = Setting("--seconds", 4.0, "how long to listen (default: 4)", (2, 3600))
NODE = "selector"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the selector's parameter file")
    parser.add_argument("--namespace", default="", help="the robot's")
    parser.add_argument(SECONDS.name, default=str(SECONDS.default), help=SECONDS.description)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.nodes.startup.process import StopRequest, require_ros

    require_ros()
    from mdp_expert_selector.control.config import read_config
    from mdp_expert_selector.control.config_checks import check_config
    from mdp_expert_selector.control.naming import own_files
    from mdp_expert_selector.nodes.check.findings import Findings
    from mdp_expert_selector.nodes.check.probe import Probe
    from mdp_expert_selector.nodes.check.verdict import judge
    from mdp_expert_selector.nodes.common.unknown_names import check_names_given
    from mdp_expert_selector.nodes.startup import spinning
    from mdp_expert_selector.nodes.startup.parameter_files import given_by
    from mdp_expert_selector.validation.declarations import Declarations

    seconds, path = SECONDS.parse(arguments.seconds), arguments.config.expanduser()
    namespace = "/" + arguments.namespace.strip("/")
    files = own_files(f"{namespace.rstrip('/')}/{NODE}")
    (given,) = given_by(path, namespace, NODE)
    for name, value in given.items():  # The probe has another name than the selector.
        if name.endswith(".topic") and isinstance(value, str):
            given[name] = value.replace("~", NODE)
    with located(path):
        config = read_config(declared := Declarations(given), f"{files}.json")
        strangers = check_names_given(given, declared.settings)
        check_config(config)
        config.make_selector()
        use_sim_time = Setting("use_sim_time", False, "").check(given.get("use_sim_time", False))
    findings = Findings(warnings=[f"ignoring the unknown parameter {name}" for name in strangers])
    print(f"Listening in {namespace} for {seconds:g} s", file=sys.stderr)
    conclude, stop_requested = partial(judge, findings=findings), StopRequest()
    spinning.run(
        [partial(Probe, config, namespace, use_sim_time, seconds, conclude)], stop_requested
    )
    if stop_requested():
        raise KeyboardInterrupt
    return {"ok": not findings.errors, **asdict(findings)}


def show(result: dict[str, Any]) -> None:
    rows = [["Input", "Topic", "Type", "Rate", "Now", "Share of reward"]]
    for row in result["inputs"]:
        rate = "" if row["rate"] is None else f"{row['rate']:.3g} Hz"
        share = (
            ""
            if row["per_second"] is None
            else f"{row['share'] or 0:.0%} ({row['per_second']:+.3g})"
        )
        kind = row["type"].replace("/msg/", "/")
        rows.append([row["name"], row["topic"], kind, rate, row["value"], share])
    print_table(rows)
    for sentence in result["bans"]:
        print(sentence)
    output, listeners = result["output"], ", ".join(result["listeners"]) or "nobody"
    print(f"\nThe output {output['topic']} ({output['type']}) would be heard by {listeners}.")
    for sentence in result["checkpoint"]:
        print(sentence)
    for kind in ("warnings", "errors"):
        for text in result[kind]:
            print(f"{kind[:-1].capitalize()}: {text}")
    if result["unpublished"]:
        print("If those nodes do run, discovery may be slow here. Try more --seconds.")
    print("Nothing was found that would not work." if result["ok"] else "This would not work yet.")
