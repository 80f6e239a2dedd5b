"""What release 0.2.0 stored opens whole. That release wrote the files, and their facts too."""

import json
import shutil
from pathlib import Path

import pytest
from bag_rig import assert_same
from control_rig import config_of

from mdp_expert_selector import Selector
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.control.meaning import meaning_of
from mdp_expert_selector.record import batch, checkpoint, events
from mdp_expert_selector.record.bulletin import read_bulletin
from mdp_expert_selector.record.checkpoint_file import CheckpointFile, read_file
from mdp_expert_selector.record.joining import selector_of
from mdp_expert_selector.selection import STRATEGIES

DATA = Path(__file__).parents[1] / "data" / "version_2"
FACTS = json.loads((DATA / "facts.json").read_text())
BAGS = ["warehouse", "flicker", "episodes"]


def test_the_present_versions_have_samples_of_every_kind_of_event():
    batches = [each for bag in BAGS for _, each in read_recording(DATA / bag).batches()]
    assert {type(event) for each in batches for event in each.events} == set(events.Event.__args__)
    assert any(each.part for each in batches)
    assert (batch.VERSION, checkpoint.VERSION) == (2, 2), "add samples beside these"


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_reports_the_same_facts_and_replays(cli, bag):
    result = json.loads(cli("report", DATA / bag, "--json")[1])
    assert result["damage"] == []
    assert_same(result["selectors"][0], FACTS[bag])
    (run,) = json.loads(cli("replay", DATA / bag, "--json")[1])["runs"]
    if run["revision"] == run["recorded_revision"]:
        assert (run["difference"], run["steps"]) == (None, FACTS[bag]["steps"])


@pytest.mark.parametrize("name", ["warehouse.json", "joined.json"])
def test_a_checkpoint_keeps_its_situations_and_peers(cli, name):
    assert_same(json.loads(cli("show", DATA / name, "--json")[1]), FACTS[name])
    stored = json.loads((DATA / name).read_text())["state"]
    assert_same(selector_of(read_file(DATA / name)).state(), stored)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_selector_resumes_from_a_checkpoint(tmp_path, strategy):
    path = Path(shutil.copy(DATA / f"{strategy}.json", tmp_path))
    file = CheckpointFile(path, meaning_of(config_of({"experts": ["a"]})[0], str), "robot1")
    selector = Selector(["careful", "fast"], strategy)
    assert file.load(selector)
    file.close(selector)
    assert (selector.best(), selector.estimates()["fast"].mean) == ("fast", pytest.approx(0.8))


def test_a_bulletin_is_merged():
    bulletin, selector = (
        read_bulletin((DATA / "bulletin.json").read_bytes()),
        Selector(["careful", "fast"]),
    )
    assert selector.merge(bulletin.robot, bulletin.evidence)
    assert (selector.best(("hall", 3, 0)), selector.best(("aisle", 3, 4))) == ("fast", "careful")
