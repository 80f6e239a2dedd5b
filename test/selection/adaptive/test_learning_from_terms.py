"""Learning from each term, and from what happens next."""

import json

import numpy as np
import pytest
from selection_rig import play, share, steady

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.selection import STRATEGIES

BUMPS = {"weights": {"speed": 1.0, "bump": -200.0}, "events": ["bump"]}
SPEEDS = {"careful": 0.5, "fast": 1.0}


class Ring:
    """Six cells of 3 m. Leaving cell 2 fast does harm some steps later, whoever drives by then."""

    def __init__(self, delay, harm):
        self.place, self.speed, self.due, self.harms = 0.0, 0.5, 0, 0
        self._delay, self._harm = delay, harm

    def where(self, _):
        return int(self.place // 3)

    def pay(self, expert, _, draw):
        self.speed += (SPEEDS[expert] - self.speed) / 3
        cell, self.place, self.due = (
            self.where(0),
            (self.place + self.speed / 10) % 18,
            self.due - 1,
        )
        if (cell, self.where(0)) == (2, 3) and self.speed > 0.7:
            self.due, self.harms = self._delay, self.harms + 1
        speed, bump = self.speed + draw.gauss(0, 0.03), float(self.due == 1)
        if self._harm == "level":
            return {"speed": speed, "shake": 8.0 * (1 <= self.due <= 12) + draw.random() / 10}
        return speed - 200 * bump if self._harm == "sum" else {"speed": speed, "bump": bump}


@pytest.mark.parametrize("budget", [1.0, 0.05])
@pytest.mark.parametrize(
    ("harm", "delay", "terms"),
    [
        ("event", 2, BUMPS),
        ("event", 22, BUMPS),
        ("sum", 3, {}),
        ("sum", 20, {}),
        ("level", 25, {"weights": {"speed": 1.0, "shake": -1.0}}),
    ],
)
def test_harm_is_charged_to_the_expert_that_caused_it_in_the_cell_before(
    harm, delay, terms, budget
):
    selector, ring = Selector(SPEEDS, trial_share=budget, **terms), Ring(delay, harm)
    play(selector, ring.pay, 30_000, ring.where)
    ring.harms = 0
    choices = play(selector, ring.pay, 6000, ring.where)
    assert [selector.best(cell) for cell in (0, 2, 5)] == ["fast", "careful", "fast"]
    most = 5 if harm == "level" else 2  # of some 25 laps; a level's harm may pass for a change
    assert (ring.harms <= most, share(choices, "fast") > 0.4) == (True, True)


@pytest.mark.parametrize("late", [False, True])
def test_the_first_of_a_counted_event_counts_in_full(late):
    selector, driven = Selector(SPEEDS, weights={"speed": 1, "bump": -5000}, events=["bump"]), [0]

    def pay(expert, _, draw):
        driven[0] += expert == "fast"
        crashes = expert == "fast" and driven[0] % 120 == 0
        if crashes and late:
            selector.amend("fast", {"bump": 1})
        return {"speed": draw.gauss(SPEEDS[expert], 0.02), "bump": crashes and not late}

    play(selector, pay, 3000)
    assert (120 <= driven[0] < 240, selector.best()) == (True, "careful")


def test_a_glitch_in_a_level_does_not_count_beside_events_that_do():
    def pay(expert, step, draw):
        return {"speed": -1e6 if step == 900 else draw.gauss(SPEEDS[expert], 0.1)}

    assert share(play(Selector(SPEEDS, **BUMPS), pay, 3000)[1000:], "fast") > 0.95


def bumpy(expert, _, draw):
    """`fast` gains 0.5 a step, and bumps once in 100."""
    return {
        "speed": draw.gauss(SPEEDS[expert], 0.1),
        "bump": expert == "fast" and draw.random() < 0.01,
    }


def test_a_new_weight_ranks_the_experts_anew_from_all_past_driving():
    selector = Selector(SPEEDS, weights={"speed": 1, "bump": -1}, events=["bump"])
    play(selector, bumpy, 5000, lambda step: step // 100 % 2)
    assert selector.best(0) == "fast"
    selector.configure(weights={"bump": -200})
    assert selector.weights == {"speed": 1, "bump": -200}
    assert selector.estimates()["fast"].mean == pytest.approx(1 - 200 * 0.01, abs=0.6)
    play(selector, bumpy, 200, lambda _: 0)
    assert selector.best(0) == "careful"
    selector.configure(weights={"bump": 0})
    assert selector.best(0) == "fast"


def test_what_was_learned_from_the_sum_still_counts_beside_terms():
    plain, weighted = Selector(["a", "b"]), Selector(["a", "b"], **BUMPS)
    play(plain, steady(0.3, 0.8), 3000)
    weighted.restore(plain.state())
    assert weighted.estimates()["b"].mean == pytest.approx(0.8, abs=0.02)
    pay = lambda *step: {"speed": steady(0.3, 0.8)(*step)}  # noqa: E731
    assert share(play(weighted, pay, 1000), "b") > 0.9


@pytest.mark.parametrize(("strands", "best"), [("fast", "careful"), ("either", "fast")])
def test_a_standstill_costs_an_expert_only_if_it_is_its_own_doing(strands, best):
    selector, driven = Selector(SPEEDS), [0]

    def pay(expert, _, draw):
        driven[0] += strands in (expert, "either")
        if driven[0] == 60:
            driven[0] = 0
            selector.stood_still(expert, 200)
        return draw.gauss(SPEEDS[expert], 0.05)

    assert share(play(selector, pay, 6000)[3000:], best) > 0.8
    assert selector.best() == best


def test_a_condition_that_returns_is_recognised():
    selector, conditions = Selector([*"abc"]), []
    pays = [steady(0.9, 0.5, 0.2), steady(0.1, 0.3, 0.8)]
    for spell in range(6):
        choices = play(selector, pays[spell % 2], 3000, seed=spell)
        assert share(choices[500:], "ac"[spell % 2]) > 0.8
        conditions.append(selector.state()["progress"]["memory"]["onsets"][-1][1])
    assert conditions[4:] == conditions[:2]


def test_a_large_fit_is_done_in_slices_and_a_state_taken_between_them_goes_on_exactly():
    selector, copy = (Selector([*"abcd"]) for _ in range(2))
    where = lambda step: divmod(step // 3 % 900, 30)  # noqa: E731
    pay, step = steady(0.2, 0.8, 0.5, 0.1), 8000
    play(selector, pay, step, where)
    while selector.state()["progress"]["memory"]["slices"] < 3:
        play(selector, pay, range(step, step := step + 10), where, seed=step)
    copy.restore(json.loads(json.dumps(selector.state())))
    assert play(copy, pay, 500, where) == play(selector, pay, 500, where)
    assert copy.state() == selector.state()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_takes_terms_as_their_weighted_sum(strategy):
    selector = Selector(["a", "b"], strategy, weights={"x": 0.5, "y": 0.25}, events=["y"])
    play(selector, lambda e, *_: {"x": np.float32(e == "b"), "y": e == "b"}, 500)
    assert (selector.best(), selector.estimates()["b"].mean) == ("b", pytest.approx(0.75))


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda s: s.update(0.5), "give the terms"),
        (lambda s: s.update({"bump": 1}), "the level speed is missing"),
        (lambda s: s.update({"speed": 1, "bmup": 1}), "unknown term 'bmup'"),
        (lambda s: s.update({"speed": float("nan")}), "the term speed is nan"),
        (lambda s: s.update({"speed": "1"}), "the term speed is one number"),
        (lambda s: s.amend("fast", {"bump": 1e100}), "no finite reward"),
        (lambda s: s.configure(weights={"sped": 1}), "unknown term 'sped'"),
        (lambda s: s.configure(weights={"speed": 2, "bump": None}), "the weight of bump"),
        (lambda s: s.configure(weights=[1, 2]), "weights are by term"),
        (lambda s: s.stood_still("fast", -1), "must be a count"),
        (lambda _: Selector(SPEEDS, weights={"a": 1}, events="a"), "a list of terms"),
        (lambda _: Selector(SPEEDS, events=["a"]), "has no weight"),
        (lambda _: play(Selector(SPEEDS), bumpy, 1), "make the selector with weights"),
    ],
)
def test_mistakes_are_named_and_change_nothing(mistake, error):
    selector = Selector(SPEEDS, **BUMPS)
    play(selector, bumpy, 50)
    selector.choose()
    before = selector.state()
    with pytest.raises(InputError, match=error):
        mistake(selector)
    assert selector.state() == before


@pytest.mark.parametrize("steps", [0, 1, 5, 40])
def test_a_state_taken_just_after_a_new_kind_of_event_goes_on_exactly(steps):
    selector, copy = Selector(SPEEDS, **BUMPS), Selector(SPEEDS, **BUMPS)
    calm = lambda expert, _, draw: {"speed": draw.gauss(SPEEDS[expert], 0.1)}  # noqa: E731
    play(selector, calm, 3000)
    for amount in (1, -1, 1e-200):
        selector.amend("fast", {"bump": amount})
    selector.stood_still("fast", 50)
    play(selector, calm, steps)
    copy.restore(json.loads(json.dumps(selector.state())))
    assert play(copy, bumpy, 500) == play(selector, bumpy, 500)
    assert json.dumps(selector.estimates(), allow_nan=False)


def test_an_event_among_the_first_steps_outlasts_a_glitch_there():
    selector = Selector(["a"], **BUMPS)
    play(selector, lambda _, t, g: {"speed": 1e6 if t == 10 else g.random(), "bump": t == 2}, 120)
    selector.interrupt()
    assert selector.estimates()["a"].mean == pytest.approx(0.5 - 200 / 120, abs=0.15)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["progress"]["memory"]["fitted"].update(onsets=[[0, 10**9]]),
        lambda state: state["progress"]["memory"]["fitted"]["weights"].update(speed=1e300),
        lambda state: state["progress"]["detector"]["noise"].update(scales=[[0.0, 0, 0.0]]),
        lambda state: state["progress"]["schema"].update(period=-1.0),
    ],
)
def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(damage):
    selector, fresh = Selector(SPEEDS, **BUMPS), Selector(SPEEDS, **BUMPS)
    play(selector, bumpy, 500)
    damage(state := selector.state())
    with pytest.raises(InputError, match="cannot restore"):
        fresh.restore(state)
    assert fresh.state() == Selector(SPEEDS, **BUMPS).state()


def test_a_glitch_among_a_new_terms_first_episodes_costs_no_episode():
    before = Selector(["a", "b"], episodic=True, weights={"x": 1})
    play(before, lambda _, t, g: {"x": g.gauss(1, 0.1)}, 19)
    after = Selector(["a", "b"], episodic=True, weights={"x": 1, "y": 1})
    after.restore(before.state())
    play(after, lambda _, t, g: {"x": g.gauss(1, 0.1), "y": 1e6 if t == 5 else g.gauss(1, 0.1)}, 20)
    (sums,) = after.measured().values()
    assert sums["x"] == pytest.approx((39, 39), rel=0.1)
    assert sums["y"] == pytest.approx((20, 20), rel=0.1)


def test_a_late_penalty_counts_although_the_world_has_changed_since_its_expert_drove():
    selector = Selector(["a", "b"], **BUMPS)
    play(selector, lambda e, t, g: {"speed": g.gauss(0.8 if e == "a" else 0.7, 0.05)}, 1500)
    for step in range(300):
        selector.choose(["a"])
        selector.update({"speed": 0.2 + step % 7 / 100})
    selector.amend("b", {"bump": 1})
    assert selector.evidence()["changes"] == 1
    assert sum(own["bump"][0] for own in selector.measured().values()) == 1
