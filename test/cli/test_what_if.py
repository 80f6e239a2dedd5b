"""`--set` on show, report and replay."""

import json
import random
from pathlib import Path

import pytest
from bag_rig import record_of, write_bag
from checkpoint_rig import ZONES, in_zones, learn_zones, zone_at

DATA = Path(__file__).parents[1] / "data" / "version_2"
BUMPS_PER_HOUR = 0.02 * 36_000 / 2  # of the fast expert, if it drives in the ward too


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    draw = random.Random(0)
    given = {**ZONES, "reward.bump.weight": -1}
    record, _ = record_of(
        lambda e, t: in_zones(e, t, draw), 20_000, lambda t: (zone_at(t),), **given
    )
    return write_bag(tmp_path_factory.mktemp("what_if") / "bag", {"/r": record})


def answer(cli, command, path, *settings):
    status, out, _ = cli(command, path, *[f"--set={each}" for each in settings], "--json")
    assert status == 0
    return json.loads(out)["what_if"]


def hands(found):
    return [(row["situation"]["zone"], row["was"], row["would_be"]) for row in found["changed"]]


@pytest.mark.parametrize("command", ["show", "report", "replay"])
def test_a_weight_says_who_would_drive_and_what_each_term_would_be(cli, bag, command):
    found = answer(cli, command, bag, "reward.bump.weight=-20")
    assert hands(found) == [("ward", "fast", "careful")]
    speed, bump = found["forecast"]["terms"].values()
    assert (speed["now"], speed["then"]) == pytest.approx((1.0, 0.75), rel=0.05)
    assert (bump["unit"], bump["now"]) == ("per hour", pytest.approx(BUMPS_PER_HOUR, rel=0.15))
    assert bump["then"] < bump["now"] / 5
    reward = found["forecast"]["reward"]
    assert reward["now"] == pytest.approx(speed["now"] - 20 * bump["now"] / 3600, abs=0.1)
    text = cli(command, bag, "--set", "reward.bump.weight=-20")[1]
    assert "1 of 2 situations would change hands" in text
    assert "the model's forecast" in (
        Path("bag-report.html").read_text().replace("&#39;", "'") if command == "report" else text
    )


@pytest.mark.parametrize("labels", ["[hall]", "hall", " HALL , nowhere", "['hall']", '"[Hall]"'])
def test_a_ban(cli, bag, labels):
    found = answer(cli, "show", bag, f"expert.fast.not_in={labels}")
    assert hands(found) == [("hall", "fast", "careful")]


def test_a_cap_takes_the_fast_expert_out_of_where_it_bumps(cli, bag):
    assert hands(answer(cli, "show", bag, f"reward.bump.max_per_hour={2 * BUMPS_PER_HOUR}")) == []
    found = answer(cli, "show", bag, "reward.bump.max_per_hour=60")
    assert hands(found) == [("ward", "fast", "careful")]
    assert found["forecast"]["terms"]["bump"]["then"] < 60


def test_where_nobody_could_drive_that_is_said(cli, bag):
    settings = ["expert.careful.enabled=false", "expert.fast.not_in=[ward]"]
    found = answer(cli, "replay", bag, *settings)
    assert hands(found) == [("ward", "fast", None)]
    assert found["forecast"]["terms"]["bump"]["then"] < BUMPS_PER_HOUR / 5


def test_show_heeds_the_bans_that_a_checkpoint_was_written_with_until_they_are_lifted(cli):
    learn_zones("c.json")
    learn_zones("c.json", steps=0, expert__fast__not_in=["hall"])
    shown = json.loads(cli("show", "c.json", "--json")[1])["where"]["labels"]
    assert {row["best"] for row in shown} == {"careful"}
    assert hands(answer(cli, "show", "c.json", "expert.fast.not_in=[]")) == [
        ("hall", "careful", "fast")
    ]
    learn_zones("c.json", steps=0, experts=["careful"])
    assert json.loads(cli("show", "c.json", "--json")[1])["best"] == "careful"


def test_replay_also_finds_the_first_choice_that_would_have_differed(cli, bag):
    for setting in ("expert.fast.enabled=false", "reward.speed.weight=-1"):
        (run,) = json.loads(cli("replay", bag, "--set", setting, "--json")[1])["runs"]
        assert run["difference"]["recorded"].startswith("fast")
    (run,) = json.loads(cli("replay", bag, "--set", "expert.fast.not_in=roof", "--json")[1])["runs"]
    assert (run["difference"], run["steps"]) == (None, 20_000)


def test_a_bag_of_the_last_release_has_each_term_but_its_checkpoint_has_not(cli):
    found = answer(cli, "show", DATA / "warehouse", "reward.bump.weight=-0.1")
    assert ("aisle", "careful", "fast") in hands(found)
    measured = json.loads(cli("report", DATA / "warehouse", "--json")[1])["selectors"][0]["terms"]
    assert found["forecast"]["terms"]["speed"]["now"] == pytest.approx(
        measured["speed"]["all"], rel=0.2
    )  # That run also had to learn.
    status, _, errors = cli("show", DATA / "warehouse.json", "--set", "reward.bump.weight=-0.1")
    assert (status, "stored only the sum" in errors) == (2, True)


@pytest.mark.parametrize(
    ("setting", "error"),
    [
        ("reward.bmp.weight=1", "Did you mean 'reward.bump.weight'"),
        ("reward.bump.weight=much", "reward.bump.weight"),
        ("reward.bump.weight=nan", "reward.bump.weight"),
        ("expert.fast.enabled=perhaps", "true or false"),
        ("expert.slow.not_in=hall", "unknown parameter"),
        ("reward.period=1", "unknown parameter"),
        ("reward.bump.weight", "NAME=VALUE"),
    ],
)
@pytest.mark.parametrize("command", ["show", "report", "replay"])
def test_a_mistake_is_named(cli, command, setting, error):
    status, _, errors = cli(command, DATA / "warehouse", "--set", setting)
    assert (status, error in errors) == (2, True)
