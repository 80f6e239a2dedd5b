"""Print the Gittins indices of a chain, or a table of Bernoulli indices."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import count, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("chain", nargs="?", type=Path, help="a chain in a YAML file")
    source.add_argument(
        "--bernoulli",
        type=count(251),
        nargs="?",
        const=8,
        metavar="N",
        help="a table for α and β from 1 to N (default: 8)",
    )
    parser.add_argument("--discount", type=float, help="default: the file's, or 0.99 for a table")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.gittins import arm_indices, bernoulli_table, load_chain

    if arguments.chain:
        states, arm = load_chain(arguments.chain, arguments.discount)
        indices = dict(zip(states, arm_indices(arm).tolist(), strict=True))
        return {"discount": arm.discount, "indices": indices}
    discount = 0.99 if arguments.discount is None else arguments.discount
    counts = range(arguments.bernoulli)
    table = bernoulli_table(2 * counts[-1], discount)
    rows = [[float(table[wins + losses][wins]) for losses in counts] for wins in counts]
    return {"discount": discount, "table": rows}


def show(result: dict[str, Any]) -> None:
    if "indices" in result:
        rows = [[state, f"{index:.7g}"] for state, index in result["indices"].items()]
        print_table([["State", "Index"], *rows])
    else:
        print("α \\ β" + "".join(f"{beta + 1:8}" for beta in range(len(result["table"]))))
        for alpha, row in enumerate(result["table"], start=1):
            print(f"{alpha:5}" + "".join(f"{index:8.4f}" for index in row))
    print(f"\nIn reward per step, at discount {result['discount']:g}.")
