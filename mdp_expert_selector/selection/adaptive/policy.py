"""From beliefs to a choice: the highest upper bound, and for how long.

In each situation one expert is the *leader*, and the others are *rivals*. A rival drives when its
bound is the highest. It also gets a *trial* now and then, because it may have improved, or may need
long to get going, and no bound would show that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf, log, sqrt
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.beliefs import OVERDUE, SituationBeliefs
from mdp_expert_selector.selection.adaptive.conditions import Alarm
from mdp_expert_selector.selection.adaptive.fit import LONG_STAY
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.adaptive.slumps import Slumps
from mdp_expert_selector.selection.adaptive.trials import Rivals, Trial, TrialSchedule
from mdp_expert_selector.selection.strategy import Choice, Reason

LEAST_WIDTH, EXPLORATION = 0.35, 0.7  # a bound is mean + √(k v), with k = 0.35 + 0.7 ln(v / v₀)
SHOWN = 1.5  # standard errors by which an expert must beat the incumbent, to lead
SURE, CLOSE = 2.0, 0.1  # standard errors; and a negligible fraction of the range of the means

FIRST_LOOK, SHORTEST, LONGEST = 4, 6, 16  # steps of a stretch
SETTLING = 0.8  # times the fourth root of the run's age: a bias matters more as the noise shrinks
PART_OF_VISIT = 5  # at most one step in this many of a visit is given up for settling

GAIN = 2.5  # times `SituationBeliefs.spread`; what a better expert might gain per step
STEP_TRIAL, EPISODE_TRIAL = 24, 4  # the assumed length of a trial; an episode cannot be cut short


def leader_of(place: SituationBeliefs, available: Sequence[str], has_budget: bool = False) -> str:
    """The expert with the highest lower bound, of those that are shown to beat the incumbent.

    Under a trial budget the incumbent is the baseline. Otherwise it is the best expert under the
    most driven condition. So a change that makes all experts equal, as when the robot parks, does
    not change the leader.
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


def _incumbent(place: SituationBeliefs, available: Sequence[str]) -> str | None:
    return max(available, key=place.before.__getitem__) if place.before else None


def is_sure(place: SituationBeliefs, best: str, available: Sequence[str]) -> bool:
    """Whether the evidence rules out that another expert is much better."""
    beliefs = place.experts
    means = [beliefs[name].mean for name in available]
    enough = beliefs[best].mean + CLOSE * (max(means) - min(means))
    return all(
        beliefs[name].mean + SURE * sqrt(beliefs[name].variance + beliefs[best].variance) < enough
        for name in available
        if name != best
    )


def bounds(place: SituationBeliefs, available: Sequence[str]) -> dict[str, float]:
    """Upper confidence bounds. Each widens with its variance relative to the smallest variance."""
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


class ChoiceInputs(NamedTuple):
    """What a choice is made from."""

    place: SituationBeliefs
    available: Sequence[str]
    """Two or more."""
    leader: str
    driver: str
    now: int
    situations: int
    """The number of situations, times the number of robots that run trials in them."""
    ceiling: Callable[[], float]
    """The most that any expert could earn per step."""


@dataclass
class Policy:
    schedule: TrialSchedule = field(default_factory=TrialSchedule)
    slumps: Slumps = field(default_factory=Slumps)
    trial: Trial | None = None
    next_look: int = 0
    """The step at which to look for a due trial again."""

    def choose(self, scene: ChoiceInputs, is_episodic: bool) -> Choice:
        place, available, leader, driver, now, _, _ = scene
        if trial := self.trial:
            if trial.goes_on and trial.choice.expert == driver != leader and driver in available:
                return Choice(*trial.choice)
            self.trial = None
        found, reason = bounds(place, available), Reason.BOUND
        best = max(found, key=found.__getitem__)
        if self.slumps.latest:
            self.slumps.shift(found, now)
            if best != (best := max(found, key=found.__getitem__)):
                reason = Reason.SLUMP
        if best != leader:
            return Choice(best, reason)
        # Where visits are long, run the leader between trials, so each starts from a normal state.
        if now >= self.next_look and (driver == leader or place.stay < LONG_STAY):
            self.next_look = now + (1 if is_episodic else LONGEST)
            self.trial = self._due_trial(scene, is_episodic)
        return Choice(*self.trial.choice) if self.trial else Choice(leader, Reason.LEADS)

    def _due_trial(self, scene: ChoiceInputs, is_episodic: bool) -> Trial | None:
        place, available, leader, _, now, situations, ceiling = scene
        gain, best = GAIN * place.spread, place.experts[leader]
        means = {name: place.experts[name].mean for name in available if name != leader}
        rivals = Rivals(means, best.mean, min(gain, max(gain / 10, ceiling() - best.level)))
        length = EPISODE_TRIAL if is_episodic else min(max(place.stay, LONGEST), STEP_TRIAL)
        steps = situations * (length + self.schedule.habits_of(leader).warm_up)
        trial = self.schedule.short_trial(rivals, _incumbent(place, available), steps, now)
        if trial and is_episodic:
            trial.ahead = 0.0
        if trial or is_episodic or place.stay < LONG_STAY:
            return trial
        return self.schedule.long_trial(rivals, now)

    def plan(
        self, place: SituationBeliefs, expert: str, turn: int, visit: int, now: int
    ) -> tuple[int, int]:
        """How many of the next stretch's steps are for settling, and its whole length.

        `turn` and `visit` are the steps already driven in this turn and in this visit.
        """
        stay, steps = place.stay, place.experts[expert].steps
        if stay < PART_OF_VISIT:
            return 0, SHORTEST
        warm_up = self.schedule.habits_of(expert).warm_up
        settling = max(0, int(min(SETTLING * now**0.25 + warm_up, stay / PART_OF_VISIT)) - turn)
        if self.trial and not self.trial.steps_left:
            steps = 0.0
        length = settling + int(min(LONGEST, max(SHORTEST, steps / 2)))
        if visit < stay < visit + length + SHORTEST + 4:  # Let it finish the visit.
            length = max(length, int(1.5 * stay) - visit)
        return settling, length

    def needs(self, place: SituationBeliefs, expert: str, visit: int) -> bool:
        """Whether a trial says little unless the expert finishes its visit."""
        belief = place.experts[expert]
        is_indirect = belief.indirect_variance * belief.pace**2 > 10 * belief.level_variance
        return is_indirect and 0 < visit < OVERDUE * place.stay and place.stay < LONG_STAY

    def enter(self) -> None:
        """Call this when the robot enters another situation."""
        self.trial = None
        self.slumps.latest.clear()

    def learn(self, turn: Turn, miss: float, steps: int, place: SituationBeliefs, now: int) -> None:
        """Record a stretch in a long visit. `miss` is its level minus the expected level."""
        self.slumps.add(turn.expert, miss, steps, now, place.spread)
        habits = self.schedule.habits_of(turn.expert)
        habits.longest_turn = max(habits.longest_turn, turn.steps)

    def follow(self, change: Alarm, turn: Turn) -> None:
        """React to a detected change. A fall restarts the trial schedule. A rise that begins late
        in a long trial shows how many steps the expert needs to warm up."""
        self.slumps.latest.clear()
        is_long_trial = self.trial and self.trial.choice.reason is Reason.LONG_TRIAL
        if change.is_fall:
            self.schedule.since, self.schedule.long_trial_cost = change.began, 0.0
        elif is_long_trial and turn.steps - change.steps > 2 * LONGEST:
            self.schedule.habits_of(turn.expert).warm_up = turn.steps - change.steps
