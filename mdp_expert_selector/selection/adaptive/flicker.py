"""Riding out labels that flicker, once they are seen to.

A *blip* leaves a situation and is back within a few steps. Following it would cost two switches
and cut a visit in pieces. While blips are rare, every new situation counts at once.
"""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.situation import BLIND, Situation

LONGEST_BLIP = 5  # steps; also the most by which a real change is ever delayed
COMMON = 0.3  # the part of all changes that blips must make up
LEAST_CHANGES = 10  # a few early blips prove nothing
MEMORY = 200  # changes


@dataclass
class Flicker:
    seen: Situation = BLIND
    seen_since: int = 0
    home: Situation = BLIND
    """The latest situation that lasted."""
    left_home: int = 0
    changes: float = 0.0
    blips: float = 0.0
    blip_steps: float = 0.0

    def see(self, situation: Situation, now: int) -> None:
        """Take a situation that differs from the one before."""
        keep = 1 - 1 / MEMORY
        self.changes = keep * self.changes + 1
        self.blips *= keep
        self.blip_steps *= keep
        if self.seen == self.home or now - self.seen_since > LONGEST_BLIP:
            self.home, self.left_home = self.seen, now
        elif situation == self.home and now - self.left_home <= LONGEST_BLIP:
            self.blips += 1
            self.blip_steps += now - self.left_home
        self.seen, self.seen_since = situation, now

    def is_doubtful(self, now: int) -> bool:
        """Whether what is seen may yet be a blip: it has lasted under twice their mean length."""
        lasted = now - self.seen_since
        return (
            2 * self.blips > COMMON * (self.changes + LEAST_CHANGES)
            and lasted < LONGEST_BLIP
            and lasted * self.blips < 2 * self.blip_steps
        )
