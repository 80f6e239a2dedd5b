"""What the robot knows of where it is, as the caller gives it and as strategies take it."""

from __future__ import annotations

import reprlib
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import Form, MalformedError
from mdp_expert_selector.validation.settings import as_python

Label = str | bool | int | None
"""The value of one feature. None means that it is unknown."""
Situation = tuple[Label, ...]

BLIND: Situation = ()
"""The situation of a robot that knows none of its features."""
MAX_FEATURES = 16
MAX_LABEL_LENGTH = 1000
LARGEST_LABEL = 2**63


class _WithBools(tuple[Label, ...]):
    """To Python, True is 1. As labels they differ."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: Any) -> bool:
        return tuple.__eq__(self, other) is True and [*map(type, self)] == [*map(type, other)]

    def __ne__(self, other: Any) -> bool:
        return not self == other


def typed(labels: Situation) -> Situation:
    """Make a situation from labels that are already validated, keeping True apart from 1."""
    return _WithBools(labels) if bool in map(type, labels) else labels


def as_situation(given: Any) -> Situation:
    """Check a label, or a tuple of them.

    >>> as_situation("aisle"), as_situation([12, 7]), as_situation((None, None))
    (('aisle',), (12, 7), ())
    """
    labels = given if type(given) in (tuple, _WithBools) else (given,)
    if not _are_labels(labels):
        plain = as_python(given)
        labels = tuple(plain) if isinstance(plain, list) else (plain,)
        if not _are_labels(labels):
            raise InputError(
                f"a situation is a label or a tuple of up to {MAX_FEATURES} labels, which "
                f"{reprlib.repr(given)} is not. A label is text of up to {MAX_LABEL_LENGTH:,} "
                "characters, a bool, a 64-bit integer, or None if it is unknown. "
                "Cut real numbers into cells, as in int(x // 2)"
            )
    return BLIND if labels.count(None) == len(labels) else typed(labels)


def _are_labels(labels: tuple[Any, ...]) -> bool:
    for label in labels:
        kind = type(label)
        if kind is int:
            if not -LARGEST_LABEL <= label < 2 * LARGEST_LABEL:
                return False
        elif kind is str:
            if len(label) > MAX_LABEL_LENGTH:
                return False
        elif kind is not bool and label is not None:
            return False
    return len(labels) <= MAX_FEATURES


def _read(data: Any) -> Situation:
    if type(data) is not list or not _are_labels(tuple(data)):
        raise MalformedError("a situation", data)
    return typed(tuple(data))


SITUATION: Form[Situation] = Form(_read, list)
