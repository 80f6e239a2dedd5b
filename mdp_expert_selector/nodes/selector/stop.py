"""Telling whether a command of any type is a stop, by comparing it with `action.stop`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message

from mdp_expert_selector.files.typed import parse_yaml
from mdp_expert_selector.nodes.common.messages import fields

FieldAddress = tuple[str | int, ...]
"""The names and indices that lead to a value."""


class StopPattern:
    """Compares the fields that `typed`, the text of `action.stop`, names. If none, compares all."""

    def __init__(self, stop: Any, typed: str = "") -> None:
        stop = deserialize_message(serialize_message(stop), type(stop))  # at the wire's precision
        self._named = [p for p in _named(parse_yaml(typed)) if p and "header" not in p] or [()]
        self.values = {p: value for place in self._named for p, value in _values(stop, place)}
        """The values of a stop, by the address of their field."""
        self._may_be_nan = {place for place, value in _values(stop, ()) if value != value}

    def matches(self, command: Any) -> bool:
        found = [pair for place in self._named for pair in _values(command, place)]
        return len(found) == len(self.values) and all(
            value == (wanted := self.values.get(place)) or (value != value and wanted != wanted)
            for place, value in found
        )

    def allows(self, command: Any) -> bool:
        """Whether the command is finite, apart from NaN in fields where the stop has NaN too."""
        return bool(self._may_be_nan) and all(
            math.isfinite(value) or (value != value and place in self._may_be_nan)
            for place, value in _values(command, ())
            if isinstance(value, float)
        )


def _named(typed: Any, place: FieldAddress = ()) -> Iterator[FieldAddress]:
    if isinstance(typed, dict):
        for name, value in typed.items():
            yield from _named(value, (*place, *name.split(".")))
    elif isinstance(typed, list) and typed and isinstance(typed[0], dict):
        for index, item in enumerate([*typed, None]):  # A further item makes it no stop.
            yield from _named(item, (*place, index))
    else:
        yield place


def _values(message: Any, place: FieldAddress) -> Iterator[tuple[FieldAddress, Any]]:
    """The address and value of every field at or under `place`, outside headers."""
    try:
        for step in place:
            message = getattr(message, step) if isinstance(step, str) else message[step]
    except IndexError:
        return
    yield from _flattened(message, place)


def _flattened(value: Any, place: FieldAddress) -> Iterator[tuple[FieldAddress, Any]]:
    if hasattr(value, "get_fields_and_field_types"):
        for name in fields(value.__class__).keys() - {"header"}:
            yield from _flattened(getattr(value, name), (*place, name))
    elif hasattr(value, "__len__") and not isinstance(value, (str, bytes)):
        for index, item in enumerate(value.tolist() if hasattr(value, "tolist") else value):
            yield from _flattened(item, (*place, index))
    else:
        yield place, value
