"""Glitches, rare penalties and rare payments."""

import pytest
from selection_rig import changing, play, share, steady

from mdp_expert_selector import Selector

FLT_MAX = 3.4e38


@pytest.mark.parametrize("at", [0, 1, 5, 60, 120])
@pytest.mark.parametrize("size", [100, -100])
@pytest.mark.parametrize(("episodic", "change", "notice"), [(False, 3000, 300), (True, 150, 40)])
def test_one_outlier_does_not_blind_it_to_a_change(at, size, episodic, change, notice):
    pay = changing((0.8, 0.5, 0.2), (0.1, 0.2, 0.8), change, noise=0.1)
    glitchy = lambda e, step, g: size if step == at else pay(e, step, g)  # noqa: E731
    choices = play(Selector(list("abc"), episodic=episodic), glitchy, change + 3 * notice)
    assert share(choices[change + notice :], "c") > 0.7


@pytest.mark.parametrize("where", [lambda _: None, lambda step: step // 70 % 3])
@pytest.mark.parametrize(
    "glitches",
    [
        {0: FLT_MAX},
        {2: -FLT_MAX},
        dict.fromkeys(range(2000, 2005), 100.0),
        dict.fromkeys(range(2000, 2040), -1e6),
        {1000: 1e6, 1500: 100.0, 2500: 1e6},
        dict.fromkeys(range(500, 3000, 100), FLT_MAX),
    ],
)
def test_glitches_leave_no_trace(glitches, where):
    selector, pay = Selector(["a", "b"]), steady(0.3, 0.8)
    choices = play(selector, lambda e, s, g: glitches.get(s, pay(e, s, g)), 8000, where)
    assert share(choices[4000:], "b") > 0.95
    assert selector.estimates()["b"].mean == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(("every", "cost"), [(50, 25), (1000, 500)])
def test_a_rare_real_penalty_counts_in_full(every, cost, late):
    """`b` is the faster, until its bumps are counted."""
    selector, driven, pay = Selector(["a", "b"]), [0], steady(0.7, 1.0, noise=0.05)

    def bumpy(expert, step, generator):
        driven[0] += expert == "b"
        if expert == "b" and driven[0] % every == 0:
            if not late:
                return pay(expert, step, generator) - cost
            selector.amend("b", -cost)
        return pay(expert, step, generator)

    play(selector, bumpy, 10 * every + 2000, available=["b"])
    selector.interrupt()
    assert selector.estimates()["b"].mean == pytest.approx(0.5, abs=0.03)
    play(selector, bumpy, 20_000)
    assert selector.best() == "a"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cost", [0, 0.001])
def test_deliveries_go_to_the_quick_although_progress_carries_over(cost, seed):
    left = [100.0]

    def pay(expert, _, generator):
        left[0] -= {"slow": 0.3, "quick": 1.0}[expert]
        delivered = left[0] <= 0
        left[0] = generator.uniform(90, 110) if delivered else left[0]
        return delivered - generator.uniform(0, 2 * cost)

    selector = Selector(["slow", "quick"][:: 1 if seed % 2 else -1])
    assert share(play(selector, pay, 36_000, seed=seed), "quick") > 0.8


def test_the_jolt_of_a_switch_is_not_held_against_the_newcomer():
    selector, pay, turn = Selector(["a", "b"]), steady(0.5, 0.6), ["", 0]

    def jolty(expert, step, generator):
        turn[:] = expert, turn[1] + 1 if expert == turn[0] else 0
        return pay(expert, step, generator) - 0.7 * (turn[1] == 2)

    play(selector, jolty, 3000, available=["a"])
    play(selector, jolty, 6000)
    assert (selector.best(), selector.estimates()["b"].mean) == ("b", pytest.approx(0.6, abs=0.02))


@pytest.mark.parametrize("at_rest", [1e-3, 1e-18])
def test_a_start_at_rest_does_not_make_all_driving_a_glitch(at_rest):
    selector = Selector(["a", "b"])
    play(selector, steady(0, 0, noise=at_rest), 500)
    assert share(play(selector, steady(0.3, 0.8), 3000)[1000:], "b") > 0.9
