"""`equals`, `above` and `below`: what makes a field's value a true or a false."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mdp_expert_selector.control.config import InputConfig
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.files.typed import number
from mdp_expert_selector.nodes.common.messages import is_number, is_text
from mdp_expert_selector.record.legend import spelling


def make_test(config: InputConfig, kind: str, owner: Any) -> Callable[[Any], bool]:
    """Make the test for a field of type `kind`. `owner` is the message class with that field."""
    label, field = config.label, config.field
    if is_text(kind) or kind == "boolean":
        if config.equals == "":
            raise InputError(f"{field} is a {kind}, so test it with {label}.equals")
        wanted = spelling(str(config.equals))
        if kind == "boolean" and wanted not in ("true", "false"):
            raise InputError(f"{label}.equals must be true or false, because {field} is a boolean")
        return lambda value: spelling(value) == wanted
    if not is_number(kind):
        raise InputError(f"{label}: {field} is a {kind}, and only a number or a text can be tested")
    equals, above, below = (
        _limit(f"{label}.{key}", getattr(config, key), kind, owner)
        for key in ("equals", "above", "below")
    )
    if equals is not None:
        if kind not in ("float", "double") and equals != int(equals):
            raise InputError(f"{label}.equals must be a whole number, because {field} is a {kind}")
        return lambda value: bool(value == equals)
    if above is None or below is None:
        return (lambda value: value < below) if above is None else lambda value: value > above
    if above >= below:
        raise InputError(f"{label}.above must be less than {label}.below, or nothing could pass")
    return lambda value: bool(above < value < below)


def _limit(name: str, given: Any, kind: str, owner: Any) -> float | None:
    """A test's limit, at the field's precision. `given` may name a constant of the message."""
    if given == "":
        return None
    constants = {
        key: value
        for key in dir(owner)
        if key.isupper() and not key.startswith("_")
        if isinstance(value := getattr(owner, key), (int, float, bytes))
    }
    value = constants.get(str(given).strip().upper(), given)
    if isinstance(value, (str, bool)):
        with located(name):
            try:
                value = number(str(value))
            except InputError as error:
                listed = f". Give a number, or one of {', '.join(constants)}" if constants else ""
                raise InputError(f"{error}{listed}") from None
    value = ord(value) if isinstance(value, bytes) else value
    return float(np.float32(value)) if kind == "float" and math.isfinite(value) else value
