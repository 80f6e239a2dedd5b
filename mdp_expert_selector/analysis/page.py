"""The report as one self-contained HTML page, without scripts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import jinja2

from mdp_expert_selector.analysis import tables, words
from mdp_expert_selector.analysis.charts import draw_history
from mdp_expert_selector.analysis.drawing import picture
from mdp_expert_selector.analysis.figures import count
from mdp_expert_selector.analysis.floor_plan import FloorPlan
from mdp_expert_selector.analysis.map_chart import OTHER, draw_areas, draw_map, draw_trouble
from mdp_expert_selector.analysis.maps import to_draw
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.palette import COLOURS, Badge, badges

# These keep the page under 2 MB. The rows are shared out among the sections.
MOST_SECTIONS = 8
TABLE_ROWS, MOST_MAPS = 400, 12
WIDTHS = {"wide": (9.6, 200), "narrow": (3.9, 100)}  # inches, and points of a line


def render(
    title: str, timelines: Sequence[Timeline], result: Json, plan: FloorPlan | None = None
) -> str:
    pairs = list(zip(timelines, result["selectors"], strict=True))
    longest = sorted(range(len(pairs)), key=lambda place: -pairs[place][1]["steps"])[:MOST_SECTIONS]
    rows = TABLE_ROWS // len(longest)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mdp_expert_selector.analysis", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html.jinja").render(
        title=title,
        result=result,
        sections=[
            _section(*pairs[place], rows, MOST_MAPS // len(longest), plan)
            for place in sorted(longest)
        ],
        rows=rows,
        count=count,
        words=words,
        tables=tables,
        other=OTHER,
    )


def _section(
    timeline: Timeline, summary: Json, rows: int, most_maps: int, plan: FloorPlan | None
) -> Json:
    by_expert, charts = _badges(summary), to_draw(summary["where"]) if summary["where"] else []
    history = {
        name: picture(draw_history, timeline, summary, by_expert, *size)
        for name, size in WIDTHS.items()
        if summary["steps"]
    }
    maps = [(chart, _pictures(draw_map, chart, by_expert, plan)) for chart in charts[:most_maps]]
    pairs = [(chart, term) for chart in charts[:most_maps] for term in _troubles(chart)]
    troubles = [(*pair, _pictures(draw_trouble, *pair, plan)) for pair in pairs[:most_maps]]
    areas = summary["where"]["areas"] if summary["where"] else []
    by_feature = [list(own) for _, own in groupby(areas, lambda area: area["feature"])]
    switches = [timeline.blocks[place] for place in timeline.blocks.switches()[-rows:]]
    return {
        "timeline": timeline,
        "summary": summary,
        "badges": by_expert,
        "history": history,
        "maps": maps,
        "areas": [_pictures(draw_areas, own, by_expert, plan) for own in by_feature[:most_maps]],
        "troubles": troubles,
        "maps_left_out": max(0, len(charts) - most_maps),
        "switches": [[timeline.when(each.at), each.expert, each.reason] for each in switches],
        "events": [
            [timeline.when(mark.at), mark.what, ": ".join(filter(None, (mark.about, mark.cause)))]
            for mark in timeline.marks[-rows:]
        ],
    }


def _pictures(draw: Callable[..., Any], *arguments: Any) -> dict[str, str]:
    return {name: picture(draw, *arguments, width) for name, (width, _) in WIDTHS.items()}


def _troubles(chart: Json) -> list[str]:
    """The penalty terms that occurred on this map. [""] if none did, but it has poor cells."""
    cells = chart["cells"]
    terms = [term for cell in cells for term, own in cell["penalties"].items() if own["total"]]
    if not terms and any(cell["poor"] for cell in cells):
        return [""]
    return list(dict.fromkeys(terms))


def _badges(summary: Json) -> dict[str, Badge]:
    """With more experts than colours, the most driven get all but the last colour."""
    steps = Counter({name: expert["steps"] for name, expert in summary["experts"].items()})
    if len(steps) <= len(COLOURS):
        return badges(list(steps))
    return badges([name for name, _ in steps.most_common(len(COLOURS) - 1)])
