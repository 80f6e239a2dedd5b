"""Leaving an expert while it does badly, if bad spells are seen to last.

What the robot is not told of, such as the floor, still shows in the reward. As far as one stretch
foretells the next, the latest shifts its expert's bound for a while.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import exp

SLUMP = 0.55  # part of a bad spell is shared by all experts, and no switch cures that
SLUMP_STEPS = 100  # a spell is forgotten in about ten seconds at 10 Hz
FULL_STRETCH = 16  # steps; a shorter one says that much less


@dataclass
class Slumps:
    latest: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By expert: how far its level was from its mean, and when."""
    products: float = 0.0
    squares: float = 0.0

    def add(self, expert: str, miss: float, steps: int, now: int, spread: float) -> None:
        miss = max(-2 * spread, min(2 * spread, miss))  # One mishap is no spell.
        before, when = self.latest.get(expert, (0.0, 0))
        if steps < FULL_STRETCH:
            before *= exp((when + steps - now) / SLUMP_STEPS)
            miss = before + (miss - before) * steps / FULL_STRETCH
        elif when == now - steps:
            self.products += before * miss
            self.squares += (before * before + miss * miss) / 2
        self.latest[expert] = (miss, now)

    def shift(self, found: dict[str, float], now: int) -> None:
        """The correlation is squared, since a switch takes a stretch to show."""
        for expert, (miss, when) in self.latest.items() if self.products > 0 else ():
            if expert in found:
                lasting = (self.products / self.squares) ** 2 * exp((when - now) / SLUMP_STEPS)
                found[expert] += SLUMP * lasting * miss
