"""A parameter, declared once: its validation, ROS descriptor and row in the docs follow."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.errors import InputError, located, unknown
from mdp_expert_selector.files.typed import number

MAX_NAMES = 256
TOPIC_TOKEN = re.compile(r"(?!.*__)[A-Za-z][A-Za-z0-9_]{0,99}")


@dataclass(frozen=True)
class Setting:
    """One parameter. Its type is that of its default; a tuple stands for a list of names."""

    name: str
    default: bool | int | float | str | tuple[str, ...]
    description: str
    limits: tuple[float, float] = (-1e15, 1e15)
    choices: tuple[str, ...] = ()
    live: bool = False
    of_labels: bool = False
    """Whether a list may also hold bools or integers. They are kept as text."""
    of_numbers: bool = False
    """Whether a list is one of numbers."""
    is_any: bool = False
    """Whether a number or a bool will do as well as a string."""

    @property
    def allowed(self) -> str:
        """The valid values, in words."""
        if isinstance(self.default, bool):
            return "true or false"
        if self.of_numbers:
            return "a list of numbers"
        if self.is_any:
            return "a number, true or false, or a string"
        if isinstance(self.default, tuple):
            return "a list of labels, as in [aisle]" if self.of_labels else "a list of strings"
        if isinstance(self.default, str):
            return " or ".join(self.choices) or "a string"
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.limits[0]:g} to {self.limits[1]:g}"

    def check(self, value: Any) -> Any:
        """The value in this setting's own type, or an error that gives the valid values."""
        kind, value = type(self.default), as_python(value)
        if kind in (int, float):
            if self._is_in_range(value) and (kind is float or value == int(value)):
                return kind(value)
        elif self.of_numbers:
            if isinstance(value, list) and all(map(self._is_in_range, value)):
                return tuple(map(float, value))
        elif self.is_any:
            if isinstance(value, (str, bool)) or self._is_in_range(value):
                return value
        elif kind is tuple:
            items = (str, int) if self.of_labels else str
            if isinstance(value, (list, tuple)) and all(isinstance(item, items) for item in value):
                return tuple(map(str, value))
        elif isinstance(value, kind) and (not self.choices or value in self.choices):
            return value
        hint = ""
        if (
            kind in (str, tuple)
            and not isinstance(value, str)
            and not (self.of_labels or self.of_numbers or self.is_any)
        ):
            hint = " (quote words such as y, n, on and off, which YAML reads as booleans)"
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}{hint}")

    def parse(self, text: Any) -> Any:
        """Like `check`, for a value as typed in a file or on the command line."""
        if isinstance(self.default, bool):
            words = {"true": True, "yes": True, "false": False, "no": False}
            return self.check(words.get(str(text).lower(), text))
        if isinstance(self.default, (int, float)):
            with located(self.name):
                text = number(text)
        return self.check(text)

    def _is_in_range(self, value: Any) -> bool:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        return is_number and self.limits[0] <= value <= self.limits[1]


SEED = Setting("seed", 0, "Seed of the random numbers.", (0, 1e15))


def as_python(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's numbers and lists.

    Left as it is, a float32 would compare as infinite with any limit above 1e38.
    """
    if isinstance(value, (list, tuple)):
        return [as_python(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def by_name(settings: Iterable[Setting]) -> dict[str, Setting]:
    return {setting.name: setting for setting in settings}


def resolve(settings: Iterable[Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value: the given one, checked, or else its default."""
    declared = by_name(settings)
    for name in given:
        if name not in declared:
            raise unknown("parameter", name, declared)
    return {name: s.check(given.get(name, s.default)) for name, s in declared.items()}


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as the dotted names that ROS uses."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        name = f"{prefix}{key}"
        flat.update(flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value})
    return flat


def check_names(what: str, names: Iterable[str]) -> None:
    """The names in our lists become parts of topics and parameters, so ROS limits them."""
    names = list(names)
    if len(names) > MAX_NAMES:
        raise InputError(f"{what} lists {len(names)} names; the limit is {MAX_NAMES}")
    for name in names:
        if not TOPIC_TOKEN.fullmatch(name):
            raise InputError(
                f"{what}: {name!r} is not valid in a topic name. Start with a letter, and use "
                "letters, digits and single underscores"
            )
        if names.count(name) > 1:
            raise InputError(f"{what} lists {name!r} twice")
