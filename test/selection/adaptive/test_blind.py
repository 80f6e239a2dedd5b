"""The default strategy when it sees only the reward."""

import json
import random

import pytest
from selection_rig import changing, play, ranking, share, steady, turns

from mdp_expert_selector import Selector
from mdp_expert_selector.selection import Reason


def fresh(experts="abc", **options):
    return Selector(list(experts), **options)


@pytest.mark.parametrize("episodic", [False, True])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (3e7, -5e9), (0.05, 0.7), (1e90, 0)])
def test_scale_and_shift_change_no_choice(scale, shift, episodic):
    pay = changing((0.8, 0.5, 0.2), (0.1, 0.5, 0.6), 3000)
    moved = play(fresh(episodic=episodic), lambda *a: shift + scale * pay(*a), 6000)
    assert moved == play(fresh(episodic=episodic), pay, 6000)


def test_it_says_why_it_chose():
    choices = play(fresh(), changing((0.8, 0.5, 0.2), (0.1, 0.5, 0.2), 3000), 12_000)
    falls = [step for step, choice in enumerate(choices) if choice.reason == Reason.FELL]
    assert 3000 < falls[0] < 3100
    assert {Reason.UNTRIED, Reason.TRIAL} <= {choice.reason for choice in choices}
    exploiting = {c.expert for c in choices[500:3000] if c.reason == Reason.LEADS}
    exploring = {c.expert for c in choices[500:3000] if c.reason != Reason.LEADS}
    assert (exploiting, exploring) == ({"a"}, {"b", "c"})


def test_a_first_look_is_short():
    first = turns(play(fresh("abcd"), steady(0, 0, 0, 1), 20))[:3]
    assert [expert for expert, _ in first] == ["a", "b", "c"]
    assert max(length for _, length in first) <= 4


@pytest.mark.parametrize("noise", [0, 0.3])
def test_it_notices_a_rival_that_improves(noise):
    choices = play(fresh(), changing((0.5, 0.3, 0.1), (0.5, 0.3, 0.9), 5000, noise), 20_000)
    assert share(choices[-5000:], "c") > 0.8


@pytest.mark.parametrize(("needs", "steps"), [(150, 30_000), (1000, 150_000)])
def test_it_finds_an_expert_that_starts_slowly(needs, steps):
    streak = [0]

    def pay(expert, _, generator):
        streak[0] = streak[0] + 1 if expert == "c" else 0
        chance = 0.9 if streak[0] > needs else 0.05 if streak[0] else 0.5
        return float(generator.random() < chance)

    assert share(play(fresh(), pay, steps)[-steps // 5 :], "c") > 0.8


def test_it_leaves_an_expert_during_its_bad_spells():
    """Each is good on a floor that the robot cannot see."""

    def pay(expert, step, generator):
        return generator.gauss((expert == "a") == (step % 350 < 200), 0.1)

    choices = play(fresh("ab"), pay, 14_000)
    right = [(c.expert == "a") == (step % 350 < 200) for step, c in enumerate(choices)]
    assert sum(right[7000:]) > 0.7 * 7000


@pytest.mark.parametrize("cap", [10, 101])
def test_a_losing_expert_never_holds_on_past_the_cap(cap):
    pay = lambda e, _, g: float(g.random() < (0.5 if e == "a" else 0.3))  # noqa: E731
    choices = play(fresh("ab", max_trial_steps=cap), pay, 50_000)[2000:]
    assert max(length for expert, length in turns(choices) if expert == "b") == cap


@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_a_small_cap_does_not_multiply_switches(noise):
    pay = steady(0.8, 0.7, 0.75, 0.3, noise=noise)
    usual, capped = (
        len(turns(play(fresh("abcd", max_trial_steps=cap), pay, 36_000))) for cap in (1500, 8)
    )
    assert capped < max(2 * usual, 250)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("noise", [0, 0.005])
@pytest.mark.parametrize("parked", [20, 100, 3000])
def test_parking_dethrones_nobody(parked, noise, seed):
    selector, work = fresh(), steady(0.3, 0.8, 0.5)
    play(selector, work, 6000 + 7 * seed, seed=seed)
    play(selector, steady(0, 0, 0, noise=noise), parked, seed=seed)
    assert selector.best() == "b"
    assert share(play(selector, work, 2000), "b") > 0.8


@pytest.mark.parametrize("after", [20, 50, 200, 2000])
def test_a_fall_that_all_share_changes_no_ranking(after):
    selector = fresh()
    play(selector, changing((0.2, 0.8, 0.5), (-0.4, 0.2, -0.1), 5000, 0.05), 5000 + after)
    assert selector.best() == "b"
    assert after < 2000 or ranking(selector) == "bca"


@pytest.mark.parametrize(("pinned", "others", "best"), [("b", "ac", "c"), ("a", "bc", "b")])
def test_a_pinned_experts_fall_erases_nobody_elses_history(pinned, others, best):
    selector = fresh()
    play(selector, steady(0.2, 0.8, 0.5), 5000)
    selector.interrupt()
    before = selector.estimates()
    play(selector, changing((0.2, 0.8, 0.5), (-0.5, -0.5, 0), 500), 2000, available=[pinned])
    after = selector.estimates()
    gaps = [each[others[0]].mean - each[others[1]].mean for each in (before, after)]
    assert 0.3 < gaps[1] / gaps[0] < 1.1
    assert after[pinned].mean == pytest.approx(-0.5, abs=0.05)
    means = [
        -0.5 if name == pinned else mean for name, mean in zip("abc", (0.2, 0.8, 0.5), strict=True)
    ]
    assert share(play(selector, steady(*means), 200), best) > 0.8


def test_an_expert_that_is_always_stopped_at_once_is_scored():
    selector = fresh("ab")
    play(selector, steady(0.5, 0.5), 3000, available=["a"])
    selector.interrupt()
    assert selector.choose() == "b"
    selector.update(-0.2)
    selector.interrupt()
    assert selector.estimates()["b"].mean == pytest.approx(-0.2)


def test_constant_rewards_and_one_expert():
    play(selector := fresh(), lambda *_: 0.1, 20_000)
    assert [each.mean for each in selector.estimates().values()] == pytest.approx([0.1] * 3)
    assert share(play(fresh("a"), changing((1,), (-1,), 500), 1000), "a") == 1


def test_its_state_stays_small():
    selector, draw = fresh("abcd"), random.Random(0).random
    play(selector, lambda *_: draw(), 100_000)
    assert len(json.dumps(selector.state())) < 16_000


def test_a_lowered_cap_ends_the_trial_in_progress():
    selector, pay = fresh("ab"), steady(0.5, 0.4, noise=0.3)
    for seed in range(50_000):
        if play(selector, pay, 1, seed=seed)[0].reason == Reason.LONG_TRIAL:
            break
    selector.configure(max_trial_steps=8)
    assert turns(play(selector, pay, 20))[0] == ("b", 7)
