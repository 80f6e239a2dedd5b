"""The contract that every strategy keeps."""

import json
import math
import pickle
import random

import numpy as np
import pytest

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.selection import STRATEGIES

MEANS = {"a": 0.2, "b": 0.8, "c": 0.4}
pytestmark = pytest.mark.parametrize("strategy", STRATEGIES)


def play(selector, steps, seed=0, available=None):
    draw, choices = random.Random(seed).random, []
    for _ in range(steps):
        choices.append(selector.choose(available))
        selector.update(float(draw() < MEANS[choices[-1]]))
    return choices


@pytest.mark.parametrize("episodic", [False, True])
def test_finds_the_best(strategy, episodic):
    selector = Selector(MEANS, strategy, episodic=episodic)
    assert play(selector, 5000)[-1000:].count("b") > 700
    assert selector.best() == "b"


def test_a_choice_is_stable_until_an_update_or_a_dropout(strategy):
    selector = Selector(MEANS, strategy)
    first = selector.choose()
    assert {selector.choose() for _ in range(9)} == {first}
    second = selector.choose(MEANS.keys() - {first})
    assert second != first
    assert selector.choose() == second


def test_experts_come_and_go(strategy):
    selector = Selector(MEANS, strategy)
    assert set(play(selector, 500, available={"a", "c"})) <= {"a", "c"}
    assert set(play(selector, 50, available=["a"])) == {"a"}
    assert play(selector, 5000)[-1000:].count("b") > 700


@pytest.mark.parametrize("steps", [0, 3, 777])
def test_a_restored_state_goes_on_exactly(strategy, steps):
    selector, copy = Selector(MEANS, strategy, seed=5), Selector(MEANS, strategy, seed=5)
    play(selector, steps)
    copy.restore(json.loads(json.dumps(selector.state(), allow_nan=False)))
    assert play(copy, 1500, seed=1) == play(selector, 1500, seed=1)


def test_a_state_is_matched_by_name(strategy):
    selector, other = Selector(MEANS, strategy), Selector(["new", "b", "a"], strategy)
    play(selector, 1000)
    other.restore(selector.state())
    assert other.estimates()["new"] is None
    assert other.estimates()["b"].mean == selector.estimates()["b"].mean
    assert other.choose() in other.experts


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.pop("progress"),
        lambda state: state.update(version=4),
        lambda state: state.update(strategy="other"),
        lambda state: state["experts"].update(c=[]),
        lambda state: state["progress"].update(dict.fromkeys(state["progress"], math.nan)),
    ],
)
def test_a_bad_state_is_refused_whole(strategy, damage):
    selector, fresh = Selector(MEANS, strategy), Selector(MEANS, strategy)
    play(selector, 100)
    damage(state := selector.state())
    with pytest.raises(InputError, match="cannot restore"):
        fresh.restore(state)
    assert fresh.state() == Selector(MEANS, strategy).state()


def test_frozen_it_follows_the_best_and_learns_nothing(strategy):
    selector = Selector(MEANS, strategy)
    play(selector, 2000)
    selector.learning = False
    before = selector.state()
    assert set(play(selector, 300)) == {"b"}
    assert selector.state() == before


def test_reset(strategy):
    selector = Selector(MEANS, strategy)
    play(selector, 1000)
    known = selector.estimates()["a"]
    selector.reset("b")
    assert selector.estimates()["b"] is None
    assert known is None or selector.estimates()["a"].mean == known.mean
    selector.reset()
    assert play(selector, 300) == play(Selector(MEANS, strategy), 300)


def test_it_switches_only_at_the_recurrent_state_and_scores_cycles_by_ratio(strategy):
    """`bursty` averages 0.5 over its cycles, but only 0.1 over its steps."""
    selector, draw = Selector(["bursty", "steady"], strategy, recurrent_state=0), random.Random(0)
    for _ in range(1500):
        expert = selector.choose()
        rewards = draw.choice([[1.0] * 4, [0.0] * 36]) if expert == "bursty" else [0.3] * 4
        for left, reward in zip(reversed(range(len(rewards))), rewards, strict=True):
            assert selector.choose() == expert
            selector.update(reward, state=left)
    assert selector.best() == "steady"
    assert selector.estimates()["bursty"].mean < 0.25


def test_mistakes_are_refused_and_change_nothing(strategy):
    for experts in ([], "ab", None, ["a", "a"], [1]):
        with pytest.raises(InputError, match="experts"):
            Selector(experts, strategy)
    selector = Selector(MEANS, strategy)
    with pytest.raises(InputError, match="choose"):
        selector.update(0.5)
    selector.choose()
    before = selector.state(), dict(selector.parameters)
    for mistake in (
        lambda: selector.update(math.nan),
        lambda: selector.update(math.inf),
        lambda: selector.update(np.float32("inf")),
        lambda: selector.update(None),
        lambda: selector.update("a", 1.0),
        lambda: selector.update(np.array([0.1, 0.2])),
        lambda: selector.update(10**400),
        lambda: selector.amend("a", math.nan),
        lambda: selector.amend("z", 0.0),
        lambda: selector.choose("a"),
        lambda: selector.choose(3),
        lambda: selector.choose([["a"]]),
        lambda: selector.reset(["a"]),
        lambda: selector.choose(np.array([])),
        lambda: selector.choose(set()),
        lambda: selector.choose({"z"}),
        lambda: selector.configure(no_such=1),
        lambda: selector.configure(**{next(iter(selector.parameters)): -1}),
    ):
        with pytest.raises(InputError):
            mistake()
    assert (selector.state(), selector.parameters) == before


def test_any_mix_of_operations_works_and_survives_saving(strategy):
    selector, draw = Selector(MEANS, strategy), random.Random(0)
    for _ in range(1500):
        available = draw.sample(list(MEANS), draw.randint(1, 3))
        play(selector, draw.randint(1, 12), draw.random(), available)
        draw.choice([selector.interrupt, selector.choose, selector.estimates])()
        if draw.random() < 0.2:
            selector.reset(draw.choice(list(MEANS)))
        selector.learning = draw.random() < 0.9
        selector.choose(available)
        selector.restore(state := selector.state())
        assert selector.state() == state


def test_it_pickles(strategy):
    selector = Selector(MEANS, strategy)
    play(selector, 333)
    assert play(pickle.loads(pickle.dumps(selector)), 500) == play(selector, 500)


def test_numpy_values_behave_as_pythons_do(strategy):
    plain = Selector(list(MEANS), strategy, seed=3, episodic=True)
    other = Selector(np.array(list(MEANS)), np.str_(strategy), np.int64(3), np.True_)
    for reward in (np.float32(0.25), np.int8(1), np.True_, np.array(0.5), np.float16(0)) * 9:
        assert plain.choose(["a", "b"]) == other.choose(np.array(["a", "b"]))
        plain.update(float(reward))
        other.update(reward)
    assert json.dumps(other.state()) == json.dumps(plain.state())
    assert {type(name) for name in other.experts} == {str}


def test_a_late_reward_counts_once_for_its_expert(strategy):
    selector = Selector(["a", "b"], strategy, episodic=True)
    selector.amend("b", 0.5)
    for expert in "abb":
        selector.choose([expert])
        selector.update(0.25)
    assert [estimate.mean for estimate in selector.estimates().values()] == [0.25, 0.5]
