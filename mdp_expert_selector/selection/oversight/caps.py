"""Keeping a kind of event, such as bumps, under a rate that the operator has set.

The *allowance* is a token bucket: it fills at the cap's rate, and each event takes from it. While
it is used up, the safest known expert drives. So that this is seldom needed, the event also gets a
*price* on top of its weight, which rises while the allowance is used up and falls while there is
plenty. That is the Lagrange multiplier of the cap, found by feedback.
"""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.journal import WINDOW

SAVED_STEPS, SAVED_EPISODES = 9000, 25  # the bucket holds the allowance of this many
OWED = 8  # the bucket can be overdrawn by this many times its size
PRICE_STEPS = 0.1  # the price doubles once the bucket was empty for this fraction of SAVED_STEPS
FALL = 4  # the price halves once the bucket was over half full for this many times as long
FIRST_PRICE = 0.02  # at the cap's rate, the first price costs at least this fraction of the reward
HIGHEST_PRICE = 256  # times the first price


def first_price(weight: float, reward: float, cap: float) -> float:
    return max(abs(weight), FIRST_PRICE * reward / max(cap, 0.1 / SAVED_STEPS))


@dataclass
class Allowance:
    spent: float = 0.0
    """How far the bucket is below full."""
    price: float = 0.0
    pressure: float = 0.0
    """At 1 the price doubles, and at -1 it halves."""
    reward: float = 0.0
    """The recent mean size of the reward."""
    is_used_up: bool = False
    worst: float = 0.0
    events_since: int = 0
    """`worst` is `spent` when the allowance ran out. This counts the steps with an event since."""

    inherited: int = 0
    """For this many more steps, an event may be the doing of the expert that drove before."""

    @property
    def is_broken(self) -> bool:
        """Whether even the safest expert has had more events than the cap allows."""
        return self.is_used_up and self.events_since > 1 and self.spent > self.worst

    def add(self, amount: float, steps: int, cap: float, horizon: int) -> None:
        room = cap * horizon
        self.spent = max(0.0, self.spent - cap * steps)
        if amount > 0:
            self.spent = min(self.spent + amount, max(self.spent, room * (1 + OWED) + 2 * amount))
            self.events_since += 1
        if self.is_used_up != (self.spent > room):
            self.is_used_up, self.worst, self.events_since = self.spent > room, self.spent, 0
            self.inherited = WINDOW if horizon == SAVED_STEPS else 0
        elif self.inherited:
            self.inherited, self.worst, self.events_since = self.inherited - steps, self.spent, 0

    def adjust_price(self, reward: float, weight: float, cap: float, horizon: int) -> bool:
        """Take a step, and say whether the price has changed."""
        self.reward += (abs(reward) - self.reward) / max(1.0, PRICE_STEPS * horizon)
        patience = min(max(PRICE_STEPS * horizon, 0.25 / (cap or 1e-30)), 2 * horizon)
        if self.is_used_up:
            self.pressure += 1 / patience
        elif self.price and 2 * self.spent < cap * horizon:
            self.pressure -= 1 / (FALL * patience)
        if abs(self.pressure) < 1:
            return False
        first, before = first_price(weight, self.reward, cap), self.price
        if self.pressure > 0:
            self.price = min(max(2 * self.price, first), HIGHEST_PRICE * first, 1e50)
        else:
            self.price = self.price / 2 if self.price > first else 0.0
        self.pressure = 0.0
        return self.price != before
