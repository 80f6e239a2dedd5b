import json
import random

import pytest
from bag_rig import record_of, recording_of, write_bag

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.selection.ucb import Ucb


def pay(expert, step):
    return random.Random(step).random() * {"a": 0.5, "b": 1.2}[expert]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_late_recording_replays_from_its_first_snapshot(strategy):
    record, _ = record_of(pay, 8000, strategy=strategy, seed=9)
    (outcome,) = replay(recording_of(record[3:]), {})
    assert (outcome.difference, outcome.unchecked_steps, outcome.steps) == (None, 1750, 5500)


def test_a_restart_from_a_checkpoint_replays():
    _, run = record_of(pay, 1000)
    run.selector.interrupt()
    (outcome,) = replay(recording_of(record_of(pay, 1000, state=run.selector.state())[0]), {})
    assert (outcome.difference, outcome.steps) == (None, 1000)


def test_the_first_difference_is_named(cli, tmp_path):
    record, _ = record_of(pay, 100, strategy="ucb")
    batch = json.loads(record[0])
    [event for event in batch["events"] if event["kind"] == "choose"][1]["expert"] = "a"
    status, out, _ = cli("replay", write_bag(tmp_path / "bag", {"/r": [json.dumps(batch)]}))
    assert (status, "First difference at step 4" in out) == (1, True)


def test_other_parameters_are_followed_only_to_their_first_difference():
    recording = recording_of(record_of(pay, 1000, strategy="ucb")[0])
    (outcome,) = replay(recording, {"ucb.initial_horizon": "6"})
    assert (outcome.steps, outcome.difference.step) == (4, 4)
    assert replay(recording, {"strategy": "adaptive_ucb"})[0].difference.step == 12
    assert replay(recording, {"seed": "1"})[0].difference is None
    with pytest.raises(InputError, match="unknown parameter"):
        replay(recording, {"pin": "a"})


def test_any_ten_batches_can_be_replayed():
    record, _ = record_of(pay, 8000)
    for first in range(20):
        (outcome,) = replay(recording_of(record[first : first + 10]), {})
        assert (outcome.difference, outcome.steps >= 250) == (None, True)


def test_another_revision_cannot_be_confirmed_and_that_is_no_fault(cli, tmp_path, monkeypatch):
    bag = write_bag(tmp_path / "bag", {"/r": record_of(pay, 100, strategy="ucb")[0]})
    assert json.loads(cli("replay", bag, "--json")[1])["confirmed"] is True
    monkeypatch.setattr(Ucb, "revision", Ucb.revision + 1)
    monkeypatch.setattr(Ucb, "index", lambda self, expert: 0)
    status, out, _ = cli("replay", bag)
    assert (status, "Cannot confirm" in out, "First difference at step 4" in out) == (0, True, True)
    assert json.loads(cli("replay", bag, "--json")[1])["confirmed"] is None
