import math
import random
from fractions import Fraction

import pytest

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.gittins import bernoulli_index


@pytest.mark.parametrize(
    ("first", "growth", "mixing"), [(4, "0.1", (2, 2, 2)), (7, "0.29", (2, 9, 0.5))]
)
def test_ucb_is_algorithm_2(first, growth, mixing):
    names, draw = ["x", "y", "z"], random.Random(0).random
    constants = dict(zip(names, mixing, strict=True))
    selector = Selector(
        names, "ucb", initial_horizon=first, horizon_growth=float(growth), mixing_constant=constants
    )
    sums, counts = [0.0] * 3, [0] * 3
    for n in range(300):
        index = [
            s / k + constant / first + math.sqrt(8 * math.log(n) / k) if k else math.inf
            for s, k, constant in zip(sums, counts, mixing, strict=True)
        ]
        e = index.index(max(index))
        rewards = [draw() * (e + 1) / 3 for _ in range(math.floor(first + Fraction(growth) * n))]
        for reward in rewards:
            assert selector.choose() == names[e]
            selector.update(reward)
        sums[e] += sum(rewards) / len(rewards)
        counts[e] += 1


def test_gittins_counts_an_episode_as_a_fractional_outcome():
    selector = Selector(
        ["x"], "gittins", episodic=True, reward_min=-10, reward_max=10, discount=0.9
    )
    for reward in (5, -2):
        selector.choose()
        selector.update(reward)
    index = bernoulli_index(1 + 0.75 + 0.4, 1 + 0.25 + 0.6, 0.9)
    assert selector.estimates()["x"] == pytest.approx((1.5, 20 * index - 10), abs=0.1)


def test_thompson_plays_each_as_often_as_it_is_likely_best():
    """Beta(2, 1) beats Beta(1, 1) with probability 2/3."""
    trained = Selector(["x", "y"], "thompson", episodic=True)
    trained.choose({"x"})
    trained.update(1)
    picks = []
    for seed in range(1500):
        selector = Selector(["x", "y"], "thompson", seed, episodic=True)
        selector.restore(trained.state())
        picks.append(selector.choose())
    assert picks.count("x") / 1500 == pytest.approx(2 / 3, abs=0.04)


def test_the_range_is_enforced_and_fixed():
    selector = Selector(["x"], "ucb")
    selector.choose()
    with pytest.raises(InputError, match="from 0 to 1"):
        selector.update(1.5)
    with pytest.raises(InputError, match="cannot change"):
        selector.configure(reward_max=2)
    with pytest.raises(InputError, match="must be below"):
        Selector(["x"], "ucb", reward_min=1)


def test_an_interrupted_block_counts_for_what_it_earned():
    selector = Selector(["x", "y"], "ucb")
    selector.choose()
    selector.update(0.5)
    selector.interrupt()
    assert (selector.estimates()["x"].mean, selector.choose()) == (0.5, "y")
