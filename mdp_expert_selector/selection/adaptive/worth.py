"""Crediting a visit for where it led, as in the lecture notes' semi-MDP.

Reward per step misleads when the pay comes elsewhere. So a whole visit with reward R is worth
R + κ(γh(next) - h(here)), where h is what a robot earns above the average rate ρ from entering a
situation on. If experts do not differ in where they lead, or how soon, h is only noise and κ is 0.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.place import Arm, Place, Visits
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.situation import Situation

DISCOUNT = 0.975  # γ, per visit; h looks about 40 visits ahead, and forgets its own errors as fast
PRIOR_FREEDOM = 10  # the first few places cannot swing the trust in h
RARE_PRIOR = 3.0  # with rare pay, h starts out trusted: little else tells the experts apart
CHANCE_STEERING = 1.5  # the F statistic is 1 by chance, and h counts in full from 1 above this


class Measures(NamedTuple):
    sums: dict[str, Sums]
    """Each tried expert's stretches, with the credit for where they led."""
    usual_credit: float
    """Per step, whoever drives."""
    steering: float
    steering_freedom: float


@dataclass
class Worth:
    values: dict[Situation, float] = field(default_factory=dict)
    """h. A situation that is not here is taken to be average, which is 0."""
    steering: float = 0.0
    """Summed over places: a χ² statistic of how the experts differ in the h they gain per step."""
    steering_freedom: float = 0.0

    def trust(self, pay_is_rare: bool) -> float:
        """κ, from 0 to 1: the part of h that counts."""
        prior = PRIOR_FREEDOM * (RARE_PRIOR if pay_is_rare else 1.0)
        excess = (self.steering + prior) / (self.steering_freedom + PRIOR_FREEDOM) - CHANCE_STEERING
        return 0.0 if excess < 0 else 1.0 if excess > 1 else excess

    def replace(self, place: Place, steering: float, freedom: float) -> None:
        share = place.share
        self.steering += steering - share.steering
        self.steering_freedom += freedom - share.steering_freedom
        share.steering, share.steering_freedom = steering, freedom

    def back_up(self, place: Place, everywhere: Visits) -> None:
        """One step of policy evaluation: h = E[R - ρτ + γh(next)]."""
        visits, values = place.visits, self.values
        if visits.count:
            ahead, usual = 0.0, everywhere.mean * visits.steps
            for exit, times in visits.exits.items():
                ahead += times * values.get(exit, 0.0)
            values[place.situation] = (visits.reward - usual + DISCOUNT * ahead) / visits.count

    def credit(self, place: Place, exit: Situation) -> float:
        return DISCOUNT * self.values.get(exit, 0.0) - self.values.get(place.situation, 0.0)

    def usual_credit(self, place: Place, arm: Arm) -> float | None:
        """Per step of an expert's whole visits."""
        total = steps = 0.0
        for exit, sums in arm.by_exit.items():
            if exit is not None and exit != place.situation:
                total += sums.count * self.credit(place, exit)
                steps += sums.steps
        return total / steps if steps else None

    def apart_from_pace(self, place: Place, pay_is_rare: bool) -> dict[str, float]:
        """Each expert's mean, with the credit for where its visits led but none for how soon."""
        exits = {exit: n for exit, n in place.visits.exits.items() if exit != place.situation}
        trust, means = self.trust(pay_is_rare), {n: arm.mean for n, arm in place.arms.items()}
        if trust and len(exits) > 1:
            credits = {exit: trust * self.credit(place, exit) for exit in exits}
            usual = sum([credits[exit] * n for exit, n in exits.items()]) / sum(exits.values())
            for name, arm in place.arms.items():
                for exit in filter(arm.by_exit.__contains__, exits):
                    means[name] += (credits[exit] - usual) * arm.by_exit[exit].count / arm.steps
        return means

    def measure(self, place: Place, pay_is_rare: bool) -> Measures:
        """A stretch that is no whole visit gains what the average step of a whole visit does."""
        credits = {exit: self.credit(place, exit) for exit in place.visits.exits}
        staying = credits.pop(place.situation, None)
        # An overdue visit may be the robot's halt, so it can cost an expert but never profit one.
        if staying is not None and sum([place.visits.exits[x] * c for x, c in credits.items()]) > 0:
            credits[place.situation] = staying
        whole, partial = [], []
        for name, arm in place.arms.items():
            for exit, sums in arm.by_exit.items():
                if exit is not None and exit in credits:
                    whole.append((name, sums, credits[exit]))
                else:
                    partial.append((name, sums))
        trust, steps = self.trust(pay_is_rare), sum([sums.steps for _, sums, _ in whole])
        usual = sum([credit * sums.count for _, sums, credit in whole]) / steps if whole else 0.0
        credited = {name: Sums() for name in place.arms}
        for name, sums in partial:
            credited[name].include(sums, per_step=trust * usual)
        excess: dict[str, float] = {}
        count = squares = 0.0
        for name, sums, credit in whole:
            credited[name].include(sums, each=trust * credit)
            excess[name] = excess.get(name, 0.0) + credit * sums.count - usual * sums.steps
            count += sums.count
            squares += credit * (credit * sums.count - 2 * usual * sums.steps)
            squares += usual * usual * sums.steps_squared
        if len(excess) < 2 or squares <= 0:
            return Measures(credited, trust * usual, 0.0, 0.0)
        between = sum([value * value / credited[name].steps for name, value in excess.items()])
        steering = min(between * steps / squares, count - 1)
        return Measures(credited, trust * usual, steering, float(len(excess) - 1))
