"""Every block of a record, as CSV."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.files.replacing import replacing


def write_blocks(timelines: Sequence[Timeline], path: Path) -> None:
    with replacing(path) as file:
        writer = csv.writer(file)
        writer.writerow(
            ["selector", "run", "first_step", "seconds", "expert", "reason", "steps", "mean_reward"]
        )
        for timeline in timelines:
            selector, run = map(_as_text, (timeline.runs[0].selector, timeline.header.run))
            for block in timeline.blocks:
                when = (block.at.step, round(block.at.seconds, 4))
                total = sum(timeline.rewards[block.at.step : block.at.step + block.steps])
                mean = total / block.steps if block.steps else ""
                words = (_as_text(block.expert), _as_text(block.reason))
                writer.writerow([selector, run, *when, *words, block.steps, mean])


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
