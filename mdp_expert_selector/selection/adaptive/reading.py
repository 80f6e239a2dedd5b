"""Answering "who is best here, and by how much?". Asking changes nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from mdp_expert_selector.selection.adaptive.assessment import assess
from mdp_expert_selector.selection.adaptive.beliefs import election, leader_of
from mdp_expert_selector.selection.adaptive.fleet.evidence import situation_of
from mdp_expert_selector.selection.adaptive.place import Belief, Place
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import Estimate, Verdict

# A verdict is sure if no rival could be better by this part of the span of the experts' means, even
# if it is underrated by this many standard errors.
CLOSE, DOUBT = 0.1, 2.0


def best(
    run: Run, experts: Sequence[str], among: Sequence[str], situation: Situation, episodic: bool
) -> str:
    if place := _place(run, situation):
        beliefs = assess(run, place, experts, run.terms(place, episodic)).fit.beliefs
        return leader_of(place, beliefs, among)
    beliefs = run.atlas.overall.beliefs()
    known = [name for name in among if name in beliefs]
    return max(known, key=lambda name: beliefs[name].mean, default=among[0])


def proven_best(
    run: Run, experts: Sequence[str], among: Sequence[str], situation: Situation, episodic: bool
) -> str:
    """The same under a budget. That is counted against the leader, so this must be the leader."""
    if place := _place(run, situation):
        if place.leader in among:
            return place.leader
        beliefs = assess(run, place, experts, run.terms(place, episodic)).fit.beliefs
        return election(True, run.pay_is_rare)(place, beliefs, among)
    beliefs, baseline = run.atlas.overall.beliefs(), among[0]
    floors = {name: 2 * mean - bound for name, (mean, _, bound) in beliefs.items() if name in among}
    if baseline in beliefs:
        floors[baseline] = beliefs[baseline].mean
    return max([name for name in among if name in floors], key=floors.__getitem__, default=baseline)


def estimates(
    run: Run, experts: Sequence[str], situation: Situation, episodic: bool
) -> dict[str, Estimate]:
    """In reward per step. An expert's includes how much better than the others it leads on."""
    if (place := _place(run, situation)) is None:
        return _in_rewards(run.atlas.overall.beliefs(), run.origin)
    found = assess(run, place, experts, run.terms(place, episodic))
    known = _in_rewards(found.fit.beliefs, run.origin - found.measures.usual_credit)
    if (
        len(run.atlas.places) == 1 and not found.advice
    ):  # There is nothing to shrink toward, so give the plain means.
        for name in known.keys() & place.arms.keys():
            reward, steps = place.arms[name].reward, place.arms[name].steps
            if run.stretch and run.stretch.expert == name:
                reward, steps = reward + run.stretch.scored_reward, steps + run.stretch.scored_steps
            mean = run.origin + reward / steps
            known[name] = Estimate(mean, mean + (known[name].bound - known[name].mean))
    return known


def verdict(
    run: Run,
    experts: Sequence[str],
    tried: Sequence[str],
    among: Sequence[str],
    situation: Situation,
    episodic: bool,
) -> Verdict:
    place = run.atlas.places.get(situation) or Place(situation)
    found = assess(run, place, experts, run.terms(place, episodic))
    beliefs = found.fit.beliefs
    mean, error, _ = beliefs[best := leader_of(place, beliefs, tried or among)]
    means = [beliefs[name].mean for name in among]
    enough = mean + CLOSE * (max(means) - min(means))
    is_sure = (run.atlas.noise.has_scale or found.advice is not None) and all(
        beliefs[name].mean + DOUBT * math.hypot(beliefs[name].error, error) < enough
        for name in among
        if name != best
    )
    return Verdict(best, is_sure, round(sum([arm.steps for arm in place.arms.values()])))


def situations(run: Run) -> Iterator[Situation]:
    own, heard = run.atlas.places.situations(), set[bytes]()
    tables = [peer.rows or {} for peer in run.fleet.peers.values()]
    yield from (situation for situation in own if situation != BLIND)
    known = {BLIND, *own} if tables else set()
    for rows in tables:
        for key in sorted(rows.keys() - heard):
            if (situation := situation_of(key)) not in known:
                yield situation
        heard.update(rows)


def _place(run: Run, situation: Situation) -> Place | None:
    """None stands for all places together. One that was never visited has only forecasts."""
    places = run.atlas.places
    if situation != BLIND:
        return places.get(situation) or Place(situation)
    if run.fleet.peers and not run.atlas.overall.beliefs():
        return places.get(BLIND) or Place(BLIND)
    return next(iter(places.opened.values())) if len(places) == 1 else None


def _in_rewards(beliefs: dict[str, Belief], origin: float) -> dict[str, Estimate]:
    return {name: Estimate(origin + b.mean, origin + b.bound) for name, b in beliefs.items()}
