"""What a start keeps when the config has changed, and what it does with `checkpoint.initial`."""

import json
import shutil
from pathlib import Path

import pytest
from checkpoint_rig import ZONES, bests, drive, in_zones, learn_zones, running, zone_at
from control_rig import config_of

from mdp_expert_selector import InputError
from mdp_expert_selector.selection.conversion import Conversion

RIGHT, SWAPPED = ["fast", "careful"], ["careful", "fast"]
FROZEN = {**ZONES, "learning": False}
DATA = Path(__file__).parents[1] / "data" / "version_2"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def without_bump(**more):
    return {**{k: v for k, v in ZONES.items() if "bump" not in k}, "rewards": ["speed"], **more}


CRASH = {"reward.crash.topic": "bump", "reward.crash.mode": "events", "reward.crash.weight": -5}


@pytest.mark.parametrize(
    ("given", "expected", "note"),
    [
        ({**ZONES, "reward.speed.weight": 1.01}, RIGHT, "reward.speed.weight changes from 1.0 to"),
        ({**ZONES, "reward.bump.weight": -0.25}, ["fast"] * 2, "from -5.0 to -0.25"),
        ({**ZONES, "reward.period": 0.5}, RIGHT, "Steps of 0.1 s become steps of 0.5 s"),
        ({**ZONES, "rewards": ["bump", "speed"], "situation.zone.timeout": 3}, RIGHT, "all of it"),
        ({**ZONES, "rewards": ["speed", "bump", "power"]}, RIGHT, "power is new, and starts"),
        (without_bump(), ["fast"] * 2, "bump is not used, and is kept"),
        (without_bump(rewards=["speed", "crash"], **CRASH), RIGHT, "of it as bump"),
        ({**ZONES, "reward.bump.topic": "other"}, ["fast"] * 2, "bump has another source"),
        ({**ZONES, "situations": ["area"], "situation.area.topic": "zone"}, RIGHT, "all of it"),
    ],
)
def test_a_change_keeps_all_that_still_holds_and_check_says_so(given, expected, note):
    learn_zones("c.json")
    before = Path("c.json").read_bytes()
    with running("c.json", only_looks=True, **given) as looked:
        pass
    assert Path("c.json").read_bytes() == before
    with running("c.json", **given) as run:
        assert (bests(run.selector), run.notes, run.problems()) == (expected, looked.notes, "")
    assert note in run.notes


def test_a_term_that_was_removed_for_long_comes_back_undiluted():
    learn_zones("c.json")
    with running("c.json", **without_bump()) as run:
        drive(run.selector, in_zones, 40_000, zone_at)
    with running("c.json", **ZONES) as run:
        assert (bests(run.selector), "bump is back" in run.notes) == (RIGHT, True)
        assert run.selector.forecast(lambda _: "fast")[0]["bump"] == pytest.approx(0.01, rel=0.4)


def test_the_only_term_is_kept_when_it_becomes_one_of_several():
    only = {"experts": ZONES["experts"], "reward.topic": "speed"}
    with running("c.json", **only) as run:
        drive(run.selector, lambda expert, *_: 0.5 + 0.5 * (expert == "fast"), 500)
    with running("c.json", **ZONES) as run:
        assert run.selector.estimates("hall")["fast"].mean == pytest.approx(1.0, abs=0.01)


WAREHOUSE = {"experts": ["careful", "fast", "social"], "rewards": ["speed", "bump"]}
WAREHOUSE |= {"reward.bump.mode": "events", "situations": ["zone", "place"]}
WAREHOUSE |= {"situation.place.field": "pose.pose.position", "situation.place.resolution": 2}


@pytest.mark.parametrize(
    ("given", "is_used"),
    [
        ({"reward.bump.weight": -2.02}, True),
        ({"reward.bump.weight": -20, "reward.speed.weight": 10}, True),
        ({"reward.bump.weight": -2, "reward.period": 0.2}, True),
        ({"reward.bump.weight": -2, "rewards": ["speed", "bump", "power"]}, True),
        ({"reward.bump.weight": -40}, False),
    ],
)
def test_the_sums_of_an_earlier_release_count_while_their_weights_do(given, is_used):
    shutil.copy(DATA / "warehouse.json", "c.json")
    for parameters, expected in ((given, is_used), ({"reward.bump.weight": -2}, True)):
        with running("c.json", **{**WAREHOUSE, **parameters}) as run:
            found = [run.selector.verdict(at)[:2] for at in (("hall", 3, 0), ("aisle", 3, 4))]
            assert (found[0] == ("fast", True) and found[1][0] == "careful") is expected
            assert ("sum of the terms is not used" in run.notes) is not expected


@pytest.mark.parametrize(
    ("one", "other", "is_shared"),
    [
        (
            ("/robot1/selector", "robot1/base_link", "map"),
            ("/robot2/selector", "robot2/base_link", "map"),
            True,
        ),
        (("/a/r1/selector", "r1_base_link", "a/r1/map"), ("r2", "base_link", "/map"), True),
        (("host/selector", "tb1/base_link", "map"), ("pc/selector", "tb2/base_link", "map"), True),
        (
            ("/r1/selector", "base_link", "floor1/map"),
            ("/r2/selector", "base_link", "floor2/map"),
            False,
        ),
    ],
)
def test_frames_are_compared_without_the_robots_name(one, other, is_shared):
    def schema(robot, frame, fixed_frame):
        place = {"frame": frame, "fixed_frame": fixed_frame, "resolution": 2}
        given = {f"situation.place.{key}": value for key, value in place.items()}
        config, _ = config_of({"experts": ["a"], "situations": ["place"], **given})
        return config.meaning.schema(False, robot)

    assert Conversion(schema(*one), schema(*other)).regroups is not is_shared


def test_a_damaged_checkpoint_makes_way_for_the_initial_one():
    learn_zones("fleet.json", "veteran")
    Path("c.json").write_text("{")
    for _ in range(2):
        with running("c.json", checkpoint__initial="fleet.json", **ZONES) as run:
            assert bests(run.selector) == RIGHT


@pytest.mark.parametrize("steps", [150, 700, 3000])
@pytest.mark.parametrize("robot", ["veteran", "other"])
def test_a_frozen_robot_drives_as_show_prints(cli, steps, robot):
    experts, cell = ["a", "b", "c"], lambda step: step // 7 % 20
    given = {"situations": ["cell"], "adaptive_ucb.trial_share": 0.05}
    with running("table.json", "veteran", experts=experts, **given) as run:
        drive(run.selector, lambda e, t, g: g.gauss(ord(e) * cell(t) % 5 / 9, 0.3), steps, cell)
    shown = json.loads(cli("show", "table.json", "--json")[1])["where"]["labels"]
    given |= {"checkpoint.initial": "table.json", "adaptive_ucb.trial_share": 0, "learning": False}
    with running("c.json", robot, experts=experts[::-1], **given) as run:
        for row in shown:
            assert run.selector.choose(situation=int(row["situation"]["cell"])) == row["best"]
    assert len(shown) == 20


def test_a_frozen_robot_follows_each_table_that_is_shipped_and_loses_nothing_of_its_own():
    learn_zones("v1.json", "veteran")
    learn_zones("v2.json", "veteran", risky="hall")
    learn_zones("c.json", checkpoint__initial="v1.json", risky="nowhere", steps=20_000)
    own = Path("c.json").read_bytes()
    for _ in range(2):
        with running("c.json", checkpoint__initial="v2.json", **FROZEN) as run:
            assert (bests(run.selector), "v2.json" in run.notes) == (SWAPPED, True)
            assert run.keeper.own.evidence()["steps"] == 20_000
    assert Path("c.json").read_bytes() == own
    with running("c.json", checkpoint__initial="v1.json", **FROZEN) as run:
        assert (bests(run.selector), "is not new" in run.notes) == (["fast"] * 2, True)
    for table, expected in (("v2.json", SWAPPED), ("v1.json", RIGHT)):
        with running("new.json", "new", checkpoint__initial=table, **FROZEN) as run:
            assert bests(run.selector) == expected


def test_a_learning_robot_adds_a_new_table_once_and_never_its_own_rows():
    learn_zones("c.json", steps=300)
    learn_zones("other.json", "other", checkpoint__initial="c.json")
    for _ in range(2):
        with running("c.json", checkpoint__initial="other.json", **ZONES) as run:
            assert (run.selector.peers, run.selector.evidence()["steps"]) == (["other"], 300)


def test_a_later_copy_of_its_own_history_takes_the_place_of_its_checkpoint():
    learn_zones("c.json", steps=300)
    shutil.copy("c.json", "later.json")
    learn_zones("later.json", steps=700)
    with running("c.json", checkpoint__initial="later.json", **ZONES) as run:
        assert (run.selector.peers, run.selector.evidence()["steps"]) == ([], 1000)


@pytest.mark.parametrize(
    ("initial", "why"), [("absent.json", "No such"), ("x.json", "none of our terms")]
)
def test_an_unusable_initial_file_stops_only_a_robot_that_has_nothing_else(initial, why):
    learn_zones("x.json", "other", 100, reward__speed__topic="x", reward__bump__topic="y")
    with pytest.raises(InputError, match=why), running(checkpoint__initial=initial, **ZONES):
        pass
    learn_zones("c.json")
    with running("c.json", checkpoint__initial=initial, **ZONES) as run:
        assert (bests(run.selector), why in run.problems()) == (RIGHT, True)
