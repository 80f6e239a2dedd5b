import random

import pytest
from control_rig import Wheels, configured

from mdp_expert_selector import Selector
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.record.events import Cause


def make(**given):
    run = configured(lockstep=True, observation__type="geometry_msgs/PointStamped", **given)
    control = Lockstep(run.config, run.selector, run.record, wheels := Wheels())
    control.tick(1.0)
    return control, wheels.sent, run.record.totals


def wait(control, seconds):
    for _ in range(round(10 * seconds)):
        control.tick(1.1 + control.clock.steady)


def offer(control, step, experts="ab"):
    control.observation((step,), begins_episode=step == 0)
    for expert in experts:
        control.suggestion(expert, (step,), ((step, expert), False))


@pytest.mark.parametrize("seed", range(5))
def test_loss_repeats_and_reordering_change_nothing(seed):
    (control, sent, totals), draw = make(), random.Random(seed)
    pay = lambda step, expert: (step * 7 + ord(expert)) % 5  # noqa: E731
    chosen = []
    while (step := len(chosen)) < 300:
        messages = [lambda s=step: control.observation((s,))]
        messages += [lambda s=step, e=e: control.suggestion(e, (s,), ((s, e), False)) for e in "ab"]
        if step:
            messages.append(lambda s=step - 1: control.reward((s,), pay(s, chosen[s])))
        for deliver in draw.choices(messages, k=4):
            deliver()
        if sent and sent[-1][0] == step and draw.random() < 0.7:
            chosen.append(sent[-1][1])
        sent.clear()
    selector = Selector(["a", "b"])
    for step, expert in enumerate(chosen):
        assert selector.choose() == expert
        selector.update(pay(step, expert))
    assert totals["a"].steps + totals["b"].steps == 299


def test_it_waits_for_every_expert_at_the_start_however_long():
    control, sent, _ = make()
    offer(control, 0, "a")
    wait(control, 1000)
    assert sent == []
    assert "first answer of b" in control.problems()[0].text
    offer(control, 0, "b")
    assert sent == [(0, "a")]


def test_a_dead_expert_is_passed_over_and_rejoins():
    control, sent, _ = make()
    offer(control, 0)
    control.reward((0,), 0.0)
    offer(control, 1, "b")
    wait(control, 9.9)
    assert sent == [(0, "a")]
    wait(control, 0.2)
    control.reward((1,), 0.0)
    offer(control, 2, "b")
    assert sent[1:] == [(1, "b"), (2, "b")]
    offer(control, 2, "a")
    assert control.problems() == []


def test_a_lost_reward_spoils_its_episode_and_no_other():
    control, _, totals = make(episodic=True)
    offer(control, 0)
    offer(control, 1)
    wait(control, 11)
    control.reward((1,), 5.0, episode_ends=True)
    for step, ends in ((2, False), (3, True)):
        offer(control, step)
        control.reward((step,), 2.0, ends)
    assert (totals["a"].steps, totals["b"].steps, totals["a"].earned) == (1, 0, 4)


def test_a_restarted_simulator_does_not_join_two_episodes():
    control, _, totals = make(episodic=True)
    for step in range(5):
        control.observation((step,), begins_episode=step in (0, 3))
        offer(control, step)
        control.reward((step,), 1.0, episode_ends=step == 4)
    assert (totals["a"].earned, totals["b"].earned) == (2, 0)


def test_an_expert_that_spoils_every_episode_rests():
    control, _, totals = make(episodic=True)
    for step in range(200):
        control.observation((step,))
        fails = step % 2 and control.mux.driver == "b"
        control.suggestion("b", (step,), Cause.NOT_FINITE if fails else (b"b", False))
        control.suggestion("a", (step,), (b"a", False))
        control.reward((step,), 1.0, episode_ends=step % 2 == 1)
    assert totals["a"].steps > 90


def test_the_remnant_of_an_episode_from_before_the_start_is_not_scored():
    control, _, totals = make(episodic=True)
    for step in range(7, 12):
        offer(control, step)
        control.reward((step,), 1.0, episode_ends=step in (8, 11))
    assert (totals["a"].steps, totals["a"].earned) == (1, 3)


def test_fields_of_the_observation_are_the_situation_and_bans_go_by_them():
    given = {
        "situations": ["x", "lit"],
        "situation__x__resolution": 1,
        "expert__b__not_in": [False],
    }
    (control, sent, _), selector = make(**given), Selector(["a", "b"])
    for step in range(600):
        x, lit = step // 9 % 3, step % 100 < 90
        control.observation((step,), features=[("x", (x - 1e-12,)), ("lit", lit)])
        offer(control, step)
        expected = selector.choose(["a", "b"] if lit else ["a"], (x, lit))
        assert sent[-1] == (step, expected)
        control.reward((step,), reward := float((expected == "a") == (x == 1)))
        selector.update(reward)
