"""Noticing that an expert no longer earns what it did, and where.

Each reward's distance from its expert's mean goes into a *tick*. CUSUM tests sum the ticks of all
places together, so that a change over many small cells is seen as soon as one in a single zone.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.cusum import Driver, Excursion, LongRunVariance
from mdp_expert_selector.selection.adaptive.pace import TICK

MATTERS = 0.6  # of the experts' standard deviation; a smaller change is unlikely to reorder them
LEAST_DRIFT = 0.05  # standard deviations of a tick, so that every excursion ends
# Times ln t. An alarm needs more proof where a false one would cost more.
FALL_DOUBT, RISE_DOUBT, EXIT_DOUBT = 1.3, 1.1, 0.7
HEAD_START = 20  # steps added to t, so that the first alarms need some proof too


class Kind(Enum):
    LEADER_FELL = "leader fell"
    LEADER_ROSE = "leader rose"
    RIVAL_ROSE = "rival rose"


class Change(NamedTuple):
    kind: Kind
    drivers: list[Driver]
    """Those that show it."""
    steps: int
    """How many of their steps ago it began."""


@dataclass(slots=True)
class Tick:
    """Sums by driver, and their steps."""

    parts: dict[Driver, float] = field(default_factory=dict)
    steps: int = 0

    def add(self, driver: Driver, amount: float, steps: int) -> None:
        self.parts[driver] = self.parts.get(driver, 0.0) + amount
        self.steps += steps


@dataclass
class Changes:
    of_leaders: Tick = field(default_factory=Tick)
    of_rivals: Tick = field(default_factory=Tick)
    noise: LongRunVariance = field(default_factory=LongRunVariance)
    leader_fall: Excursion = field(default_factory=Excursion)
    leader_rise: Excursion = field(default_factory=Excursion)
    rival_rise: Excursion = field(default_factory=Excursion)
    of_exits: Tick = field(default_factory=Tick)
    exit_noise: LongRunVariance = field(default_factory=LongRunVariance)
    exit_fall: Excursion = field(default_factory=Excursion)

    def add(self, driver: Driver, is_rival: bool, residual: float, steps: int) -> int:
        """Take what some steps earned above the driver's mean. Returns the tick's steps so far."""
        (self.of_rivals if is_rival else self.of_leaders).add(driver, residual, steps)
        return self.of_leaders.steps + self.of_rivals.steps

    def test(self, between_experts: float, now: int) -> Change | None:
        """Close the tick. `between_experts` is the standard deviation of their means."""
        leaders, rivals = self.of_leaders, self.of_rivals
        self.of_leaders, self.of_rivals, steps = Tick(), Tick(), leaders.steps + rivals.steps
        doubt = math.log(now + HEAD_START)
        if self.of_exits.steps >= TICK and (change := self._test_exits(doubt)):
            return change
        self.noise.add(sum(leaders.parts.values()) + sum(rivals.parts.values()), steps)
        if (variance := self.noise.value()) is None:
            return None
        drift = max(MATTERS * between_experts, LEAST_DRIFT * math.sqrt(variance / steps))
        for kind, excursion, tick, sign, times in (
            (Kind.LEADER_FELL, self.leader_fall, leaders, -1, FALL_DOUBT),
            (Kind.LEADER_ROSE, self.leader_rise, leaders, 1, RISE_DOUBT),
            (Kind.RIVAL_ROSE, self.rival_rise, rivals, 1, RISE_DOUBT),
        ):
            goes_on = tick.steps and excursion.add(tick.parts, tick.steps, sign, drift)
            if goes_on and excursion.is_beyond(variance, times * doubt):
                change = Change(kind, excursion.most_to_blame(), excursion.steps)
                excursion.clear()
                return change
        return None

    def _test_exits(self, doubt: float) -> Change | None:
        """Each place may pay as it always did, while its leader now leads to worse ones."""
        tick, fall, self.of_exits = self.of_exits, self.exit_fall, Tick()
        self.exit_noise.add(sum(tick.parts.values()), tick.steps)
        if (variance := self.exit_noise.value()) is None:
            return None
        fall.add(tick.parts, tick.steps, -1, LEAST_DRIFT * math.sqrt(variance / tick.steps))
        if not fall.is_beyond(variance, EXIT_DOUBT * doubt):
            return None
        # The h of each place on the way rests on the others', so none is spared.
        change = Change(Kind.LEADER_FELL, list(fall.parts), fall.steps)
        for excursion in (fall, self.leader_fall, self.leader_rise, self.rival_rise):
            excursion.clear()
        return change
