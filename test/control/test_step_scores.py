import math
import random

import pytest
from control_rig import PAY, Bench, settled


def test_how_often_a_reward_is_published_does_not_matter():
    bench = Bench(experts=["a"])
    for _ in range(20):
        bench.play(1, "a", {"a": 0.0})
        bench.play(1, "a", each=lambda: [bench.reward(1.0) for _ in range(30)])
    assert bench.earned["a"] / bench.steps["a"] == pytest.approx(0.5, abs=0.06)


def test_events_are_summed_and_the_last_before_a_lock_counts():
    bench = Bench(experts=["a"], reward__mode="events", locks=["bumper"])
    bench.play(6, "a")
    for reward in (-3.0, math.nan, -4.0):
        bench.reward(reward)
    bench.lock("bumper", True)
    bench.play(1, "a")
    assert [reward for _, reward in bench.credits() if reward] == [-7]
    assert bench.steps["a"] >= 10
    assert bench.control.learner.dropped.count == 1


def test_when_samples_stop_the_best_known_drives():
    bench = settled()
    bench.play(7)
    bench.sent.clear()
    known = bench.selector.state()
    bench.play(300)
    assert (set(bench.sent), bench.selector.state()) == ({"b"}, known)
    assert "learning has stopped" in bench.problems()
    bench.play(1, "a")
    bench.play(3)
    assert bench.driver == "b", "it is back after its dropout"


def test_rewards_outside_a_range_are_clipped_and_an_error():
    bench = Bench(strategy="ucb")
    bench.play(2, pay={"a": 5.0, "b": 0.5})
    assert bench.control.learner.clipped.count == bench.steps["a"] > 0
    assert any(problem.is_error for problem in bench.control.problems())


@pytest.mark.parametrize("mode", ["samples", "events"])
@pytest.mark.parametrize(
    "ending",
    [
        lambda bench: bench.lock("stop"),
        lambda bench: bench.suggest("a", usable=False),
        lambda bench: bench.configure(pin="b"),
        lambda bench: bench.configure(learning=False),
        lambda bench: bench.control.tick(bench.now + 99, bench.steady),
        lambda bench: bench.control.shutdown(),
    ],
)
def test_whatever_ends_a_step_its_charge_counts(mode, ending):
    bench = Bench(reward__mode=mode, locks=["stop"], pin="a")
    bench.lock("stop", False)
    bench.play(1, pay={"a": 0.0})
    bench.reward(-60.0)
    ending(bench)
    assert bench.earned["a"] <= -10
    assert bench.earned["b"] == 0


@pytest.mark.parametrize("mode", ["samples", "events"])
@pytest.mark.parametrize("strategy", ["adaptive_ucb", "thompson"])
@pytest.mark.parametrize("delay", [0.02, 0.4])
def test_a_penalty_that_follows_its_lock_counts(mode, strategy, delay):
    bench = Bench(
        reward__mode=mode, locks=["bumper"], strategy=strategy, reward__min=-300, reward__max=9
    )
    bench.lock("bumper", False)
    bumps = 0
    for _ in range(3000):
        bench.play(0.1, pay={"a": 1.0, "b": 1.5, "": None})
        if bench.driver == "b" and bench.sent.count("b") > 50 * (bumps + 1):
            bumps += 1
            bench.lock("bumper")
            bench.play(delay)
            bench.reward(-250.0)
            bench.lock("bumper", False)
    assert bench.earned["b"] < -150 * bumps < 0
    assert bench.selector.best() == "a"


def test_what_an_operator_earns_under_a_lock_is_nobodys():
    bench = Bench(reward__mode="events", locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.play(6)
    for seconds, reward in ((0.14, 100.0), (0.5, -100.0)):
        bench.play(seconds, each=lambda: bench.lock("joy"))
        bench.reward(reward)
    bench.play(2)
    assert bench.earned == {"a": 0, "b": 0}


def test_an_event_in_a_handover_is_the_last_drivers():
    bench = Bench(reward__mode="events", pin="a")
    bench.play(1)
    bench.configure(pin="b")
    bench.reward(7.0)
    bench.play(1)
    assert bench.earned == {"a": 7, "b": 0}


@pytest.mark.parametrize("hidden", [math.nan, None])
@pytest.mark.parametrize("bad", "ab")
def test_an_expert_that_silences_the_reward_rests_ever_longer(bad, hidden):
    bench = Bench()
    bench.play(300, pay={"a": 1.0, "b": 1.0, bad: hidden})
    assert bench.share(bad) < 0.08
    assert set(bench.notes("rest")) == {(bad, "reward missing")}


def test_so_does_a_leader_that_begins_to():
    bench = settled()
    bench.play(300, pay={"a": 0.2, "b": None})
    assert bench.share("b") < 0.08


@pytest.mark.parametrize("given", [{"learning": False}, {}])
def test_nobody_is_tried_for_a_reward_that_cannot_come_or_is_not_wanted(given):
    bench = Bench(**given)
    bench.connect(published_terms=["reward"] * bool(given))
    bench.play(30)
    assert set(bench.sent) == {"a"}


@pytest.mark.parametrize("interval", [2.5, 7, 30])
def test_samples_slower_than_the_timeout_are_learned_from(interval):
    bench = Bench()
    for _ in range(60):
        bench.play(interval)
        bench.reward(PAY[bench.driver])
    assert sum(bench.steps.values()) >= 57
    assert (bench.selector.best(), bench.problems()) == ("b", "")


def test_events_whose_publisher_has_gone_are_missing_not_zero():
    bench = settled(reward__mode="events")
    bench.connect(published_terms=[])
    steps, known = bench.steps, bench.selector.estimates()
    bench.play(300)
    assert (bench.steps, bench.selector.estimates(), set(bench.sent)) == (steps, known, {"b"})
    assert "publisher is gone" in bench.problems()


def test_nothing_is_learned_while_the_robot_follows_something_else():
    bench = settled()
    bench.connect(is_obeyed=False)
    steps = bench.steps
    bench.play(30, pay={"a": 0.0, "b": 0.0})
    assert (bench.steps, bench.selector.best()) == (steps, "b")


def with_gaps(bench, seconds, gap, every, pay=PAY):
    """The samples drop out whoever drives. Returns the share of the worse expert."""
    bench.play(8, pay=pay)
    bench.sent.clear()
    draw = random.Random(0)
    for _ in range(round(seconds / every)):
        bench.play(gap or draw.uniform(1, 6))
        bench.play(every - (gap or 3), pay=pay)
    return bench.share(min(pay, key=pay.get))


@pytest.mark.parametrize("gap", [2.2, 3, 6, None])
@pytest.mark.parametrize("pay", [PAY, {"a": 0.9, "b": 0.2}])
@pytest.mark.parametrize("budget", [1, 0.05])
def test_a_gap_that_comes_whoever_drives_is_nobodys_fault(gap, pay, budget):
    bench = Bench(adaptive_ucb__trial_share=budget, baseline__share=0)
    assert with_gaps(bench, 200, gap, 10, pay) < 0.06
    assert (max(pay, key=pay.get), "reward missing") not in bench.notes("rest")


@pytest.mark.parametrize("hides", [False, True])
@pytest.mark.parametrize("limit", ["lock", "share"])
def test_no_gap_bypasses_a_limit_on_trials(limit, hides):
    bench = settled(locks=["rush"], lock__rush__effect="no_trials", lock__rush__optional=True)
    bench.lock("rush") if limit == "lock" else bench.configure(adaptive_ucb__trial_share=0)
    assert with_gaps(bench, 100, 50 if hides else 3, 53 if hides else 8) == 0


def test_an_expert_is_to_blame_for_gaps_that_end_by_themselves_if_only_it_has_them():
    bench, pay = Bench(), {"a": 0.5, "b": 0.5}
    for _ in range(200):
        bench.play(3, pay={**pay, "b": None})
        bench.play(1, pay=pay)
    assert set(bench.notes("rest")) == {("b", "reward missing")}


def test_a_cap_counts_the_events_in_a_gap():
    terms = {"reward__bump__mode": "events", "reward__bump__weight": -0.001}
    bench = Bench(rewards=["speed", "bump"], reward__bump__max_per_hour=4, **terms)
    bench.play(20, each=lambda: bench.reward(PAY.get(bench.driver, 0), "speed"))
    bench.play(2.5)
    bench.reward(3.0, "bump")
    assert (bench.control.learner.reason.name, "cap on bump" in bench.problems()) == ("SAFEST", 1)
