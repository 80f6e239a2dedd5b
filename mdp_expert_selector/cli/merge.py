"""Join robots' checkpoints or bags into one file to start from, as checkpoint.initial."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import print_table
from mdp_expert_selector.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT_OR_BAG")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the result")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.checkpoints import checkpoints_in
    from mdp_expert_selector.files.replacing import replacing
    from mdp_expert_selector.record.checkpoint import write_checkpoint
    from mdp_expert_selector.record.joining import joined

    if (out := arguments.out).exists() or not out.parent.is_dir():
        raise InputError(f"--out needs a new file in a folder that exists, not {out}")
    checkpoints, warnings = checkpoints_in(arguments.checkpoints)
    checkpoint, selector, evidence = joined(checkpoints)
    with replacing(out) as file:
        file.write(write_checkpoint(checkpoint))
    robots = {
        n: {"steps": each["steps"], "experts": each["experts"]} for n, each in evidence.items()
    }
    best = selector.best() if robots else None
    return {"out": str(out), "robots": robots, "best": best, "warnings": warnings}


def show(result: dict[str, Any]) -> None:
    rows = [
        [name, f"{own['steps']:,}", ", ".join(own["experts"])]
        for name, own in result["robots"].items()
    ]
    print_table([["Robot", "Steps", "Experts tried"], *rows])
    for note in result["warnings"]:
        print(f"Warning: {note}")
    print(f"\nWrote {result['out']}. Give it to a robot as checkpoint.initial.")
