"""The report as one self-contained HTML page, without scripts."""

from __future__ import annotations

from collections.abc import Sequence

import jinja2

from mdp_expert_selector.analysis import summary as summaries
from mdp_expert_selector.analysis.charts import Charts
from mdp_expert_selector.analysis.pooled import pooled_sentence
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.stored import Json

# These keep the page under 2 MB.
MOST_SECTIONS = 8
CHART_POINTS = 16_000
TABLE_ROWS = 400


def render(title: str, timelines: Sequence[Timeline], summary: Json) -> str:
    pairs = list(zip(timelines, summary["selectors"], strict=True))
    longest = sorted(range(len(pairs)), key=lambda place: -pairs[place][1]["steps"])[:MOST_SECTIONS]
    rows = TABLE_ROWS // len(longest)
    sections = [
        {
            "timeline": timeline,
            "summary": own,
            "charts": Charts(timeline, CHART_POINTS // len(longest)),
            "switches": [timeline.blocks[place] for place in timeline.blocks.switches()[-rows:]],
        }
        for timeline, own in (pairs[place] for place in sorted(longest))
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mdp_expert_selector.analysis", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["count"] = "{:,.0f}".format
    return environment.get_template("page.html.jinja").render(
        title=title,
        sections=sections,
        left_out=len(pairs) - len(sections),
        damage=summary["damage"],
        pooled=pooled_sentence(summary) if summary["pooled"] else "",
        rows=rows,
        words=summaries,
    )
