"""What a lock may do besides stopping the robot. `bar` is with the other bans."""

import pytest
from control_rig import PAY, Bench, settled

from mdp_expert_selector.selection import STRATEGIES

JOYSTICK = {"lock__joy__effect": "forward"}


def test_a_joystick_takes_the_wheel_without_a_stop_and_leaves_it_with_one():
    bench = settled(locks=["joy"], **JOYSTICK)
    bench.operate("joy")
    assert (bench.sent, bench.names[-1]) == (["joy"], "joy")
    steps = bench.steps
    bench.play(3, pay={"joy": 9.0}, each=lambda: bench.operate("joy"))
    assert (set(bench.sent), bench.steps, bench.problems()) == ({"joy"}, steps, "")
    bench.sent.clear()
    bench.play(0.6, pay=PAY)
    assert (bench.sent[0], bench.sent[-1]) == ("stop", "b")


@pytest.mark.parametrize(("locks", "sent"), [(["stop", "joy"], "stop"), (["joy", "stop"], "joy")])
def test_the_first_listed_wins(locks, sent):
    bench = settled(locks=locks, **JOYSTICK)
    bench.operate("joy")
    bench.lock("stop")
    bench.play(1, each=lambda: bench.operate("joy"))
    assert set(bench.sent[1:]) == {sent}
    bench.play(1)
    assert bench.sent[-3:] == ["stop"] * 3


def test_of_two_operators_the_second_drives_only_while_the_first_is_silent():
    bench = settled(locks=["joy", "keys"], lock__keys__effect="forward", **JOYSTICK)
    keys = lambda: bench.operate("keys")  # noqa: E731
    bench.play(0.1, each=keys)
    bench.operate("joy")
    bench.play(0.4, each=keys)
    assert bench.sent[-2:] == ["keys", "joy"]
    bench.play(0.2, each=keys)
    assert bench.sent[bench.sent.index("joy") + 1] == "stop"
    assert bench.sent[-1] == "keys"


def test_a_joystick_needs_no_expert_and_no_observation():
    bench = Bench(locks=["joy"], observation__type="a/B", **JOYSTICK)
    bench.play(0.1, "", each=lambda: bench.operate("joy"))
    assert set(bench.sent) == {"joy"}


@pytest.mark.parametrize(
    "fault",
    [
        lambda bench: bench.operate("joy", usable=False),
        lambda bench: bench.control.tick(bench.now + 99, bench.steady),
        lambda bench: [bench.tick(speed=0) for _ in range(30)],
        lambda bench: bench.control.shutdown(),
    ],
)
def test_whatever_fails_under_a_joystick_ends_in_a_stop(fault):
    bench = settled(locks=["joy"], **JOYSTICK)
    bench.operate("joy")
    fault(bench)
    assert bench.sent[:2] == ["joy", "stop"]


def test_nothing_is_forwarded_after_shutdown():
    bench = settled(locks=["joy"], **JOYSTICK)
    bench.control.shutdown()
    bench.operate("joy")
    assert set(bench.sent) == {"stop"}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_trials_ends_a_trial_at_once_and_goes_on_learning(strategy):
    bench = Bench(strategy=strategy, locks=["busy"], lock__busy__effect="no_trials")
    bench.play(5, "")
    while (bench.driver, bench.selector.best()) != ("a", "b"):
        bench.play(0.1, pay={"a": 0.5, "b": 0.6})
    bench.lock("busy")
    bench.sent.clear()
    steps = bench.steps["b"]
    bench.play(200, pay=PAY)
    assert (set(bench.sent), bench.selector.learning) == ({"b"}, True)
    assert bench.steps["b"] > steps + 1900


def test_no_learning_freezes_what_is_known_while_the_best_drives():
    bench = settled(locks=["docked"], lock__docked__effect="no_learning")
    bench.lock("docked")
    known = bench.selector.state()["progress"]
    bench.play(60, pay={"a": 9.0, "b": -9.0})
    assert (set(bench.sent), bench.selector.state()["progress"]) == ({"b"}, known)
    bench.lock("docked", False)
    bench.play(0.2, pay=PAY)
    assert bench.selector.learning


def test_an_episode_that_no_learning_touches_is_neither_scored_nor_charged():
    bench = Bench(episodic=True, locks=["docked"], lock__docked__effect="no_learning")
    bench.lock("docked", False)
    for is_docked in (False, False, True):
        bench.play(1, pay={"a": -1.0, "b": -1.0})
        bench.lock("docked", is_docked)
        bench.play(1, pay={"a": -9.0 * is_docked, "b": -9.0 * is_docked})
        bench.lock("docked", False)
        bench.play(0.2)
        bench.control.end_episode(bench.now)
        bench.play(0.3)
    assert (len(bench.credits()), bench.events("late reward")) == (1, [])
    assert bench.notes("unscored episode")[-1][1] == "no learning"
