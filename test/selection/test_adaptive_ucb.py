import itertools
import json
import random

import numpy as np
import pytest

from mdp_expert_selector import Selector
from mdp_expert_selector.selection import Reason
from mdp_expert_selector.selection.evidence import History, Noise


def play(pay, steps, experts="abc", seed=0, **options):
    """`pay(expert, step, generator)` is the reward. Returns each step's choice."""
    selector, generator, choices = Selector(list(experts), **options), random.Random(seed), []
    for step in range(steps):
        expert = selector.choose()
        choices.append(selector.choice)
        selector.update(pay(expert, step, generator))
    return choices


def share(choices, expert):
    return sum(choice.expert == expert for choice in choices) / len(choices)


def changing(before, after, at, noise=0.2):
    return lambda expert, step, g: g.gauss(
        (before if step < at else after)["abc".index(expert)], noise
    )


@pytest.mark.parametrize("episodic", [False, True])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (3e7, -5e9), (0.05, 0.7)])
def test_scale_and_shift_change_no_choice(scale, shift, episodic):
    pay = changing((0.8, 0.5, 0.2), (0.1, 0.5, 0.6), 3000)
    moved = play(lambda *a: shift + scale * pay(*a), 6000, episodic=episodic)
    assert moved == play(pay, 6000, episodic=episodic)


@pytest.mark.parametrize("outlier_at", [0, 1, 5, 60, 120])
@pytest.mark.parametrize("size", [100, -100])
@pytest.mark.parametrize(("episodic", "change", "notice"), [(False, 3000, 300), (True, 150, 40)])
def test_one_outlier_does_not_blind_it(outlier_at, size, episodic, change, notice):
    pay = changing((0.8, 0.5, 0.2), (0.1, 0.2, 0.8), change, noise=0.1)
    choices = play(
        lambda e, step, g: size if step == outlier_at else pay(e, step, g),
        change + 3 * notice,
        episodic=episodic,
    )
    assert share(choices[change + notice :], "c") > 0.7


def test_it_says_when_the_leader_fell():
    choices = play(changing((0.8, 0.5, 0.2), (0.1, 0.5, 0.2), 3000), 4000)
    falls = [step for step, choice in enumerate(choices) if choice.reason == Reason.FELL]
    assert 3000 < falls[0] < 3100
    assert {Reason.UNTRIED, Reason.BOUND, Reason.TRIAL} <= {choice.reason for choice in choices}


@pytest.mark.parametrize("noise", [0, 0.3])
def test_it_notices_a_rival_that_improves(noise):
    choices = play(changing((0.5, 0.3, 0.1), (0.5, 0.3, 0.9), 5000, noise), 20_000)
    assert share(choices[-5000:], "c") > 0.8


def test_it_finds_an_expert_that_needs_a_thousand_steps():
    streak = [0]

    def pay(expert, _, generator):
        streak[0] = streak[0] + 1 if expert == "c" else 0
        return float(generator.random() < (0.9 if streak[0] > 1000 else 0.05 if streak[0] else 0.5))

    assert share(play(pay, 100_000)[-30_000:], "c") > 0.8


@pytest.mark.parametrize("cap", [10, 101])
def test_a_losing_expert_never_holds_on_past_the_cap(cap):
    pay = lambda e, _, g: float(g.random() < (0.5 if e == "a" else 0.05))  # noqa: E731
    choices = play(pay, 50_000, "ab", max_trial_steps=cap)[500:]
    turns = itertools.groupby(choice.expert for choice in choices)
    assert max(len(list(turn)) for expert, turn in turns if expert == "b") == cap


def test_constant_rewards_and_one_expert():
    assert share(play(lambda *_: 0.1, 20_000), "a") > 0.6
    assert share(play(changing((1,), (-1,), 500), 1000, "a"), "a") == 1


def test_its_state_stops_growing():
    selector, draw, sizes = Selector(["a"]), random.Random(0).random, []
    for _ in range(2):
        for _ in range(60_000):
            selector.choose()
            selector.update(draw())
        sizes.append(json.dumps(selector.state()).count(","))
    assert sizes[0] == sizes[1]


def test_noise_matches_the_long_run_variance_of_an_autoregression():
    """x' = ρx + ε has long-run variance 1 / (1 - ρ)²."""
    noise, value = Noise(), 0.0
    for shock in np.random.default_rng(0).normal(size=30_000):
        value = 0.5 * value + shock
        noise.add(value, spread=100)
    noise.measure()
    assert noise.variance == pytest.approx(4, rel=0.25)


def test_marks_are_true_prefix_sums_at_every_scale():
    history, samples = History(), np.random.default_rng(0).random(3000)
    for sample in samples:
        history.add(sample)
    marks = sorted(filter(None, history.marks), reverse=True)
    assert [total for _, total in marks] == pytest.approx([samples[:n].sum() for n, _ in marks])
    ages = [3000 - count for count, _ in marks]
    assert ages[0] == 1
    assert max(older / younger for younger, older in itertools.pairwise(ages)) <= 3
