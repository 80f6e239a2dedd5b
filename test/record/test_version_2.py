"""What release 0.2.0 stored opens whole. That release wrote the files, and their facts too."""

import json
import shutil
from pathlib import Path

import pytest
from bag_rig import assert_same
from checkpoint_rig import running

from mdp_expert_selector import Selector
from mdp_expert_selector.record.bulletin import read_bulletin
from mdp_expert_selector.record.checkpoint import read_file
from mdp_expert_selector.record.resuming import selector_of
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.selection.adaptive.packing import unpack_table

DATA = Path(__file__).parents[1] / "data" / "version_2"
FACTS = json.loads((DATA / "facts.json").read_text())
BAGS = ["warehouse", "flicker", "episodes"]


def assert_same_facts(ours, theirs):
    """That release left some steps out of what it had learned: a few, or all before a change."""
    assert_same(ours, theirs, but={"where"})
    found, stored = (
        {tuple(row["situation"].values()): row for row in each["where"]["labels"]}
        for each in (ours, theirs)
    )
    assert found.keys() == stored.keys()
    for label, row in stored.items():
        assert found[label]["best"] == row["best"]
        assert found[label]["steps"] == pytest.approx(row["steps"], rel=0.02)


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_reports_the_same_facts_and_replays_if_its_strategy_is_the_same(cli, bag):
    result = json.loads(cli("report", DATA / bag, "--json")[1])
    assert result["damage"] == []
    check = assert_same if bag == "episodes" else assert_same_facts
    check(result["selectors"][0], FACTS[bag])
    replayed = json.loads(cli("replay", DATA / bag, "--json")[1])
    (run,) = replayed["runs"]
    assert replayed["confirmed"] is (True if run["revision"] == run["recorded_revision"] else None)


@pytest.mark.parametrize("name", ["warehouse.json", "joined.json"])
def test_a_checkpoint_keeps_its_situations_and_peers(cli, name):
    assert_same_facts(json.loads(cli("show", DATA / name, "--json")[1]), FACTS[name])


def test_every_sum_of_a_checkpoint_is_in_the_table():
    stored = json.loads((DATA / "warehouse.json").read_text())["state"]["progress"]
    places = [place for shelf in stored["atlas"]["places"].values() for place in shelf]
    expected = {
        (tuple(situation), expert): (steps, reward + steps * stored["origin"])
        for situation, arms, *_ in places
        for expert, (_, steps, reward, *_) in arms.items()
    }
    state = selector_of(read_file(DATA / "warehouse.json")).state()
    table = unpack_table(state["progress"]["memory"]["table"])
    rows = zip(*table.rows[1:3], table.rows.steps, table.rows.sums[:, -1], strict=True)
    assert {(table.situations[s], table.experts[e]): (n, x) for s, e, n, x in rows} == expected


def test_its_sums_still_count_once_the_node_tells_the_terms():
    selector = Selector(
        ["careful", "fast", "social"], weights={"v": 1, "bump": -20}, events=["bump"]
    )
    selector.restore(read_file(DATA / "warehouse.json").state)
    assert (selector.best(("hall", 3, 0)), selector.best(("aisle", 3, 4))) == ("fast", "careful")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_selector_resumes_from_a_checkpoint(tmp_path, strategy):
    path = Path(shutil.copy(DATA / f"{strategy}.json", tmp_path))
    with running(path, "robot1", experts=["careful", "fast"], strategy=strategy) as run:
        selector = run.selector
    assert run.keeper.has_resumed
    assert (selector.best(), selector.estimates()["fast"].mean) == ("fast", pytest.approx(0.8))


def test_a_bulletin_is_merged():
    bulletin, selector = (
        read_bulletin((DATA / "bulletin.json").read_bytes()),
        Selector(["careful", "fast"]),
    )
    assert selector.merge(bulletin.robot, bulletin.evidence)
    assert (selector.best(("hall", 3, 0)), selector.best(("aisle", 3, 4))) == ("fast", "careful")
