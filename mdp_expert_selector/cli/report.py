"""Say from a bag whether the selector helped, and which expert is best where."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import assignments, print_table, say
from mdp_expert_selector.cli.what_if import add_set, print_what_if
from mdp_expert_selector.cli.where import print_where


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a rosbag2 folder, or one .mcap or .db3 file. One may be of the baseline alone"
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help=about)
    parser.add_argument("--map", type=Path, metavar="MAP.yaml", help="a Nav2 map to draw over")
    parser.add_argument("--baseline", default="", metavar="NAME", help="default: the first expert")
    parser.add_argument("--out", type=Path, help="the HTML page (default: NAME-report.html)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the blocks as CSV")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.analysis.report import ReportOptions, write_report

    typed = assignments(arguments.set)
    options = ReportOptions(arguments.out, arguments.csv, arguments.baseline, typed, arguments.map)
    return write_report(arguments.bags, options)


def show(result: dict[str, Any]) -> None:
    from mdp_expert_selector.analysis import tables, words

    if len(result["selectors"]) > 1:
        terms = [f"  {line}" for line in words.by_term(result["baseline"])]
        say(
            words.overall_headline(result), *terms, words.pooled(result) if result["pooled"] else ""
        )
    for summary in result["selectors"]:
        terms = [f"  {line}" for line in words.by_term(summary["baseline"])]
        say(words.headline(summary["baseline"], summary["per"]), *terms, *words.basis(summary))
        warnings, where = [f"Warning: {note}" for note in summary["gaps"]], summary["where"]
        say(words.scope(summary), *warnings, words.best(summary) if summary["steps"] else "")
        if not summary["steps"]:
            continue
        if where:
            print_where(where, list(summary["experts"]), summary["unit"])
            say(*words.where_notes(where))
        for table in filter(None, (tables.experts(summary), tables.terms(summary))):
            print_table(table)
            print()
        caveat = words.NO_RANKING if summary["by_situation"] else ""
        say(caveat, words.trials(summary), words.regret(summary))
        if table := tables.incidents(summary):
            print_table(table)
            print()
    print_what_if(result["what_if"])
    for note in result["damage"]:
        print(f"Warning: {note}")
    print(f"Report: {result['page']}")
