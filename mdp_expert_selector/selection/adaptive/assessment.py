"""Weighing one place's evidence against the others', and passing on what it adds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.atlas import Atlas
from mdp_expert_selector.selection.adaptive.beliefs import Elect, Fit, fit
from mdp_expert_selector.selection.adaptive.noise import LocalNoise
from mdp_expert_selector.selection.adaptive.pace import Terms
from mdp_expert_selector.selection.adaptive.place import Arm, Belief, Place
from mdp_expert_selector.selection.adaptive.pooling import LEVEL, Forecast, blend, least_miss
from mdp_expert_selector.selection.adaptive.views import Group, groups_of
from mdp_expert_selector.selection.adaptive.worth import Measures

STALE = 0.1  # beliefs are recomputed when the data behind them have grown by this part
VAGUE, VAGUE_LEVEL = 4.0, 100.0  # spreads; the variance of what nothing forecasts


class Assessment(NamedTuple):
    measures: Measures
    noise: LocalNoise
    groups: list[Group]
    forecasts: dict[str, list[Forecast]]
    fit: Fit


def is_stale(arm: Arm) -> bool:
    return arm.fresh_steps > STALE * arm.steps


def assess(atlas: Atlas, place: Place, experts: Sequence[str], terms: Terms) -> Assessment:
    """This changes nothing."""
    measures = atlas.worth.measure(place, terms.pay_is_rare)
    noise = atlas.noise.local(measures.sums.values(), terms.length)
    groups, mean, spread = groups_of(place.situation), atlas.noise.mean, atlas.noise.spread
    if not atlas.noise.has_scale:
        beliefs = dict.fromkeys(experts, Belief(mean, 0.0, mean))
        return Assessment(measures, noise, groups, {}, Fit(beliefs, {}))
    forecasts = atlas.pool.forecasts(groups, place.share.effects, spread, atlas.noise.between_all)
    priors = {
        name: blend(forecasts.get(name, ()), place.past.get(name, 0.0), VAGUE * spread)
        for name in experts
    }
    level = blend(forecasts.get(LEVEL, ()), mean, VAGUE_LEVEL * atlas.noise.between_all)
    measured = {
        name: (sums.mean, noise.variance / sums.steps)
        for name, sums in measures.sums.items()
        if name in priors
    }
    return Assessment(measures, noise, groups, forecasts, fit(measured, priors, level))


def refresh(atlas: Atlas, place: Place, experts: Sequence[str], terms: Terms, elect: Elect) -> None:
    """Bring a place's beliefs up to date, and what the others know of it."""
    atlas.worth.back_up(place, atlas.visits)
    measures, noise, groups, forecasts, (beliefs, found) = assess(atlas, place, experts, terms)
    effects = {}
    novelties = {name: arm.fresh_steps / arm.steps for name, arm in place.arms.items()}
    novelties[LEVEL] = sum(novelties.values()) / max(len(novelties), 1)
    for name, (value, variance) in found.items():
        spread = atlas.noise.between_all if name == LEVEL else atlas.noise.spread
        own = forecasts.get(name, ())
        if novelties[name]:
            atlas.pool.score(
                name, own, (value, variance), novelties[name], spread, len(atlas.places)
            )
        effects[name] = (spread / (variance + least_miss(own, spread)), value)
    atlas.pool.replace(groups, place.share.effects, effects)
    place.share.effects = effects
    atlas.noise.replace(place, noise.scatter, noise.freedom)
    atlas.worth.replace(place, measures.steering, measures.steering_freedom)
    atlas.overall.replace(place, beliefs)
    if atlas.noise.has_scale:
        place.crown(elect(place, beliefs, experts))
    place.entries_left, place.next_trial = 1 + int(STALE * place.visits.count), 0.0
    place.is_outdated = False
    for arm in place.arms.values():
        arm.fresh_steps = 0.0
