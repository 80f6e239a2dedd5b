"""A state machine that is nothing but its table."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Generic, TypeVar

AnyState = TypeVar("AnyState", bound=Enum)
Trigger = TypeVar("Trigger", bound=Enum)


class Machine(Generic[AnyState, Trigger]):
    """A trigger that the table does not list for the present state does nothing."""

    def __init__(self, start: AnyState, table: Mapping[tuple[AnyState, Trigger], AnyState]) -> None:
        self.state = start
        self._table = table

    def fire(self, trigger: Trigger) -> bool:
        """Take the transition, and say whether there was one."""
        target = self._table.get((self.state, trigger))
        self.state = target or self.state
        return target is not None
