"""Leaving an expert while it does badly, if bad spells are seen to last.

What the robot is not told of, such as the floor, still shows in the reward. As far as one tick
foretells the next, the latest tilts its expert's bound for a while.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from mdp_expert_selector.selection.adaptive.pace import TICK

FADE = 100.0  # steps; a spell is forgotten in about ten seconds at 10 Hz
LARGEST = 1.2  # standard deviations of the stretches; one bump is no spell
PRIOR_TICKS = 16  # the correlation counts half once it rests on this many
TICKS_KEPT = 1000  # half an hour at 10 Hz, so the correlation follows a new site or task
DAMPING = 0.7  # part of a slump is shared by all experts, and no switch cures that


@dataclass
class Slump:
    latest: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By expert: how far it was from its mean, per step, and when."""
    ticks: float = 0.0
    products: float = 0.0
    squares: float = 0.0

    def add(self, expert: str, deviation: float, steps: int, now: int, spread: float) -> None:
        limit = LARGEST * math.sqrt(spread)
        deviation = min(limit, max(-limit, deviation))
        before, when = self.latest.get(expert, (0.0, 0))
        if steps >= TICK and when == now - steps:
            keep = 1 - 1 / TICKS_KEPT
            self.ticks = keep * self.ticks + 1
            self.products = keep * self.products + before * deviation
            self.squares = keep * self.squares + (before * before + deviation * deviation) / 2
        if steps < TICK:
            before *= math.exp((when + steps - now) / FADE)
            deviation = before + (deviation - before) * steps / TICK
        self.latest[expert] = (deviation, now)

    def tilts(self, now: int) -> dict[str, float]:
        """What to add to each bound. The correlation is squared, since a switch takes a tick."""
        if self.products <= 0:
            return {}
        correlation = self.products / self.squares * self.ticks / (self.ticks + PRIOR_TICKS)
        return {
            expert: DAMPING * correlation * correlation * deviation * math.exp((when - now) / FADE)
            for expert, (deviation, when) in self.latest.items()
        }
