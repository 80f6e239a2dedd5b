"""The error that users can fix, and the wording that its messages share."""

from __future__ import annotations

import difflib
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

IN_UBUNTU = ("zstandard", "lz4")


class InputError(ValueError):
    """Bad input. The message says what to fix, and is shown without a traceback."""


def printable(text: str) -> str:
    """Text from a file, with what could command a terminal written out, as in \\x1b."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among the known ones, with the likely intention."""
    choices = [printable(choice) for choice in known]
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return InputError(
        f"unknown {what} {name!r}.{guess(name, choices)} Choose from: {listed or '(none)'}"
    )


def guess(name: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefix any input error raised inside with the place that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def require(module: str, extra: str = "") -> None:
    """Stop with the command that installs a module, if it is missing."""
    if importlib.util.find_spec(module) is None:
        cure = f'In a checkout of mdp_expert_selector, run: pip install ".[{extra}]"'
        if not extra:  # Ubuntu's pip refuses to install outside a virtual environment.
            by_apt = f"sudo apt install python3-{module}, or " if module in IN_UBUNTU else ""
            cure = f"Run: {by_apt}in a virtual environment: pip install {module}"
        raise InputError(f"this needs the Python package {module!r}. {cure}")
