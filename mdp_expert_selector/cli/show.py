"""Print what a checkpoint has learned: each expert's estimate, and which is best where."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

from mdp_expert_selector.analysis.figures import count, figure
from mdp_expert_selector.cli.terminal import print_table
from mdp_expert_selector.cli.where import print_where
from mdp_expert_selector.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint", type=Path, help="such as ~/.ros/mdp_expert_selector/selector.json"
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.learned import learned
    from mdp_expert_selector.record.checkpoint_file import read_file
    from mdp_expert_selector.record.joining import selector_of
    from mdp_expert_selector.record.legend import Legend

    try:
        checkpoint = read_file(arguments.checkpoint.expanduser())
        selector = selector_of(checkpoint)
    except OSError as error:
        raise InputError(
            f"cannot read the checkpoint {arguments.checkpoint}: {error.strerror}"
        ) from None
    except ValueError as error:
        raise InputError(f"{arguments.checkpoint}: {error}") from None
    estimates = selector.estimates()
    where = learned(selector, Legend(checkpoint.meaning.situation))
    return {
        "robot": checkpoint.robot,
        "written": checkpoint.written or None,
        "strategy": checkpoint.state["strategy"],
        "unit": "episode" if checkpoint.state["mode"] == "episodes" else "step",
        "peers": selector.peers,
        "best": selector.best() if any(estimates.values()) else None,
        "experts": {name: each and each._asdict() for name, each in estimates.items()},
        "where": where if where["labels"] or where["map"] else None,
    }


def show(result: dict[str, Any]) -> None:
    from mdp_expert_selector.analysis.words import where_sentence

    whose = f" of {result['robot']}" if result["robot"] else ""
    written = result["written"] and time.strftime(
        "%Y-%m-%d %H:%M:%S", time.localtime(result["written"])
    )
    peers = (
        f", with the evidence of {count(len(result['peers']), 'peer')}" if result["peers"] else ""
    )
    print(
        f"A checkpoint{whose}, by {result['strategy']}{peers}"
        + (f", written {written}" if written else "")
    )
    print(
        f"The best single expert is {result['best']}.\n"
        if result["best"]
        else "No expert has been tried.\n"
    )
    rows = [
        [name, *(map(figure, each.values()) if each else ("untried", "-"))]
        for name, each in result["experts"].items()
    ]
    print_table([["Expert", f"Estimate per {result['unit']}", "Bound"], *rows])
    if result["where"]:
        print(f"\n{where_sentence(result['where'])}\n")
        print_where(result["where"], list(result["experts"]), result["unit"])
