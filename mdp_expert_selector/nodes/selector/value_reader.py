"""From a serialized message to one value, for terms, features and locks alike.

It reads the field, gives special values their meaning, and applies the test if there is one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from mdp_expert_selector.control.config import DEFAULT_FIELD, InputConfig
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.cdr import field_reader, several_fields_reader
from mdp_expert_selector.nodes.common.messages import (
    REALS,
    FieldPath,
    UnknownFieldError,
    field_path,
    fields,
    is_number,
    is_text,
    leaves,
    message_type,
)
from mdp_expert_selector.nodes.selector import conventions
from mdp_expert_selector.nodes.selector.inputs import type_of
from mdp_expert_selector.nodes.selector.utm import utm
from mdp_expert_selector.nodes.selector.value_tests import make_test

GPS = "sensor_msgs/NavSatFix"
MOST_CHOICES = 20

Read = Callable[[bytes], Any]


class ValueReader:
    """`read` gives a bool, a number, a text, or the coordinates of a point.

    It gives None if the message has no usable value, and `fault` then says why.

    Args:
        fits: Whether a field of some type would do, if there is no test.
        is_switch: Whether an index past the end of a list reads as false.
        absolute: Take the size of a number, or the length of a vector.
    """

    def __init__(
        self,
        config: InputConfig,
        kind: str,
        fits: Callable[[str], bool],
        is_switch: bool = False,
        absolute: bool = False,
    ) -> None:
        self.fault = self.warning = ""
        self.untested: Any = None
        """The latest value, or list of them, before the test."""
        self._message, self._field = type_of(config.label, kind), config.field
        self._absolute, self._is_switch = absolute, is_switch or config.has_test
        self.path = path = self._find(config, kind, fits)
        self._guards: list[tuple[Read, conventions.Guard]] = []
        self._limits: Read | None = None
        self._is_list, self._is_fraction = path.is_list, False
        self._read, owner = self._reader(kind.replace("/msg/", "/"))
        self._test = None
        if config.has_test:
            is_length = absolute and bool(axes_of(path.kind))
            self._test = make_test(config, "double" if is_length else path.kind, owner)
        elif path.is_list and path.kind != "boolean" and "/" not in path.kind:
            raise InputError(
                f"{config.label}.field has [*], so it needs a test that an item may pass: "
                f"{config.label}.equals, .above or .below"
            )
        self.kind = "boolean" if self._test or path.is_list else path.kind
        """The type of the value that `read` returns."""

    def read(self, data: bytes) -> Any:
        for read, guard in self._guards:
            if (others := read(data)) and guard.is_void(*others):
                return self._void(guard.why)
        try:
            value = self._read(data)
        except LookupError:
            self.untested = []
            return False if self._is_switch else self._void(f"the message has no {self._field}")
        if value is None:
            return self._void("its message cannot be read")
        if self._is_list:
            return self._any_passes(value, data)
        if self._limits and (limits := self._limits(data)):
            value = conventions.as_range(value, *limits)
            value = value if self._test else conventions.as_distance(value, *limits)
        if self._absolute:
            value = math.hypot(*value) if type(value) is tuple else abs(value)
        self.untested = value
        if type(value) is float:
            if value != value or not (self._test or math.isfinite(value)):
                return self._void(f"{self._field} is {'NaN' if value != value else 'infinite'}")
            if self._is_fraction and not 0 <= value <= 1.05:
                self.warning = f"{self._field} is {value:.4g}, but is meant to run from 0 to 1"
        elif type(value) is tuple and not math.isfinite(sum(value)):
            return self._void("its position is NaN or infinite")
        return self._test(value) if self._test else value

    def _any_passes(self, items: list[Any], data: bytes) -> Any:
        if self._limits and (limits := self._limits(data)):
            items = [conventions.as_range(item, *limits) for item in items]
        self.untested = items = list(map(abs, items)) if self._absolute else items
        if any(map(self._test or bool, items)):
            return True
        if items and all(item != item for item in items):
            return self._void(f"every item of {self._field} is NaN, or outside its limits")
        return False

    def _void(self, why: str) -> Any:
        self.fault = why

    def _find(self, config: InputConfig, kind: str, fits: Callable[[str], bool]) -> FieldPath:
        """Without a field, a message that is itself a point or a vector will do."""

        def will_do(each: str) -> bool:
            is_plain = is_number(each) or is_text(each)
            return is_plain or (self._absolute and fits(each)) if config.has_test else fits(each)

        if config.field == DEFAULT_FIELD and will_do(whole := kind.replace("/msg/", "/")):
            return FieldPath((), whole)
        try:
            path = field_path(self._message, config.field)
            if (
                will_do(path.kind)
                if not path.is_list
                else not (config.has_test and "/" in path.kind)
            ):
                return path
            fault = f"{config.field} is a {path.kind}."
        except UnknownFieldError as error:
            fault = error.fault
        except InputError as error:
            fault = f"{error}."
        choices = [name for name, each in leaves(self._message) if will_do(each)]
        listed = ", ".join(choices[:MOST_CHOICES]) + (
            ", ..." if len(choices) > MOST_CHOICES else ""
        )
        cure = f"Choose from: {listed}" if choices else "It has no field that would do"
        if config.label.startswith("reward") and not choices:
            cure += f"; to count its messages, set {config.label}.mode to events"
        if not config.has_test and config.label.startswith("lock"):
            cure += f". Or test it with {config.label}.equals, .above or .below"
        raise InputError(f"{config.label}.field of {kind}: {fault} {cure}")

    def _reader(self, kind: str) -> tuple[Read, Any]:
        """Returns the field's reader and its message class. Also sets up the `conventions`."""
        path, owner, axes = self.path, self._message, axes_of(self.path.kind)
        steps = path.steps + ((("latitude", None),) if path.kind == GPS else ())
        for depth, (name, _) in enumerate(steps):
            owner, within = message_type(kind), FieldPath(steps[:depth], kind)
            for guard in conventions.GUARDS.get(kind, ()) if not within.is_list else ():
                if name in guard.guarded:
                    self._guards.append((self._beside(within, guard.others), guard))
            if (limits := conventions.RANGES.get((kind, name))) and not within.is_list:
                self._limits = self._beside(within, limits)
            self._is_fraction = (kind, name) in conventions.FRACTIONS
            kind = fields(owner)[name].kind
        if path.is_list or not axes:
            return field_reader(self._message, path, raises=True), owner
        read = self._beside(path, axes)
        return (lambda data: (at := read(data)) and utm(*at)) if path.kind == GPS else read, owner

    def _beside(self, within: FieldPath, names: list[str]) -> Read:
        inner = [field_path(message_type(within.kind), name) for name in names]
        paths = [FieldPath(within.steps + each.steps, each.kind) for each in inner]
        return several_fields_reader(self._message, paths)


def axes_of(kind: str) -> list[str]:
    """The coordinate fields of a point or vector type. Empty for any other type."""
    if kind == GPS:
        return ["latitude", "longitude"]
    members = fields(message_type(kind)) if "/" in kind else {}
    reals = {name for name, field in members.items() if field.kind in REALS and not field.array}
    axes = [axis for axis in "xyzw" if axis in reals]
    return axes if axes in (["x", "y"], ["x", "y", "z"]) else []
