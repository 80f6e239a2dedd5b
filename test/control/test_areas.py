"""Polygons as labels."""

import json
import math
import random

import numpy as np
import pytest
from bag_rig import write_bag
from control_rig import Bench
from matplotlib.path import Path

from mdp_expert_selector import InputError
from mdp_expert_selector.control.areas import Areas, Polygon

WARD, DESK, HALL = [0, 0, 12, 0, 12, 4, 0, 4], [4, 1, 6, 1, 6, 3, 4, 3], [0, 4, 12, 4, 12, 9, 0, 9]
ZONE = {"situations": ["zone"], "situation.zone.field": "pose.position"}


def zones(**areas):
    corners = {f"situation.zone.area.{name}": own for name, own in areas.items()}
    return {**ZONE, "situation.zone.areas": list(areas), **corners}


@pytest.mark.parametrize("seed", range(10))
def test_what_a_polygon_holds_against_matplotlib(seed):
    draw = np.random.default_rng(seed)
    turns = np.linspace(0, (-1) ** seed * 2 * np.pi, 12, endpoint=False)
    corners = np.c_[np.cos(turns), np.sin(turns)] * draw.uniform(0.2, 2, (12, 1))
    points, polygon = draw.uniform(-2, 2, (300, 2)), Polygon(corners.ravel().tolist())
    assert [polygon.holds(complex(*p)) for p in points] == [*Path(corners).contains_points(points)]


def walk(points, banned=()):
    areas, labels = (
        Areas({"desk": DESK, "ward": WARD, "hall": HALL}, 0.15, 0.5, {"b": banned}),
        [None],
    )
    for x, y in points:
        labels.append(areas.label(x, y, labels[-1]))
    return labels[1:]


def test_the_first_that_holds_it_gives_the_label_and_no_gap_lies_between_neighbours():
    assert walk([(5, 2), (1, 1), (3, 4), (20, 0), (0, 0)]) == [
        "desk",
        "ward",
        "hall",
        "elsewhere",
        "ward",
    ]


@pytest.mark.parametrize("border", [(4, 2), (3, 4), (12, 2), (0, 4)])
@pytest.mark.parametrize("banned", [(), ["Ward"], ["elsewhere"], ["ward", "hall", "desk"]])
def test_jitter_at_a_border_does_not_flicker(border, banned):
    draw = random.Random(0)
    points = [[each + draw.uniform(-0.1, 0.1) for each in border] for _ in range(300)]
    assert len(set(walk(points, banned)[30:])) == 1


def test_a_banned_area_is_entered_at_once_and_left_with_the_margin():
    there = [(12 + n / 100, 2) for n in range(100, -100, -1)]
    for banned, late in (((), 30), (["ward"], 1)):
        assert walk(there, banned).index("ward") == pytest.approx(100 + late, abs=1)
        assert walk(there[::-1], banned).index("elsewhere") == pytest.approx(129, abs=1)


def test_bans_go_by_them_and_the_report_draws_them(cli, tmp_path):
    bench = Bench(**zones(ward=WARD, hall=HALL, desk=DESK), expert__b__not_in=["ward"])
    for place in [(1.0, 6.0), (1.0, 1.0), None] * 8:
        bench.see("zone", place)
        bench.sent.clear()
        bench.play(3, pay={"a": 0.2, "b": 0.9})
        assert place == (1, 6) or "b" not in bench.sent
    bench.control.shutdown()
    bag = write_bag(tmp_path / "bag", {"/selector/record": bench.published})
    areas = json.loads(cli("report", bag, "--json")[1])["selectors"][0]["where"]["areas"]
    assert {each["name"]: each["best"] for each in areas} == {
        "ward": "a",
        "hall": "b",
        "desk": None,
    }
    assert areas[0]["corners"] == [[0, 0], [12, 0], [12, 4], [0, 4]]
    assert "each area in the colour" in (tmp_path / "bag-report.html").read_text()
    assert json.loads(cli("show", bag, "--json")[1])["where"]["areas"][1]["best"] == "b"


@pytest.mark.parametrize(
    ("given", "error"),
    [
        (zones(ward=[]), "area.ward: give 3 to 500 corners"),
        (zones(ward=WARD[:-1]), "area.ward: .*It has 7 numbers"),
        (zones(ward=WARD * 999), "area.ward: give 3 to 500"),
        (zones(ward=[0, 0, 1, 1, 2, 2]), "area.ward: its corners lie on one line"),
        (zones(ward=[0, 0, 4, 4, 4, 0, 0, 4]), "area.ward: the edge from .0, 0. crosses"),
        (zones(ward=[0, 0, 1, 0, math.nan, 1]), "area.ward must be a list of numbers"),
        (zones(ward="0 0 1 0 1 1"), "area.ward must be a list of numbers"),
        (zones(Elsewhere=WARD), "give it another name"),
        ({**zones(ward=WARD), "situation.zone.resolution": 2}, "either"),
        ({**zones(ward=WARD), "expert.b.not_in": ["wrad"]}, "Did you mean 'ward'"),
    ],
)
def test_a_mistake_is_named(given, error):
    with pytest.raises(InputError, match=error):
        Bench(**given)


def test_a_polygon_may_end_with_its_first_corner():
    assert Polygon([*WARD, 0, 0]).holds(1 + 1j)


def test_a_ban_begins_at_the_border_of_an_area_that_bans_another_expert():
    areas = Areas({"ward": WARD, "hall": HALL}, 0.15, 0.5, {"a": ["hall"], "b": ["ward"]})
    assert areas.label(3, 3.95, areas.label(3, 4.05, None)) == "ward"
