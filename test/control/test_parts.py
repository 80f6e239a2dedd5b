"""The smaller parts of `control`, each alone."""

import math
import random

import pytest
from control_rig import Wheels

from mdp_expert_selector.control.back_off import IN_EPISODES, IN_SECONDS, BackOff
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.copies import Copies, Echoes
from mdp_expert_selector.control.mux import Mux, MuxState
from mdp_expert_selector.control.ramp import Ramp


def test_the_clock_leaves_out_its_start_and_every_jump():
    clock = Clock([0.5])
    jumps = [clock.advance(reading) for reading in (0, 1.8e9, 1.8e9 + 0.25, 7, 7.5, 9)]
    assert (jumps, clock.now) == ([False, False, False, True, False, True], 0.75)


def test_the_mux_hands_over_without_a_stop_and_halts_with_three():
    mux = Mux(wheels := Wheels())
    mux.halt()
    for expert in "ab":
        mux.choose(expert)
        assert mux.state is (MuxState.STOPPED if expert == "a" else MuxState.HANDING_OVER)
        for speaker in "abab":
            mux.offer(speaker, speaker, 1.0)
    for _ in range(5):
        mux.halt()
        mux.tick()
    assert wheels.sent == ["a", "a", "b", "b", "stop", "stop", "stop"]
    assert wheels.names == ["a", "b", ""]


@pytest.mark.parametrize("pace", [IN_SECONDS, IN_EPISODES])
def test_rests_double_up_to_a_limit_and_good_driving_halves_them(pace):
    back_off = BackOff(pace)

    def rest():
        start = back_off.now
        back_off.rest("a")
        while back_off.resting():
            back_off.now += 1
        return back_off.now - start

    assert [rest() for _ in range(12)] == [min(2**n, pace.longest_rest) for n in range(12)]
    back_off.drove_well("a", 2 * pace.halving)
    assert rest() == pace.longest_rest / 4
    back_off.forget("a")
    assert rest() == 1


@pytest.mark.parametrize("seed", range(5))
def test_each_event_counts_once_whatever_is_lost_or_late(seed):
    draw, copies = random.Random(seed), Copies()
    reliable = [bytes([draw.randrange(3)]) for _ in range(300)]
    arrivals = [(message, True) for message in reliable]
    arrivals += [(message, False) for message in reliable if draw.random() < 0.8]
    arrivals += [(b"best effort", False)] * 50
    draw.shuffle(arrivals)
    counted = [message for message, channel in arrivals if copies.is_new(message, channel)]
    assert sorted(counted) == sorted(reliable + [b"best effort"] * 50)


def test_a_ramp_goes_straight_at_its_limit_and_then_lets_all_through():
    ramp = Ramp(acceleration=2.0)
    assert ramp.toward((3.0, 0.0, 0.0), now=0.0) == (3, 0, 0)
    ramp.switch(is_smooth=True)
    sent = [ramp.toward((0.0, 4.0, 0.0), now=step / 2) for step in range(1, 7)]
    assert [math.dist(each, (3, 0, 0)) for each in sent] == pytest.approx([1, 2, 3, 4, 5, 5])
    assert ramp.toward((-9.0, 0.0, 0.0), now=3.01) == (-9, 0, 0)
    ramp.stopped()
    ramp.switch(is_smooth=True)
    ramp.stopped()  # the newcomer's first commands are stops
    assert ramp.toward((1.0, 0.0, 0.0), now=99.0) == pytest.approx([0.04, 0, 0])


@pytest.mark.parametrize(
    ("arrivals", "taken"),
    [
        ("a1 b1 a2 b2", "ab"),  # a late copy does not undo b
        ("a1 a2 b2 a2 b1 a1", "aba"),
        ("a1 b2 a2", "aba"),  # a's history on one channel does not mask a new a on the other
    ],
)
def test_a_state_heard_on_two_channels_ends_right(arrivals, taken):
    echoes = Echoes()
    heard = [label for label, channel in arrivals.split() if echoes.is_new(label, channel, 0.0)]
    assert "".join(heard) == taken
