import math

import pytest
from control_rig import Bench


def started(**given):
    """A bench just after the end of the episode that was under way when it started."""
    bench = Bench(episodic=True, **given)
    for name in given.get("locks", ()):
        bench.lock(name, False)
    bench.play(1, "")
    bench.control.end_episode(bench.now)
    bench.play(0.3, "")
    return bench


@pytest.fixture
def bench():
    return started(reward__mode="events", strategy="ucb", reward__max=100)


def finish(bench, reward):
    bench.reward(reward)
    bench.control.end_episode(bench.now)
    bench.play(0.3)


def test_one_expert_drives_an_episode_and_gets_its_return(bench):
    bench.play(30)
    bench.reward(2.0)
    bench.configure(learning=False)
    bench.configure(learning=True)
    bench.play(30)
    assert set(bench.sent) == {"a"}
    finish(bench, 3.0)
    assert (bench.credits(), bench.driver) == ([("a", 5)], "b")


@pytest.mark.parametrize("mode", ["events", "samples"])
def test_a_reward_just_after_the_end_goes_to_who_earned_it(mode):
    bench = started(reward__mode=mode)
    bench.play(1)
    bench.control.end_episode(bench.now)
    bench.play(0.1)
    bench.reward(7.0)
    bench.play(1)
    assert (bench.credits(), bench.driver) == ([("a", 7)], "b")


def test_an_episode_that_two_experts_drove_is_not_scored(bench):
    bench.play(1)
    bench.play(1, "b")
    bench.play(5)
    assert bench.driver == "b"
    finish(bench, 1.0)
    assert bench.credits() == []


def test_a_locked_episode_is_not_scored():
    bench = started(locks=["stop"])
    bench.play(6)
    for engaged in (True, False):
        bench.lock("stop", engaged)
        bench.play(1)
    finish(bench, 1.0)
    assert bench.credits() == []


def test_the_first_expert_to_wake_does_not_always_win(bench):
    for _ in range(2):
        bench.play(0.1, "a")
        bench.play(1)
        bench.play(1, "")
        bench.reward(1.0)
        bench.control.end_episode(bench.now)
        bench.play(1, "")
    assert bench.credits() == [("a", 1), ("b", 1)]


def test_experts_that_fall_silent_out_of_phase_on_arrival_keep_their_episodes(bench):
    for _ in range(4):
        bench.play(1)
        bench.play(0.04, "b")
        bench.play(0.7, "")
        finish(bench, 1.0)
    assert [expert for expert, _ in bench.credits()] == ["a", "b", "a", "b"]


def test_an_expert_that_always_fails_in_mid_episode_gets_ever_fewer(bench):
    for _ in range(30):
        bench.play(61)
        bench.play(1, "a")
        finish(bench, 1.0)
    assert len(bench.credits()) >= 25


def test_an_episode_that_began_under_a_lock_is_not_scored():
    bench = started(locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.play(6, each=lambda: bench.lock("joy"))
    bench.play(1)
    finish(bench, 100.0)
    assert (bench.credits(), "a" in bench.sent) == ([], True)


def test_shutting_down_in_the_grace_keeps_the_episode(bench):
    bench.play(1)
    bench.reward(4.0)
    bench.control.end_episode(bench.now)
    bench.control.shutdown()
    assert bench.credits() == [("a", 4)]


def run_episodes(bench, count, task):
    """`task(driver)` plays one episode. Returns who began each."""
    drivers = []
    for _ in range(count):
        bench.play(0.1)
        drivers.append(bench.driver)
        task(bench.driver)
        bench.control.end_episode(bench.now)
        bench.play(0.18)
    return drivers


@pytest.mark.parametrize("mode", ["samples", "events"])
@pytest.mark.parametrize("pay", [{"b": 1.0}, {"a": -1.0}])
def test_an_episode_without_a_reward_returns_zero(mode, pay):
    bench = started(
        reward__mode=mode,
        strategy="gittins",
        reward__min=min(0, *pay.values()),
        reward__max=max(0, *pay.values()),
    )

    def task(driver):
        bench.play(3)
        if driver in pay:
            bench.reward(pay[driver])

    assert run_episodes(bench, 40, task).count("b") > 32
    assert sum(bench.steps.values()) == 39


def test_the_remnant_of_an_episode_from_before_the_start_is_not_scored():
    bench = Bench(episodic=True, reward__mode="events")
    bench.play(0.2, pay={"a": -1.0})
    finish(bench, -1.0)
    assert (bench.earned["a"], bench.notes("unscored episode")) == (0, [("a", "start unseen")])


@pytest.mark.parametrize("hidden", [math.nan, None])
def test_an_expert_that_silences_a_stream_of_costs_gains_nothing(hidden):
    bench = started()
    drivers = run_episodes(bench, 60, lambda _: bench.play(3, pay={"a": -1.0, "b": hidden}))
    assert (drivers.count("b") < 10, bench.steps["b"]) == (True, 0)


@pytest.mark.parametrize("penalty", [-50.0, 0.0])
def test_an_expert_whose_episodes_all_end_in_a_lock_is_charged_and_rests(penalty):
    bench = started(reward__mode="events", locks=["bumper"])

    def task(driver):
        bench.play(1)
        if driver == "b":
            bench.lock("bumper")
            bench.play(0.02)
            bench.reward(penalty)
            bench.lock("bumper", False)
        bench.play(1)
        bench.reward(1.0)

    tries = run_episodes(bench, 60, task).count("b")
    assert (tries < 10, bench.steps["b"], bench.earned["b"]) == (True, 0, penalty * tries)


def test_an_expert_that_sometimes_crashes_does_not_win_on_the_episodes_that_it_finishes():
    bench, tries = started(reward__mode="events", locks=["bumper"]), []

    def task(driver):
        bench.play(1)
        tries.append(driver)
        if driver == "b" and tries.count("b") % 2:
            bench.reward(-50.0)
            bench.lock("bumper")
            bench.lock("bumper", False)
        bench.play(1)
        bench.reward({"a": 1.0, "b": 2.0}[driver])

    run_episodes(bench, 60, task)
    assert bench.selector.best() == "a"


def test_ordinary_costs_of_an_episode_that_an_operator_cut_short_are_not_charged():
    bench = started(experts=["a"], reward__mode="events", locks=["stop"])
    for seconds in (3, 1):
        bench.play(seconds, "a", {"a": -1.0})
        if seconds == 1:
            bench.lock("stop")
        bench.control.end_episode(bench.now)
        bench.play(0.2, "a")
    assert (bench.steps["a"], bench.events("late reward")) == (1, [])


def test_without_the_rewards_publisher_episodes_have_no_score(bench):
    bench.connect(published_terms=[])
    assert set(run_episodes(bench, 10, lambda _: bench.play(1))) == {"a"}
    assert (bench.credits(), "publisher is gone" in bench.problems()) == ([], True)
