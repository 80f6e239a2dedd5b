import random

import pytest
from control_rig import make_ledger

from mdp_expert_selector import Selector
from mdp_expert_selector.control.lockstep import Lockstep


def make(**given):
    sent = []
    ledger = make_ledger([], lockstep=True, observation__type="geometry_msgs/PointStamped", **given)
    return Lockstep(ledger, lambda _: None, sent.append), sent


def offer(control, step, experts="ab", now=0):
    control.observation((step,), now)
    for expert in experts:
        control.suggestion(expert, (step,), (step, expert))


@pytest.mark.parametrize("seed", range(5))
def test_loss_repeats_and_reordering_change_nothing(seed):
    (control, sent), draw = make(), random.Random(seed)
    pay = lambda step, expert: (step * 7 + ord(expert)) % 5  # noqa: E731
    chosen = []
    while (step := len(chosen)) < 300:
        messages = [lambda s=step: control.observation((s,), 0)]
        messages += [lambda s=step, e=e: control.suggestion(e, (s,), (s, e)) for e in "ab"]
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
    assert sum(control.ledger.steps.values()) == 299


def test_it_waits_for_every_expert_at_the_start_however_long():
    control, sent = make()
    offer(control, 0, "a")
    control.tick(1000)
    assert sent == []
    assert "first answer of b" in control.problems()[0].text
    offer(control, 0, "b", 1000)
    assert sent == [(0, "a")]


def test_a_dead_expert_is_passed_over_and_rejoins():
    control, sent = make()
    offer(control, 0)
    control.reward((0,), 0.0)
    offer(control, 1, "b")
    control.tick(9.9)
    assert sent == [(0, "a")]
    control.tick(10.1)
    control.reward((1,), 0.0)
    offer(control, 2, "b", 10.1)
    assert sent[1:] == [(1, "b"), (2, "b")]
    offer(control, 2, "a", 10.1)
    assert control.is_live("a")


def test_a_lost_reward_spoils_its_episode_and_no_other():
    control, _ = make(episodic=True)
    offer(control, 0)
    offer(control, 1)
    control.tick(11)
    control.reward((1,), 5.0, episode_ends=True)
    for step, ends in ((2, False), (3, True)):
        offer(control, step, now=11)
        control.reward((step,), 2.0, ends)
    assert (control.ledger.steps, control.ledger.earned["a"]) == ({"a": 1, "b": 0}, 4)


def test_a_restarted_simulator_does_not_join_two_episodes():
    control, _ = make(episodic=True)
    for step in range(5):
        control.observation((step,), 0, begins_episode=step in (0, 3))
        offer(control, step)
        control.reward((step,), 1.0, episode_ends=step == 4)
    assert control.ledger.earned == {"a": 2, "b": 0}


def test_an_expert_that_spoils_every_episode_rests():
    control, _ = make(episodic=True)
    for step in range(200):
        control.observation((step,), 0)
        control.suggestion("b", (step,), None if step % 2 and control.driver == "b" else b"b")
        control.suggestion("a", (step,), b"a")
        control.reward((step,), 1.0, episode_ends=step % 2 == 1)
    assert control.ledger.steps["a"] > 90
