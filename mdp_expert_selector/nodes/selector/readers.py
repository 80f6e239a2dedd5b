"""From a serialized message to the value of a term, or the reading of a feature."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mdp_expert_selector.control.config import (
    DEFAULT_FIELD,
    SIMULATOR_REWARD,
    FeatureConfig,
    TermConfig,
)
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.cdr import field_reader
from mdp_expert_selector.nodes.common.messages import (
    REALS,
    FieldPath,
    as_number,
    field_path,
    fields,
    is_number,
    leaves,
    message_type,
)
from mdp_expert_selector.nodes.selector.inputs import type_of

MOST_CHOICES = 20
REAL_FIELDS = [(kind, "") for kind in REALS]


class TermReader(NamedTuple):
    read: Callable[[bytes], float]
    """NaN if the field is absent."""
    bits: int = 0
    """The size of the field, if it is an integer."""


def term_reader(term: TermConfig, kind: str) -> TermReader:
    message = type_of(term.label, kind)
    data = fields(message).get(DEFAULT_FIELD)
    has_no_value = term.field == DEFAULT_FIELD and (data is None or _is_text(data.kind))
    if has_no_value and term.mode == "events" and not (term.absolute and _axes(kind)):
        return TermReader(lambda _: 1.0)
    path = _path(term, kind, lambda each: is_number(each) or (term.absolute and bool(_axes(each))))
    if axes := _axes(path.kind):
        vector = _coordinates(message, path, axes)
        return TermReader(lambda data: math.hypot(*vector(data)))
    bits = re.fullmatch(r"u?int(\d+)", path.kind.replace("octet", "uint8"))
    read, size = field_reader(message, path), abs if term.absolute else float
    return TermReader(lambda data: size(as_number(read(data))), int(bits[1]) if bits else 0)


def episode_end_reader() -> Callable[[bytes], bool]:
    """Whether a simulator's reward has the flag terminated or truncated."""
    message = message_type(SIMULATOR_REWARD)
    flags = _coordinates(message, field_path(message, "vector"), "yz")
    return lambda data: any(abs(flag) > 0 for flag in flags(data))


def feature_reader(feature: FeatureConfig, kind: str) -> Callable[[bytes], Reading]:
    message = type_of(feature.label, kind)
    path = _path(feature, kind, lambda each: is_number(each) or _is_text(each) or bool(_axes(each)))
    axes = _axes(path.kind)[:2]
    subject = f"{feature.label}.resolution must be {{}}, because {feature.field} is a {path.kind}"
    if feature.is_label and (axes or path.kind in REALS):
        raise InputError(subject.format("above 0, such as 2.0 for cells of that size"))
    if not feature.is_label and (_is_text(path.kind) or path.kind == "boolean"):
        raise InputError(subject.format("0"))
    if axes:
        return _coordinates(message, path, axes)
    read = field_reader(message, path)
    return read if feature.is_label else lambda data: (as_number(read(data)),)


def _path(source: TermConfig | FeatureConfig, kind: str, fits: Callable[[str], bool]) -> FieldPath:
    """Without a field, a message that is itself a point or a vector will do."""
    message = type_of(source.label, kind)
    if source.field == DEFAULT_FIELD and fits(kind):
        return FieldPath((), kind)
    try:
        path = field_path(message, source.field)
        if fits(path.kind):
            return path
        fault = f"{source.field} is a {path.kind}"
    except InputError as error:
        fault = str(error).partition(" Choose from:")[0].rstrip(".")
    choices = [name for name, each in leaves(message) if fits(each)]
    listed = ", ".join(choices[:MOST_CHOICES]) + (", ..." if len(choices) > MOST_CHOICES else "")
    cure = f"Choose from: {listed}" if choices else "It has no field that would do"
    if isinstance(source, TermConfig) and not choices:
        cure += f"; to count its messages, set {source.label}.mode to events"
    end = "" if fault.endswith("?") else "."
    raise InputError(f"{source.label}.field of {kind}: {fault}{end} {cure}")


def _axes(kind: str) -> str:
    """Those of a point or a vector, and none for any other type."""
    members = fields(message_type(kind)) if "/" in kind else {}
    axes = [axis for axis in "xyzw" if axis in members and members[axis] in REAL_FIELDS]
    return "".join(axes) if axes in (["x", "y"], ["x", "y", "z"]) else ""


def _coordinates(message: Any, point: FieldPath, axes: str) -> Callable[[bytes], tuple[float, ...]]:
    members = fields(message_type(point.kind))
    paths = [FieldPath((*point.steps, (axis, None)), members[axis].kind) for axis in axes]
    readers = [field_reader(message, path) for path in paths]
    return lambda data: tuple([as_number(read(data)) for read in readers])


def _is_text(kind: str) -> bool:
    return kind.startswith("string") and "/" not in kind
