"""Trying rivals whose bounds would never call for it: one may have improved, or start slowly.

Costs are in *gains*: what a better expert might earn per step. Trials thin out as the root of a
place's age, which balances their cost against that of noticing a change late.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from mdp_expert_selector.selection.adaptive.place import Place

SPACING = 4.0  # a rival waits this times √(age · rivals · cost) steps between trials
LARGEST_GAP = 2.5  # a very bad rival is soon given up, so it costs no more than this
COST_FLOOR = 0.1  # per step; even an equal's trial costs something, and so it ends
BUDGET = 0.3  # of one trial, per step of a usual stretch
LONG_TRIAL, LONG_TRIAL_GROWTH = 300, 5  # steps; each of an expert's is this much longer
LONG_TRIAL_BUDGET = 7.0  # all long trials together may cost this times √(age · rivals)
MATURE_AGE = 20_000  # steps; until then that budget is cut, since short trials have more to find
LONG_COST_FLOOR = 0.5  # per step; higher, as most equals do not start slowly
GAP_POWER = 2.5  # above 1, since a rival that is far behind is also less likely to catch up


def gap(place: Place, leader: str, rival: str, gain: float) -> float:
    behind = place.beliefs[leader].mean - place.beliefs[rival].mean
    return min(LARGEST_GAP, behind / gain) if gain > 0 and behind > 0 else 0.0


def due_trial(
    place: Place, leader: str, rivals: Sequence[str], gain: float, length: float, places: float
) -> str | None:
    """Places learn from each other's trials, so each needs fewer where there are many.

    Forecasts alone must not rule a rival out, so it gets a first look whatever its gap.
    """
    scale = SPACING * SPACING * place.age * len(rivals) * length * places
    floor = COST_FLOOR + min(1.0, length / LONG_TRIAL)  # A long stretch cannot be cut short.
    soonest = math.inf
    for rival in rivals:
        arm = place.arms.get(rival)
        cost = (gap(place, leader, rival, gain) + floor) ** GAP_POWER
        due = arm.last_driven + math.sqrt(scale * cost) if arm else length * places
        if due < place.age:
            return rival
        soonest = min(soonest, due)
    place.next_trial = soonest
    return None


def is_promising(lead: float, steps: int, gain: float, length: float) -> bool:
    """Whether a trial goes on, having earned `lead` more than the leader would have."""
    return gain > 0 and lead > gain * (COST_FLOOR * steps - BUDGET * length)


def buy_long_trial(
    place: Place, leader: str, rivals: Sequence[str], gain: float, places: float
) -> str | None:
    """The rival that has had fewest, if its next one can be paid for. It is paid at once."""
    arms = {rival: place.arms[rival] for rival in rivals if rival in place.arms}
    if not arms:
        return None
    rival = min(arms, key=lambda name: (arms[name].long_trials, arms[name].last_driven))
    steps = long_trial_steps(arms[rival].long_trials + 1)
    cost = steps * (gap(place, leader, rival, gain) ** 3 + LONG_COST_FLOOR)
    budget = LONG_TRIAL_BUDGET * math.sqrt(len(rivals) * place.age / places)
    if place.long_trial_spending + cost > budget * min(1.0, math.sqrt(place.age / MATURE_AGE)):
        return None
    place.long_trial_spending += cost
    arms[rival].long_trials += 1
    return rival


def long_trial_steps(number: int) -> int:
    return int(LONG_TRIAL * LONG_TRIAL_GROWTH ** (number - 1))
