"""Rebuilding a strategy's dataclasses from saved JSON, trusting none of it."""

from __future__ import annotations

import dataclasses
import functools
import math
import typing
from typing import Any

_field_types = functools.cache(typing.get_type_hints)


def rebuild(kind: Any, data: Any) -> Any:
    """The inverse of `dataclasses.asdict`. Raises ValueError if the data does not fit the type."""
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = _field_types(kind)
        if isinstance(data, dict) and data.keys() == fields.keys():
            return kind(**{name: rebuild(field, data[name]) for name, field in fields.items()})
    elif typing.get_origin(kind) is list:
        if isinstance(data, list):
            return [rebuild(typing.get_args(kind)[0], item) for item in data]
    elif kind is float:
        if type(data) in (int, float) and math.isfinite(data):
            return float(data)
    elif type(data) is kind and (kind is not int or data >= 0):  # integers here are counts
        return data
    raise ValueError(f"expected {kind.__name__}, found {str(data)[:40]}")
