"""What release 0.1.0 stored opens whole. That release wrote the files, and the reports too."""

import json
import random
import shutil
from pathlib import Path

import pytest
from bag_rig import assert_same
from checkpoint_rig import running

from mdp_expert_selector import Selector
from mdp_expert_selector.selection import STRATEGIES

DATA = Path(__file__).parents[1] / "data" / "version_1"
BAGS = ["bag", "changing_grid", "robot"]

ESTIMATED = {
    "note",
    "interval",
    "confidence",
    "best",
}  # opinions of that release's report, not facts

# That release took each of the strategy's alarms for a change, and counted from the alarm.
BY_ALARMS = {"changing_grid": {"the leader fell"}}
BY_ALARMS["robot"] = {"the leader fell", "last_change", "current", "regret"}


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_reports_the_same_figures(cli, bag):
    status, out, _ = cli("report", DATA / bag, "--json")
    assert status == 0
    stored = json.loads((DATA / f"{bag}.report.json").read_text())
    assert_same(json.loads(out), stored, BY_ALARMS.get(bag, set()) | ESTIMATED)
    assert json.loads(out)["selectors"][0]["switches"] == stored["selectors"][0]["switches"]


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_of_the_earlier_default_replays_without_being_confirmed(cli, bag):
    status, out, _ = cli("replay", DATA / bag, "--json")
    assert (status, json.loads(out)["confirmed"]) == (0, None)
    assert json.loads(out)["runs"][0]["recorded_revision"] == 1


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_checkpoint_and_its_state_keep_what_was_learned(tmp_path, strategy):
    path = Path(shutil.copy(DATA / f"{strategy}.json", tmp_path))
    stored = json.loads(path.read_text())
    for _ in range(2):  # the second time in the present version
        with running(path, experts=["careful", "fast"], strategy=strategy) as run:
            assert run.selector.estimates()["fast"].mean == pytest.approx(0.8)
    selector = Selector(["careful", "fast"], strategy)
    selector.restore(stored["state"])
    assert selector.estimates()["fast"] == pytest.approx(run.selector.estimates()["fast"])


STATES = json.loads((DATA / "states.json").read_text())


@pytest.mark.parametrize("kind", STATES)
def test_a_long_state_of_the_default_keeps_its_means_and_needs_no_relearning(kind):
    stored = STATES[kind]
    selector = Selector(["new", *stored["means"]], episodic=kind == "episodes")
    selector.restore(stored["state"])
    estimates = selector.estimates()
    assert estimates.pop("new") is None
    assert {name: e.mean for name, e in estimates.items()} == pytest.approx(stored["means"])
    assert selector.best() == stored["best"]
    draw, choices = random.Random(0).random, []
    for _ in range(100 if kind == "episodes" else 3000):
        choices.append(selector.choose(stored["means"]))
        selector.update(float(draw() < stored["chances"][choices[-1]]))
    assert choices.count(stored["best"]) > 0.8 * len(choices)
    assert selector.best() == stored["best"]
