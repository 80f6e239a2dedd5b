"""An arm, as users write it in YAML."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.files.typed import cells, number, read_yaml, rows, section
from mdp_expert_selector.gittins.semi_markov import Arm

MAX_FILE_STATES = 1000


def load_chain(path: Path, discount: float | None = None) -> tuple[list[str], Arm]:
    """The names of the states, and the arm. A discount given here replaces the file's."""
    keys = ("transitions", "rewards", "discount", "states", "durations")
    with located(path):
        file = section(read_yaml(path), keys, required=keys[: 3 if discount is None else 2])
        with located("transitions"):
            transitions = _matrix(rows(file["transitions"]))
        size = len(transitions)
        with located("rewards"):
            rewards = _numbers(file["rewards"], size)
        with located("durations"):
            durations = _numbers(file.get("durations", ["1"] * size), size)
        with located("discount"):
            discount = number(file["discount"]) if discount is None else discount
        with located("states"):
            names = _cells(file.get("states", [str(state + 1) for state in range(size)]), size)
            if not all(isinstance(name, str) for name in names) or len(set(names)) < size:
                raise InputError("each state needs a name of its own")
        return names, Arm.of(transitions, rewards, discount, durations)


def _matrix(lines: list[Any]) -> list[list[float]]:
    if not 0 < len(lines) <= MAX_FILE_STATES:
        raise InputError(f"a file holds 1 to {MAX_FILE_STATES} states, not {len(lines)}")
    matrix = []
    for row, line in enumerate(lines, start=1):
        with located(f"row {row}"):
            matrix.append(_numbers(line, len(lines)))
    return matrix


def _numbers(line: Any, size: int) -> list[float]:
    values = []
    for column, cell in enumerate(_cells(line, size), start=1):
        try:
            values.append(number(cell))
        except InputError as error:
            raise InputError(f"entry {column}: {error}") from None
    return values


def _cells(line: Any, size: int) -> list[Any]:
    found = line if isinstance(line, list) and len(line) == size else cells(line)
    if len(found) != size:
        hint = "Write decimals with a point" if len(found) > size else "Put commas between them"
        raise InputError(f"has {len(found)} entries, but transitions has {size} rows. {hint}")
    return found
