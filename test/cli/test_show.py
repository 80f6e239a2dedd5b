"""What a checkpoint has learned, in the terminal."""

import json
from pathlib import Path

import pytest
from control_rig import config_of
from selection_rig import play, steady

from mdp_expert_selector import Selector
from mdp_expert_selector.record.checkpoint import Checkpoint, write_checkpoint
from mdp_expert_selector.selection import STRATEGIES

DATA = Path(__file__).parents[1] / "data" / "version_1"
PLACE = {"situation.place.field": "pose.position", "situation.place.resolution": 0.5}
MEANING = config_of({"experts": ["a"], "situations": ["zone", "place"], **PLACE})[0].meaning


def keep(selector, path, robot=""):
    Path(path).write_text(write_checkpoint(Checkpoint(MEANING, selector.state(), robot, robot)))


def save(path, robot, places):
    selector, pay = Selector([*"ab"]), {"hall": steady(0.2, 0.9), "aisle": steady(0.7, 0.1)}
    for zone, x in places * 10:
        play(selector, pay[zone], 30, lambda _, situation=(zone, x, 0): situation)
    selector.interrupt()
    keep(selector, path, robot)


def test_a_checkpoint_is_shown_as_a_table_and_a_map(cli):
    save("one.json", "one", [("hall", 0), ("hall", 1), ("aisle", 3)])
    before = Path("one.json").read_bytes()
    status, out, _ = cli("show", "one.json")
    assert status == 0
    assert "place: x from 0 to 2 rightwards, y from 0 to 0.5 upwards\n B  B     A \n" in out
    assert [line.split()[:3] for line in out.splitlines()[-4:-2]] == [
        ["aisle", "a", "yes"],
        ["hall", "b", "yes"],
    ]
    assert Path("one.json").read_bytes() == before


def test_a_joined_checkpoint_shows_what_its_peers_know(cli):
    save("one.json", "one", [("hall", 0), ("hall", 1)])
    save("two.json", "two", [("aisle", 3), ("aisle", 4)])
    assert cli("merge", "one.json", "two.json", "--out", "all.json")[0] == 0
    result = json.loads(cli("show", "all.json", "--json")[1])
    assert result["peers"] == ["one", "two"]
    assert [(c["x"], c["best"]) for c in result["where"]["map"]["cells"]] == [
        *zip([0, 1, 3, 4], "bbaa", strict=True)
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_version_1_of_every_strategy_is_shown(cli, strategy):
    assert "The best single expert is fast." in cli("show", DATA / f"{strategy}.json")[1]
    result = json.loads(cli("show", DATA / f"{strategy}.json", "--json")[1])
    assert (result["experts"]["fast"]["mean"], result["where"]) == (pytest.approx(0.8), None)


def test_a_reward_range_of_its_own_is_kept(cli):
    play(selector := Selector([*"ab"], "ucb", reward_min=-5, reward_max=10), steady(-2, 7), 100)
    keep(selector, "ucb.json")
    assert json.loads(cli("show", "ucb.json", "--json")[1])["experts"]["b"][
        "mean"
    ] == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize("content", [None, "", "{}", "\xff"])
def test_what_is_no_checkpoint_gets_status_2(cli, content):
    if content is not None:
        Path("bad.json").write_text(content)
    status, _, errors = cli("show", "bad.json")
    assert (status, "bad.json" in errors) == (2, True)
