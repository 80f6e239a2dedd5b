"""Weighing one place's evidence against the others', and passing on what it adds."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.beliefs import Elect, Fit, fit
from mdp_expert_selector.selection.adaptive.fleet.advice import Advice
from mdp_expert_selector.selection.adaptive.fleet.consulting import consult, take_advice
from mdp_expert_selector.selection.adaptive.noise import LocalNoise
from mdp_expert_selector.selection.adaptive.pace import Terms
from mdp_expert_selector.selection.adaptive.place import Arm, Belief, Place
from mdp_expert_selector.selection.adaptive.pooling import LEVEL, Forecast, blend, least_miss
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.adaptive.views import Group, groups_of
from mdp_expert_selector.selection.adaptive.worth import Measures

STALE = 0.1  # beliefs are recomputed when the data behind them have grown by this part
VAGUE, VAGUE_LEVEL = 4.0, 100.0  # spreads; the variance of what nothing forecasts


class Assessment(NamedTuple):
    measures: Measures
    noise: LocalNoise
    groups: list[Group]
    forecasts: dict[str, list[Forecast]]
    advice: Advice | None
    fit: Fit


def is_stale(arm: Arm) -> bool:
    return arm.fresh_steps > STALE * arm.steps


def assess(run: Run, place: Place, experts: Sequence[str], terms: Terms) -> Assessment:
    """This changes nothing."""
    atlas = run.atlas
    measures = atlas.worth.measure(place, terms.pay_is_rare)
    noise = atlas.noise.local(measures.sums.values(), terms.length)
    groups, mean, spread = groups_of(place.situation), atlas.noise.mean, atlas.noise.spread
    between_all = atlas.noise.between_all
    if advice := consult(run, place, experts, terms, measures.usual_credit, noise.variance):
        found = zip(experts, *(each.tolist() for each in advice.measured), strict=True)
        measured = {name: (value, error) for name, value, error in found if error < math.inf}
    else:
        measured = {
            name: (sums.mean, noise.variance / sums.steps)
            for name, sums in measures.sums.items()
            if name in experts
        }
    if atlas.noise.has_scale:
        if advice:  # A young robot has yet to see how far its experts differ.
            spread = max(spread, advice.comparison.scale)
            between_all = max(between_all, spread)
        forecasts = atlas.pool.forecasts(groups, place.share.effects, spread, between_all)
    elif advice and measured:
        forecasts, spread, between_all = {}, advice.spread, advice.spread
        mean = statistics.median([each for each, _ in measured.values()])
    else:
        beliefs = dict.fromkeys(experts, Belief(mean, 0.0, mean))
        return Assessment(measures, noise, groups, {}, None, Fit(beliefs, {}))
    priors = {
        name: blend(forecasts.get(name, ()), place.past.get(name, 0.0), VAGUE * spread)
        for name in experts
    }
    level = blend(forecasts.get(LEVEL, ()), mean, VAGUE_LEVEL * between_all)
    return Assessment(measures, noise, groups, forecasts, advice, fit(measured, priors, level))


def refresh(run: Run, place: Place, experts: Sequence[str], terms: Terms, elect: Elect) -> None:
    """Bring a place's beliefs up to date, and what the others know of it."""
    atlas = run.atlas
    atlas.worth.back_up(place, atlas.visits)
    measures, noise, groups, forecasts, advice, (beliefs, found) = assess(
        run, place, experts, terms
    )
    novelties = {name: arm.fresh_steps / arm.steps for name, arm in place.arms.items()}
    heard = take_advice(run, place, advice, experts, novelties) if run.fleet.peers else 0.0
    novelties[LEVEL] = sum(novelties.values()) / max(len(novelties), 1)
    effects = {}
    for name, (value, variance) in found.items() if atlas.noise.has_scale else ():
        spread = atlas.noise.between_all if name == LEVEL else atlas.noise.spread
        own = forecasts.get(name, ())
        if novelty := heard if advice else novelties[name]:
            atlas.pool.score(name, own, (value, variance), novelty, spread, len(atlas.places))
        effects[name] = (spread / (variance + least_miss(own, spread)), value)
    atlas.pool.replace(groups, place.share.effects, effects)
    place.share.effects = effects
    atlas.noise.replace(place, noise.scatter, noise.freedom)
    atlas.worth.replace(place, measures.steering, measures.steering_freedom)
    is_hearsay = advice is not None and not atlas.noise.has_scale  # Nothing has checked it yet.
    atlas.overall.replace(place, beliefs, counts=not is_hearsay)
    if atlas.noise.has_scale or advice:
        place.crown(elect(place, beliefs, experts))
    place.entries_left, place.next_trial = 1 + int(STALE * place.visits.count), 0.0
    place.is_outdated = is_hearsay
    for arm in place.arms.values():
        arm.fresh_steps = 0.0
