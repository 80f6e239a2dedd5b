"""A colour and a short sign for each expert, in the report, the terminal and RViz."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

# Okabe and Ito's colours, which colour-blind readers can tell apart, with a dark grey for black.
COLOURS = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#404040")
SURE_SIZE, UNSURE_SIZE = 0.96, 0.56  # of a cell, for the square that shows its best expert
DARK = ("#0072b2", "#404040")


class Badge(NamedTuple):
    colour: str
    sign: str

    @property
    def ink(self) -> str:
        """The colour in which the sign can be read."""
        return "#ffffff" if self.colour in DARK else "#000000"


def badges(experts: Sequence[str]) -> dict[str, Badge]:
    """The sign is the initial or, if two share one, the number. Past eight, colours recur."""
    signs = [name[:1].upper() for name in experts]
    if len(set(signs)) < len(signs) or not all(sign.isalnum() for sign in signs):
        signs = [str(number + 1) for number in range(len(experts))]
    return dict(zip(experts, map(Badge, cycle(COLOURS), signs), strict=True))
