"""Say from a bag which expert is best, and when and why the selector switched."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="a rosbag2 folder, or one .mcap or .db3 file")
    parser.add_argument("--out", type=Path, help="the HTML page (default: NAME-report.html)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the blocks as CSV")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.report import write_report

    return write_report(arguments.bag, arguments.out, arguments.csv)


def show(result: dict[str, Any]) -> None:
    from mdp_expert_selector.analysis.pooled import pooled_sentence
    from mdp_expert_selector.analysis.summary import caveat, conclusion, regret_sentence, table

    for note in result["damage"]:
        print(f"Warning: {note}")
    for summary in result["selectors"]:
        steps, switches = summary["steps"], sum(summary["switches"].values())
        print(f"{summary['selector']} with {summary['strategy']}: ", end="")
        print(f"{steps:,} {summary['unit']}s, {switches:,} switches\n")
        print_table(table(summary))
        print()
        for note in summary["gaps"]:
            print(f"Warning: {note}")
        print(
            *filter(None, [conclusion(summary), caveat(summary), regret_sentence(summary)]),
            "",
            sep="\n",
        )
    if result["pooled"]:
        print(pooled_sentence(result), end="\n\n")
    print(f"Report: {result['page']}")
