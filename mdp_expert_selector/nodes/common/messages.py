"""Messages of any type: finding the class, reading and filling fields, describing it in a bag."""

from __future__ import annotations

import functools
import importlib
import math
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from mdp_expert_selector.errors import InputError, guess, located, unknown
from mdp_expert_selector.files.typed import describe, mapping, number
from mdp_expert_selector.validation.declarations import full_type
from mdp_expert_selector.validation.settings import Setting

REALS = ("float", "double")
EVERY = -1
"""The index that is written as [*]."""
MSG_NAMES = {"float": "float32", "double": "float64", "boolean": "bool", "octet": "byte"}


class Field(NamedTuple):
    kind: str
    """The type of the field or, in an array, of its items."""
    array: str
    """As in a .msg file: "", "[]", "[3]" or "[<=3]"."""

    @property
    def is_message(self) -> bool:
        return "/" in self.kind


@functools.cache
def message_type(name: str) -> Any:
    module, _, kind = full_type(name).rpartition("/")
    try:
        if feedback := re.fullmatch(r"(\w+)_Feedback(Message)?", kind):
            package = importlib.import_module(f"{module.partition('/')[0]}.action")
            action = getattr(package, feedback[1])
            found = action.Impl.FeedbackMessage if feedback[2] else action.Feedback
        else:
            found = getattr(importlib.import_module(module.replace("/", ".")), kind)
        fields(found)
    except (ImportError, AttributeError, ValueError, TypeError):
        raise InputError(
            f"there is no message type {name!r}. Write it as geometry_msgs/msg/Twist, and "
            "source the workspace that has it"
        ) from None
    return found


@functools.cache
def fields(kind: Any) -> dict[str, Field]:
    found = {}
    for name, text in kind.get_fields_and_field_types().items():
        if match := re.fullmatch(r"sequence<(.+?)(?:, (\d+))?>", text):
            found[name] = Field(match[1], f"[<={match[2]}]" if match[2] else "[]")
        else:
            item, bracket, size = text.partition("[")
            found[name] = Field(item, bracket + size)
    return found


def has_header(kind: Any) -> bool:
    return next(iter(fields(kind).items()), None) == ("header", Field("std_msgs/Header", ""))


class FieldPath(NamedTuple):
    """A checked path into a message type, such as `pose.position.x`, `data[0]` or `data[*]`."""

    steps: tuple[tuple[str, int | None], ...]
    kind: str
    """The type of the field at the end of the path."""

    @property
    def is_list(self) -> bool:
        return any(index == EVERY for _, index in self.steps)

    def read(self, message: Any) -> Any:
        """None if an array is too short."""
        try:
            for name, index in self.steps:
                message = getattr(message, name)
                message = message if index is None else message[index]
        except IndexError:
            return None
        return message


class UnknownFieldError(InputError):
    def __init__(self, name: str, known: Collection[str], within: str) -> None:
        self.fault = f"unknown field {name!r}.{guess(name, known)}"
        """The message without the choices."""
        error = unknown("field", name, known)
        super().__init__(f"{error} (the fields of {within})" if within else str(error))


def field_path(kind: Any, path: str) -> FieldPath:
    steps: list[tuple[str, int | None]] = []
    field = Field("/", "")
    for part in path.split("."):
        match = re.fullmatch(r"(\w+)(?:\[(\d+|\*)\])?", part.replace(" ", ""))
        known = fields(kind) if field.is_message else {}
        if not match or match[1] not in known:
            raise UnknownFieldError(part, known, ".".join(name for name, _ in steps))
        field = known[match[1]]
        if bool(field.array) != bool(match[2]):
            raise InputError(
                f"{part}: an array needs an index, as in data[0], or [*] for any item; "
                "nothing else has one"
            )
        steps.append((match[1], EVERY if match[2] == "*" else int(match[2]) if match[2] else None))
        kind = message_type(field.kind) if field.is_message else None
    return FieldPath(tuple(steps), field.kind)


def is_number(kind: str) -> bool:
    return bool(re.fullmatch(r"u?int\d+|float|double|boolean|octet", kind))


def is_text(kind: str) -> bool:
    return kind.startswith("string") and "/" not in kind


def as_number(value: Any) -> float:
    """The value of a numeric field; NaN if it is absent."""
    return math.nan if value is None else float(ord(value) if isinstance(value, bytes) else value)


def number_reader(kind: Any, path: str) -> Callable[[Any], float]:
    found = field_path(kind, path)
    if found.is_list or not is_number(found.kind):
        raise InputError(f"{path} is a {found.kind}, not a number")
    return lambda message: as_number(found.read(message))


def leaves(kind: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The path and type of every field outside a header, with the first item for an array."""
    for name, field in fields(kind).items():
        path = prefix + name + ("[0]" if field.array else "")
        if name != "header":
            yield path, field.kind
            if field.is_message:
                yield from leaves(message_type(field.kind), f"{path}.")


def is_finite(message: Any) -> bool:
    for part, name, field in _real_fields(message):
        value = getattr(part, name)
        if not all(map(math.isfinite, value if field.array else [value])):
            return False
    return True


def make_reals_floats(message: Any) -> None:
    """rclpy would send an int or a numpy.float32 in a real field as garbage."""
    for part, name, field in _real_fields(message):
        if not field.array:
            setattr(part, name, float(getattr(part, name)))


def build(kind: Any, typed: Any, allows_nan: bool = False) -> Any:
    """A message from YAML that was read as text. Fields may be nested or dotted."""
    message = kind()
    _fill(message, typed, allows_nan)
    return message


def definition(name: str) -> str:
    """The type and those inside it, in the form that bags call ros2msg."""
    names, texts = [name], []
    for current in names:  # grows as it is walked
        lines = [] if current == name else ["=" * 80, f"MSG: {current}"]
        for member, field in fields(message_type(current)).items():
            kind = re.sub(r"<(\d+)>", r"<=\1", MSG_NAMES.get(field.kind, field.kind))
            lines.append(f"{kind}{field.array} {member}")
            if field.is_message and field.kind not in names:
                names.append(field.kind)
        texts.append("\n".join(lines))
    return "\n".join(texts) + "\n"


def _real_fields(message: Any) -> Iterator[tuple[Any, str, Field]]:
    for name, field in fields(message.__class__).items():
        if field.kind in REALS:
            yield message, name, field
        elif field.is_message and name != "header":
            value = getattr(message, name)
            for part in value if field.array else [value]:
                yield from _real_fields(part)


def _fill(message: Any, typed: Any, allows_nan: bool) -> None:
    known = fields(message.__class__)
    for path, value in mapping(typed).items():
        name, dot, rest = path.partition(".")
        if name not in known:
            raise unknown("field", name, known)
        field = known[name]
        with located(name):
            if field.is_message and not field.array:
                _fill(getattr(message, name), {rest: value} if dot else value, allows_nan)
            elif dot or isinstance(value, list) != bool(field.array):
                raise InputError(f"expected a {field.kind}{field.array}")
            elif not field.array:
                setattr(message, name, _convert(field, value, allows_nan))
            elif field.array[1:-1].isdigit() and len(value) != int(field.array[1:-1]):
                raise InputError(f"expected {field.array[1:-1]} values, not {len(value)}")
            else:
                setattr(message, name, [_convert(field, item, allows_nan) for item in value])


def _convert(field: Field, text: Any, allows_nan: bool) -> Any:
    if field.is_message:
        return build(message_type(field.kind), text, allows_nan)
    if field.kind in REALS:
        is_nan = allows_nan and str(text).strip().lower() in (".nan", "nan")
        return math.nan if is_nan else number(text)
    if match := re.fullmatch(r"(u?)int(\d+)", field.kind):
        size = 2 ** int(match[2])
        low = 0 if match[1] else -size // 2
        return Setting("the value", 0, "", (low, low + size - 1)).parse(text)
    if field.kind == "boolean":
        return Setting("the value", False, "").parse(text)
    if "string" in field.kind and isinstance(text, str):
        return text
    raise InputError(f"{describe(text)} cannot be given for a {field.kind}")
