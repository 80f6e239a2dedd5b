"""Which bulletins are merged, and what merging leaves alone."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from bag_rig import recording_of
from control_rig import PAY, Bench, settled

from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.control.inbox import Inbox
from mdp_expert_selector.record.bulletin import MAX_BYTES, Bulletin, write_bulletin
from mdp_expert_selector.record.checkpoint import Meaning

OURS = Bulletin("us", "our run", 50.0, 0, Meaning({"reward.weight": 1}, {}), {})
THEIRS = replace(OURS, robot="them", run="first", evidence=settled().selector.evidence())


def post(inbox, **changes):
    inbox.receive(write_bulletin(replace(THEIRS, **changes)))
    inbox.take_one()


def inbox_of(bench):
    return Inbox(OURS, bench.control.clock, bench.control.merge)


def problems(inbox):
    return "; ".join(problem.text for problem in inbox.problems(lasting=10))


@pytest.mark.parametrize(
    ("editions", "merged"),
    [
        ("a1 a1 a3 a2 a4", "a1 a3 a4"),
        ("a7 b1 a8 b2 a8", "a7 b1 b2"),  # a restart, and a straggler from before it
        ("b5 a1 a2 a3", "b5 a2 a3"),  # a restart with the clock set back
    ],
)
def test_only_news_is_merged(editions, merged):
    taken = []
    inbox = Inbox(OURS, Bench().control.clock, lambda _, evidence: taken.append(evidence["is"]))
    for each in editions.split():
        post(inbox, run=each[0], started=ord(each[0]), number=int(each[1]), evidence={"is": each})
    assert taken == merged.split()


def test_a_mistaken_peer_is_named_with_the_difference_until_it_is_mended_or_gone():
    inbox = inbox_of(bench := Bench())
    other = settled(reward__topic="elsewhere").selector.evidence()
    post(inbox, number=1, evidence=other)
    assert "them is ignored: it has none of our terms. It has reward (elsewhere" in problems(inbox)
    assert (inbox.dropped.count, bench.selector.peers) == (0, [])
    post(inbox, robot="gone", evidence=other)
    post(inbox, number=3)
    assert ("them" in problems(inbox), bench.selector.peers) == (False, ["them"])
    bench.play(11)
    assert problems(inbox) == ""


@pytest.mark.parametrize(("weight", "why"), [(-2.0, ""), (-40.0, "it knows only the sum")])
def test_a_bulletin_of_the_last_release_counts_under_weights_like_its_own(weight, why):
    terms = {"rewards": ["speed", "bump"], "reward__bump__mode": "events"}
    bench = Bench(
        experts=["careful", "fast"], situations=["zone"], reward__bump__weight=weight, **terms
    )
    inbox = inbox_of(bench)
    inbox.receive((Path(__file__).parents[1] / "data" / "version_2" / "bulletin.json").read_bytes())
    inbox.take_one()
    bests = [bench.selector.best(zone) for zone in ("hall", "aisle")]
    assert (why in problems(inbox), bests == ["fast", "careful"]) == (True, not why)


def test_our_own_bulletins_are_no_peer_but_a_living_namesake_is_named():
    inbox = inbox_of(bench := Bench())
    post(inbox, robot="us", run=OURS.run, number=1)
    post(inbox, robot="us", run="before our restart", started=1.0, number=9)
    assert (problems(inbox), bench.selector.peers) == ("", [])
    post(inbox, robot="us", run="before our restart", started=1.0, number=10)
    assert ("it has our name" in problems(inbox), bench.selector.peers) == (True, [])


GOOD = write_bulletin(THEIRS)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"hello",
        GOOD[:-9],
        GOOD + b" " * MAX_BYTES,
        GOOD[:41] + b',"x":' + b"[" * 100_000,
        GOOD.replace(b'"them"', b'""'),
        GOOD.replace(b'"version":2', b'"version":3', 1),
        GOOD.replace(b'"table":"', b'"table":"AAAA'),
        GOOD.replace(b'"steps":', b'"steps":NaN,"was":'),
    ],
    ids=lambda text: str(len(text)),
)
def test_a_malformed_message_is_dropped_and_counted(text):
    inbox = inbox_of(bench := Bench())
    inbox.receive(text)
    inbox.take_one()
    assert (inbox.dropped.count, bench.selector.peers) == (1, [])
    assert "were dropped" in problems(inbox)


def test_a_newcomer_drives_the_fleets_best_before_any_reward_and_it_replays():
    bench = Bench()
    bench.play(1)
    assert bench.driver == "a"
    post(inbox_of(bench), evidence={**THEIRS.evidence, "extra": 1e999})
    bench.play(0.1)
    assert bench.driver == "b"
    bench.play(20, pay=PAY)
    bench.control.shutdown()
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.steps) == (None, sum(bench.steps.values()))
    assert json.dumps(bench.events("merge")[0]["evidence"]) == json.dumps(THEIRS.evidence)


@pytest.mark.parametrize(
    "given",
    [
        {"learning": False},
        {"pin": "a"},
        {"situations": ["zone"], "expert__b__not_in": ["aisle"]},
        {"locks": ["stop"], "engaged": ["stop"]},
    ],
)
def test_evidence_gets_round_no_limit(given):
    bench = Bench(**given)
    post(inbox_of(bench))
    bench.play(10, pay=PAY)
    assert "b" not in bench.sent
