"""The first steps after a switch show the switch, not the newcomer. They are the switch's cost."""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.pace import TICK, Pace, Terms

SETTLING = 0.7  # times the fourth root of the run's age: a bias matters more as the noise shrinks
LONGEST_SETTLING = 20  # steps; two seconds at 10 Hz
PART_OF_VISIT = 8  # at most one step in this many of a visit is given up
RECOVERY_STEPS = 8  # the span of the running mean that shows a slow starter to be back
NEARLY_BACK = 0.2  # gains
JOLT_STEPS = 12  # what a switch costs shows within this many steps
PRIOR_SWITCHES = 10  # the first few cannot set that cost
HORIZON = 50  # steps; a better expert tends to stay better for this long, even across small cells


def settling_steps(terms: Terms, now: int) -> int:
    """Rare pay may fall in those steps, and then it would be lost."""
    if terms.pay_is_rare or (terms.pace is Pace.VISITS and terms.length <= TICK):
        return 0
    most = terms.length / PART_OF_VISIT if terms.pace is Pace.VISITS else LONGEST_SETTLING
    return int(min(SETTLING * now**0.25, LONGEST_SETTLING, most))


@dataclass(slots=True)
class Recovery:
    """A leader that starts slowly is not scored after a trial until it is back at its level."""

    recent: float
    level: float

    @classmethod
    def toward(cls, mean: float, gain: float) -> Recovery:
        return cls(mean - gain, mean - NEARLY_BACK * gain)

    def is_complete(self, reward: float) -> bool:
        self.recent += (reward - self.recent) / RECOVERY_STEPS
        return self.recent >= self.level


@dataclass
class Jolts:
    """What a switch costs: how far the steps after one fall short of the newcomer's mean."""

    switches: int = 0
    lost: float = 0.0
    steps_left: int = 0
    expected: float = 0.0

    def begin(self, expected: float) -> None:
        self.switches += 1
        self.steps_left, self.expected = JOLT_STEPS, expected

    def add(self, reward: float) -> None:
        self.steps_left -= 1
        self.lost += self.expected - reward

    def per_step(self, stay: float) -> float:
        """By how much a newcomer must be better, to pay for its switch."""
        return max(0.0, self.lost) / (self.switches + PRIOR_SWITCHES) / max(stay, HORIZON)
