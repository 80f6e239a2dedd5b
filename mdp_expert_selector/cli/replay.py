"""Run the strategy again on a bag's record, and confirm every decision."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import assignments
from mdp_expert_selector.cli.what_if import HELP, add_set, print_what_if
from mdp_expert_selector.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="a rosbag2 folder, or one .mcap or .db3 file")
    add_set(parser, f"{HELP}. Also takes the strategy, its parameters or the seed")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.overrides import is_for_what_if
    from mdp_expert_selector.analysis.recording import read_recording
    from mdp_expert_selector.analysis.replay import replay
    from mdp_expert_selector.analysis.what_if import what_if_in

    others, recording = assignments(arguments.set), read_recording(arguments.bag)
    asked = {name: text for name, text in others.items() if is_for_what_if(name)}
    what_if = what_if_in([arguments.bag], asked)
    outcomes = replay(recording, others)
    if all(outcome.unchecked_steps and not outcome.steps for outcome in outcomes):
        raise InputError("the recording began late and ended before a snapshot; nothing to replay")
    comparable = [outcome for outcome in outcomes if outcome.revision == outcome.recorded_revision]
    is_refuted = not others and any(outcome.difference for outcome in comparable)
    return {
        "confirmed": False if is_refuted else comparable == outcomes or None,
        "set": others,
        "damage": recording.damage,
        "runs": [asdict(outcome) for outcome in outcomes],
        "what_if": what_if,
    }


def show(result: dict[str, Any]) -> None:
    for note in result["damage"]:
        print(f"Warning: {note}")
    for run in result["runs"]:
        agreed = f"{run['decisions']:,} decisions over {run['steps']:,} steps"
        print(f"{run['selector']}, run {run['run']}: {agreed} are the same.")
        if run["revision"] != run["recorded_revision"]:
            print(
                f"  Cannot confirm: it ran revision {run['recorded_revision']} of "
                f"{run['strategy']}, and this release has revision {run['revision']}. "
                "A difference is no fault."
            )
        if run["unchecked_steps"]:
            print(f"  {run['unchecked_steps']:,} steps had no snapshot before them: not checked.")
        if difference := run["difference"]:
            print(f"  First difference at step {difference['step']:,}, time {difference['time']}:")
            print(f"    recorded: {difference['recorded']}\n    replayed: {difference['replayed']}")
            print("  The bag cannot tell what would have followed.")
    print_what_if(result["what_if"])
