import math

import pytest
from control_rig import Bench

from mdp_expert_selector import InputError

PAY = {"a": 0.2, "b": 0.9}


def settled(**given):
    """A bench on which b is known to be best, and drives."""
    bench = Bench(**given)
    bench.play(20, pay=PAY)
    while bench.control.driver != "b":
        bench.play(0.1, pay=PAY)
    bench.sent.clear()
    return bench


def test_it_learns_and_credits_each_its_own():
    bench = settled()
    assert all(reward == pytest.approx(PAY[expert]) for expert, reward in bench.credits())
    assert bench.ledger.steps["b"] > 3 * bench.ledger.steps["a"] > 0


def test_another_takes_over_within_the_timeout_and_a_tick():
    bench = settled()
    bench.play(0.52, "a", PAY)
    assert bench.sent[-1] == "a"
    assert bench.control.dropouts == {"b": 1}


def test_an_unusable_suggestion_hands_over_at_once():
    bench = settled()
    bench.suggest("b", usable=False)
    bench.suggest("a")
    assert bench.sent == ["a"]


def test_a_good_record_does_not_hide_repeated_failure():
    bench = settled()
    for _ in range(100):
        bench.play(2, "ab", PAY)
        bench.play(1, "a", PAY)
    assert bench.control.dropouts["b"] < 12
    assert "resting after a failure: b" in bench.problems()
    bench.play(1, "b", PAY)
    assert bench.control.driver == "b", "a resting expert is better than none"


def test_idling_together_is_nobodys_failure():
    bench = settled()
    for _ in range(10):
        bench.play(2, "", PAY)
        bench.play(1, "ab", PAY)
        assert "resting" not in bench.problems()


def test_with_no_live_expert_it_stops_briefly_and_credits_nobody():
    bench = settled()
    bench.play(0.6, "", PAY)
    steps = dict(bench.ledger.steps)
    bench.play(5, "", PAY)
    assert (bench.sent, bench.names[-1], bench.ledger.steps) == (["stop"] * 3, "", steps)


def test_a_command_expires_even_if_the_successor_is_slow():
    bench = Bench(expert__b__timeout=60)
    bench.play(1)
    bench.play(0.52, "")
    assert bench.sent[-1] == "stop"


def test_a_lock_stops_at_once_and_nothing_is_credited_under_it():
    bench = settled(locks=["stop"])
    bench.control.lock("stop", bench.now, True)
    assert bench.sent == ["stop"]
    steps = dict(bench.ledger.steps)
    bench.play(3, pay=PAY)
    assert (bench.sent, bench.ledger.steps) == (["stop"] * 3, steps)
    bench.control.lock("stop", bench.now, False)
    bench.play(0.2, pay=PAY)
    assert bench.sent[-1] == "b"


@pytest.mark.parametrize(("heard", "wait"), [(False, 4.9), (True, 0.06)])
def test_nothing_moves_until_each_lock_is_heard_or_discovery_is_over(heard, wait):
    bench = Bench(locks=["stop"])
    if heard:
        bench.control.lock("stop", bench.now, False)
    bench.play(wait)
    assert bench.sent == []
    bench.play(0.2)
    assert bench.sent


def test_a_lock_with_a_timeout_is_engaged_while_silent():
    bench = Bench(locks=["beat"], lock__beat__timeout=0.3)
    bench.play(10)
    assert bench.sent == []
    bench.play(1, each=lambda: bench.control.lock("beat", bench.now, False))
    assert bench.sent[-1] == "a"
    bench.play(0.32)
    assert bench.sent[-1] == "stop"


def test_a_joystick_locks_while_it_publishes():
    bench = settled(locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.control.lock("joy", bench.now)
    bench.play(0.4)
    assert set(bench.sent) == {"stop"}
    bench.play(0.2)
    assert bench.sent[-1] != "stop"


def test_a_late_copy_of_a_release_does_not_undo_the_next_press():
    bench = settled(locks=["stop"])
    for engaged, channel in [(False, 1), (True, 1), (False, 2)]:
        bench.control.lock("stop", bench.now, engaged, channel)
    bench.play(2)
    assert set(bench.sent) == {"stop"}
    bench.control.lock("stop", bench.now, False, 2)  # someone else really releases it
    bench.play(0.2)
    assert bench.sent[-1] != "stop"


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
    steps, known = dict(bench.ledger.steps), bench.ledger.selector.estimates()
    bench.now += jump
    bench.suggest("b")
    assert (bench.sent, bench.ledger.steps) == (["stop"], steps)
    assert bench.ledger.selector.estimates() == known
    bench.play(1, pay=PAY)
    assert bench.sent[-1] != "stop"
    assert not bench.control.dropouts


def test_how_often_a_reward_is_published_does_not_matter():
    bench = Bench(experts=["a"])
    for _ in range(20):
        bench.play(1, "a", {"a": 0.0})
        bench.play(1, "a", each=lambda: [bench.control.reward(1.0, bench.now) for _ in range(30)])
    assert bench.ledger.earned["a"] / bench.ledger.steps["a"] == pytest.approx(0.5, abs=0.06)


def test_events_are_summed_and_the_last_before_a_lock_counts():
    bench = Bench(experts=["a"], reward__mode="events", locks=["bumper"])
    bench.play(6, "a")
    for reward in (-3.0, math.nan, -4.0):
        bench.control.reward(reward, bench.now)
    bench.control.lock("bumper", bench.now, True)
    bench.control.reward(-100.0, bench.now)
    bench.play(1, "a")
    assert [reward for _, reward in bench.credits() if reward] == [-7]
    assert bench.ledger.steps["a"] >= 10
    assert bench.control.dropped_rewards == 1


def test_when_samples_stop_the_best_known_drives():
    bench = settled()
    bench.play(3)
    bench.sent.clear()
    known = bench.ledger.selector.state()
    bench.play(300)
    assert (set(bench.sent), bench.ledger.selector.state()) == ({"b"}, known)
    assert "learning has stopped" in bench.problems()
    bench.play(1, "a")
    bench.play(3)
    assert bench.control.driver == "b", "it is back after its dropout"


def test_rewards_outside_a_range_are_clipped_and_an_error():
    bench = Bench(strategy="ucb")
    bench.play(2, pay={"a": 5.0, "b": 0.5})
    assert bench.ledger.clipped == bench.ledger.steps["a"] > 0
    assert any(problem.is_error for problem in bench.control.problems())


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
