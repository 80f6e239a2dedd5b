"""Standing still teaches nothing, unless one expert keeps causing it."""

import pytest
from bag_rig import recording_of
from control_rig import PAY, Bench, settled

from mdp_expert_selector.analysis.replay import replay

TERMS = {"rewards": ["speed", "job", "battery"], "reward__period": 0.1}
TERMS |= {"reward__job__mode": "events", "reward__battery__mode": "changes"}


def test_steps_are_not_scored_soon_after_all_suggest_a_stop_and_again_once_one_moves():
    bench = settled()
    bench.idle = "ab"
    bench.play(2.1, pay={"a": 5.0, "b": 5.0})
    steps, known = bench.steps, bench.selector.estimates()
    bench.play(100, pay={"a": 5.0, "b": 5.0})
    assert (bench.steps, bench.selector.estimates(), bench.problems()) == (steps, known, "")
    assert bench.sent[-1] != "stop", "their stops are forwarded as any command is"
    bench.idle = bench.driver
    bench.play(1, pay=PAY)
    assert sum(bench.steps.values()) >= sum(steps.values()) + 8


def test_an_expert_that_died_while_moving_does_not_keep_the_steps_going():
    bench = settled()
    bench.idle = "b"
    bench.play(3, "b", PAY)
    steps = bench.steps
    bench.play(10, "b", PAY)
    assert bench.steps == steps


@pytest.mark.parametrize(
    "given", [{"expert__b__enabled": False}, {"situations": ["zone"], "expert__b__not_in": ["x"]}]
)
def test_nor_does_one_that_may_not_drive(given):
    bench = Bench(**given)
    bench.idle = "a"
    bench.play(30, pay=PAY)
    assert 0 < sum(bench.steps.values()) <= 20


def test_it_can_be_turned_off():
    bench = Bench(reward__standstill=0)
    bench.idle = "ab"
    bench.play(10, pay=PAY)
    assert sum(bench.steps.values()) >= 90


@pytest.mark.parametrize(("delay", "earned"), [(1, 10), (10, 10), (40, 0)])
def test_an_event_goes_to_who_brought_the_robot_there_but_a_gauge_to_nobody(delay, earned):
    bench = Bench(pin="b", **TERMS)
    stand = lambda seconds: bench.play(seconds, each=lambda: bench.reward(0.0, "speed"))  # noqa: E731
    stand(3)
    bench.idle = "ab"
    stand(0.1)
    bench.configure(pin="a")
    stand(delay)
    bench.reward(1.0, "job")
    stand(3)
    bench.reward(0.5, "battery", is_gauge=True)
    stand(1)
    assert bench.earned == {"a": 0, "b": earned}


def test_a_wait_within_an_episode_is_no_part_of_its_return():
    bench = Bench(experts=["a"], episodic=True)
    bench.play(0.1, "")
    bench.control.end_episode(bench.now)
    bench.play(0.3, "")
    bench.play(1, "a", {"a": 1.0})
    bench.idle = "a"
    bench.play(100, "a", {"a": -1.0})
    bench.control.end_episode(bench.now)
    bench.play(0.3, "a")
    assert bench.credits() == [("a", pytest.approx(10 - 20, abs=2))]


@pytest.mark.parametrize(("stops", "best"), [("b", "a"), ("ab", "b")])
def test_an_expert_answers_for_stranding_the_robot_but_not_for_parking_it(stops, best):
    """After 6 s of driving by those that `stops` names, all suggest a stop for 15 s."""
    bench, driven = Bench(), 0
    while bench.now < 700:
        bench.play(0.5, pay={"a": 0.5, "b": 0.8})
        driven += bench.driver in stops
        if driven == 12:
            bench.idle, driven = "ab", 0
            bench.play(15, pay={"a": 0.0, "b": 0.0})
            bench.idle = ""
    assert bench.selector.best() == best
    assert stops == "ab" or len(bench.events("stood still")) < 8
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.decisions > 0) == (None, True)


@pytest.mark.parametrize("interval", [0.1, 1.0])
def test_a_battery_that_sags_under_load_costs_nothing_but_one_that_drains_does(interval):
    def best(drain):
        bench, charge, last = Bench(reward__battery__weight=200, **TERMS), 0.0, 0.0
        for _ in range(round(120 / interval)):
            speed = lambda: bench.reward({"b": 0.6}.get(bench.driver, 0.3), "speed")  # noqa: E731
            bench.play(interval, each=speed)
            charge -= drain * interval * (bench.driver == "b")
            reading = charge - 0.03 * (bench.driver == "b")
            bench.reward(reading - last, "battery", is_gauge=True)
            last = reading
        return bench.selector.best()

    assert (best(drain=0.0), best(drain=0.005)) == ("b", "a")
