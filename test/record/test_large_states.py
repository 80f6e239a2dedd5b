"""The record and the checkpoint of a selector that knows many situations."""

import json
import random
import time

import pytest
from bag_rig import recording_of
from control_rig import Bench

from mdp_expert_selector import Selector
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.record.checkpoint import Checkpoint, Meaning, read_file
from mdp_expert_selector.record.checkpoint_file import CheckpointFile

PLACES = 700


@pytest.fixture(scope="module")
def state():
    selector, draw = Selector(["a", "b"]), random.Random(0)
    for step in range(12 * PLACES):
        selector.choose(situation=step // 4 % PLACES)
        selector.update(draw.random())
    selector.interrupt()
    return selector.state()


def tour(bench, batches):
    """At the node's two batches a second."""
    draw = random.Random(1)
    for _ in range(batches):
        bench.see("place", draw.randrange(PLACES))
        bench.play(0.5, pay={"a": draw.random(), "b": draw.random()})
        bench.record.flush()


def test_the_records_rate_does_not_grow_and_it_replays_from_any_snapshot(state):
    bench = Bench(state=state, situations=["place"])
    tour(bench, 900)
    assert sum(map(len, bench.published)) / 900 < 6000 < len(json.dumps(state)) / 5
    (whole,) = replay(recording_of(bench.published), {})
    assert (whole.difference, whole.steps) == (None, sum(bench.steps.values()))
    (late,) = replay(recording_of(bench.published[1:]), {})
    assert (late.difference, late.steps > 0, late.unchecked_steps > 0) == (None, True, True)


def test_a_short_run_from_a_large_state_replays_too(state):
    bench = Bench(state=state, situations=["place"])
    tour(bench, 4)
    bench.control.shutdown()
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.steps) == (None, sum(bench.steps.values()))


def test_the_robot_is_stopped_before_a_reset_that_takes_long(state):
    bench = Bench(state=state, situations=["place"])
    tour(bench, 1)
    bench.control.reset("a")
    assert bench.sent[-1] == "stop"


def test_a_checkpoint_holds_the_state_as_it_was_when_asked_for(state, tmp_path):
    selector, copy = Selector(["a", "b"]), Selector(["a", "b"])
    file, header = CheckpointFile(tmp_path / "c.json"), Checkpoint(Meaning({}, {}), {})
    file.open(selector, header)
    selector.restore(state)
    file.save(selector, header)
    selector.reset()
    deadline = time.monotonic() + 60
    while not file.path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    copy.restore(read_file(file.path).state)
    assert (copy.state(), file.close(None)) == (state, "")
