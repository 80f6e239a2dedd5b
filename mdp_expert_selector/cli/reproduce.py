"""Run the paper's experiments, and draw its figures."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.simulate import interval
from mdp_expert_selector.cli.terminal import count, print_table, progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    default = "default: %(default)s"
    parser.add_argument("--out", type=Path, default=Path("runs/paper"), metavar="DIR", help=default)
    parser.add_argument("--runs", type=count(1000), default=10, help=default)
    parser.add_argument(
        "--blocks",
        type=count(3900),
        default=2000,
        help=f"in Figure 4; Figure 5 has five times as many ({default})",
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.experiments.paper import reproduce

    arguments.out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Reproducing") as progress:
        figures = reproduce(arguments.out, progress, arguments.runs, arguments.blocks)
    return {**figures, "out": str(arguments.out)}


def show(result: dict[str, Any]) -> None:
    columns = {
        "Steady reward": "{steady_reward:.4f}",
        "Gap": "{gap:.4f}",
        "K by eigenvalue": "{k_by_eigenvalue:.0f}",
        "K by modulus": "{k_by_modulus:.0f}",
        "Least C": "{least_c:.2f}",
        "Least K": "{least_k:.1f}",
    }
    rows = [
        [name, *(form.format(**expert) for form in columns.values())]
        for name, expert in result["experts"].items()
    ]
    print_table([["Expert", *columns], *rows])
    print(
        "\nProposition 4 needs T0 ≥ {k_of_2:,} with K = 2, T0 ≥ {k_by_modulus:,} with K by "
        "modulus, and T0 ≥ {least_k:,} with the least K.\n".format(
            **result["least_initial_horizon"]
        )
    )
    rows = [
        [
            first,
            interval(r["block_regret"]),
            interval(r["step_regret"]),
            f"{r['step_regret']['at']:,}",
        ]
        for first, r in result["figure4"].items()
    ]
    print_table([["T0", "Regret over blocks", "Regret over steps", "Steps"], *rows])
    before, after = result["figure5"]["before_change"], interval(result["figure5"]["block_regret"])
    print(f"\nFigure 5: regret over blocks is {before:.1f} at the change, and {after} at the end.")
    print(f"Figures and CSV: {result['out']}")
