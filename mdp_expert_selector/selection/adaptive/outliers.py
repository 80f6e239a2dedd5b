"""Telling a sensor's glitch from a rare, real reward: the real one happens again.

A reward far outside all that were seen counts as the nearest that was. The rest is held back, and
paid in full once rewards of its size have come on another occasion.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from mdp_expert_selector.selection.situation import Situation

STEP_OCCASION, EPISODE_OCCASION = 50, 2  # the most rewards in a row that are one occasion
LEAST_SEEN = 20  # rewards; before that the range means little
REACH = 1000.0  # one width of the range is believed at once, and each occasion multiplies that
MOST_OCCASIONS = 3  # after these, any reward is believed that is not always the same number
SIMILAR = 10.0  # rewards within this factor of each other are of one kind
ABSURD = 20.0  # widths; an unrepeated reward this far out has spoiled all that was learned with it
MAX_HELD = 256  # several occasions' worth


class Held(NamedTuple):
    occasion: int
    situation: Situation
    expert: str
    reward: float
    counted: float


@dataclass
class Edge:
    """The top of the range of rewards. For the bottom, they are negated."""

    record: float = -1e300
    repeated: float = -1e300
    """The highest that was reached on two occasions."""
    occasion: int = 0
    """When the record's began."""

    def add(self, reward: float, now: int, span: int) -> None:
        if now - self.occasion >= span:
            self.repeated = max(self.repeated, min(self.record, reward))
            if reward > self.record:
                self.occasion = now
        self.record = max(self.record, reward)


class Verdict(NamedTuple):
    reward: float
    """What counts now."""
    released: tuple[Held, ...] = ()
    spoiled: bool = False
    """Whether a glitch was counted before there was a range to tell it by."""


@dataclass
class Outliers:
    top: Edge = field(default_factory=Edge)
    bottom: Edge = field(default_factory=Edge)
    held: list[Held] = field(default_factory=list)
    low: float = 1.0
    high: float = -1.0
    """Rewards from `low` to `high` need no `screen`. At first there are none."""

    def screen(
        self, reward: float, now: int, span: int, situation: Situation, expert: str
    ) -> Verdict:
        """`span` is the most rewards that one occasion lasts."""
        had_range, nearest = self.low < self.high, self._nearest(reward)
        if had_range and reward != nearest and not self._is_believable(reward, now - span):
            last = self.held[-1].occasion if self.held else -span
            held = Held(last if now - last < span else now, situation, expert, reward, nearest)
            self.held = [*self.held[1 - MAX_HELD :], held]
            return Verdict(nearest)
        self.top.add(reward, now, span)
        self.bottom.add(-reward, now, span)
        low, high = -self.bottom.repeated, self.top.repeated
        if not had_range and (now < max(2 * span, LEAST_SEEN) or low >= high):
            return Verdict(reward)
        self.low, self.high = low, high
        if had_range:
            return Verdict(reward, self._release())
        spoiled = self._disown_glitches(situation, expert)
        return Verdict(self._nearest(reward), spoiled=spoiled)

    def likely(self) -> list[Held]:
        """Those that are held back, but would be believed if their like came once more."""
        width = self.top.record + self.bottom.record
        return [held for held in self.held if abs(held.reward - held.counted) <= REACH * width]

    def _nearest(self, reward: float) -> float:
        return min(max(reward, -self.bottom.record), self.top.record)

    def _is_believable(self, reward: float, before: int) -> bool:
        nearest = self._nearest(reward)
        similar = [
            held
            for held in self.held
            if held.occasion <= before
            and 1 / SIMILAR < (held.reward - nearest) / (reward - nearest) < SIMILAR
        ]
        occasions = len({held.occasion for held in similar})
        if occasions >= MOST_OCCASIONS and any(held.reward != reward for held in similar):
            return True  # It is no error code, such as the largest float: those never vary.
        width = self.top.record + self.bottom.record
        return abs(reward - nearest) <= width * math.pow(REACH, min(occasions, MOST_OCCASIONS))

    def _release(self) -> tuple[Held, ...]:
        low, high = -self.bottom.record, self.top.record
        low, high = 2 * low - high, 2 * high - low
        released = tuple(held for held in self.held if low <= held.reward <= high)
        self.held = [held for held in self.held if not low <= held.reward <= high]
        return released

    def _disown_glitches(self, situation: Situation, expert: str) -> bool:
        for edge, sign in ((self.top, 1), (self.bottom, -1)):
            if edge.record - edge.repeated > ABSURD * (self.high - self.low):
                reward, edge.record = sign * edge.record, edge.repeated
                self.held.append(Held(edge.occasion, situation, expert, reward, reward))
        return bool(self.held)
