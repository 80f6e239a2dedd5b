"""Situations, and the bans that go by them."""

import math
import random

import pytest
from bag_rig import recording_of
from control_rig import PAY, Bench, settled

from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.control.goals import Goal, Status
from mdp_expert_selector.selection import STRATEGIES

BY_ZONE = {"hall": {"a": 0.3, "b": 0.8}, "aisle": {"a": 0.3, "b": -1.0}}
PLACE = {"situations": ["place"], "situation__place__resolution": 2.0}
BANNED = {"situations": ["zone"], "expert__b__not_in": ["aisle"]}
NAV2 = {"action__type": "none", "episodic": True, "episode__action": "go", "published": False}


def patrol(bench, laps=20):
    for zone in [*BY_ZONE] * laps:
        bench.see("zone", zone)
        bench.play(4, pay=BY_ZONE[zone])


def confirmed(bench):
    bench.control.shutdown()
    (outcome,) = replay(recording_of(bench.published), {})
    return outcome.difference is None and outcome.steps == sum(bench.steps.values())


def test_it_learns_who_is_best_where_and_switches_by_the_next_command():
    bench = Bench(situations=["zone"])
    patrol(bench)
    bench.configure(learning=False)
    for zone, best in [("hall", "b"), ("aisle", "a"), ("hall", "b")]:
        bench.see("zone", zone)
        bench.sent.clear()
        bench.play(0.02)
        assert bench.sent == [best]
    assert confirmed(bench)


@pytest.mark.parametrize("seed", range(3))
def test_a_label_that_flickers_replays_exactly(seed):
    bench, draw = Bench(situations=["zone"]), random.Random(seed)
    for zone in [*BY_ZONE] * 15:
        for _ in range(60):
            bench.see("zone", draw.choice([*BY_ZONE]) if draw.random() < 0.2 else zone)
            bench.play(draw.choice([0.04, 0.1]), pay=BY_ZONE[zone])
    assert bench.events("locate"), "some were taken for flickers"
    assert confirmed(bench)


def test_a_reward_belongs_to_the_situation_in_which_it_came():
    bench = Bench(experts=["a"], situations=["zone"])
    for step in range(400):
        bench.see("zone", zone := ("hall", "aisle")[step % 2])
        bench.play(0.1, "a")
        bench.reward(float(zone == "hall"))
    means = [bench.selector.estimates(zone)["a"].mean for zone in ("hall", "aisle")]
    assert means == pytest.approx([1, 0], abs=0.1)


def cells(readings, **given):
    bench, seen = Bench(**{**PLACE, **given}), []
    for reading in readings:
        bench.see("place", reading)
        seen.append(bench.control.situation.now)
    return seen


def test_jitter_at_a_border_does_not_flap():
    draw = random.Random(0)
    readings = [(2 + draw.uniform(-0.25, 0.25), draw.uniform(-0.25, 0.25)) for _ in range(500)]
    assert len(set(cells(readings))) == 1


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([1.9, 2.1, 2.4, 1.9, 1.6], [0, 0, 1, 1, 0]),
        ([-0.1, -2.5], [-1, -2]),
        ([0.5, 2.0, 4.0], [0, 1, 2]),  # a leap is no jitter
        ([1.9, math.nan, 2.1, 1e300], [0, None, 1, None]),
    ],
)
def test_a_number_is_cut_into_cells(readings, expected):
    found = cells([(reading,) for reading in readings])
    assert found == [() if cell is None else (cell,) for cell in expected]


def test_an_unknown_feature_falls_back_on_the_others():
    given = {"situation__place__resolution": 1, "situation__place__field": "pose.position"}
    bench = Bench(situations=["place", "zone"], situation__place__timeout=1, **given)
    bench.see("zone", "hall")
    assert bench.control.situation.now == (None, None, "hall")
    for lap in range(40):
        bench.see("zone", zone := [*BY_ZONE][lap % 2])
        bench.play(4, pay=BY_ZONE[zone], each=lambda lap=lap: bench.see("place", (lap % 3, 0.5)))
    bench.configure(learning=False)
    bench.play(1.1)
    assert "situation.place is unknown" in bench.problems()
    for zone, best in [("hall", "b"), ("aisle", "a")]:
        bench.see("zone", zone)
        bench.play(0.02)
        assert bench.driver == best


def test_an_episodes_situation_is_the_one_at_its_start():
    bench, goals = Bench(situations=["zone"], **NAV2), []
    for number in range(60):
        bench.see("zone", zone := [*BY_ZONE][number % 2])
        bench.play(0.1, "")
        goals = [Goal(bytes([number]), 1.0, Status.EXECUTING)]
        bench.control.goal_status(goals, bench.now)
        driver, names = bench.driver, len(bench.names)
        bench.see("zone", "on the way")
        bench.play(1, "")
        assert len(bench.names) == names
        status = Status.SUCCEEDED if (driver == "b") == (zone == "hall") else Status.ABORTED
        bench.control.goal_status([goals[0]._replace(status=status)], bench.now)
    assert [bench.selector.best(zone) for zone in BY_ZONE] == ["b", "a"]
    assert (sum(bench.steps.values()), confirmed(bench)) == (60, True)


# Bans


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("label", ["aisle", " Aisle", None])
def test_a_ban_holds_at_once_and_ends_at_once(strategy, label):
    bench = Bench(strategy=strategy, **BANNED)
    bench.see("zone", "hall")
    bench.play(20, pay=PAY)
    while bench.driver != "b":
        bench.play(0.1, pay=PAY)
    bench.sent.clear()
    bench.see("zone", label)
    assert bench.sent == ["a"], "without waiting for a's next suggestion"
    bench.play(60, pay=PAY)
    assert set(bench.sent) == {"a"}
    bench.see("zone", "hall")
    bench.play(1, pay=PAY)
    assert "b" in bench.sent
    assert confirmed(bench)


@pytest.mark.parametrize(
    ("listed", "label"), [([3], 3), ([True], True), ([True], "on"), (["false"], False), (["7"], 7)]
)
def test_labels_of_every_kind_can_be_listed(listed, label):
    bench = Bench(**{**BANNED, "expert__b__not_in": listed})
    bench.see("zone", label)
    bench.play(10, pay=PAY)
    assert set(bench.sent) == {"a"}


@pytest.mark.parametrize(("given", "experts"), [({"pin": "b"}, "ab"), ({}, "b")])
def test_if_bans_leave_nobody_the_robot_stops_and_says_why(given, experts):
    bench = Bench(**BANNED, **given)
    bench.see("zone", "hall")
    bench.play(1, experts)
    bench.see("zone", "aisle")
    assert bench.sent[-2:] == ["b", "stop"]
    bench.play(1, experts)
    assert bench.sent[-3:] == ["stop"] * 3
    assert "nobody to drive, as b may not drive where zone is aisle" in bench.problems()
    assert bench.notes("all banned") == [("b", None)]
    bench.see("zone", "hall")
    bench.play(0.02, experts)
    assert (bench.sent[-1], "nobody" in bench.problems()) == ("b", False)


def test_a_label_that_times_out_bars_before_the_next_command():
    bench = Bench(pin="b", situation__zone__timeout=0.51, **BANNED)
    bench.see("zone", "hall")
    bench.play(0.5)
    bench.now += 0.015
    bench.suggest("b")
    assert bench.sent[-2:] == ["b", "stop"]


def test_a_lock_bars_its_experts_and_an_unreadable_one_does_too():
    bench = settled(locks=["people"], lock__people__effect="bar", lock__people__experts=["b"])
    bench.lock("people")
    bench.play(20, pay=PAY)
    assert (set(bench.sent), bench.problems()) == ({"a"}, "")
    bench.lock("people", False)
    bench.play(0.16, pay=PAY)
    assert bench.driver == "b"
    bench.connect(unreadable_locks=["people"])
    assert bench.driver == "a"


def test_nav2_is_given_another_name_at_once_and_never_left_with_one_that_has_a_ban():
    bench = Bench(experts=["b", "a"], **BANNED, **NAV2)
    bench.see("zone", "hall")
    bench.configure(learning=False)
    bench.play(0.1, "")
    bench.control.goal_status([Goal(b"1", 1.0, Status.EXECUTING)], bench.now)
    assert bench.names[-1] == "b"
    bench.see("zone", "aisle")
    assert bench.names[-1] == "a"
    bench.see("zone", "hall")
    bench.control.shutdown()
    assert bench.names[-2:] == ["a", ""]
