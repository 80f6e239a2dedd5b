"""Whether an input's last word holds."""

import random

import pytest

from mdp_expert_selector.control.trust import Doubt, Trust


def hearing(messages, publishers=1, latched=0, **how):
    trust = Trust(**how)
    trust.published_by(set(range(publishers)), latched, 0.0)
    for now, value in sorted(messages):
        trust.heard(value, now)
    return trust


def stream(value, period, start, end):
    return [(start + n * period, value) for n in range(round((end - start) / period))]


@pytest.mark.parametrize(("period", "patience"), [(0.01, 2), (0.05, 2), (1, 4), (5, 20)])
@pytest.mark.parametrize("how", [{"is_switch": True}, {"is_state": True}])
def test_what_has_spoken_steadily_is_lost_when_it_falls_silent(period, patience, how):
    draw = random.Random(0)
    messages = [(now + draw.uniform(0, period / 10), x) for now, x in stream(False, period, 0, 40)]
    trust, last = hearing([*messages, (40, True), (40.001, False)], **how), 40.001
    assert [trust.doubt(last + part * patience) for part in (0.85, 1.15)] == [None, Doubt.SILENT]
    trust.heard(False, 100)
    assert trust.doubt(100) is None


@pytest.mark.parametrize(
    ("messages", "how"),
    [
        ([(now, f"zone{now % 2}") for now in range(50)], {}),  # on each change
        (stream("hall", 0.1, 0, 1) + stream("hall", 0.1, 20, 21), {}),  # an announcement
        ([*stream(True, 0.02, 0, 10), (10, False)], {"is_switch": True}),  # while pressed
        ([(now, (now, 0.0)) for now in range(50)], {"latched": 1}),  # while moving
        ([(now, now) for now in range(50)], {}),  # at each delivery
        (stream("hall", 0.1, 0, 10), {"has_timeout": True}),
    ],
)
def test_silence_means_nothing_for_the_others(messages, how):
    assert hearing(messages, **how).doubt(1000) is None


@pytest.mark.parametrize("period", [0.1, 0.13, 1, 4])
@pytest.mark.parametrize("other", ["hall", "aisle"])
def test_two_publishers_are_believed_only_while_they_agree(period, other):
    trust, doubts = hearing([], publishers=2, is_state=True), set()
    for now, value in sorted(stream("hall", 0.1, 0, 60) + stream(other, period, 0.01, 30)):
        trust.heard(value, now)
        doubts |= {trust.doubt(now)} if 2 * period + 0.2 < now < 30 else set()
    assert (doubts, trust.doubt(60)) == ({None if other == "hall" else Doubt.DISPUTED}, None)


def test_one_publisher_may_change_its_mind_as_often_as_it_likes():
    assert hearing([(n / 10, n % 2) for n in range(50)], is_state=True).doubt(5) is None


def test_latched_publishers_must_all_have_said_it_and_the_word_of_one_that_leaves_is_void():
    assert hearing([(0, "hall")] * 2, 2, 2, is_state=True).doubt(99) is None
    trust = hearing([(0, "hall"), (0.01, "aisle")], 2, 2, is_state=True)
    assert trust.doubt(99) is Doubt.DISPUTED
    assert (trust.published_by({0}, 1, 99), trust.value) == (True, None)


@pytest.mark.parametrize("successors", [set(), {7}])
def test_a_value_goes_with_its_publisher(successors):
    trust = hearing([(0, "hall")])
    assert (trust.published_by(successors, 0, 0.5), trust.value) == (True, None)


def test_a_message_may_come_before_the_graph_shows_its_publisher():
    trust = hearing([(0, "hall")], publishers=0)
    assert (trust.published_by(set(), 0, 0.1), trust.doubt(0.1)) == (False, None)
    assert (trust.published_by(set(), 0, 2), trust.doubt(2)) == (True, Doubt.GONE)


def test_one_unusable_value_is_bridged_but_not_many():
    trust = hearing([(0, 0.9), (1, None)])
    assert [trust.doubt(now) for now in (1, 3)] == [None, Doubt.UNUSABLE]


def test_a_state_that_changes_is_no_heartbeat_though_its_test_stays_false():
    trust = hearing([], is_switch=True)
    for number in range(20):
        trust.heard(False, number / 2, untested=number % 2)
    assert trust.doubt(999) is None
