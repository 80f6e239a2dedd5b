"""All that `control` can do to the robot."""

from __future__ import annotations

from typing import Protocol


class Output(Protocol):
    def forward(self, command: bytes) -> None:
        """Send an expert's command."""

    def stop(self) -> None:
        """Send the command that stops the robot."""

    def announce(self, driver: str) -> None:
        """Say who drives: an expert's name, or "" for nobody."""
