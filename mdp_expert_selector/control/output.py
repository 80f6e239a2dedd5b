"""All that `control` can do to the robot."""

from __future__ import annotations

from typing import Protocol

Command = tuple[bytes, bool]
"""A message that is ready for the output, and whether it is a stop."""


class Output(Protocol):
    def forward(self, command: bytes, source: str) -> None:
        """Send the command of an expert or a lock."""

    def stop(self) -> None:
        """Send the command that stops the robot."""

    def announce(self, driver: str) -> None:
        """Say who drives: the name of an expert or a lock, or "" for nobody."""
