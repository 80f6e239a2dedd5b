import json
import random
import shutil
from pathlib import Path

import pytest
from control_rig import record_of, recording_of, write_bag

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.selection.checkpoint import Checkpoint

DATA = Path(__file__).parents[1] / "data" / "version_1"


def pay(expert, step):
    return random.Random(step).random() * {"a": 0.5, "b": 1.2}[expert]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_late_recording_replays_from_its_first_snapshot(strategy):
    record, _ = record_of(pay, 8000, strategy=strategy, seed=9)
    (outcome,) = replay(recording_of(record[3:]), {})
    assert (outcome.difference, outcome.unchecked_steps, outcome.steps) == (None, 4250, 3000)


def test_a_restart_from_a_checkpoint_replays():
    _, ledger = record_of(pay, 1000)
    ledger.interrupt()
    (outcome,) = replay(recording_of(record_of(pay, 1000, state=ledger.selector.state())[0]), {})
    assert (outcome.difference, outcome.steps) == (None, 1000)


def test_the_first_difference_is_named(cli, tmp_path):
    pytest.importorskip("mcap")
    record, _ = record_of(pay, 100, strategy="ucb")
    batch = json.loads(record[0])
    [event for event in batch["events"] if event["kind"] == "choose"][1]["expert"] = "a"
    status, out, _ = cli("replay", write_bag(tmp_path / "bag", {"/r": [json.dumps(batch)]}))
    assert (status, "First difference at step 4" in out) == (1, True)


def test_other_parameters_are_followed_only_to_their_first_difference():
    recording = recording_of(record_of(pay, 1000, strategy="ucb")[0])
    (outcome,) = replay(recording, {"ucb.initial_horizon": "6"})
    assert (outcome.steps, outcome.difference.step) == (4, 4)
    assert replay(recording, {"strategy": "adaptive_ucb"})[0].difference.step == 4
    assert replay(recording, {"seed": "1"})[0].difference is None
    with pytest.raises(InputError, match="unknown parameter"):
        replay(recording, {"pin": "a"})


def test_a_bag_of_format_version_1_still_opens(cli):
    status, out, _ = cli("report", DATA / "bag", "--json")
    result = json.loads(out)
    assert (status, result["steps"], result["selectors"][0]["regret"]["true"]) == (0, 200, True)
    assert cli("replay", DATA / "bag")[0] == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_checkpoint_of_format_version_1_still_opens(tmp_path, strategy):
    path = shutil.copy(DATA / f"{strategy}.json", tmp_path)
    selector = Selector(["careful", "fast"], strategy)
    assert Checkpoint(Path(path), json.loads(Path(path).read_text())["reward"]).load(selector)
    assert selector.estimates()["fast"].mean == pytest.approx(0.8)
