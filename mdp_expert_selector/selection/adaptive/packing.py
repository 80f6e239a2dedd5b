"""Pickling a dataclass as the arguments that make it, which is several times as fast."""

from __future__ import annotations

from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

T = TypeVar("T", bound=Any)


def packable(kind: T) -> T:
    values = attrgetter(*(field.name for field in fields(kind)))
    kind.__reduce__ = lambda self: (kind, values(self))
    return kind
