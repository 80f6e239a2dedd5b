"""An expert as a table from observations to actions, as users write it in YAML."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdp_expert_selector.errors import InputError, located, unknown
from mdp_expert_selector.files.typed import cells, mapping, number, read_yaml, section
from mdp_expert_selector.mdp.sampling import sampler
from mdp_expert_selector.validation.arrays import distributions

Key = tuple[float, ...]


@dataclass(frozen=True)
class Table:
    fields: list[str]
    """The fields of the observation whose values select a row."""
    actions: dict[str, dict[str, Any]]
    """The fields of each action's message."""
    rows: dict[Key | None, Callable[[], str]]
    """Each row draws an action's name. The row of None is the default."""

    def action(self, key: Key) -> str:
        row = self.rows.get(key) or self.rows.get(None)
        if row is None:
            raise InputError(f"the table has no row for {key}, and no default")
        return row()


def load_table(path: Path, generator: random.Random) -> Table:
    keys = ("observation", "actions", "rows", "default")
    with located(path):
        file = section(read_yaml(path), keys, required=keys[:3])
        with located("observation"):
            fields = cells(file["observation"])
        if not fields or not all(map(_is_text, fields)):
            raise InputError("observation must list fields of the message, such as [point.x]")
        with located("actions"):
            actions = {name: mapping(value) for name, value in mapping(file["actions"]).items()}
        rows: dict[Key | None, Callable[[], str]] = {}
        for label, entry in mapping(file["rows"]).items():
            with located(f"row {label!r}"):
                key = tuple(map(number, cells(label)))
                if len(key) != len(fields) or key in rows:
                    raise InputError(f"a row is named once, by the values of {', '.join(fields)}")
                rows[key] = _row(entry, actions, generator)
        if "default" in file:
            with located("default"):
                rows[None] = _row(file["default"], actions, generator)
        return Table(fields, actions, rows)


def _row(entry: Any, actions: Mapping[str, Any], generator: random.Random) -> Callable[[], str]:
    typed = {entry: "1"} if _is_text(entry) else mapping(entry)
    for name in typed:
        if name not in actions:
            raise unknown("action", name, actions)
    chances = distributions("probabilities", [number(text) for text in typed.values()])
    return sampler(list(typed), chances.tolist(), generator)


def _is_text(value: Any) -> bool:
    return isinstance(value, str)
