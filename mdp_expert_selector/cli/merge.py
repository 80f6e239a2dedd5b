"""Join robots' checkpoints into one that others can start from, as checkpoint.initial."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import print_table
from mdp_expert_selector.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the result")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.files import replacing
    from mdp_expert_selector.record.checkpoint import write_checkpoint
    from mdp_expert_selector.record.checkpoint_file import read_file
    from mdp_expert_selector.record.joining import joined

    out, checkpoints = arguments.out, {}
    if out.exists() or not out.parent.is_dir():
        raise InputError(f"--out needs a new file in a folder that exists, not {out}")
    for path in arguments.checkpoints:
        try:
            checkpoints[str(path)] = read_file(path)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
    checkpoint, selector = joined(checkpoints)
    with replacing(out) as file:
        file.write(write_checkpoint(checkpoint))
    robots = {
        name: {key: selector.evidence(name)[key] for key in ("steps", "experts")}
        for name in selector.peers
    }
    return {"out": str(out), "robots": robots, "best": selector.best() if robots else None}


def show(result: dict[str, Any]) -> None:
    rows = [
        [name, f"{own['steps']:,}", ", ".join(own["experts"])]
        for name, own in result["robots"].items()
    ]
    print_table([["Robot", "Steps", "Experts tried"], *rows])
    print(f"\nWrote {result['out']}. Give it to a robot as checkpoint.initial.")
