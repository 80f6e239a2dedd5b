"""What a node tells on its diagnostics."""

from __future__ import annotations

from typing import NamedTuple


class Problem(NamedTuple):
    """Computed from the present state, so that it clears with its cause.

    Its text stays the same while it lasts, so that it is logged once.
    """

    text: str
    is_error: bool = False
