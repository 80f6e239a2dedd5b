"""Watching a stretch for slumps and changes, and forgetting what a change outdates."""

from __future__ import annotations

import math

from mdp_expert_selector.selection.adaptive.changes import Change, Kind
from mdp_expert_selector.selection.adaptive.choosing import highest_bound
from mdp_expert_selector.selection.adaptive.pace import TICK, Pace
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.run import Run, Standing
from mdp_expert_selector.selection.adaptive.stretch import Stretch
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.strategy import Reason

STEERING = 0.5  # the trust in h from which experts are taken to decide where the robot goes


def watch(run: Run, place: Place, stretch: Stretch, standing: Standing) -> bool:
    """Take the steps that were scored since the last time. Says whether to choose anew."""
    steps = stretch.scored_steps - stretch.watched_steps
    reward = stretch.scored_reward - stretch.watched_reward
    stretch.watched_steps, stretch.watched_reward = stretch.scored_steps, stretch.scored_reward
    if (expected := stretch.expected) is None or not steps:
        return False
    if stretch.pace is Pace.STEPS:
        deviation = reward / steps - expected
        run.slump.add(stretch.expert, deviation, steps, run.now, run.atlas.noise.spread)
    driver = (place.situation, stretch.expert)
    in_tick = run.changes.add(driver, stretch.is_rival, reward - expected * steps, steps)
    if in_tick < TICK and stretch.pace is not Pace.EPISODES:
        return False
    if change := run.changes.test(_between_experts(place), run.now):
        _forget(run, change, stretch, standing)
    return stretch.expected is None


def watch_exit(run: Run, place: Place, stretch: Stretch, exit: Situation) -> None:
    """Compare where a whole visit has led with where its expert usually leads from here."""
    worth, arm = run.atlas.worth, place.arms.get(stretch.expert)
    if arm is None or worth.trust(run.pay_is_rare) <= STEERING:
        return
    count = total = 0.0
    for usual, sums in arm.by_exit.items():
        if usual is not None:
            count += sums.count
            total += sums.count * (worth.values.get(exit, 0.0) - worth.values.get(usual, 0.0))
    if total:
        run.changes.of_exits.add((place.situation, stretch.expert), total / count, stretch.steps)


def is_outbid(run: Run, place: Place, stretch: Stretch) -> bool:
    """Whether a slump has put another expert's bound above the driver's."""
    may_not_switch = run.now < run.no_rivals_until or run.budget.debt
    if stretch.pace is not Pace.STEPS or run.turn.trial or may_not_switch:
        return False
    tilts = run.slump.tilts(run.now)
    return highest_bound(place, stretch.available, stretch.expert, tilts) != stretch.expert


def _between_experts(place: Place) -> float:
    means = [belief.mean for belief in place.beliefs.values()]
    level = sum(means) / len(means)
    return math.sqrt(sum([(mean - level) * (mean - level) for mean in means]) / len(means))


def _forget(run: Run, change: Change, stretch: Stretch, standing: Standing) -> None:
    """If one expert has changed, so may all have. Those that are unavailable keep their past."""
    atlas = run.atlas
    is_slow_start = change.kind is Kind.RIVAL_ROSE and run.turn.trial is Reason.LONG_TRIAL
    for situation, expert in change.drivers:
        if (place := atlas.places.get(situation)) is None or expert not in place.arms:
            continue
        place.changes += 1
        if is_slow_start:
            atlas.forget(place, [expert])
        else:
            place.remember_ranking()
            atlas.forget(place, stretch.available)
            atlas.condense_visits(place)
        if len(atlas.places) > 1:  # The other places would talk it out of trying them.
            place.to_retry = [
                name for name in stretch.available if name not in (*place.arms, place.leader)
            ]
        if change.kind is Kind.LEADER_FELL:
            place.fall(restart=stretch.pace is not Pace.VISITS)
        atlas.places.put(place)
    if stretch.expert not in run.here.arms:
        if is_slow_start:
            standing.warm_up = max(0.0, run.turn.steps - change.steps + stretch.steps)
        stretch.drop_score()
        run.slump.latest.clear()
