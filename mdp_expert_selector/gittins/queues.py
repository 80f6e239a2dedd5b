"""Scheduling one server: the simple queue (§3.3) and the cashier's nightmare (§3.4).

A step costs c_i for each customer that is in queue i once the step's service is over. Nobody
arrives from outside: with arrivals, the cashier's indices are not always optimal.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.gittins.index_policy import IndexPolicy
from mdp_expert_selector.gittins.semi_markov import Arm
from mdp_expert_selector.validation.arrays import TOLERANCE, Array, check_discount, finite


class Cashier:
    """Each customer is an arm, whose state is their queue.

    Args:
        costs: c_i, per customer and step.
        routing: P(j | i), where a customer goes when served. The rest of each row leaves.
        discount: γ.
    """

    def __init__(self, costs: ArrayLike, routing: ArrayLike, discount: float) -> None:
        check_discount(discount)
        self.costs = np.atleast_1d(finite("costs", costs))
        queues = len(self.costs)
        moves = finite("routing", routing, (queues, queues))
        for row in np.flatnonzero(moves.sum(axis=1) > 1 + TOLERANCE):
            raise InputError(f"routing: row {row + 1} sums to more than 1")
        chain = np.eye(queues + 1)  # the last state is "gone"
        chain[:-1] = np.column_stack([moves, (1 - moves.sum(axis=1)).clip(0)])
        # A move changes the cost of every step to come.
        saving = np.append(self.costs - moves @ self.costs, 0) / (1 - discount)
        self._customer = Arm.of(chain, saving, discount)
        self.indices: Array = IndexPolicy([self._customer]).indices[0][:-1]
        """Each queue's Gittins index. Idling has index 0."""

    def choose(self, lengths: Sequence[int]) -> int | None:
        """The queue to serve, or None if it is best to idle."""
        worth = np.where(np.asarray(lengths) > 0, self.indices, 0)
        return int(worth.argmax()) if worth.max() > 0 else None

    def cost(self, lengths: Sequence[int]) -> float:
        """The least expected discounted cost, which `choose` attains."""
        # A customer who has gone pays nothing for ever, so serving one is idling.
        states = [*np.repeat(np.arange(len(self.costs)), lengths), len(self.costs)]
        saved = IndexPolicy([self._customer] * len(states)).value(states)
        return float(self.costs @ np.asarray(lengths)) / (1 - self._customer.discount) - saved


def queue_priorities(costs: ArrayLike, discount: float, success: ArrayLike = 1) -> Array:
    """Each queue's index cμ / (1 - γ), if a service succeeds with probability μ: the cμ rule.

    The length of a queue does not matter. This is `Cashier` with routing diag(1 - μ).
    """
    check_discount(discount)
    per_step = finite("costs", costs)
    chance = finite("success", success, per_step.shape)
    if per_step.min() < 0 or chance.min() < 0 or chance.max() > 1:
        raise InputError("costs must not be negative, and success must lie from 0 to 1")
    priorities: Array = per_step * chance / (1 - discount)
    return priorities
