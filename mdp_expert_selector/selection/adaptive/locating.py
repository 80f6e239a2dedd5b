"""Which situation to act on: the one that is reported, unless that is likely to be a flicker."""

from __future__ import annotations

from mdp_expert_selector.selection.adaptive.flicker import LONGEST_BLIP, Blip
from mdp_expert_selector.selection.adaptive.pace import RARE_WAIT
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.situation import BLIND, Situation


def locate(run: Run, reported: Situation) -> Situation:
    flicker = run.flicker
    if reported != flicker.seen:  # noqa: SIM102
        if blip := flicker.see(reported, run.now, run.payments.mean * run.payments.steps):
            _judge(run, blip)
    if reported == flicker.home or not flicker.is_doubtful(run.now, run.wait > RARE_WAIT):
        return reported
    # A situation that has never lasted is no misreading of one: it is just short.
    place = run.atlas.places.get(reported)
    has_lasted = reported == BLIND or (place is not None and place.longest_stay > LONGEST_BLIP)
    is_home = run.visit is not None and run.visit.situation == flicker.home
    return flicker.home if is_home and has_lasted else reported


def _judge(run: Run, blip: Blip) -> None:
    places = [run.atlas.places.get(situation) for situation in (run.flicker.home, blip.situation)]
    home, there = (place.arms.get(run.turn.expert) if place else None for place in places)
    if home and there and run.atlas.noise.has_scale:
        run.flicker.judge(blip, home.mean, there.mean, run.atlas.noise.spread)
