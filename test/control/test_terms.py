"""A reward of several terms."""

import math
import random
from collections import Counter

import pytest
from bag_rig import recording_of
from control_rig import Bench

from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.control.meters import Changes, Edges

TERMS = {"rewards": ["speed", "bump"], "reward__bump__mode": "events", "reward__bump__weight": -5}


def recorded(bench, expert=None):
    sums = Counter()
    for event in bench.events("terms"):
        if expert in (None, event["expert"]):
            sums.update({**event["sums"], "steps": event["steps"]})
    return sums


def drive(bench, seconds, speed, seconds_per_bump, each=lambda tick: None):
    """Both are by expert. Each bumps after so many seconds of its own driving."""
    driven = Counter()
    for tick in range(round(50 * seconds)):
        bench.play(0.02, "".join(speed))
        each(tick)
        driven[driver := bench.driver] += 1
        bench.reward(speed.get(driver, 0.0), "speed")
        if driver and driven[driver] % (50 * seconds_per_bump[driver]) == 0:
            bench.reward(1.0, "bump")


@pytest.mark.parametrize("period", [0.05, 0.1, 0.5, 2.0])
def test_the_reward_is_per_second_whatever_the_period(period):
    bench = Bench(experts=["a"], reward__period=period, **TERMS)
    drive(bench, 101, {"a": 0.8}, {"a": 10})
    assert bench.earned["a"] / bench.steps["a"] == pytest.approx(0.8 - 5 / 10, abs=0.01)
    sums = recorded(bench)
    assert (sums["bump"], sums["speed"] / sums["steps"]) == (10, pytest.approx(0.8))


@pytest.mark.parametrize("period", [0.1, 0.5])
@pytest.mark.parametrize(("seconds_per_bump", "best"), [(4, "a"), (40, "b")])
def test_and_so_the_same_expert_is_best(period, seconds_per_bump, best):
    bench = Bench(reward__period=period, **TERMS)
    drive(bench, 300, {"a": 0.5, "b": 1.0}, {"a": 1000, "b": seconds_per_bump})
    assert bench.selector.best() == best


@pytest.mark.parametrize("ticks_per_place", [1, 7, 23])
def test_frequent_changes_of_situation_do_not_water_the_events_down(ticks_per_place):
    bench = Bench(experts=["a"], reward__period=0.5, situations=["zone"], **TERMS)
    drive(bench, 101, {"a": 0.8}, {"a": 2}, lambda t: bench.see("zone", t // ticks_per_place % 9))
    assert bench.steps["a"] == pytest.approx(202, abs=2)
    assert bench.earned["a"] / bench.steps["a"] == pytest.approx(0.8 - 5 / 2, abs=0.05)


def test_a_slow_level_counts_as_much_as_a_fast_one():
    bench = Bench(experts=["a"], rewards=["fast", "slow"], reward__slow__weight=2)
    for _ in range(20):
        bench.reward(3.0, "slow")
        bench.play(1, "a", each=lambda: bench.reward(1.0, "fast"))
    assert {reward for _, reward in bench.credits()} == {7.0}
    assert bench.steps["a"] >= 195


@pytest.mark.parametrize("lost", ["speed", "bump"])
def test_nothing_is_learned_while_any_term_is_missing(lost):
    bench = Bench(**TERMS)
    drive(bench, 5, {"a": 0.5, "b": 1.0}, {"a": 99, "b": 99})
    bench.connect(published_terms={"speed", "bump"} - {lost})
    each = (lambda: None) if lost == "speed" else lambda: bench.reward(1.0, "speed")
    bench.play(3, each=each)
    steps = bench.steps
    bench.play(10, each=each)
    assert (bench.steps, f"reward.{lost}" in bench.problems()) == (steps, True)


def test_a_bump_after_its_lock_is_charged_as_a_rate_and_recorded_as_one_bump():
    bench = Bench(experts=["a"], locks=["stop"], **TERMS)
    bench.lock("stop", False)
    bench.play(1, "a", each=lambda: bench.reward(0.0, "speed"))
    bench.lock("stop")
    bench.play(0.3, "a")
    bench.reward(1.0, "bump")
    assert (bench.earned["a"], recorded(bench, "a")["bump"]) == (-50, 1)


@pytest.mark.parametrize("period", [0.1, 0.5])
def test_an_episodes_return_is_the_integral_of_the_terms(period):
    bench = Bench(experts=["a"], episodic=True, reward__period=period, **TERMS)
    bench.play(0.1, "")
    for _ in range(2):
        bench.control.end_episode(bench.now)
        bench.play(0.3, "")
        drive(bench, 20, {"a": 0.8}, {"a": 8})
    assert bench.credits() == [("a", pytest.approx(20 * 0.8 - 2 * 5, abs=0.5))]


def test_the_only_term_takes_a_weight_and_still_counts_per_step():
    bench = Bench(experts=["a"], reward__mode="events", reward__weight=-2)
    bench.play(1, "a")
    bench.reward(3.0)
    bench.play(1, "a")
    assert bench.earned["a"] == -6


def test_each_turn_to_true_counts_once():
    edges = Edges()
    counts = [edges.count(value, 0.0) for value in (0, 1, 1, math.nan, 1, 0, 0, 3, 0)]
    assert [place for place, count in enumerate(counts) if count == 1] == [1, 7]


@pytest.mark.parametrize(
    ("values", "was_silent", "count"), [("1110", False, 0), ("1010", False, 2), ("11", True, 1)]
)
def test_a_switch_that_is_found_pressed_is_no_bump(values, was_silent, count):
    edges = Edges()
    if was_silent:
        edges.take_as_released()
    assert sum(edges.count(float(value), 0.0) for value in values) == count


@pytest.mark.parametrize(
    ("timed", "count"),
    [
        ("1@0 1@.02 1@.04 1@.5 1@.52 1@9", 3),  # It speaks only while pressed,
        ("1@0 1@2 1@4", 3),  # or once for each press,
        ("1@0 1@1 1@2 1@9 1@10", 2),  # or slowly.
        ("0@0 0@.1 1@.2 1@.3 1@3 0@3.1", 1),  # One that repeats its false only dropped out.
        ("1@0 0@1 1@2 1@5 0@6", 2),
        ("0@0 1@30 1@60", 2),
    ],
)
def test_silence_releases_a_switch_that_does_not_say_so(timed, count):
    (edges := Edges()).take_as_released()
    assert sum(edges.count(*map(float, each.split("@"))) for each in timed.split()) == count


@pytest.mark.parametrize(
    ("bits", "readings", "total"),
    [
        (32, [17, 18, 18, 20], 3),
        (32, [0, 1, 2, 3, 0, 1], 4),  # a counter restarts
        (32, [100, 101, 102, 2, 3], 5),  # and has counted on meanwhile
        (32, [500, 0, 1], 1),
        (16, [40000, 40001, 0, 1], 2),  # which is no wrap
        (8, [254, 255, 0, 1], 3),
        (8, [126, 127, -128, -127], 3),
        (16, [65000, 65400, 264], 800),
        (32, [2**32 - 1, 1], 2),
        (16, [2, 1, 0, 65535], -3),  # an encoder in reverse
        (0, [1234.5, 1234.75, 0.0, 0.25], 0.5),  # an odometer restarts
        (0, [90.0, 91.0, 90.5, 91.5, 0.0, 1.0], 2.5),  # and so does one that can run back
        (0, [0.9, 0.89, 0.88], -0.02),  # a battery
        (8, [3, 2, 1, 0], -3),
        (8, [2, 1, 2, 1, 0, 1, 0], -2),  # a queue
        (32, [0, 1, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2], 9),
        (32, [5, 5, 1, 2, 3], 3),
        (32, [0, 1, 2, *range(1, 9), 1, 2], 11),  # what may be a restart is never charged
        (32, [0, 1, 2, 1, 2, 1, 2], 4),
        (32, [8, 9, 10, 6, 7], 3),
        (32, [3, 1, 2, 3, 0], 3),
        (32, [40, 41, 42, 1, 0, 1, 2, 0], 5),
        (32, [1, 2, 3, 103, 104], 103),  # a large batch is no wrap
        (32, [4060, 4080, 4, 24], 44),  # an encoder wraps at a value of its own
        (32, [9960, 9980, -9999, -9979], 40),
        (32, [50, 30, 10, 4086, 4066], -40),  # and in reverse
        (32, [4060, 4080, 4, 4080, 4, 24], 44),  # and rocks across that value
        (0, [0.21, 0.2, 0.95, 0.94], -0.02),  # a battery is swapped
        (32, [5, 6, 5, 4, 304, 604, 904], 599),
        (0, [0.9, 0.89, math.nan, 0.88], -0.02),
        (0, [0.9, 0.89, 0.0, 0.0, 0.88, 0.87], -0.03),  # its driver restarts
    ],
)
def test_counters_and_gauges(bits, readings, total):
    changes = Changes(bits)
    rises = [changes.count(reading) for reading in readings]
    assert sum(rise for rise in rises if not math.isnan(rise)) == pytest.approx(total)


@pytest.mark.parametrize("seed", range(20))
def test_a_counter_that_wraps_and_restarts_at_random_is_counted_exactly(seed):
    draw, changes, reading, total = random.Random(seed), Changes(8), 0, 0
    changes.count(0)
    for _ in range(2000):
        rise = draw.randrange(4)
        restarts = 10 < reading < 230 and draw.random() < 0.01
        reading = (rise + (0 if restarts else reading)) % 256
        total += changes.count(reading) - rise
    assert (total, changes.counts_events) == (0, True)


@pytest.mark.parametrize("seed", range(20))
def test_a_gauge_that_wanders_through_zero_sums_to_its_net_change(seed):
    draw, changes = random.Random(seed), Changes()
    readings = [5.0, 4.0]
    for _ in range(2000):
        readings.append(0.98 * readings[-1] + draw.uniform(-1, 1))
    assert sum(map(changes.count, readings)) == pytest.approx(readings[-1] - 5)


@pytest.mark.parametrize("mode", ["events", "changes"])
@pytest.mark.parametrize("episodic", [False, True])
def test_the_first_crash_counts_in_full_and_the_record_of_the_terms_replays(mode, episodic):
    terms = {"rewards": ["speed", "bump"], "reward__bump__mode": mode, "reward__bump__weight": -500}
    bench, driven = Bench(episodic=episodic, **terms), 0
    for _ in range(120):
        speed = lambda: bench.reward({"b": 0.8}.get(bench.driver, 0.3), "speed")  # noqa: E731
        bench.play(0.5, each=speed)
        driven += bench.driver == "b"
        if bench.driver == "b" and driven % 30 == 0:
            bench.reward(1.0, "bump")
        bench.play(0.5, each=speed)
        if episodic:
            bench.control.end_episode(bench.now)
            bench.play(0.3)
        bench.record.flush()
    assert (30 <= driven < 60, bench.selector.best()) == (True, "a")
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.steps) == (None, sum(bench.steps.values()))
