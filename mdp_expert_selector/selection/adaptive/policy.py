"""From beliefs to a choice: the highest upper bound, and for how long.

In each situation one expert is the *leader*, and the others are *rivals*. A rival drives when its
bound is the highest. It also gets a *trial* now and then, because it may have improved, or may need
long to get going, and no bound would show that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import exp, inf, log, sqrt
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.beliefs import OVERDUE, Outcome, Place
from mdp_expert_selector.selection.adaptive.conditions import Change
from mdp_expert_selector.selection.adaptive.fit import LONG_STAY
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.strategy import Choice, Reason

LEAST_WIDTH, EXPLORATION = 0.35, 0.7  # a bound widens with the log of how much less is known
LOYALTY = 0.05  # spreads; a switch costs something, so the driver wins near ties
SHOWN = 1.2  # standard errors by which an expert must beat the incumbent, to lead
SURE, CLOSE = 2.0, 0.1  # standard errors; and the part of the experts' span that is no matter

FIRST_LOOK, SHORTEST, LONGEST = 4, 6, 16  # steps of a stretch
SETTLING = 0.8  # times the fourth root of the run's age: a bias matters more as the noise shrinks
PART_OF_VISIT = 5  # at most one step in this many of a visit is given up for settling

GAIN = 2.5  # spreads; what a better expert might gain per step. Gaps are measured in this
LEAST_GAP, LARGEST_GAP, GAP_POWER = 0.1, 3.0, 2.5
SPACING = 4.0  # a rival waits this times √(age · rivals · situations · cost) steps for a trial
FIRST_RETRY = 50  # steps; a leader that a change has deposed is tried each time the age doubles
HEAD_START = 5.0  # steps' worth of gain that a trial may lose before it is ended
LONG_TRIAL, LONG_TRIAL_GROWTH = 300, 5  # steps; and times the expert's longest turn so far
LONG_TRIAL_BUDGET, MATURE_AGE = 7.0, 20_000  # together they may cost this times √(age · rivals)

SLUMP, SLUMP_STEPS = 0.55, 100  # how much of a bad spell is the expert's own, and how soon it fades


def leader_of(place: Place, available: Sequence[str], has_budget: bool = False) -> str:
    """The expert with the highest lower bound, of those that are shown to beat the incumbent.

    Under a budget that is the baseline. Otherwise it is whoever is best under the usual condition,
    so a change that levels all experts, as when the robot parks, leaves the leader as it was.
    """
    first = available[0] if has_budget else _incumbent(place, available)
    beliefs, best, highest = place.experts, first or available[0], -inf
    incumbent = beliefs[first] if first else None
    for name in available:
        belief = beliefs[name]
        if (lower := belief.mean - sqrt(belief.variance)) > highest and (
            incumbent is None
            or belief.mean - incumbent.mean > SHOWN * sqrt(belief.variance + incumbent.variance)
        ):
            best, highest = name, lower
    return best


def _incumbent(place: Place, available: Sequence[str]) -> str | None:
    return max(available, key=place.before.__getitem__) if place.before else None


def is_sure(place: Place, best: str, available: Sequence[str]) -> bool:
    """Whether the evidence rules out that another expert is much better."""
    beliefs = place.experts
    means = [beliefs[name].mean for name in available]
    enough = beliefs[best].mean + CLOSE * (max(means) - min(means))
    return all(
        beliefs[name].mean + SURE * sqrt(beliefs[name].variance + beliefs[best].variance) < enough
        for name in available
        if name != best
    )


def bounds(place: Place, available: Sequence[str]) -> dict[str, float]:
    """Doubt is measured against the best known expert, since only differences matter."""
    beliefs, found = place.experts, {}
    least = min([beliefs[name].variance for name in available])
    for name in available:
        belief = beliefs[name]
        width = LEAST_WIDTH + EXPLORATION * log(belief.variance / least)
        square = width * max(belief.variance - belief.penalty_variance, 0.0)
        if belief.penalty:
            square += belief.hope(sqrt(width)) ** 2
        found[name] = belief.mean + sqrt(square)
    return found


def long_trial_budget(rivals: int, age: int) -> float:
    """In steps' worth of gain. At first it is cut, since short trials have more to find."""
    return LONG_TRIAL_BUDGET * sqrt(max(rivals, 0) * age * min(1, age / MATURE_AGE))


@dataclass
class Slumps:
    """What the robot is not told of, such as the floor, still shows in the reward. As far as one
    stretch is seen to foretell the next, the latest shifts its expert's bound for a while."""

    latest: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By expert: how far its level was from its mean, and when."""
    products: float = 0.0
    squares: float = 0.0

    def add(self, expert: str, miss: float, steps: int, now: int, spread: float) -> None:
        miss = max(-2 * spread, min(2 * spread, miss))  # One mishap is no spell.
        before, when = self.latest.get(expert, (0.0, 0))
        if steps < LONGEST:
            before *= exp((when + steps - now) / SLUMP_STEPS)
            miss = before + (miss - before) * steps / LONGEST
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


@dataclass
class Habits:
    """What the policy knows of one expert."""

    last_trial: int = 0
    longest_turn: int = 0
    warm_up: int = 0
    """The steps that it was seen to need to get going."""


@dataclass
class Trial:
    reason: Reason
    steps_left: int
    """It lasts for at least these, and then for as long as it is `ahead` of the leader."""
    ahead: float
    to_beat: float


class Scene(NamedTuple):
    """What a choice is made from."""

    place: Place
    available: Sequence[str]
    leader: str
    driver: str
    now: int
    situations: int
    ceiling: Callable[[], float]
    """The most that any expert could earn per step."""


@dataclass
class Policy:
    habits: dict[str, Habits] = field(default_factory=dict)
    slumps: Slumps = field(default_factory=Slumps)
    trial: Trial | None = None
    since: int = 0
    """The step at which the leader last fell. Trials thin out with the age since then."""
    long_trial_cost: float = 0.0
    next_look: int = 0
    """The step at which to look for a due trial again."""

    def habits_of(self, expert: str) -> Habits:
        return self.habits.get(expert) or self.habits.setdefault(expert, Habits())

    def choose(self, scene: Scene, gives_trials: bool) -> Choice:
        place, available, leader, driver, now, _, _ = scene
        if trial := self.trial:
            if driver != leader and driver in available and (trial.steps_left or trial.ahead > 0):
                return Choice(driver, trial.reason)
            self.trial = None
        found, reason = bounds(place, available), Reason.BOUND
        if driver in found:
            found[driver] += LOYALTY * place.spread
        best = max(found, key=found.__getitem__)
        if self.slumps.latest:
            self.slumps.shift(found, now)
            if best != (best := max(found, key=found.__getitem__)):
                reason = Reason.SLUMP
        if best != leader:
            return Choice(best, reason)
        # Where stays are long, the leader drives between two trials, so that each starts alike.
        if gives_trials and now >= self.next_look and (driver == leader or place.stay < LONG_STAY):
            self.next_look = now + LONGEST
            if rival := self._due_trial(scene):
                return rival
        return Choice(leader, Reason.LEADS)

    def plan(self, place: Place, expert: str, turn: int, visit: int, now: int) -> tuple[int, int]:
        """The steps for settling, and those of the whole stretch, after some of turn and visit."""
        stay, steps = place.stay, place.experts[expert].steps
        warm_up = habits.warm_up if (habits := self.habits.get(expert)) else 0
        settling = max(0, int(min(SETTLING * now**0.25 + warm_up, stay / PART_OF_VISIT)) - turn)
        if self.trial and not self.trial.steps_left:
            steps = 0.0
        length = settling + int(min(LONGEST, max(SHORTEST, steps / 2)))
        if visit < stay < visit + length + 10:  # Let it finish the visit.
            length = max(length, int(1.5 * stay) - visit)
        return settling, length

    def learn(self, turn: Turn, outcome: Outcome, steps: int, place: Place, now: int) -> None:
        if trial := self.trial:
            trial.steps_left = max(0, trial.steps_left - steps)
            trial.ahead += (outcome.worth - trial.to_beat) * steps
        if place.stay >= LONG_STAY:
            self.slumps.add(turn.expert, outcome.level, steps, now, place.spread)
            habits = self.habits_of(turn.expert)
            habits.longest_turn = max(habits.longest_turn, turn.steps)

    def needs(self, place: Place, expert: str, visit: int) -> bool:
        """Whether a trial says little unless the expert finishes its visit."""
        belief = place.experts[expert]
        is_indirect = belief.indirect_variance * belief.pace**2 > 10 * belief.level_variance
        return is_indirect and 0 < visit < OVERDUE * place.stay

    def follow(self, change: Change, expert: str, turn: int) -> None:
        """A rise that begins well into a long trial is no change, but a slow start."""
        self.slumps.latest.clear()
        if change.is_fall:
            self.since, self.long_trial_cost = change.began, 0.0
        elif (
            self.trial
            and self.trial.reason is Reason.LONG_TRIAL
            and turn - change.steps > 2 * LONGEST
        ):
            self.habits_of(expert).warm_up = turn - change.steps

    def _due_trial(self, scene: Scene) -> Choice | None:
        """Trials thin out as the root of the age, which balances their cost against that of
        noticing a change late. The further behind a rival is, the longer it waits."""
        place, available, leader, _, now, situations, ceiling = scene
        gain, age, best = GAIN * place.spread, now - self.since, place.experts[leader]
        gain = min(gain, max(LEAST_GAP * gain, ceiling() - best.level))
        gaps = {
            name: min(LARGEST_GAP, max(0.0, best.mean - place.experts[name].mean) / gain)
            for name in available
            if name != leader
        }
        length = min(max(place.stay, 16), 24) + self.habits_of(leader).warm_up
        scale = SPACING * SPACING * age * len(gaps) * situations * length
        trial = Trial(Reason.TRIAL, 0, HEAD_START * gain, best.mean + LEAST_GAP * gain)
        incumbent = _incumbent(place, available)
        for name, gap in gaps.items():
            waited = now - max(self.habits_of(name).last_trial, self.since)
            is_deposed = name == incumbent and waited > max(age / 2, FIRST_RETRY)
            if is_deposed or waited * waited > scale * (gap + LEAST_GAP) ** GAP_POWER:
                self.trial = trial
                return Choice(name, trial.reason)
        if place.stay < LONG_STAY or not gaps:
            return None
        name = min(gaps, key=lambda each: self.habits[each].longest_turn)
        steps = max(LONG_TRIAL, LONG_TRIAL_GROWTH * self.habits[name].longest_turn)
        cost = self.long_trial_cost + steps * (gaps[name] ** 3 + 0.5)
        if cost > long_trial_budget(len(gaps), age):
            return None
        self.long_trial_cost = cost
        self.trial = Trial(Reason.LONG_TRIAL, steps, 0.0, trial.to_beat)
        return Choice(name, Reason.LONG_TRIAL)
