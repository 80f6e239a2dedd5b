"""What a report says after the gain: changes, who is best where, terms, trials and stops."""

import json
import random
import time

import numpy as np
import pytest
from bag_rig import record_of, texts_in, write_bag
from control_rig import Bench
from scipy.spatial.distance import pdist

from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.palette import COLOURS, badges

PAY = {"hall": {"a": 0.2, "b": 0.9}, "aisle": {"a": 0.7, "b": 0.1}, "dock": {"a": 0.5, "b": 0.5}}
PLACE = {"situation__place__field": "pose.position", "situation__place__resolution": 2.0}


def zone_at(step):
    return list(PAY)[step // 40 % 3]


def by_zone(seed=0):
    draw = random.Random(seed)
    return lambda expert, step: draw.gauss(PAY[zone_at(step)][expert], 0.2)


@pytest.fixture
def summary(report):
    def run(record):
        result, page = report({"/s/record": record})
        return result["selectors"][0], page

    return run


def test_a_new_weight_is_a_change(summary):
    bench = Bench()
    for weight in (1, -1):
        bench.configure(reward__weight=weight)
        bench.play(20, pay=PAY["hall"])
    bench.control.shutdown()
    own, page = summary(bench.published)
    assert (own["last_change"], own["best"]) == (pytest.approx(200, abs=2), "a")
    assert own["experts"]["a"]["current"]["mean"] == pytest.approx(-0.2, abs=0.01)
    assert "the operator set reward.weight = -1" in page


def test_labels_get_a_table_in_which_a_tie_is_not_clear(summary):
    own, page = summary(
        record_of(by_zone(1), 6000, lambda t: (zone_at(t),), situations=["zone"])[0]
    )
    rows = {row["situation"]["zone"]: row for row in own["where"]["labels"]}
    assert [(rows[zone]["best"], rows[zone]["sure"]) for zone in ("hall", "aisle")] == [
        ("b", True),
        ("a", True),
    ]
    assert not rows["dock"]["sure"]
    assert rows["hall"]["estimates"] == pytest.approx(PAY["hall"], abs=0.15)
    assert (own["where"]["map"], "not yet" in page) == (None, True)


def test_positions_get_a_map_with_axes_in_metres(summary):
    where = lambda t: (zone_at(t), t // 20 % 6 - 1, 3)  # noqa: E731
    own, page = summary(record_of(by_zone(), 6000, where, situations=["zone", "place"], **PLACE)[0])
    cells = own["where"]["map"]["cells"]
    assert [(c["x"], c["y"], c["best"]) for c in cells[:4]] == [
        (x - 1, 3, e) for x, e in enumerate("bbaa")
    ]
    assert [row["situation"] for row in own["where"]["labels"]].count({"zone": "hall"}) == 1
    assert {"place: x", "A", "B", "\N{MINUS SIGN}2", "10"} <= texts_in(page)


def test_a_late_recording_shows_what_was_learned_before_it(summary):
    record, _ = record_of(by_zone(), 8000, lambda t: (zone_at(t),), situations=["zone"])
    own, _ = summary(record[28:])
    assert sum(row["steps"] for row in own["where"]["labels"]) > 6000 > own["steps"]
    assert "from before the last gap" in summary(record[:23] + record[25:28])[1]
    own, page = summary(record[21:25])
    assert (own["where"], "no whole snapshot" in page) == (None, True)


def test_an_expert_is_not_named_where_it_is_barred(summary):
    bench = Bench(situations=["zone"], expert__b__not_in=["aisle"])
    for zone in ["hall", "aisle"] * 6:
        bench.see("zone", zone)
        bench.play(5, pay={"a": 0.2, "b": 0.9})
    bench.control.shutdown()
    rows = summary(bench.published)[0]["where"]["labels"]
    assert {row["situation"]["zone"]: row["best"] for row in rows} == {"hall": "b", "aisle": "a"}


def test_a_pin_makes_nobody_best_and_a_ban_holds_for_what_was_known_before(summary):
    given = {"situations": ["zone"], "expert__b__not_in": ["aisle", "ramps"]}
    learned = record_of(lambda e, _: float(e == "b"), 2000, lambda t: (zone_at(t),))[
        1
    ].selector.state()
    bench = Bench(state=learned, pin="a", **given)
    for zone in ("hall", "ramp"):
        bench.see("zone", zone)
        bench.play(5, pay={"a": 0.0})
    bench.control.shutdown()
    own, page = summary(bench.published)
    best = {row["situation"]["zone"]: row["best"] for row in own["where"]["labels"]}
    assert best == {"hall": "b", "aisle": "a", "dock": "b", "ramp": "b"}
    assert "The ban of b in aisle, ramps never applied" in page


def test_a_position_that_is_added_at_a_restart_gets_its_map(summary):
    first, run = record_of(by_zone(), 300)
    given = {"state": run.selector.state(), "situations": ["place"], **PLACE}
    own, _ = summary(first + record_of(by_zone(), 600, lambda t: (t // 40 % 3, 0), **given)[0])
    assert (own["where"]["map"]["feature"], len(own["where"]["map"]["cells"])) == ("place", 3)


def test_terms_are_per_hour_and_per_expert_and_trials_are_timed(summary):
    bench = Bench(
        rewards=["speed", "bump"], reward__bump__mode="events", reward__bump__weight=-0.01
    )
    ticks = iter(range(10**6))

    def sense():
        bench.reward({"a": 0.5, "b": 1.0}.get(bench.driver, 0.0), "speed")
        if bench.driver == "b" and next(ticks) % 100 == 50:  # Once in two seconds.
            bench.reward(1.0, "bump")

    bench.play(120, each=sense)
    bench.control.shutdown()
    own, page = summary(bench.published)
    speed, bump = own["terms"]["speed"], own["terms"]["bump"]
    assert (speed["unit"], speed["experts"]) == (
        "mean",
        pytest.approx({"a": 0.5, "b": 1}, abs=0.02),
    )
    assert (bump["unit"], bump["experts"]) == (
        "per hour",
        pytest.approx({"a": 0, "b": 1800}, rel=0.03),
    )
    assert own["trials"]["seconds"] == pytest.approx(bench.steps["a"] / 10, abs=1.5)
    assert "bump, per hour" in page


def test_a_stale_observation_is_a_stop_with_its_cause(summary):
    bench = Bench(observation__type="sensor_msgs/msg/LaserScan")
    for is_seen in (False, True, False, True):
        bench.play(
            5, pay=PAY["hall"], each=lambda s=is_seen: s and bench.control.observation(bench.now)
        )
        bench.record.flush()
    bench.control.shutdown()
    (stop,) = summary(bench.published)[0]["incidents"]
    assert (stop["what"], stop["cause"], stop["count"]) == (
        "Stopped",
        "the observation was stale",
        1,
    )
    assert stop["seconds"] == pytest.approx(4.5, abs=0.2)


@pytest.mark.parametrize(
    ("start", "tick", "last"), [(1_800_000_000, "09:01:00", "09:01:00"), (100, "60", "0:01:00")]
)
def test_a_robot_has_clock_time_and_a_simulation_has_none(summary, monkeypatch, start, tick, last):
    monkeypatch.setenv("TZ", "CET-1")
    time.tzset()
    bench = Bench(start=start, locks=["stop"])
    for is_locked in (False, True):
        bench.lock("stop", is_locked)
        bench.play(60.2, pay={"a": 0.2, "b": 0.9})
    bench.control.shutdown()
    own, page = summary(bench.published)
    monkeypatch.undo()
    time.tzset()
    assert tick in texts_in(page)
    assert own["incidents"][0]["last"].startswith(last)


def test_names_stay_text_in_tables_and_pictures(summary):
    nasty = r"<b>$\frac{$"
    record, _ = record_of(by_zone(), 600, lambda t: (nasty + zone_at(t),), situations=["zone"])
    _, page = summary([text.replace('"b"', json.dumps(nasty)) for text in record])
    assert "<b>$" not in page
    assert nasty in texts_in(page)


def test_the_page_stays_small_with_many_robots_on_large_maps(cli, tmp_path):
    draw, names = random.Random(0), [f"expert{n}" for n in range(8)]
    where = lambda t: (t % 20, t // 20 % 20)  # noqa: E731
    record, _ = record_of(
        lambda *_: draw.random(), 401, where, experts=names, situations=["place"], **PLACE
    )
    bag = write_bag(tmp_path / "bag", {f"/robot{n}/record": record for n in range(9)})
    result = json.loads(cli("report", bag, "--json")[1])
    page = (tmp_path / result["page"]).read_bytes()
    assert len(result["selectors"][7]["where"]["map"]["cells"]) == 400
    assert len(page) < 2_000_000


@pytest.mark.parametrize(
    ("situation", "words", "cell"),
    [
        (("aisle", 3, 4, -2), "aisle, 0.6 to 0.8, (4, -2)", (4, -2)),
        ((True, None, None, None), "true, unknown, unknown", None),
        (("aisle", 3, 3, 4, -2), "aisle, (3, 3), (4, -2)", (3, 3)),
        (("odd",), "odd", None),
    ],
)
def test_the_legend_finds_each_feature(situation, words, cell):
    parameters = {"situations": ["zone", "charge", "place"], "situation.charge.resolution": 0.2}
    legend = Legend(parameters | {"situation.place.resolution": 2, "situation.place.frame": "base"})
    assert (legend.describe(situation), (legend.position(situation) or (0, None))[1]) == (
        words,
        cell,
    )


# Machado, Oliveira and Fernandes (2009), for full severity. They act on linear RGB.
DEFICIENCIES = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("kind", DEFICIENCIES)
def test_colour_blind_readers_can_tell_the_experts_apart(kind):

    linear = (np.array([list(bytes.fromhex(code[1:])) for code in COLOURS]) / 255) ** 2.2
    seen = 255 * (linear @ np.transpose(DEFICIENCIES[kind])).clip(0, 1) ** (1 / 2.2)
    assert pdist(seen).min() > 30
    for names in (["careful", "fast"], ["e1", "e2"], ["_a", "b"]):
        assert len({badge.sign for badge in badges(names).values()}) == 2
