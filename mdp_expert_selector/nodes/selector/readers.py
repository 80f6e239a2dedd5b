"""From a message to the value of a reward term, or the reading of a situation's feature."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mdp_expert_selector.control.config import DEFAULT_FIELD, FeatureConfig, TermConfig
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.errors import InputError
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


class TermReader(NamedTuple):
    read: Callable[[Any], float]
    bits: int = 0
    """The size of the field, if it is an integer."""


def term_reader(term: TermConfig, kind: str) -> TermReader:
    data = fields(type_of(term.label, kind)).get(DEFAULT_FIELD)
    has_no_value = term.field == DEFAULT_FIELD and (data is None or "string" in data.kind)
    is_own_vector = term.absolute and _axes(kind)
    if has_no_value and term.mode == "events" and not is_own_vector:
        return TermReader(lambda _: 1.0)
    path = _path(term, kind, lambda each: is_number(each) or (term.absolute and bool(_axes(each))))
    if axes := _axes(path.kind):
        return TermReader(lambda message: math.hypot(*_coordinates(path.read(message), axes)))
    bits = re.fullmatch(r"u?int(\d+)", path.kind.replace("octet", "uint8"))
    size = abs if term.absolute else float
    return TermReader(lambda m: size(as_number(path.read(m))), int(bits[1]) if bits else 0)


def ends_episode(simulator_reward: Any) -> bool:
    return bool(simulator_reward.vector.y or simulator_reward.vector.z)


def feature_reader(feature: FeatureConfig, kind: str) -> Callable[[Any], Reading]:
    path = _path(
        feature, kind, lambda each: is_number(each) or "string" in each or bool(_axes(each))
    )
    is_text, axes = "string" in path.kind, _axes(path.kind)[:2]
    subject = f"{feature.label}.resolution must be {{}}, because {feature.field} is a {path.kind}"
    if feature.is_label and (axes or path.kind in REALS):
        raise InputError(subject.format("above 0, such as 2.0 for cells of that size"))
    if not feature.is_label and (is_text or path.kind == "boolean"):
        raise InputError(subject.format("0"))
    if axes:
        return lambda message: _coordinates(path.read(message), axes)
    if not feature.is_label:
        return lambda message: (as_number(path.read(message)),)
    label: Callable[[Any], Reading] = (
        str if is_text else bool if path.kind == "boolean" else _integer
    )
    return lambda message: None if (value := path.read(message)) is None else label(value)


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
    axes = [axis for axis in "xyzw" if axis in members and members[axis] in _REAL_FIELDS]
    return "".join(axes) if axes in (["x", "y"], ["x", "y", "z"]) else ""


def _coordinates(point: Any, axes: str) -> tuple[float, ...]:
    return tuple([math.nan if point is None else float(getattr(point, axis)) for axis in axes])


def _integer(value: Any) -> int:
    return value[0] if isinstance(value, bytes) else int(value)


_REAL_FIELDS = [(kind, "") for kind in REALS]
