"""What a check has to say."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class InputRow:
    """One input, named by its group of parameters."""

    name: str
    topic: str = ""
    type: str = ""
    rate: float | None = None
    value: str = ""
    per_second: float | None = None
    """What a term adds to the reward."""
    share: float | None = None
    """The size of `per_second`, as a share of the sizes of all terms."""


@dataclass
class Findings:
    inputs: list[InputRow] = field(default_factory=list)
    bans: list[str] = field(default_factory=list)
    """A sentence for each expert that has a `not_in`."""
    output: InputRow = field(default_factory=lambda: InputRow("action"))
    listeners: list[str] = field(default_factory=list)
    checkpoint: list[str] = field(default_factory=list)
    """What a start would keep of what was learned, in sentences."""
    unpublished: list[str] = field(default_factory=list)
    """The inputs that are needed, and have no publisher."""
    errors: list[str] = field(default_factory=list)
    """What would not work, each with its cure."""
    warnings: list[str] = field(default_factory=list)
