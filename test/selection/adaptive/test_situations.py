"""Learning which expert is best where."""

import json
import random

import numpy as np
import pytest
from selection_rig import play, share, steady, turns

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.selection import STRATEGIES, Reason
from mdp_expert_selector.selection.adaptive import experience

EXPERTS = list("abc")


def zone(step):
    return ("hall", "aisle", "ramp")[step // 60 % 3]


def by_place(where, best, noise=0.2):
    """The best expert earns 1, and the others a half."""
    return lambda e, step, g: g.gauss(1.0 if e == best(where(step)) else 0.5, noise)


BEST = {"hall": "a", "aisle": "b", "ramp": "c"}
ZONES = by_place(zone, BEST.get)


def hits(choices, steps, where, best):
    pairs = zip(choices, steps, strict=True)
    return np.mean([choice.expert == best(where(step)) for choice, step in pairs])


@pytest.mark.parametrize("episodic", [False, True])
def test_it_learns_who_is_best_where(episodic):
    selector = Selector(EXPERTS, episodic=episodic)
    play(selector, ZONES, 3000, zone)
    assert hits(play(selector, ZONES, 3000, zone), range(3000), zone, BEST.get) > 0.9
    assert {place: selector.best(place) for place in BEST} == BEST
    assert selector.estimates("aisle")["b"].mean == pytest.approx(1.0, abs=0.05)
    # Where it loses, an expert gets only an episode or two, so its true mean is not to be expected.
    mean = np.mean([selector.estimates(place)["b"].mean for place in BEST]) if episodic else 2 / 3
    assert selector.estimates()["b"].mean == pytest.approx(mean, abs=0.02 if episodic else 0.08)
    selector.learning = False
    assert {place: selector.choose(situation=place) for place in BEST} == BEST


def hall_and_aisle(offset=0.0):
    """`b` is best in the hall, and far the worst in the aisle."""
    means = {"hall": dict(a=0.3, b=0.8, c=0.5), "aisle": dict(a=0.3, b=-1.0, c=0.0)}  # noqa: C408
    where = lambda step: "aisle" if step < 0 or step % 100 >= 70 else "hall"  # noqa: E731

    def pay(expert, step, generator):
        return generator.gauss(means[where(step)][expert] + offset * (where(step) == "hall"), 0.1)

    return where, pay, {"hall": "b", "aisle": "a"}.get


@pytest.mark.parametrize("episodic", [False, True])
@pytest.mark.parametrize("offset", [0, 3])
def test_an_expert_is_tried_in_a_new_place_however_bad_it_was_elsewhere(offset, episodic):
    selector, (where, pay, best) = Selector(EXPERTS, episodic=episodic), hall_and_aisle(offset)
    choices = play(selector, pay, range(-1000, 4000), where)
    assert hits(choices[-2000:], range(2000, 4000), where, best) > 0.85


@pytest.mark.parametrize("seed", range(6))
def test_parking_in_one_place_is_soon_forgotten(seed):
    selector, (where, pay, best) = Selector(EXPERTS), hall_and_aisle()
    play(selector, pay, 3000, where, seed)
    play(selector, lambda *_: 0.0, 2000, lambda _: "hall")
    choices = play(selector, pay, 5000, where, seed)
    assert hits(choices[2000:], range(2000, 5000), where, best) > 0.85


def test_a_new_expert_is_not_best_overall_for_having_seen_only_a_rich_place():
    selector, other = Selector(["a", "b"]), Selector(EXPERTS)
    poor, rich = steady(0.3, 0.5, 0.1), steady(3.3, 3.5, 3.1)
    where = lambda step: step // 50 % 2 == 0  # noqa: E731
    play(selector, lambda e, step, g: (rich if where(step) else poor)(e, step, g), 4000, where)
    other.restore(selector.state())
    play(other, rich, 3000, lambda _: True)
    assert (other.best(), other.best(True), other.best(False)) == ("b", "b", "b")


def test_a_flicker_never_holds_a_new_situation_back_for_long():
    selector, draw = Selector(EXPERTS), random.Random(0)
    misread = lambda step: draw.choice(list(BEST)) if draw.random() < 0.1 else zone(step)  # noqa: E731
    play(selector, ZONES, 5400, misread)
    play(selector, ZONES, 40, zone)
    border = lambda step: ("aisle", "ramp")[step % 2]  # noqa: E731
    assert share(play(selector, by_place(border, BEST.get), 40, border)[5:], "a") == 0


def test_overall_each_place_counts_by_the_time_spent_there():
    where = lambda step: max(0, step % 400 - 320) // 20  # noqa: E731
    selector = Selector(EXPERTS)
    play(selector, by_place(where, lambda place: "b" if place else "c"), 10_000, where)
    assert (selector.best(), selector.best(2)) == ("c", "b")


def test_asking_changes_nothing():
    selector = Selector(EXPERTS)
    play(selector, ZONES, 777, zone)
    before = selector.state()
    for place in ("hall", "nowhere", (1, 2), None):
        assert selector.estimates(place)[selector.best(place)] is not None
    assert selector.state() == before


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (3e7, -5e9)])
def test_scale_and_shift_change_no_choice(scale, shift):
    where = lambda step: (step // 13 % 7, zone(step))  # noqa: E731
    moved = play(Selector(EXPERTS), lambda *a: shift + scale * ZONES(*a), 5000, where)
    assert moved == play(Selector(EXPERTS), ZONES, 5000, where)


def test_an_expert_is_credited_for_pay_that_comes_elsewhere():
    """Only the end of the lap pays, and in each zone another expert is the quickest."""
    metres = [0.0]
    where = lambda _: list(BEST)[int(metres[0] // 10)]  # noqa: E731

    def pay(expert, *_):
        laps, metres[0] = divmod(metres[0] + (0.5 if expert == BEST[where(0)] else 0.2), 30)
        return laps

    selector = Selector(EXPERTS)
    play(selector, pay, 6000, where)
    assert {place: selector.best(place) for place in BEST} == BEST


def test_close_integers_share_what_they_learn():
    selector, cells = Selector(EXPERTS), random.Random(0)
    route = [(cells.randrange(16) * 2, cells.randrange(16) * 2) for _ in range(600)]
    where, best = lambda step: route[step // 10], lambda cell: "ab"[cell[0] >= 16]
    play(selector, by_place(where, best), 6000, where)
    unvisited = [(x, y) for x in (1, 9, 21, 31) for y in (3, 17, 29)]
    assert [selector.best(cell) for cell in unvisited] == [best(cell) for cell in unvisited]


def test_features_may_matter_only_together_or_not_at_all():
    selector, draw = Selector(EXPERTS), random.Random(0)
    route = [(draw.random() < 0.5, draw.random() < 0.5, f"job{n}") for n in range(500)]
    where, best = lambda step: route[step // 20], lambda place: "bc"[place[0] != place[1]]
    play(selector, by_place(where, best), 10_000, where)
    new = [(wet, loaded, job) for wet, loaded, _ in route[:12] for job in ("new", None)]
    assert [selector.best(place) for place in new] == [best(place) for place in new]


def test_useless_labels_cost_little():
    where = lambda step: f"label{step // 30 * 7919 % 101}"  # noqa: E731
    assert share(play(Selector(EXPERTS), steady(0.3, 0.8, 0.5), 10_000, where), "b") > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_a_change_in_one_place_is_learned_there_alone(seed):
    selector, now_best = Selector(EXPERTS), {**BEST, "ramp": "a"}
    play(selector, ZONES, 9000, zone, seed)
    before = selector.estimates("aisle")["b"]
    choices = play(selector, by_place(zone, now_best.get), 1800, zone, seed + 1)
    assert {place: selector.best(place) for place in BEST} == now_best
    assert selector.estimates("aisle")["b"].bound <= before.bound + 0.05
    assert share([c for step, c in enumerate(choices) if zone(step) == "aisle"], "b") > 0.85


def test_flickering_labels_cause_few_switches():
    draw = random.Random(0)
    misread = lambda step: draw.choice(list(BEST)) if draw.random() < 0.15 else zone(step)  # noqa: E731
    choices = play(Selector(EXPERTS), ZONES, 12_000, misread)[6000:]
    assert hits(choices, range(6000, 12_000), zone, BEST.get) > 0.85
    assert len(turns(choices)) < 200  # 100 are needed, and following each label takes over 1,000


@pytest.mark.parametrize("stay", [1, 4, 10, 25])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_situations_that_really_change_fast_are_followed_at_once(stay, noise):
    draw, route = random.Random(0), [False]
    for _ in range(6000):
        route.append(draw.random() < 0.5 if draw.random() < 1 / stay else route[-1])
    where, best = route.__getitem__, {False: "a", True: "b"}.get
    choices = play(Selector(EXPERTS), by_place(where, best, noise), 6000, where)
    assert hits(choices[2000:], range(2000, 6000), where, best) > 0.95


def test_a_situation_that_is_always_short_is_no_flicker():
    where = lambda step: "sill" if step % 30 < 2 else "hall"  # noqa: E731
    best = {"sill": "a", "hall": "b"}.get
    choices = play(Selector(EXPERTS), by_place(where, best), 6000, where)
    assert share([c for step, c in enumerate(choices) if where(step) == "sill"], "a") > 0.8


def test_past_the_limit_memory_is_bounded_and_the_places_that_matter_stay(monkeypatch):
    monkeypatch.setattr(experience, "MAX_SITUATIONS", 50)
    where = lambda step: (zone(step), step if step % 60 > 50 else -1)  # noqa: E731
    selector, sizes = Selector(EXPERTS), []
    for start in (0, 6000, 12_000):
        play(selector, ZONES, range(start, start + 6000), where)
        sizes.append(len(json.dumps(selector.state())))
    assert sizes[2] < 1.2 * sizes[0]
    assert {place: selector.best((place, -1)) for place in BEST} == BEST


def test_any_mix_of_operations_survives_saving_exactly():
    selector, copy, draw = Selector(EXPERTS), Selector(EXPERTS), random.Random(0)
    places = [None, "hall", 3, True, (1, 2), (1, 3), (None, 2), ("hall", 5, False), ()]
    for round_ in range(150):
        copy.restore(json.loads(json.dumps(selector.state(), allow_nan=False)))
        route = [draw.choice(places) for _ in range(40)]
        where, seed = lambda step: route[step // 5], draw.random()  # noqa: B023
        pay = steady(*(draw.choice([0, 0, 0, 1, -30]) for _ in EXPERTS))
        available, steps = draw.sample(EXPERTS, draw.randint(1, 3)), draw.randint(1, 200)
        expert, learning = draw.choice(EXPERTS), draw.random() < 0.9
        for each in (selector, copy):
            play(each, pay, steps, where, seed, available)
            each.amend(expert, -1.0)
            if round_ % 9 == 0:
                each.reset(expert)
            each.estimates(each.best(route[0]) and route[1])
            each.learning = learning
        assert copy.state() == selector.state()


def test_knowledge_by_place_is_matched_by_name_and_can_be_reset():
    selector, other = Selector(EXPERTS), Selector(["new", "c", "b"])
    play(selector, ZONES, 4000, zone)
    other.restore(selector.state())
    assert (other.best("aisle"), other.estimates("aisle")["new"]) == ("b", None)
    assert share(play(other, ZONES, 1000, zone), "new") > 0
    selector.restore(other.state())
    assert selector.best("hall") == "a"
    selector.reset("a")
    assert (selector.estimates("hall")["a"], selector.best("ramp")) == (None, "c")
    play(selector, ZONES, 2000, zone)
    assert selector.best("hall") == "a"


def test_a_late_reward_goes_to_the_place_where_it_was_earned():
    selector = Selector(["a"], episodic=True)
    play(selector, lambda _, step, g: step % 2 + g.gauss(0, 0.01), 40, lambda step: step % 2 == 0)
    selector.choose(situation=True)
    selector.amend("a", -1.0)
    means = [selector.estimates(place)["a"].mean for place in (True, False)]
    assert means == pytest.approx([0, 0.95], abs=0.02)


def test_numpy_labels_and_lists_are_the_same_situations():
    plain, other = Selector(EXPERTS), Selector(EXPERTS)
    play(plain, ZONES, 500, lambda step: (step // 50, 2))
    play(other, ZONES, 500, lambda s: [np.array([s // 50, 2]), (np.int8(s // 50), 2)][s % 2])
    assert json.dumps(other.state()) == json.dumps(plain.state())


@pytest.mark.parametrize(
    "bad", [1.5, (1, 2.0), ("a", (1, 2)), {"zone": 1}, b"hall", (1,) * 17, "x" * 1001, 10**30]
)
def test_a_bad_situation_is_refused_and_changes_nothing(bad):
    selector = Selector(EXPERTS)
    play(selector, ZONES, 100, zone)
    before = selector.state()
    for ask in (selector.choose, selector.best, selector.estimates):
        with pytest.raises(InputError, match="a situation is a label"):
            ask(situation=bad)
    assert selector.state() == before


@pytest.mark.parametrize("strategy", sorted(STRATEGIES.keys() - {"adaptive_ucb"}))
@pytest.mark.parametrize("situation", ["hall", 0, False])
def test_other_strategies_refuse_a_situation(strategy, situation):
    selector = Selector(EXPERTS, strategy)
    for ask in (selector.choose, selector.best, selector.estimates):
        with pytest.raises(InputError, match=f"{strategy} cannot learn by situation"):
            ask(situation=situation)


def test_cycles_take_no_situation():
    with pytest.raises(InputError, match="recurrent_state"):
        Selector(EXPERTS, recurrent_state=0).choose(situation="hall")


def test_a_long_slow_district_is_no_change():
    """Speed is the reward, and decides how soon the next cell comes. Half the loop is slow."""
    metres = [0.0]

    def pay(expert, _, generator):
        speed = {"a": 1.0, "b": 0.7, "c": 0.4}[expert] * (1.5 if metres[0] < 40 else 0.5)
        metres[0] = (metres[0] + speed / 10) % 80
        return generator.gauss(speed, 0.1)

    choices = play(Selector(EXPERTS), pay, 20_000, lambda _: int(metres[0] // 2))
    assert Reason.FELL not in {choice.reason for choice in choices[4000:]}


def test_it_notices_that_its_leaders_now_lead_elsewhere():
    """Only the top of a ladder pays. Who climbs and who descends changes half-way."""
    rung = [0]

    def pay(expert, step, generator):
        climbs = (expert == ("a" if step < 5000 else "c")) != (generator.random() < 0.1)
        rung[0] = max(0, min(4, rung[0] + (1 if climbs else -1)))
        return float(rung[0] == 4)

    choices = play(Selector(EXPERTS), pay, 8000, lambda _: f"rung {rung[0]}")
    assert min(share(choices[3000:5000], "a"), share(choices[6500:], "c")) > 0.8


def test_asking_what_was_learned_changes_nothing():
    selector = Selector(["a", "b"])
    for step in range(1200):
        cell = (step // 20 % 3, 0)
        selector.update(float((selector.choose(situation=cell) == "a") == (cell[0] < 2)))
    before = selector.state()
    verdicts = {cell: selector.verdict(cell)[:2] for cell in selector.situations()}
    assert verdicts == {(0, 0): ("a", True), (1, 0): ("a", True), (2, 0): ("b", True)}
    assert (selector.verdict((9, 9)).steps, selector.state()) == (0, before)


def test_true_and_one_are_different_labels():
    selector, restored = Selector([*"ab"]), Selector([*"ab"])
    labels = [True, 1, False, 0]
    for step in range(4000):
        label = labels[step // 20 % 4]
        selector.update(float(selector.choose(situation=label) == "ab"[type(label) is int]))
    restored.restore(json.loads(json.dumps(selector.state())))
    (peer := Selector([*"ab"])).merge("other", json.loads(json.dumps(selector.evidence())))
    for each in (selector, restored, peer):
        assert [each.best(label) for label in labels] == [*"abab"]
        assert sorted(map(repr, each.situations())) == ["(0,)", "(1,)", "(False,)", "(True,)"]
