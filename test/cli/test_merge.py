"""Joining checkpoints, and starting from another robot's."""

import json
import re
import shutil
from pathlib import Path

import pytest
from control_rig import config_of
from selection_rig import play, steady

from mdp_expert_selector import Selector
from mdp_expert_selector.control.meaning import meaning_of, start_from
from mdp_expert_selector.record.checkpoint_file import CheckpointFile

MEANING = meaning_of(config_of({"experts": ["a"]})[0], str)
PAY = {"hall": steady(0.2, 0.9), "aisle": steady(0.7, 0.1)}


def run(path, robot, zone, steps=500, meaning=MEANING, heard=()):
    """One run of a selector that keeps its checkpoint there."""
    selector, file = Selector([*"ab"]), CheckpointFile(Path(path), meaning, robot)
    file.load(selector)
    play(selector, PAY[zone], steps, lambda _: zone, seed=steps)
    selector.interrupt()
    for name, other in dict(heard).items():
        selector.merge(name, other.evidence())
    file.close(selector)
    return selector


def started_from(path, robot="new", experts="ab"):
    start_from(Path(path), MEANING, selector := Selector([*experts]), robot)
    return selector


def merged(cli, *paths):
    status, out, _ = cli("merge", *paths, "--out", "all.json", "--json")
    assert status == 0
    return {name: own["steps"] for name, own in json.loads(out)["robots"].items()}


def test_a_robot_starts_from_what_each_of_the_others_knew(cli):
    run("1.json", "one", "hall")
    run("2.json", "two", "aisle")
    assert cli("merge", "1.json", "2.json", "--out", "all.json")[0] == 0
    selector = started_from("all.json")
    assert ([selector.best(zone) for zone in PAY], selector.peers) == (["b", "a"], ["one", "two"])


def test_nothing_counts_twice(cli):
    early = run("1.json", "one", "hall", 300)
    shutil.copy("1.json", "old.json")
    run("1.json", "one", "hall", 200)
    run("2.json", "two", "aisle", heard={"one": early, "gone": run("3.json", "gone", "hall", 90)})
    shutil.copy("2.json", "copy.json")
    paths = ["1.json", "old.json", "2.json", "copy.json", "2.json"]
    assert merged(cli, *paths) == {"one": 500, "two": 500, "gone": 90}


def test_robots_from_one_disk_image_both_count(cli):
    run("1.json", "clone", "hall", 300)
    run("2.json", "clone", "aisle", 400)
    assert sorted(merged(cli, "1.json", "2.json").values()) == [300, 400]


def test_rounds_of_merging_lose_nothing_and_repeat_nothing(cli):
    run("1.json", "x", "hall", 300)
    run("2.json", "x", "aisle", 400)
    merged(cli, "1.json", "2.json")
    Path("all.json").rename("first.json")
    run("2.json", "x", "aisle", 100)
    run("3.json", "x", "hall", 50)
    assert sorted(merged(cli, "first.json", "3.json", "2.json").values()) == [50, 300, 500]


def test_what_was_reset_stays_forgotten(cli):
    run("1.json", "one", "hall", 900)
    shutil.copy("1.json", "old.json")
    selector, file = Selector([*"ab"]), CheckpointFile(Path("1.json"), MEANING, "one")
    file.load(selector)
    selector.reset()
    file.close(selector)
    run("1.json", "one", "hall", 100)
    assert merged(cli, "1.json", "old.json") == {"one": 100}


def test_only_a_robots_own_checkpoint_becomes_its_own_experience(cli):
    own = run("1.json", "one", "hall").evidence()
    assert started_from("1.json", "one").evidence() == own
    clone = started_from("1.json", "clone")
    assert (clone.evidence()["steps"], clone.evidence("one")["table"], clone.best("hall")) == (
        0,
        own["table"],
        "b",
    )


def test_a_checkpoint_of_version_1_joins(cli):
    assert merged(cli, Path(__file__).parents[1] / "data" / "version_1" / "adaptive_ucb.json")
    assert started_from("all.json", experts=["careful", "fast"]).best() == "fast"


@pytest.mark.parametrize(
    ("paths", "out", "error"),
    [
        (["1.json", "other.json"], "all.json", "other.json does not go with 1.json.*reward.period"),
        (["1.json", "absent.json"], "all.json", "absent.json"),
        (["1.json", "1.json.lock"], "all.json", "1.json.lock: it is damaged"),
        (["ucb.json"], "all.json", "ucb.json: it is of ucb"),
        (["1.json"], "1.json", "needs a new file"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(cli, paths, out, error):
    run("1.json", "one", "hall")
    run(
        "other.json",
        "two",
        "hall",
        meaning=meaning_of(config_of({"experts": ["a"], "reward.period": 1})[0], str),
    )
    shutil.copy(Path(__file__).parents[1] / "data" / "version_1" / "ucb.json", ".")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, errors = cli("merge", *paths, "--out", out)
    assert (status, bool(re.search(error, errors))) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
