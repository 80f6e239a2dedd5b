"""The baseline's spells, the comparison that they give, and falling back."""

import itertools
import json
import random

import numpy as np
import pytest
from scipy import stats
from selection_rig import changing, play, share, steady

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.selection import STRATEGIES, Reason
from mdp_expert_selector.selection.adaptive.strategy import AdaptiveUcb
from mdp_expert_selector.selection.oversight.ledger import Ledger, t_for, z_for
from mdp_expert_selector.selection.oversight.spell import Spell

SHORT = {"baseline_share": 0.25, "baseline_steps": 60}


def in_spells(choices):
    return np.mean([choice.reason is Reason.BASELINE for choice in choices])


def spells(choices):
    """The first step and the length of each."""
    runs = itertools.groupby(enumerate(choices), lambda pair: pair[1].reason is Reason.BASELINE)
    return [(own[0][0], len(own)) for is_spell, run in runs if is_spell and (own := list(run))]


def holds(selector, alone, term="reward"):
    found = selector.comparison()[term]
    return found.interval[0] <= found.selector - alone <= found.interval[1]


@pytest.mark.parametrize("freedom", [2, 3, 7, 30, 1000])
@pytest.mark.parametrize("z", [1.5, 1.96, 3.2])
def test_students_t_against_scipy(freedom, z):
    assert stats.norm.isf(stats.t.sf(t_for(z, freedom), freedom)) == pytest.approx(
        z, rel=0.05 if freedom == 2 else 0.03
    )
    assert z_for(-t_for(z, freedom), freedom) == pytest.approx(-z)


def test_with_equal_chances_it_is_the_plain_t_interval():
    means, ledger = np.random.default_rng(0).normal(size=15), Ledger()
    steps = [5.0, 5.0, 10.0, 10.0, 15.0, 15.0]
    for mean in means:
        ledger.add(Spell(True, 0.25, 0, steps, {"x": [99.0, *(mean * n for n in steps[1:])]}, []))
    found = ledger.compare({"x": 1.0}, ())
    expected = stats.t.interval(0.95, 14, means.mean(), stats.sem(means))
    assert [found.selector - end for end in found.interval[::-1]] == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_one_spell_in_four_is_the_baselines_after_two_minutes_and_by_the_seed(strategy):
    def run(seed):
        selector = Selector([*"ab"], strategy, seed, baseline_share=0.25)
        return spells(
            play(selector, lambda e, _, draw: (draw.random() + (e == "b")) / 2, 1200 + 20 * 600)
        )

    first, again, other = map(run, (1, 1, 2))
    assert first == again != other
    assert (sum(length for _, length in first), first[0][0] >= 1200) == (5 * 600, True)


def test_the_figures_are_what_the_robot_got_and_what_the_baseline_gets():
    selector, earned = Selector([*"ab"], weights={"v": 2, "hit": -3}, events=["hit"], **SHORT), []

    def pay(expert, _, draw):
        earned.append({"v": draw.gauss(1 + (expert == "b"), 0.1), "hit": draw.random() < 0.05})
        return earned[-1]

    assert selector.comparison()["reward"] == (None,) * 4
    play(selector, pay, 1300)
    assert selector.comparison()["reward"].interval is None
    play(selector, pay, 5011)
    found = selector.comparison()
    assert found["v"].selector == pytest.approx(np.mean([each["v"] for each in earned]))
    assert found["reward"].gain == pytest.approx(
        2 * found["v"].gain - 3 * found["hit"].gain, abs=0.02
    )
    assert [holds(selector, *pair) for pair in ((1, "v"), (0.05, "hit"), (1.85,))] == [True] * 3
    assert found["reward"].interval[0] > 1


def test_the_interval_covers_at_its_level_while_the_spells_thin_out_and_the_baseline_drifts():
    covered, late = [], []
    for seed in range(30):
        selector = Selector([*"ab"], seed=seed, **SHORT)
        pay = lambda e, t, g: g.gauss(1.0 if e == "b" else t / 40_000, 1.0)  # noqa: E731
        late.append(in_spells(play(selector, pay, 16_000, seed=seed)[8000:]))
        covered.append(holds(selector, 0.2))
    assert np.mean(covered) >= 0.9
    assert 0.02 < np.mean(late) < 0.05


def test_an_event_that_the_spells_never_had_may_still_happen():
    selector = Selector([*"ab"], weights={"v": 1, "hit": -500}, events=["hit"], **SHORT)
    play(selector, lambda e, *_: {"v": 1.0 + (e == "b")}, 5000)
    assert holds(selector, 1 / 2000, "hit")
    assert holds(selector, 1 - 500 / 2000)


@pytest.mark.parametrize("warm_up", [15, 40, 100])
def test_a_baseline_that_starts_slowly_does_not_look_poor(warm_up):
    selector, turn = Selector([*"ab"], **SHORT), 0

    def pay(expert, _, draw):
        nonlocal turn
        turn = (turn + 1) * (expert == "a")
        return draw.gauss(0.6 if expert == "b" else 0.7 * min(1, turn / warm_up), 0.05)

    play(selector, pay, 30_000)
    assert holds(selector, 0.7)


def test_they_are_no_trials_and_wait_for_the_shortest_turn():
    selector = Selector([*"ab"], trial_share=0.05, min_turn_steps=25, **SHORT)
    choices = play(selector, steady(0.2, 0.8), 4000)
    assert np.mean([choice.reason.is_trial for choice in choices]) < 0.07 < in_spells(choices)
    assert (
        min(len(list(run)) for _, run in itertools.groupby(c.expert for c in choices[:-25])) >= 25
    )


@pytest.mark.parametrize(
    "stop",
    [
        lambda selector: setattr(selector, "learning", False),
        lambda selector: setattr(selector, "may_experiment", False),
        lambda selector: selector.configure(trial_share=0),
        lambda selector: selector.configure(baseline_share=0),
    ],
)
def test_there_are_none_while_nothing_may_be_tried(stop):
    selector = Selector([*"ab"], **SHORT)
    play(selector, steady(0.2, 0.8), 2000)
    while selector.choose() != "a" or selector.choice.reason is not Reason.BASELINE:
        selector.update(0.8)
    stop(selector)
    before = selector.comparison()
    assert in_spells(play(selector, steady(0.2, 0.8), 2000)[30:]) == 0
    assert selector.comparison() == before


def test_where_the_baseline_may_not_drive_the_best_known_does():
    selector = Selector([*"abc"], **SHORT)
    play(selector, steady(0.2, 0.1, 0.8), 1200)
    choices = play(selector, steady(0.2, 0.1, 0.8), 3000, available=[*"bc"])
    assert (share(choices, "c") > 0.95, selector.comparison()["reward"].baseline) == (True, None)


def test_it_falls_back_whatever_the_model_believes_and_returns_only_by_evidence(monkeypatch):
    begin = AdaptiveUcb.begin
    monkeypatch.setattr(AdaptiveUcb, "begin", lambda self, among, at: begin(self, among[-1:], at))
    selector, pay = Selector([*"ab"], **SHORT), changing((0.5, 0.3), (0.5, 0.7), at=20_000)
    choices = play(selector, pay, 20_000)
    assert 0.75 < share(choices[3000:], "a") < 0.85
    assert (selector.oversight.is_behind, selector.comparison()["reward"].interval[1] < 0) == (
        True,
        True,
    )
    selector.may_experiment = False
    assert (share(play(selector, pay, 500)[20:], "a"), selector.best()) == (1, "a")
    selector.may_experiment = True
    choices = play(selector, pay, range(20_000, 32_000))
    assert (share(choices[:600], "a") > 0.6, share(choices[-4000:], "b") > 0.7) == (True, True)


def test_a_loss_that_comes_after_hours_of_gain_is_seen_too(monkeypatch):
    begin = AdaptiveUcb.begin
    monkeypatch.setattr(AdaptiveUcb, "begin", lambda self, among, at: begin(self, among[-1:], at))
    choices = play(Selector([*"ab"], **SHORT), changing((0.5, 0.8), (0.5, 0.3), 30_000), 34_000)
    assert (share(choices[20_000:30_000], "a") < 0.05, share(choices[31_500:], "a") > 0.7) == (
        True,
        True,
    )


@pytest.mark.parametrize("terms", [{}, {"weights": {"v": 1, "hit": -1}, "events": ["hit"]}])
@pytest.mark.parametrize("first", [5, 700])
def test_glitches_are_counted_and_do_not_decide(terms, first):
    def pay(expert, step, draw):
        value = 1e6 if step % 800 == first else draw.gauss(0.5, 0.1)
        return {"v": value} if terms else value

    selector = Selector([*"ab"], **terms, **SHORT)
    play(selector, pay, 8000)
    selector.may_experiment = False
    (glitches,) = selector.oversight.watch.experiment.ledger.glitches.values()
    assert (glitches.count, glitches.largest) == (10, 1e6)
    assert selector.comparison()["reward"].interval == pytest.approx((0, 0), abs=0.03)


def test_crashes_in_one_number_are_no_glitches():
    selector = Selector([*"ab"], **SHORT)
    play(selector, lambda _, t, g: g.gauss(1, 0.1) - 300 * (t % 300 == 150), 30_000)
    assert selector.comparison()["reward"].selector == pytest.approx(0, abs=0.02)


def test_with_episodes_a_spell_is_one():
    selector = Selector([*"ab"], episodic=True, baseline_share=0.25)
    choices = play(selector, steady(0.2, 0.8), 44)
    assert (sum(length for _, length in spells(choices)), holds(selector, 0.2)) == (10, True)


def test_a_restored_selector_goes_on_exactly_but_another_baseline_starts_anew():
    original, copy = Selector([*"ab"], **SHORT), Selector([*"ab"], **SHORT)
    play(original, steady(0.2, 0.8), 9017)
    copy.restore(state := json.loads(json.dumps(original.state())))
    assert play(copy, steady(0.2, 0.8), 3000) == play(original, steady(0.2, 0.8), 3000)
    assert copy.comparison() == original.comparison()
    (other := Selector([*"ba"], **SHORT)).restore(state)
    assert other.comparison()["reward"].baseline is None


def test_the_state_stays_small():
    selector, draw = Selector([*"ab"], baseline_share=0.25, baseline_steps=12), random.Random(0)
    play(selector, lambda *_: draw.random(), 30_000)
    assert len(json.dumps(selector.state()["watch"])) < 15_000


@pytest.mark.parametrize("given", [{"baseline_share": 1}, {"baseline_steps": 0}])
def test_bad_parameters_are_refused(given):
    with pytest.raises(InputError, match="baseline"):
        Selector([*"ab"], **given)
