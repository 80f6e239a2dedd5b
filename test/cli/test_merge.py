"""Joining checkpoints and bags, and starting from another robot's."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from bag_rig import record_of, write_bag
from checkpoint_rig import drive, learn_zones, running
from selection_rig import steady

from mdp_expert_selector.record.checkpoint import read_file, write_checkpoint

DATA = Path(__file__).parents[1] / "data"
PAY = {"hall": steady(0.2, 0.9), "aisle": steady(0.7, 0.1)}


def run(path, robot, zone, steps=500, heard=(), **given):
    """One run of a selector that keeps its checkpoint there."""
    with running(path, robot, situations=["zone"], **given) as own:
        drive(own.selector, PAY[zone], steps, lambda _: zone, seed=steps)
        own.selector.interrupt()
        for name, other in dict(heard).items():
            own.selector.merge(name, other.evidence())
    return own.selector


def started_from(path, robot="new", **given):
    with running("", robot, checkpoint__initial=path, **{"situations": ["zone"], **given}) as own:
        return own.selector


def merged(cli, *paths):
    Path("all.json").unlink(missing_ok=True)
    status, out, _ = cli("merge", *paths, "--out", "all.json", "--json")
    assert status == 0
    return {name: own["steps"] for name, own in json.loads(out)["robots"].items()}


def test_a_robot_starts_from_what_each_of_the_others_knew_under_any_weights(cli):
    run("1.json", "one", "hall", reward__weight=-3)
    run("2.json", "two", "aisle", reward__period=0.5)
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


@pytest.mark.parametrize("order", [1, -1])
def test_the_most_experience_counts_whatever_the_clocks_say(cli, order):
    run("1.json", "one", "hall", 300)
    shutil.copy("1.json", "old.json")
    later = run("1.json", "one", "hall", 200, reward__period=0.3)
    Path("1.json").write_text(write_checkpoint(replace(read_file(Path("1.json")), written=5.0)))
    assert merged(cli, *["1.json", "old.json"][::order]) == {"one": 300 // 3 + 200}
    assert started_from("all.json", "one", reward__period=0.3).evidence() == later.evidence()
    run("2.json", "two", "aisle", heard={"one": run("1.json", "one", "hall", 900)})
    assert merged(cli, *["2.json", "old.json"][::order]) == {"one": 1800, "two": 500}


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
    with running("1.json", situations=["zone"]) as own:
        own.selector.reset()
    assert merged(cli, "1.json", "old.json") == {"one": 0}
    run("1.json", "one", "hall", 100)
    assert merged(cli, "1.json", "old.json") == {"one": 100}


def test_only_a_robots_own_checkpoint_becomes_its_own_experience(cli):
    own = run("1.json", "one", "hall").evidence()
    assert started_from("1.json", "one").evidence() == own
    clone = started_from("1.json", "clone")
    assert (clone.evidence()["steps"], clone.evidence("one")["table"]) == (0, own["table"])
    assert clone.best("hall") == "b"


def test_a_checkpoint_of_version_1_joins(cli):
    assert merged(cli, DATA / "version_1" / "adaptive_ucb.json")
    assert started_from("all.json", experts=["careful", "fast"]).best() == "fast"


def test_a_robot_whose_checkpoint_was_lost_starts_from_its_bags(cli, tmp_path):
    def pay(expert, step):
        return {"a": 0.2, "b": 0.9}[expert] + step % 7 / 100

    first, before = record_of(pay, 700, whose=("one", "its history"))
    before.selector.interrupt()
    second, after = record_of(
        pay, 3100, whose=("one", "its history"), state=before.selector.state()
    )
    after.selector.interrupt()
    bags = [
        write_bag(tmp_path / f"{n}", {"/r": each}) for n, each in enumerate((second[3:], first))
    ]
    assert merged(cli, *bags) == {"one": 3800}
    assert started_from("all.json", "one", situations=[]).evidence() == after.selector.evidence()


@pytest.mark.parametrize("bag", ["version_1/robot", "version_2/warehouse", "version_2/flicker"])
def test_the_bags_of_earlier_releases_join_with_all_their_steps_and_only_once(cli, bag):
    steps = json.loads(cli("report", DATA / bag, "--json")[1])["steps"]
    robots = merged(cli, DATA / bag, next((DATA / bag).glob("*.mcap")))
    assert max(robots.values()) == pytest.approx(steps, rel=0.05)
    assert robots == merged(cli, DATA / bag)


@pytest.mark.parametrize(
    ("robot", "count"), [("host/selector", 2), ("/selector", 2), ("/other/selector", 3)]
)
def test_an_earlier_releases_bag_counts_once_beside_its_own_checkpoint(cli, robot, count):
    stored = replace(read_file(DATA / "version_2" / "warehouse.json"), robot=robot, written=2e9)
    Path("own.json").write_text(write_checkpoint(stored))
    robots = merged(cli, DATA / "version_2" / "warehouse", "own.json")
    assert (len(robots), robots[robot], robots["robot2"]) == (count, 5861, 2361)


@pytest.mark.parametrize(
    ("paths", "out", "error"),
    [
        (["1.json", "other.json"], "all.json", "other.json: .* none of our terms.*elsewhere"),
        (["1.json", "absent.json"], "all.json", "absent.json"),
        (["1.json", "1.json.lock"], "all.json", "1.json.lock: it is damaged"),
        (["1.json", "."], "all.json", "no .mcap or .db3 file"),
        (["ucb.json"], "all.json", "ucb.json: it is of ucb"),
        (["1.json"], "1.json", "needs a new file"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(cli, paths, out, error):
    run("1.json", "one", "hall")
    run("other.json", "two", "hall", reward__topic="elsewhere")
    shutil.copy(DATA / "version_1" / "ucb.json", ".")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, errors = cli("merge", *paths, "--out", out)
    assert (status, bool(re.search(error, errors))) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_joining_keeps_the_map_as_sure_as_it_was_and_has_every_files_experts(cli):
    learn_zones("old.json", "old", steps=100, experts=["careful"])
    learn_zones("veteran.json", "veteran", steps=12_000)
    merged(cli, "old.json", "veteran.json")
    maps = [
        json.loads(cli("show", name, "--json")[1])["where"]["labels"]
        for name in ("veteran.json", "all.json")
    ]
    bests = [{row["situation"]["zone"]: row["best"] for row in rows} for rows in maps]
    assert bests == [{"hall": "fast", "ward": "careful"}] * 2
    assert [row["sure"] for rows in maps for row in rows if row["best"] == "fast"] == [True] * 2
