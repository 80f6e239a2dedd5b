"""What the commands share: tables, progress, and arguments of the form NAME=VALUE."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from mdp_expert_selector.errors import InputError, printable


def printable_data(data: Any) -> Any:
    """Plain data in which no text, such as a name from a bag, can command the terminal."""
    if isinstance(data, dict):
        return {printable_data(key): printable_data(value) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return list(map(printable_data, data))
    return printable(data) if isinstance(data, str) else data


def print_table(rows: Sequence[Sequence[object]]) -> None:
    console().print(as_table(rows))


def say(*lines: str) -> None:
    """A paragraph of the lines that are not empty. In a terminal they break between words."""
    if text := "\n".join(filter(None, lines)):
        out = console()
        out.print(text + "\n", soft_wrap=not out.is_terminal)


def left_out(known: int, shown: int, things: str) -> str:
    return f"--json has {known - shown:,} more {things}." if known > shown else ""


def as_table(rows: Sequence[Sequence[object]]) -> Table:
    """The first row holds the headings."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in rows[0]:
        table.add_column(str(heading), overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(str, row))
    return table


def console() -> Console:
    """For standard output. It never reads users' text as markup."""
    made = Console(markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = 200
    return made


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On standard error. Yields a function that takes the share done."""
    with Progress(console=Console(stderr=True), auto_refresh=False) as progress:
        task = progress.add_task(label, total=1)
        yield lambda share: progress.update(task, completed=share, refresh=True)


def count(limit: int) -> Callable[[str], int]:
    """An argument that is a whole number from 1 to a limit."""

    def whole_number(text: str) -> int:
        if not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"must be from 1 to {limit:,}, not {text}")
        return int(text)

    return whole_number


def assignments(texts: Sequence[str]) -> dict[str, str]:
    values = {}
    for text in texts:
        name, equals, value = text.replace(":=", "=").partition("=")
        if not equals or name.strip() in values:
            raise InputError(f"--set takes NAME=VALUE, once for each name, not {text!r}")
        values[name.strip()] = value.strip()
    return values
