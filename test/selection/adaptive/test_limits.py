"""The budget for trials, and the shortest turn."""

import random

import numpy as np
import pytest
from selection_rig import changing, play, share, steady, turns

from mdp_expert_selector import InputError, Selector

PLACES = {
    "blind": lambda step: None,
    "zones": lambda step: f"zone{step // 150 % 5}",
    "cells": lambda step: (step // 7 % 30, 0),
}
PAYS = {
    "equal": steady(0.5, 0.5, 0.5, 0.5),
    "changing": changing((0.5, 0.9, 0.2, 0.4), (0.5, 0.1, 0.8, 0.4), at=6000),
    "rare": lambda expert, _, draw: float(draw.random() < 0.005 * (1 + "abcd".index(expert))),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("pay", PAYS)
@pytest.mark.parametrize("budget", [0.02, 0.2])
def test_in_any_stretch_of_time_rivals_get_the_share_and_one_trial(place, pay, budget):
    selector, draw, tried = Selector([*"abcd"], trial_share=budget), random.Random(1), []
    for step in range(12_000):
        expert = selector.choose(situation=(here := PLACES[place](step)))
        tried.append("" if expert == selector.best(situation=here) else expert)
        selector.update(PAYS[pay](expert, step, draw))
    is_trial = np.array([bool(expert) for expert in tried])
    excess = np.concatenate([[0], np.cumsum(is_trial - budget)])
    longest = max(map(len, "".join(name or " " for name in tried).split()))
    assert (excess - np.minimum.accumulate(excess)).max() <= longest
    assert longest <= (1500 if pay == "rare" else 40)


@pytest.mark.parametrize("place", PLACES)
def test_the_baseline_leads_until_a_rival_is_shown_to_be_better(place):
    def shares(pay, expert):
        runs = [Selector([*"abcd"], trial_share=0.05) for _ in range(8)]
        where = PLACES[place]
        return [
            share(play(s, pay, 6000, where, seed)[3000:], expert) for seed, s in enumerate(runs)
        ]

    assert np.mean(shares(steady(0.5, 0.5, 0.5, 0.5), "a")) > 0.7
    assert min(shares(steady(0.5, 0.45, 0.3, 0.45), "a")) > 0.9
    assert np.mean(shares(steady(0.5, 0.4, 0.9, 0.4), "c")) > 0.85


def test_it_is_live_and_0_means_no_trials():
    selector, pay = Selector([*"ab"], trial_share=0), steady(0.1, 0.9)
    assert share(play(selector, pay, 3000), "a") == 1
    selector.configure(trial_share=0.1)
    assert share(play(selector, pay, 3000)[1000:], "b") > 0.9


def test_episodes_have_a_budget_too():
    choices = play(Selector([*"abc"], episodic=True, trial_share=0.1), steady(0.9, 0.5, 0.5), 200)
    assert 0.9 - 1 / 200 <= share(choices, "a") < 1


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("learning", [True, False])
def test_no_turn_is_shorter_than_the_least(place, learning):
    where, selector = PLACES[place], Selector([*"abc"], min_turn_steps=25)

    def pay(expert, step, draw):
        return draw.gauss("abc"[step // 7 % 30 % 3] == expert, 0.1)

    choices = play(selector, pay, 4000, where)
    selector.learning = learning
    lengths = [length for _, length in turns(choices + play(selector, pay, 4000, where))]
    assert (min(lengths[:-1]), len(lengths) > 5) == (25, True)


def test_but_an_expert_that_is_not_available_leaves_at_once():
    selector = Selector([*"ab"], min_turn_steps=100)
    assert [selector.choose(), selector.choose(["b"])] == ["a", "b"]


def test_the_least_turn_cannot_be_longer_than_the_longest_trial():
    with pytest.raises(InputError, match=r"min_turn_steps .* must not be above"):
        Selector([*"ab"], min_turn_steps=100, max_trial_steps=50)
