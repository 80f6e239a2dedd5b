import math

import pytest
from control_rig import PAY, Bench, settled

from mdp_expert_selector import InputError


def test_it_learns_and_credits_each_its_own():
    bench = settled()
    assert all(reward == pytest.approx(PAY[expert]) for expert, reward in bench.credits())
    assert bench.steps["b"] > 3 * bench.steps["a"] > 0


def test_another_takes_over_within_the_timeout_and_a_tick():
    bench = settled()
    bench.play(0.52, "a", PAY)
    assert bench.sent[-1] == "a"
    assert bench.control.roster.dropouts == {"b": 1}


def test_an_unusable_suggestion_stops_and_hands_over_at_once():
    bench = settled()
    bench.suggest("b", usable=False)
    bench.suggest("a")
    assert bench.sent == ["stop", "a"]
    assert "commands of b are refused: they hold NaN" in bench.problems()


def test_a_good_record_does_not_hide_repeated_failure():
    bench = settled()
    for _ in range(100):
        bench.play(2, "ab", PAY)
        bench.play(1, "a", PAY)
    assert bench.control.roster.dropouts["b"] < 12
    assert "resting after a failure: b" in bench.problems()
    bench.play(1, "b", PAY)
    assert bench.driver == "b", "a resting expert is better than none"


def test_idling_together_is_nobodys_failure():
    bench = settled()
    for _ in range(10):
        bench.play(2, "", PAY)
        bench.play(1, "ab", PAY)
        assert "resting" not in bench.problems()


def test_with_no_live_expert_it_stops_briefly_and_credits_nobody():
    bench = settled()
    bench.play(0.6, "", PAY)
    steps = bench.steps
    bench.play(5, "", PAY)
    assert (bench.sent, bench.names[-1], bench.steps) == (["stop"] * 3, "", steps)


def test_a_command_expires_even_if_the_successor_is_slow():
    bench = Bench(expert__b__timeout=60)
    bench.play(1)
    bench.configure(pin="b")
    bench.play(0.52, "")
    assert bench.sent[-1] == "stop"


def test_a_stale_observation_stops_the_robot():
    bench = Bench(observation__type="sensor_msgs/LaserScan")
    bench.play(1)
    assert bench.sent == []
    bench.control.observation(bench.now)
    bench.play(2)
    assert bench.sent == ["a"] * (len(bench.sent) - 3) + ["stop"] * 3
    assert 24 <= bench.sent.count("a") <= 25


def test_shutdown_stops_for_good():
    bench = settled()
    bench.control.shutdown()
    bench.play(1)
    assert bench.sent == ["stop"] * 3


@pytest.mark.parametrize("jump", [-50, 0.9, 3600])
def test_a_jump_in_time_voids_only_the_block(jump):
    bench = settled(reward__mode="events")
    bench.play(0.1)
    steps, known = bench.steps, bench.selector.estimates()
    bench.sent.clear()
    bench.now += jump
    bench.suggest("b")
    assert (bench.sent, bench.steps) == (["stop"], steps)
    for name, estimate in bench.selector.estimates().items():
        assert estimate.mean == pytest.approx(known[name].mean)
    bench.play(1, pay=PAY)
    assert bench.sent[-1] != "stop"
    assert not bench.control.roster.dropouts


def test_pinning_and_disabling():
    bench = settled()
    bench.configure(pin="a")
    bench.play(5, pay=PAY)
    assert set(bench.sent) == {"a"}
    for bad in ({"pin": "c"}, {"expert__a__enabled": False}):
        with pytest.raises(InputError):
            bench.configure(**bad)
    bench.play(1, "b", PAY)
    assert bench.sent[-1] == "stop", "nobody stands in for a pinned expert"
    bench.configure(pin="", expert__b__enabled=False)
    bench.play(5, pay=PAY)
    assert "b" not in bench.sent


@pytest.mark.parametrize("lead", [0.02, 0.3])
def test_the_first_to_wake_and_the_last_to_fall_silent_gain_nothing(lead):
    bench = settled()
    for _ in range(30):
        bench.play(0.2, "a", PAY)
        bench.play(1, "", PAY)
        bench.play(lead, "a", PAY)
        bench.play(2, "ab", PAY)
    assert bench.share("a") < 0.1


def test_a_dead_expert_delays_the_waking_of_the_others_by_its_timeout_at_most():
    bench = settled()
    bench.play(1, "")
    bench.play(0.54, "a")
    assert bench.sent[-1] == "a"


def test_a_stalled_clock_stops_the_robot_by_the_steady_one():
    bench = settled()
    for _ in range(30):
        bench.tick(speed=0)
        bench.suggest("b")
    assert bench.sent[-4:] == ["b", "stop", "stop", "stop"]
    bench.play(0.1, pay=PAY)
    assert bench.sent[-1] == "b"


@pytest.mark.parametrize("episodic", [False, True])
@pytest.mark.parametrize("output", ["none", "geometry_msgs/Twist"])
def test_the_first_simulated_time_may_be_any_date(output, episodic):
    bench = Bench(action__type=output, episodic=episodic, reward__mode="events", start=0.0)
    for _ in range(10):
        bench.tick(speed=0)
    bench.now = 1.8e9
    bench.play(1, "" if output == "none" else "ab")
    assert (bench.driver != "", sum(bench.steps.values()) <= 10) == (True, True)
    assert bench.notes("time jump") == []


@pytest.mark.parametrize(
    "spell",
    [
        lambda bench: bench.play(1, pay={"a": math.nan, "b": math.inf}),
        lambda bench: bench.play(1, pay={"a": 5.0, "b": 5.0}),
        lambda bench: bench.play(9),
        lambda bench: bench.play(1, "b", PAY),
        lambda bench: bench.suggest("a", usable=False),
        lambda bench: bench.lock("joy"),
    ],
)
def test_every_problem_clears_with_its_cause(spell):
    bench = Bench(strategy="ucb", locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.play(6, pay=PAY)
    assert bench.problems() == ""
    spell(bench)
    assert bench.problems() != ""
    bench.play(6, pay=PAY)
    assert bench.problems() == ""
