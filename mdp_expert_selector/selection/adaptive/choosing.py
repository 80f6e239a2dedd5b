"""The rule: who drives the next stretch, and why. The first reason that applies decides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mdp_expert_selector.selection.adaptive import trials
from mdp_expert_selector.selection.adaptive.fleet.leaning import fleet_tilts, leanings
from mdp_expert_selector.selection.adaptive.pace import Pace
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.planning import Scene
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.strategy import Choice, Reason

COMPANY = 2  # robots; with fewer that are like ours, we cannot leave retries to the others


def choose(run: Run, scene: Scene) -> Choice:
    """First the operator's limits."""
    leader = scene.leader
    if holder := run.hold.holder(scene.available):
        return Choice(holder, Reason.LEADS if holder == leader else Reason.TOO_SOON)
    if run.budget.debt or not scene.limits.trial_share:
        scene = scene._replace(available=[leader])
    return _choose_freely(run, scene)


def _choose_freely(run: Run, scene: Scene) -> Choice:
    turn, (place, terms, available, leader, *_) = run.turn, scene
    if not place.advised.steps and (len(run.atlas.places) == 1 or not run.atlas.noise.has_scale):
        untried = [name for name in available if name not in place.arms]  # Nothing forecasts them.
        if untried and run.fleet.peers and not scene.limits.has_budget:
            return Choice(max(untried, key=leanings(run, scene).__getitem__), Reason.UNTRIED)
        if untried:
            return Choice(leader if leader in untried else untried[0], Reason.UNTRIED)
    if place.past and leader not in place.arms:  # After a change it must show its worth anew.
        return Choice(leader, Reason.UNTRIED)
    if len(available) == 1 or run.now < run.no_rivals_until:
        return Choice(leader, Reason.LEADS)
    if turn.trial and _trial_goes_on(run, scene):
        return Choice(turn.expert, turn.trial)
    while place.to_retry and place.advised.company < COMPANY:
        if (rival := place.to_retry.pop(0)) in available and rival != leader:
            return Choice(rival, Reason.TRIAL)
    is_jolted = terms.pace is Pace.VISITS and not terms.pay_is_rare
    tilts = {turn.expert: run.jolts.per_step(terms.length)} if is_jolted else {}
    for name, tilt in fleet_tilts(run, scene).items() if run.fleet.peers else ():
        tilts[name] = tilts.get(name, 0.0) + tilt
    highest = highest_bound(place, available, leader, tilts)
    if run.slump.latest:
        tilted = highest_bound(place, available, highest, run.slump.tilts(run.now))
        if tilted != highest:
            return Choice(tilted, Reason.LEADS if tilted == leader else Reason.SLUMP)
    if highest != leader:
        return Choice(highest, Reason.BOUND)
    return _new_trial(run, scene) or Choice(leader, Reason.LEADS)


def highest_bound(
    place: Place, available: Sequence[str], on_a_tie: str, tilts: Mapping[str, float]
) -> str:
    beliefs, best = place.beliefs, on_a_tie
    highest = beliefs[best].bound + tilts.get(best, 0.0)
    for name in available:
        if (bound := beliefs[name].bound + tilts.get(name, 0.0)) > highest:
            best, highest = name, bound
    return best


def _trial_goes_on(run: Run, scene: Scene) -> bool:
    turn, (place, terms, available, leader, *_) = run.turn, scene
    if turn.expert == leader or turn.expert not in available or terms.pace is Pace.VISITS:
        return False
    if turn.trial is Reason.LONG_TRIAL:
        return turn.steps < turn.long_trial_steps
    return trials.is_promising(turn.lead, turn.steps, run.gain(place, leader), terms.length)


def _new_trial(run: Run, scene: Scene) -> Choice | None:
    place, terms, available, leader, warm_up, *_ = scene
    if terms.pace is Pace.VISITS:
        if place.age < place.next_trial:
            return None
    elif terms.pace is not Pace.EPISODES and run.turn.expert != leader:
        return None  # The leader first clears up after the last rival.
    rivals = [name for name in available if name != leader]
    # Peers make trials too, and so count as more places. Trials thin out as the root of those.
    gain, places = run.gain(place, leader), len(run.atlas.places) * place.advised.company**2
    if rival := trials.due_trial(place, leader, rivals, gain, terms.length + warm_up, places):
        return Choice(rival, Reason.TRIAL)
    if terms.pace is not Pace.STEPS:
        return None
    rival = trials.buy_long_trial(place, leader, rivals, gain, places)
    return Choice(rival, Reason.LONG_TRIAL) if rival else None
