"""The report as one self-contained HTML page, without scripts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import jinja2

from mdp_expert_selector.analysis import tables, words
from mdp_expert_selector.analysis.charts import draw_history
from mdp_expert_selector.analysis.drawing import picture
from mdp_expert_selector.analysis.figures import count
from mdp_expert_selector.analysis.map_chart import OTHER, draw_map
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.palette import COLOURS, Badge, badges
from mdp_expert_selector.stored import Json

# These keep the page under 2 MB. The rows are shared out among the sections.
MOST_SECTIONS = 8
TABLE_ROWS = 400
WIDTHS = {"wide": (9.6, 200), "narrow": (3.9, 100)}  # inches, and points of a line


def render(title: str, timelines: Sequence[Timeline], result: Json) -> str:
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
        sections=[_section(*pairs[place], rows) for place in sorted(longest)],
        rows=rows,
        count=count,
        words=words,
        tables=tables,
        other=OTHER,
    )


def _section(timeline: Timeline, summary: Json, rows: int) -> Json:
    by_expert, chart = _badges(summary), summary["where"] and summary["where"]["map"]
    history, maps = {}, {}
    for name, (width, points) in WIDTHS.items():
        if summary["steps"]:
            history[name] = picture(draw_history, timeline, summary, by_expert, width, points)
        if chart:
            maps[name] = picture(draw_map, chart, by_expert, width)
    switches = [timeline.blocks[place] for place in timeline.blocks.switches()[-rows:]]
    return {
        "timeline": timeline,
        "summary": summary,
        "badges": by_expert,
        "history": history,
        "map": maps,
        "switches": [[timeline.when(each.at), each.expert, each.reason] for each in switches],
        "events": [
            [timeline.when(mark.at), mark.what, ": ".join(filter(None, (mark.about, mark.cause)))]
            for mark in timeline.marks[-rows:]
        ],
    }


def _badges(summary: Json) -> dict[str, Badge]:
    """With more experts than colours, the most driven get all but the last colour."""
    steps = Counter({name: expert["steps"] for name, expert in summary["experts"].items()})
    if len(steps) <= len(COLOURS):
        return badges(list(steps))
    return badges([name for name, _ in steps.most_common(len(COLOURS) - 1)])
