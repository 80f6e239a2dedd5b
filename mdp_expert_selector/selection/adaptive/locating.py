"""Which situation to act on: the one that is reported, unless that is likely to be a flicker."""

from __future__ import annotations

from mdp_expert_selector.selection.adaptive.flicker import Blip
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.situation import Situation


def locate(run: Run, reported: Situation) -> Situation:
    flicker = run.flicker
    if reported != flicker.seen:  # noqa: SIM102
        if blip := flicker.see(reported, run.now, run.payments.mean * run.payments.steps):
            _judge(run, blip)
    if reported == flicker.home or not run.visit or run.visit.situation != flicker.home:
        return reported
    says_little = run.pay_is_rare or not run.atlas.noise.has_scale
    return flicker.home if flicker.is_doubtful(run.now, says_little) else reported


def _judge(run: Run, blip: Blip) -> None:
    places = [run.atlas.places.get(situation) for situation in (run.flicker.home, blip.situation)]
    home, there = (place.arms.get(run.turn.expert) if place else None for place in places)
    if home and there and run.atlas.noise.has_scale:
        run.flicker.judge(blip, home.mean, there.mean, run.atlas.noise.spread)
