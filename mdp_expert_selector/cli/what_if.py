"""`--set` on the commands that read what was learned, and its answer in the terminal."""

from __future__ import annotations

import argparse
from typing import Any

from mdp_expert_selector.cli.terminal import left_out, print_table, say

MOST_ROWS = 20
HELP = "what if a weight, a cap, an expert's not_in, or its enabled had this value? May be repeated"


def add_set(parser: argparse.ArgumentParser, text: str = HELP) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=text)


def print_what_if(what_if: dict[str, Any] | None) -> None:
    from mdp_expert_selector.analysis import tables, words

    if what_if is None:
        return
    print()
    say(words.what_if(what_if))
    if changed := what_if["changed"]:
        print_table(tables.changed_hands(what_if, MOST_ROWS))
        print()
        say(left_out(len(changed), MOST_ROWS, "situations"))
    print_table(tables.forecast(what_if))
    say(words.FORECAST)
