"""Crediting a visit for where it led, as in the lecture notes' semi-MDP.

Reward per step misleads when the pay comes elsewhere. So a whole visit with reward R is worth
R + κ(γh(next) - h(here)), where h is what a robot earns above the average rate ρ from entering a
situation on. If experts do not differ in where they lead, or how soon, h is only noise and κ is 0.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.place import Place, Visits
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.situation import Situation

DISCOUNT = 0.975  # γ, per visit; h looks about 40 visits ahead, and forgets its own errors as fast
PRIOR_FREEDOM = 10  # the first few places cannot swing the trust in h
RARE_PRIOR = 3.0  # with rare pay, h starts out trusted: little else tells the experts apart
CHANCE_STEERING = 1.5  # the F statistic is 1 by chance, and h counts in full from 1 above this

Places = Mapping[Situation, Place]


class Measures(NamedTuple):
    sums: dict[str, Sums]
    """Each tried expert's stretches, with the credit for where they led."""
    usual_credit: float
    """Per step, whoever drives."""
    steering: float
    steering_freedom: float


@dataclass
class Worth:
    steering: float = 0.0
    """Summed over places: a χ² statistic of how the experts differ in the h they gain per step."""
    steering_freedom: float = 0.0

    def trust(self, pay_is_rare: bool) -> float:
        """κ, from 0 to 1: the part of h that counts."""
        prior = PRIOR_FREEDOM * (RARE_PRIOR if pay_is_rare else 1.0)
        ratio = (self.steering + prior) / (self.steering_freedom + PRIOR_FREEDOM)
        return min(1.0, max(0.0, ratio - CHANCE_STEERING))

    def replace(self, place: Place, steering: float, freedom: float) -> None:
        share = place.share
        self.steering += steering - share.steering
        self.steering_freedom += freedom - share.steering_freedom
        share.steering, share.steering_freedom = steering, freedom


def back_up(place: Place, places: Places, everywhere: Visits) -> None:
    """One step of policy evaluation: h = E[R - ρτ + γh(next)]."""
    visits = place.visits
    if visits.count:
        ahead, rate = 0.0, everywhere.reward / everywhere.steps
        for exit, times in visits.exits.items():
            if (other := places.get(exit)) is not None:
                ahead += times * other.worth
        place.worth = (visits.reward - rate * visits.steps + DISCOUNT * ahead) / visits.count


def gained(place: Place, exit: Situation, places: Places) -> float:
    """γh(next) - h(here). A situation that is not known is taken to be average."""
    other = places.get(exit)
    return (DISCOUNT * other.worth if other else 0.0) - place.worth


def measure(place: Place, places: Places, trust: float) -> Measures:
    """A stretch that is no whole visit gains what the average step of a whole visit does."""
    gains = {exit: gained(place, exit, places) for exit in place.visits.exits}
    whole = [
        (name, sums, gains[exit])
        for name, arm in place.arms.items()
        for exit, sums in arm.by_exit.items()
        if exit is not None
    ]
    steps = sum([sums.steps for _, sums, _ in whole])
    usual = sum([gain * sums.count for _, sums, gain in whole]) / steps if whole else 0.0
    credited = {name: Sums() for name in place.arms}
    for name, arm in place.arms.items():
        if (partial := arm.by_exit.get(None)) is not None:
            credited[name].include(partial, per_step=trust * usual)
    excess: dict[str, float] = {}
    count = squares = 0.0
    for name, sums, gain in whole:
        credited[name].include(sums, each=trust * gain)
        excess[name] = excess.get(name, 0.0) + gain * sums.count - usual * sums.steps
        count += sums.count
        squares += gain * (gain * sums.count - 2 * usual * sums.steps)
        squares += usual * usual * sums.steps_squared
    if len(excess) < 2 or squares <= 0:
        return Measures(credited, trust * usual, 0.0, 0.0)
    between = sum([value * value / credited[name].steps for name, value in excess.items()])
    steering = min(between * steps / squares, count - 1)
    return Measures(credited, trust * usual, steering, float(len(excess) - 1))
