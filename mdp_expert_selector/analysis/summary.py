"""The figures of a report, as plain data."""

from __future__ import annotations

import csv
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from mdp_expert_selector.analysis.intervals import compare, judge
from mdp_expert_selector.analysis.pooled import pooled
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.files import replacing
from mdp_expert_selector.probability import Array
from mdp_expert_selector.stored import Json

CONFIDENT = 0.95


def summarise(timelines: Sequence[Timeline], damage: Sequence[str]) -> Json:
    """Each selector's summary, under totals for the whole bag."""
    selectors = [summarise_one(timeline) for timeline in timelines]
    latest = (
        [_turns(line, own["last_change"]) for line, own in zip(timelines, selectors, strict=True)]
        if len(timelines) > 1
        else [{}]
    )
    bests = {selector["best"] for selector in selectors if selector["steps"]}
    return {
        "steps": sum(selector["steps"] for selector in selectors),
        "best": bests.pop() if len(bests) == 1 else None,
        "experts": selectors[0]["experts"] if len(selectors) == 1 else _totals(timelines),
        "pooled": pooled(timelines, latest, CONFIDENT),
        "damage": list(damage),
        "selectors": selectors,
    }


def summarise_one(timeline: Timeline) -> Json:
    rewards, header = np.asarray(timeline.rewards), timeline.header
    since = max(timeline.changes(), default=0)
    turns = _turns(timeline, since)
    verdicts = judge(turns, header.episodic)
    # An expert that could not be chosen, being dead or disabled, is not in the running.
    running = {n: own for n, own in turns.items() if own or timeline.offered.get(n, -1) >= since}
    best, confidence = compare(running) if len(running) > 1 or len(turns) == 1 else (None, 0.0)
    experts = _totals([timeline])
    steady = timeline.truth.steady_rewards if timeline.truth else {}
    switches = (timeline.blocks[place].reason for place in timeline.blocks.switches())
    for name, expert in experts.items():
        expert.update(current=asdict(verdicts[name]), steady_reward=steady.get(name))
    return {
        "selector": timeline.runs[0].selector,
        "runs": [run.header.run for run in timeline.runs],
        "strategy": header.strategy,
        "unit": "episode" if header.episodic else "step",
        "steps": len(rewards),
        "seconds": timeline.end.seconds,
        "mean_reward": float(rewards.mean()) if len(rewards) else None,
        "last_change": since,
        "best": best if confidence >= CONFIDENT else None,
        "confidence": confidence,
        "experts": experts,
        "switches": dict(Counter(switches).most_common()),
        "events": dict(Counter(mark.what for mark in timeline.marks)),
        "regret": _regret(timeline),
        "gaps": timeline.gaps,
    }


def conclusion(summary: Json) -> str:
    """Which expert is best and how sure that is, in a sentence."""
    change = summary["last_change"]
    when = f"since the change at {summary['unit']} {change:,}" if change else "in this run"
    if summary["best"] is None:
        return f"Not enough data to tell which expert is best {when}."
    sure = "over 99.9%" if summary["confidence"] > 0.999 else f"{summary['confidence']:.1%}"
    return f"{summary['best']} earned most {when}, with {sure} confidence."


def caveat(summary: Json) -> str:
    """What no amount of short turns can show."""
    rivals = {name: e for name, e in summary["experts"].items() if name != summary["best"]}
    turns = {
        name: e["current"]["longest_turn"] for name, e in rivals.items() if e["current"]["steps"]
    }
    if summary["best"] is None or summary["unit"] == "episode" or not turns:
        return ""
    name = min(turns, key=turns.__getitem__)
    return f"A slow starter could be hidden: {name} had at most {turns[name]:,} steps in a row."


def regret_sentence(summary: Json) -> str:
    regret = summary["regret"]
    if regret["true"]:
        luck = (
            " By luck it earned more than the best expert does on average."
            if regret["total"] < 0
            else ""
        )
        return f"True regret: {regret['total']:,.1f} in {regret['steps']:,} simulated steps.{luck}"
    return f"Estimated regret: {regret['total']:,.1f}, against the best mean seen between changes."


def table(summary: Json) -> list[list[str]]:
    """The headings and one row per expert, for the terminal and the page."""
    now = " since the change" if summary["last_change"] else ""
    columns = {
        "Expert": list(summary["experts"]),
        f"{summary['unit'].title()}s": [f"{e['steps']:,}" for e in summary["experts"].values()],
    }
    experts = summary["experts"].values()
    columns["Share"] = [f"{expert['steps'] / max(1, summary['steps']):.1%}" for expert in experts]
    columns["Mean reward"] = [_figure(expert["mean_reward"]) for expert in experts]
    if now:
        columns[f"Mean{now}"] = [_figure(expert["current"]["mean"]) for expert in experts]
    columns[f"Steady reward{now} (95%)"] = [
        " to ".join(map(_figure, expert["current"]["interval"] or ())) or expert["current"]["note"]
        for expert in experts
    ]
    if any(expert["steady_reward"] is not None for expert in experts):
        columns["Exact"] = [_figure(expert["steady_reward"]) for expert in experts]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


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


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def _totals(timelines: Sequence[Timeline]) -> Json:
    steps: Counter[str] = Counter()
    earned: defaultdict[str, float] = defaultdict(float)
    for timeline in timelines:
        for name, turns in _turns(timeline, 0).items():
            steps[name] += sum(map(len, turns))
            earned[name] += float(sum(turn.sum() for turn in turns))
    return {
        name: {"steps": count, "mean_reward": earned[name] / count if count else None}
        for name, count in steps.items()
    }


def _turns(timeline: Timeline, since: int) -> dict[str, list[Array]]:
    rewards, (starts, owners) = np.asarray(timeline.rewards), timeline.blocks.turns()
    turns: dict[str, list[Array]] = {name: [] for name in timeline.experts}
    for (start, end), owner in zip(pairwise([*starts, len(rewards)]), owners, strict=True):
        if len(turn := rewards[max(start, since) : end]):
            turns[timeline.experts[owner]].append(turn)
    return turns


def _regret(timeline: Timeline) -> Json:
    if timeline.truth and timeline.truth.regret is not None:
        return {"true": True, "total": timeline.truth.regret, "steps": timeline.truth.steps}
    rewards, (starts, owners) = np.asarray(timeline.rewards), timeline.blocks.turns()
    total = 0.0
    for start, stop in pairwise(sorted({0, *timeline.changes(), len(rewards)})):
        # The span is cut into pieces wherever a turn begins.
        inside = starts[np.searchsorted(starts, start) : np.searchsorted(starts, stop)]
        cuts = np.union1d(inside, [start])
        drivers = owners[np.searchsorted(starts, cuts, side="right") - 1]
        steps = np.bincount(drivers, np.diff(cuts, append=stop))
        earned = np.bincount(drivers, np.add.reduceat(rewards[:stop], cuts))
        seasoned = steps >= steps.max() / 10  # a few lucky steps do not make a best expert
        total += (earned[seasoned] / steps[seasoned]).max() * (stop - start) - earned.sum()
    return {"true": False, "total": float(total), "steps": len(rewards)}
