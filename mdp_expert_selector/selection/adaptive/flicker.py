"""Ignoring brief changes of situation, once the labels have been seen to flicker.

A *blip* leaves a situation and is back within a few steps. Following a misread label costs two
switches, and cuts a visit in pieces. But a blip may be real. So blips are ignored only when they
are common and their reward looks like that of *home*, the situation that was left.
"""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.beliefs import Beliefs
from mdp_expert_selector.selection.situation import BLIND, Situation

LONGEST_BLIP = 5  # steps; also the most by which a real change is ever delayed
COMMON = 0.3  # the part of all changes that blips must make up
LEAST_CHANGES = 10  # a few early blips prove nothing
CHANGES_KEPT = 400  # changes of label; some minutes, so that a repaired sensor is trusted again
LARGEST = 20.0  # caps one blip's part in `like_home`, so that one bump does not decide
MOSTLY_HOME = 0.2  # with sparse rewards, blips are ignored if they take under this share of time


@dataclass(slots=True)
class Flicker:
    seen: Situation = BLIND
    seen_since: int = 0
    home: Situation = BLIND
    """The latest situation that lasted."""
    left_home: int = 0
    earned: float = 0.0
    """The reward since the step `left_home`. The strategy adds to it."""
    changes: float = 0.0
    steps: float = 0.0
    blips: float = 0.0
    blip_steps: float = 0.0
    like_home: float = 0.0
    """By how much the blips' rewards were nearer to what is usual at home, in squared distance."""

    def see(self, situation: Situation, now: int, beliefs: Beliefs | None, driver: str) -> None:
        """Take a situation that differs from the one before."""
        keep, away = 1 - 1 / CHANGES_KEPT, now - self.left_home
        self.changes = keep * self.changes + 1
        self.steps = keep * self.steps + now - self.seen_since
        self.blips *= keep
        self.blip_steps *= keep
        if self.seen == self.home or now - self.seen_since > LONGEST_BLIP:
            self.home, self.left_home, self.earned = self.seen, now, 0.0
        elif situation == self.home and 0 < away <= LONGEST_BLIP:
            self.blips += 1
            self.blip_steps += away
            if beliefs and driver in beliefs.overall.experts:
                self._judge(beliefs, driver, away)
        self.seen, self.seen_since = situation, now

    def is_doubtful(self, now: int, reward_says_little: bool) -> bool:
        """Whether the label may still be a misreading: it has lasted under twice the usual blip."""
        lasted = now - self.seen_since
        if 2 * self.blips <= COMMON * (self.changes + LEAST_CHANGES):
            return False
        if now - self.left_home >= LONGEST_BLIP or lasted * self.blips >= 2 * self.blip_steps:
            return False
        if reward_says_little:
            return self.blip_steps < MOSTLY_HOME * self.steps
        return self.like_home > 0

    def _judge(self, beliefs: Beliefs, driver: str, steps: int) -> None:
        home, there = (beliefs.at(each).experts[driver].level for each in (self.home, self.seen))
        nearer = (home - there) * (2 * self.earned - (home + there) * steps)
        nearer = max(-LARGEST, min(LARGEST, nearer / beliefs.overall.spread**2))
        self.like_home = (1 - 2 / CHANGES_KEPT) * self.like_home + nearer
