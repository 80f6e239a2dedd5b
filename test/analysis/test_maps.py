"""Maps for each floor, over a floor plan, and of where things go wrong."""

import random

import numpy as np
import pytest
from bag_rig import record_of
from PIL import Image

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.floor_plan import load_floor_plan
from mdp_expert_selector.analysis.map_chart import draw_map

SITE = {"situations": ["floor", "place"], "situation.place.field": "pose.position"}
SITE |= {"situation.place.resolution": 2, "rewards": ["speed", "bump"], "baseline.share": 0}
SITE |= {"reward.bump.mode": "events", "reward.bump.weight": -0.5}
YAML = "image: site.pgm\nresolution: 0.1\norigin: [-2.0, 1.0, 0.0]\nnegate: 0\nmode: trinary\n"


def where(step):
    """Four laps of the ground floor to each of the first. Cell 4 is bad for everyone."""
    return (int(step // 180 % 5 == 4), step // 30 % 6, 0)


@pytest.fixture(scope="module")
def record():
    draw = random.Random(0)

    def pay(expert, step):
        floor, x, _ = where(step)
        speed = draw.gauss(1.0 if (expert == "b") == floor else 0.5, 0.05)
        return {"speed": speed, "bump": float(x == 4 and step % 10 == 0)}

    return record_of(pay, 9000, where, **SITE)[0]


def save_plan(folder, text=YAML):
    shades = np.full((40, 160), 254, "u1")
    shades[:10, :20] = 0  # the top left
    Image.fromarray(shades).save(folder / "site.pgm")
    (folder / "site.yaml").write_text(text)
    return folder / "site.yaml"


def test_each_floor_has_its_own_map(report, record, cli, tmp_path):
    result, page = report({"/r": record})
    found = result["selectors"][0]["where"]
    bests = {
        each["situation"]["floor"]: {c["best"] for c in each["cells"]} for each in found["maps"]
    }
    assert bests == {"0": {"a"}, "1": {"b"}}
    assert not any(cell["sure"] for cell in found["map"]["cells"] if cell["x"] != 4)
    assert ("<h4>floor 0</h4>" in page, "<h4>floor 1</h4>" in page) == (True, True)
    assert "floor 1:\nplace: x from 0 to 12" in cli("show", tmp_path / "bag0")[1]


def test_cells_say_where_a_penalty_happens_and_where_all_do_badly(report, record):
    result, page = report({"/r": record})
    cells = result["selectors"][0]["where"]["maps"][0]["cells"]
    assert [cell["penalties"]["bump"]["total"] for cell in cells] == [0, 0, 0, 0, 120, 0]
    assert cells[4]["penalties"]["bump"]["rate"] == pytest.approx(3600)
    assert [cell["x"] for cell in cells if cell["poor"]] == [4]
    assert "The largest is at (9, 1), with 120 in all. In 1 dark cell" in page


@pytest.mark.parametrize(
    ("yaw", "wall", "floor"), [(0, (-1, 4.5), (-1, 1.5)), (np.pi / 2, (-5.5, 2), (-2.5, 2))]
)
def test_the_floor_plan_lies_where_nav2_has_it(tmp_path, yaw, wall, floor):
    plan = load_floor_plan(save_plan(tmp_path, YAML.replace("1.0, 0.0]", f"1.0, {yaw}]")))
    cells = [{"x": x, "y": y, "best": "a", "sure": False} for x, y in ((-7, 0), (1, 6))]
    figure = draw_map({"feature": "place", "resolution": 1.0, "cells": cells}, {}, plan, 6.0)
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    places = figure.axes[0].transData.transform([wall, floor]).astype(int)
    assert [pixels[y, x, 0] > 128 for x, y in places] == [False, True]


def test_the_report_draws_over_it(report, record, tmp_path):
    plain, over = (
        report({"/r": record}, *more)[1] for more in ([], ["--map", save_plan(tmp_path)])
    )
    assert len(over) > len(plain)


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("site.pgm", "absent.pgm", "cannot read the image"),
        ("site.pgm", "site.yaml", "cannot read the image"),
        ("0.1", "0,1", "resolution: .*decimal point"),
        ("0.1", "0", "resolution: must be"),
        (", 0.0]", "]", "origin: must be"),
        ("image", "picture", "'image' is missing"),
    ],
)
def test_a_bad_floor_plan_is_named(tmp_path, old, new, error):
    with pytest.raises(InputError, match=f"site.yaml: .*{error}"):
        load_floor_plan(save_plan(tmp_path, YAML.replace(old, new)))
