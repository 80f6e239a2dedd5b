"""Print what a checkpoint or a bag has learned: each expert's estimate, and which is best where."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

from mdp_expert_selector.analysis.figures import count, figure
from mdp_expert_selector.cli.terminal import assignments, print_table
from mdp_expert_selector.cli.what_if import add_set, print_what_if
from mdp_expert_selector.cli.where import print_where


def add_arguments(parser: argparse.ArgumentParser) -> None:
    example = "~/.ros/mdp_expert_selector/selector.json"
    parser.add_argument("checkpoint", type=Path, help=f"a checkpoint, such as {example}, or a bag")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.checkpoints import learned_in
    from mdp_expert_selector.analysis.learned import learned, penalties_of
    from mdp_expert_selector.analysis.what_if import legend_of, what_if
    from mdp_expert_selector.record.oversight import caps_per_step
    from mdp_expert_selector.selection.situation import BLIND

    typed = assignments(arguments.set)
    checkpoint, selector, warnings = learned_in([arguments.checkpoint])
    answer = what_if(checkpoint, selector, typed) if typed else None
    estimates, legend = selector.estimates(), legend_of(checkpoint, answer and answer["set"])
    is_episodic = checkpoint.is_episodic
    where = learned(selector, legend, penalties_of(checkpoint.meaning, selector, is_episodic))
    limits = {**checkpoint.limits, **(answer["set"] if answer else {})}
    enabled = legend.permitted(selector.experts, BLIND)
    unit = "episode" if is_episodic else "step"
    has_best = enabled and any(estimates.values())
    return {
        "robot": checkpoint.robot,
        "written": checkpoint.written or None,
        "strategy": checkpoint.state["strategy"],
        "unit": unit,
        "per": "second" if checkpoint.meaning.is_per_second and not is_episodic else unit,
        "peers": selector.peers,
        "best": selector.verdict(BLIND, available=enabled).expert if has_best else None,
        "experts": {name: each and each._asdict() for name, each in estimates.items()},
        "where": where if where["labels"] or where["map"] else None,
        "capped": [*caps_per_step(limits, checkpoint.meaning)],
        "what_if": answer,
        "warnings": warnings,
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
        f"The experience{whose}, by {result['strategy']}{peers}"
        + (f", written {written}" if written else "")
    )
    if result["what_if"]:
        print("All that follows is under the parameters that were set.")
    print(
        f"The best single expert is {result['best']}.\n"
        if result["best"]
        else "No expert that may drive has been tried.\n"
    )
    rows = [
        [name, *(map(figure, each.values()) if each else ("untried", "-"))]
        for name, each in result["experts"].items()
    ]
    print_table([["Expert", f"Estimate per {result['per']}", "Bound"], *rows])
    if result["where"]:
        print(f"\n{where_sentence(result['where'])}\n")
        print_where(result["where"], list(result["experts"]), result["unit"])
    for term in result["capped"]:
        print(f"That is without the cap on {term}. To keep it, the robot may choose safer experts.")
    print_what_if(result["what_if"])
    for note in result["warnings"]:
        print(f"Warning: {note}")
