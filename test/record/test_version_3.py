"""What release 0.3.0 stored opens whole. That release wrote the files, and their facts too."""

import json
import shutil
from pathlib import Path

import pytest
from bag_rig import assert_same
from checkpoint_rig import running

from mdp_expert_selector import Selector
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.record.bulletin import read_bulletin
from mdp_expert_selector.selection import STRATEGIES

DATA = Path(__file__).parents[1] / "data" / "version_3"
FACTS = json.loads((DATA / "facts.json").read_text())
BAGS = ["warehouse", "episodes"]


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_reports_the_same_facts(cli, bag):
    result = json.loads(cli("report", DATA / bag, "--json")[1])
    assert result["damage"] == []
    assert_same(result["selectors"][0], FACTS[bag])


@pytest.mark.parametrize("bag", BAGS)
@pytest.mark.parametrize("later", [0, 1])
def test_a_bag_is_confirmed_or_else_learned_from_in_full(cli, monkeypatch, bag, later):
    """Whatever the strategy's revision has become, every step of the bag is still checked."""
    header = next(read_recording(DATA / bag).batches())[0].header
    strategy = STRATEGIES[header.strategy]
    monkeypatch.setattr(strategy, "revision", strategy.revision + later)
    replayed = json.loads(cli("replay", DATA / bag, "--json")[1])
    if strategy.revision == header.revision:
        assert (replayed["confirmed"], replayed["runs"][0]["steps"]) == (True, FACTS[bag]["steps"])
    else:
        assert replayed["confirmed"] is None
    assert_same(json.loads(cli("report", DATA / bag, "--json")[1])["selectors"][0], FACTS[bag])


@pytest.mark.parametrize("name", ["warehouse.json", "joined.json"])
def test_a_checkpoint_keeps_its_situations_and_peers(cli, name):
    assert_same(json.loads(cli("show", DATA / name, "--json")[1]), FACTS[name])


def test_a_checkpoint_keeps_its_areas_and_its_cap(cli):
    shown = json.loads(cli("show", DATA / "warehouse.json", "--json")[1])
    assert [area["name"] for area in shown["where"]["areas"]] == ["hall", "aisle", "packing"]
    assert shown["capped"] == ["bump"]


@pytest.mark.parametrize(
    ("name", "strategy"),
    [*zip(STRATEGIES, STRATEGIES, strict=True), ("two_strategies", "adaptive_ucb")],
)
def test_a_selector_resumes_from_a_checkpoint(tmp_path, name, strategy):
    path = Path(shutil.copy(DATA / f"{name}.json", tmp_path))
    with running(path, "robot1", experts=["careful", "fast"], strategy=strategy) as run:
        assert run.keeper.has_resumed
    assert (run.selector.best(), run.selector.estimates()["fast"].mean) == (
        "fast",
        pytest.approx(0.8),
    )


def test_a_bulletin_is_merged():
    bulletin, selector = (
        read_bulletin((DATA / "bulletin.json").read_bytes()),
        Selector(["careful", "fast"]),
    )
    assert selector.merge(bulletin.robot, bulletin.evidence)
    assert selector.best(("aisle", 3, 1)) == "careful"
    assert selector.evidence("robot2")["steps"] == bulletin.evidence["steps"] > 1000
