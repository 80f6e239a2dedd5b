"""The comparison with the baseline as plain data, or what is missing to make it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.errors import unknown
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.oversight import compared
from mdp_expert_selector.selection.oversight import Ledger
from mdp_expert_selector.selection.oversight.ledger import LEAST_SPELLS
from mdp_expert_selector.selection.oversight.oversight import ONE_NUMBER

SPELLS, PINNED, OTHER_BAG = "spells", "pinned", "other bag"
NOTHING: Json = {"selector": None, "baseline": None, "gain": None, "interval": None}


def check_name(baseline: str, timelines: Sequence[Timeline]) -> None:
    experts = dict.fromkeys(name for timeline in timelines for name in timeline.experts)
    if baseline and baseline not in experts:
        raise unknown("baseline", baseline, experts)


def name_in(timeline: Timeline, baseline: str) -> str:
    return baseline or next(iter(timeline.experts), "")


def has_spells(timeline: Timeline, name: str) -> bool:
    return bool(timeline.ledger.baseline) and name == timeline.first_expert


def compare_with(baseline: str, timeline: Timeline) -> Json:
    name, is_episodic = name_in(timeline, baseline), timeline.header.episodic
    basis, ledger = (
        (SPELLS, timeline.ledger) if has_spells(timeline, name) else timeline.unrandomised
    )
    result = {"name": name, **NOTHING, "missing": "", "basis": basis, "spells": ledger.spells}
    result.update(terms={}, glitches={}, exact=_exact(name, timeline))
    if not ledger.baseline:
        return {**result, "missing": _why_none(name, timeline)}
    meaning = timeline.meaning
    events, has_terms = meaning.events(is_episodic), ONE_NUMBER not in ledger.sums
    has_terms &= bool(ledger.sums)
    reward, terms = compared(lambda w: ledger.compare(w, events), meaning, is_episodic, has_terms)
    glitches = {term or "reward": vars(own) for term, own in ledger.glitches.items()}
    result.update(reward, terms=terms, glitches=glitches)
    return result if reward["interval"] else {**result, "missing": _why_no_interval(name, ledger)}


def over_all(timelines: Sequence[Timeline], summaries: Sequence[Json]) -> Json:
    """Average the runs that have an interval, weighted by steps. Interval ends are averaged too."""
    measured = [
        pair for pair in zip(timelines, summaries, strict=True) if pair[1]["baseline"]["interval"]
    ]
    if len(measured) < 2:
        longest = max([summary for _, summary in measured] or summaries, key=lambda s: s["steps"])
        return {**longest["baseline"], "runs": len(measured)}
    each, steps = [s["baseline"] for _, s in measured], [s["steps"] for _, s in measured]
    result = {**each[0], **NOTHING, "terms": {}, "glitches": {}, "exact": None, "runs": len(each)}
    result["spells"] = sum([own["spells"] for own in each])
    result["basis"] = next((own["basis"] for own in each if own["basis"] != SPELLS), SPELLS)
    if len({own["name"] for own in each}) > 1:
        return {**result, "missing": "the runs have different baselines; name one with --baseline"}
    if not all(timeline.has_reward_of(measured[0][0]) for timeline, _ in measured):
        return {**result, "missing": "the runs have different rewards"}
    for term, first in each[0]["terms"].items():
        if all(own["terms"].get(term, NOTHING)["interval"] for own in each):
            result["terms"][term] = {
                **first,
                **_average([own["terms"][term] for own in each], steps),
            }
    return {**result, **_average(each, steps)}


def _average(comparisons: list[Json], steps: list[int]) -> Json:
    figures = [[c["selector"], c["baseline"], c["gain"], *c["interval"]] for c in comparisons]
    selector, baseline, gain, *interval = np.average(figures, 0, steps).tolist()
    return {"selector": selector, "baseline": baseline, "gain": gain, "interval": interval}


def _why_none(name: str, timeline: Timeline) -> str:
    if not timeline.rewards:
        return f"no {'episodes' if timeline.header.episodic else 'steps'} were scored"
    if (drivers := timeline.drivers) == {name} or name not in drivers:
        return f"only {name} drove" if name in drivers else f"{name} never drove"
    if name != timeline.first_expert:
        return f"only {timeline.first_expert} has spells, and {name} was never pinned"
    if "baseline.share" not in timeline.parameters:
        return f"the release that recorded this gave {name} no spells of driving alone"
    if not timeline.parameters["baseline.share"]:
        return f"{name} had no spells of driving alone, since baseline.share is 0"
    if timeline.parameters.get("learning") is False:
        return f"{name} had no spells of driving alone, since learning is off"
    return f"{name} has had no spell of driving alone yet"


def _why_no_interval(name: str, ledger: Ledger) -> str:
    if len(ledger.baseline) < LEAST_SPELLS:
        return f"it takes {LEAST_SPELLS} spells of {name}, which has had {ledger.spells}"
    return f"{name} was still improving when its spells ended, so it needs longer ones"


def _exact(name: str, timeline: Timeline) -> float | None:
    """The true gain per step over the named expert, by the simulator's steady rewards."""
    steps, steady = len(timeline.rewards), timeline.steady_rewards
    if not steps or 0 not in steady or not all(name in phase for phase in steady.values()):
        return None
    spans = pairwise([*(since for since in steady if since < steps), steps])
    return (sum(timeline.rewards) - sum([steady[a][name] * (b - a) for a, b in spans])) / steps
