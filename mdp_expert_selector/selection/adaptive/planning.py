"""From a choice to its stretch: how long it lasts, and which of its steps are scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.handover import Recovery, settling_steps
from mdp_expert_selector.selection.adaptive.limits import Limits
from mdp_expert_selector.selection.adaptive.pace import TICK, Pace, Terms
from mdp_expert_selector.selection.adaptive.place import Arm, Place
from mdp_expert_selector.selection.adaptive.run import Run, Turn
from mdp_expert_selector.selection.adaptive.stretch import Stretch
from mdp_expert_selector.selection.adaptive.trials import long_trial_steps
from mdp_expert_selector.selection.strategy import Choice, Reason

FIRST = 3  # steps; a first look is short, since the expert may be very bad
SHORTEST, LONGEST = 6, 128  # steps; between them, half as many as the expert has had
OVERDUE = 2  # times the usual visit or wait; then a stuck robot gets a new choice
BRIEF = 40  # steps; a budget goes further in many short trials, unless pay is rare
# In a fleet the first visits wait this much longer: others try the rest, and whole visits say most.
PATIENCE, FEW_VISITS = 2, 2
TRIALS = (Reason.TRIAL, Reason.LONG_TRIAL)


class Scene(NamedTuple):
    """What a choice is made from."""

    place: Place
    terms: Terms
    available: Sequence[str]
    leader: str
    """Of those that are available."""
    warm_up: float
    """The leader's."""
    limits: Limits
    seed: int


def plan(run: Run, scene: Scene, choice: Choice, inherits: bool) -> Stretch:
    """`inherits` is whether a turn begins in the last one's mess. Episodes and cycles do not."""
    (expert, reason), (place, terms, available, leader, _, limits, _) = choice, scene
    arm, cap = place.arms.get(expert), limits.max_trial_steps
    is_whole = terms.pace is Pace.VISITS and run.visit is not None and run.visit.is_new
    expected = arm.mean if arm else None
    stretch = Stretch(expert, expert != leader, available, terms.pace, is_whole, expected)
    if expert != run.turn.expert:
        if run.turn.expert and inherits:
            _hand_over(run, scene, stretch, cap)
        run.turn = Turn(expert)
    turn = run.turn
    turn.trial = reason if reason in TRIALS else None
    if arm and reason is Reason.LONG_TRIAL:
        turn.long_trial_steps = long_trial_steps(arm.long_trials)
    stretch.limit = _length(terms, reason, arm, stretch.settling)
    if run.fleet.peers and terms.pace is Pace.VISITS and place.visits.count < FEW_VISITS:
        stretch.limit *= PATIENCE
    if not stretch.is_rival:
        turn.losing_steps = 0
        return stretch
    stretch.cap(cap - turn.losing_steps)
    if reason is Reason.TOO_SOON:
        stretch.cap(run.hold.steps_left)
    elif limits.has_budget and not terms.pay_is_rare:
        stretch.cap(max(BRIEF, 2 * stretch.settling))
    is_soon_over = terms.pace is Pace.VISITS and terms.length < 2 * TICK
    if leader in place.arms and reason is not Reason.LONG_TRIAL and not is_soon_over:
        stretch.to_beat = place.arms[leader].mean
    return stretch


def _hand_over(run: Run, scene: Scene, stretch: Stretch, cap: int) -> None:
    stretch.settling = min(settling_steps(scene.terms, run.now), cap // 2)
    run.jolts.steps_left = 0
    if stretch.expected is None:
        return
    if stretch.pace is Pace.VISITS:
        run.jolts.begin(stretch.expected)
    elif stretch.pace is Pace.STEPS and scene.warm_up and not stretch.is_rival:
        stretch.settling = max(stretch.settling, int(2 * scene.warm_up))
        stretch.recovery = Recovery.toward(stretch.expected, run.gain(scene.place, scene.leader))


def _length(terms: Terms, reason: Reason, arm: Arm | None, settling: int) -> int:
    if terms.pace is Pace.VISITS:
        return int(OVERDUE * terms.length) + FIRST + 1
    if terms.pace is Pace.PAYMENTS:
        return int(OVERDUE * terms.length)
    if terms.pace is Pace.EPISODES:
        return 1
    if arm is None:
        return settling + FIRST
    if reason is Reason.TRIAL:
        return settling + SHORTEST
    if reason is Reason.LONG_TRIAL:
        return settling + 2 * TICK
    return settling + int(min(LONGEST, max(SHORTEST, arm.steps / 2)))
