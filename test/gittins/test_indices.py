import itertools
import re

import numpy as np
import pytest

from mdp_expert_selector import InputError
from mdp_expert_selector.gittins import (
    Arm,
    Cashier,
    IndexPolicy,
    arm_indices,
    elimination,
    gittins_indices,
    optimal_stopping,
    queue_priorities,
    value_iteration,
)


def random_arm(random, size, discount=0.8):
    """Semi-Markov, with durations of 1 to 3 and rewards that depend on all of the transition."""
    kernel = random.dirichlet(np.full(3 * size, 0.3), size).reshape(size, 3, size)
    return Arm.from_kernel(kernel, random.normal(size=kernel.shape), discount)


def by_bisection(arm, state):
    low, high = -20, 20
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (low, middle) if optimal_stopping(arm, middle)[1][state] else (middle, high)
    return high


def test_reference_values():
    chain = [[0.1, 0, 0.8, 0.1], [0.5, 0, 0.1, 0.4], [0.2, 0.6, 0, 0.2], [0, 0.8, 0, 0.2]]
    indices = gittins_indices(chain, [16, 19, 30, 4], 0.75)
    assert indices == pytest.approx([21.25, 20.37196, 30, 13.23642], abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_indices_equal_bisection_on_the_stopping_reward(seed):
    arm = random_arm(np.random.default_rng(seed), 4)
    assert arm_indices(arm) == pytest.approx([by_bisection(arm, s) for s in range(4)], abs=1e-8)


def test_panels_change_nothing(monkeypatch):
    arm = random_arm(np.random.default_rng(0), 50)
    whole = arm_indices(arm)
    monkeypatch.setattr(elimination, "PANEL", 7)
    assert arm_indices(arm) == pytest.approx(whole, abs=1e-12)


def test_ties_and_durations():
    assert gittins_indices(np.full((3, 3), 1 / 3), [2, 2, 2], 0.9) == pytest.approx([2, 2, 2])
    assert gittins_indices([[1]], [1.9], 0.9, durations=2) == pytest.approx([1])


@pytest.mark.parametrize("seed", range(5))
def test_index_policy_is_optimal_on_the_joint_semi_mdp(seed):
    random, sizes = np.random.default_rng(seed), (2, 3, 3)
    arms = [random_arm(random, size) for size in sizes]
    states = list(itertools.product(*map(range, sizes)))
    joint = []
    for pulled, arm in enumerate(arms):
        parts = [arm.discounted if i == pulled else np.eye(n) for i, n in enumerate(sizes)]
        own = [state[pulled] for state in states]
        joint.append(
            Arm(np.kron(np.kron(*parts[:2]), parts[2]), arm.rewards[own], arm.times[own], 0.8)
        )
    best, _ = value_iteration(joint)

    policy = IndexPolicy(arms)
    followed = [joint[policy.choose(state)] for state in states]
    system = np.eye(len(states)) - [arm.discounted[s] for s, arm in enumerate(followed)]
    earned = np.linalg.solve(system, [arm.rewards[s] for s, arm in enumerate(followed)])
    assert earned == pytest.approx(best, abs=1e-8)
    assert [policy.value(state) for state in states] == pytest.approx(best, abs=1e-8)


def least_costs(costs, routing, discount, choose=None):
    """Value iteration on the queues' lengths, for up to three customers, over a policy or all."""
    queues = range(len(costs))
    states = [s for s in itertools.product(range(4), repeat=len(costs)) if sum(s) <= 3]
    unit, values = np.eye(len(costs), dtype=int), dict.fromkeys(states, 0.0)
    for _ in range(100):
        ahead = {s: np.dot(costs, s) + discount * values[s] for s in states}
        for s in states:
            options = {None: ahead[s]}
            for i in (i for i in queues if s[i]):
                options[i] = (1 - routing[i].sum()) * ahead[tuple(s - unit[i])] + sum(
                    routing[i, j] * ahead[tuple(s - unit[i] + unit[j])] for j in queues
                )
            values[s] = options[choose(s)] if choose else min(options.values())
    return values


@pytest.mark.parametrize("seed", range(4))
def test_cashier_is_optimal(seed):
    random = np.random.default_rng(seed)
    costs, routing = random.uniform(0, 5, 3), random.dirichlet(np.full(4, 0.4), 3)[:, :3]
    cashier, best = Cashier(costs, routing, 0.7), least_costs(costs, routing, 0.7)
    assert least_costs(costs, routing, 0.7, cashier.choose) == pytest.approx(best, abs=1e-8)
    assert {state: cashier.cost(state) for state in best} == pytest.approx(best, abs=1e-8)


def test_cashier_idles_rather_than_make_things_worse():
    assert Cashier([1, 9], [[0, 1], [0, 0.99]], 0.5).choose([2, 0]) is None


@pytest.mark.parametrize("seed", range(2))
def test_c_mu_rule_is_optimal(seed):
    costs, success = np.random.default_rng(seed).uniform(0.1, 1, (2, 3))
    priorities, routing = queue_priorities(costs, 0.7, success), np.diag(1 - success)

    def choose(lengths):
        return max(np.flatnonzero(lengths), key=priorities.__getitem__, default=None)

    best = least_costs(costs, routing, 0.7)
    assert least_costs(costs, routing, 0.7, choose) == pytest.approx(best, abs=1e-8)
    assert Cashier(costs, routing, 0.7).indices == pytest.approx(priorities)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 0], [0.5, 0.4]], [0, 1], 0.9), "row 2 sums to 0.9"),
        (([[1, np.nan], [0, 1]], [0, 1], 0.9), "row 1, column 2 is NaN"),
        (([[1, 0], [1.5, -0.5]], [0, 1], 0.9), "row 2, column 2 is negative"),
        (([[1, 0], [0, 1]], [0, np.inf], 0.9), "rewards: entry 2"),
        (([[1, 0], [1]], [0, 1], 0.9), "equal length"),
        (([[1, 0]], [0], 0.9), "square"),
        (([[1]], [0, 1], 0.9), "the chain has 1 states"),
        (([[1]], [0], 1), "discount"),
        (([[1]], [0], np.nan), "discount"),
        (([[1]], [0], 0.9, 0), "durations must be positive"),
    ],
)
def test_bad_chains_are_named(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        gittins_indices(*arguments)
