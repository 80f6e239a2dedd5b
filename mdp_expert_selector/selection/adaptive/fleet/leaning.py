"""Dividing the exploring: robots that know the same would all try the same, all at once."""

from __future__ import annotations

import random

from mdp_expert_selector.selection.adaptive.planning import Scene
from mdp_expert_selector.selection.adaptive.run import Run

LEANING = 0.2  # standard errors; enough to break near ties, each robot in its own way
CALM = 0.35  # a bound's width falls with this power of the robots that share the work


def leanings(run: Run, scene: Scene) -> dict[str, float]:
    """From -1 to 1. They differ between robots and visits, but are the same in a replay."""
    own = (scene.seed, run.fleet.signature, scene.place.situation, scene.place.visits.count)
    draw = random.Random(repr(own))
    return {name: draw.uniform(-1, 1) for name in scene.available}


def fleet_tilts(run: Run, scene: Scene) -> dict[str, float]:
    """What to add to each bound."""
    beliefs, narrowing = scene.place.beliefs, 1 - scene.place.advised.company**-CALM
    return {
        name: LEANING * leaning * beliefs[name].error
        - narrowing * (beliefs[name].bound - beliefs[name].mean)
        for name, leaning in leanings(run, scene).items()
    }
