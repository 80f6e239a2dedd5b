"""Leaving an expert during a *slump*, a period of low reward, if slumps are seen to last.

What the robot is not told of, such as the floor, still shows in the reward. The latest
stretch shifts its expert's bound for a while, as far as one stretch has predicted the next.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import exp

SLUMP = 0.55  # below 1, since part of a slump is shared by all experts, and no switch cures that
SLUMP_STEPS = 100  # a slump is forgotten in about ten seconds at 10 Hz
FULL_STRETCH = 16  # steps; a shorter stretch counts in proportion


@dataclass
class Slumps:
    latest: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By expert: how far its level was from its mean, and when."""
    products: float = 0.0
    squares: float = 0.0

    def add(self, expert: str, miss: float, steps: int, now: int, spread: float) -> None:
        miss = max(-2 * spread, min(2 * spread, miss))  # One mishap is not a slump.
        before, when = self.latest.get(expert, (0.0, 0))
        if steps < FULL_STRETCH:
            before *= exp((when + steps - now) / SLUMP_STEPS)
            miss = before + (miss - before) * steps / FULL_STRETCH
        elif when == now - steps:
            self.products += before * miss
            self.squares += (before * before + miss * miss) / 2
        self.latest[expert] = (miss, now)

    def shift(self, found: dict[str, float], now: int) -> None:
        """Shift the bounds in `found`. The correlation is squared, as a switch takes a stretch."""
        for expert, (miss, when) in self.latest.items() if self.products > 0 else ():
            if expert in found:
                lasting = (self.products / self.squares) ** 2 * exp((when - now) / SLUMP_STEPS)
                found[expert] += SLUMP * lasting * miss
