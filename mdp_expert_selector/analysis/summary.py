"""The figures of a report, as plain data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from mdp_expert_selector.analysis import baseline as baselines
from mdp_expert_selector.analysis.columns import Moment
from mdp_expert_selector.analysis.incidents import incidents
from mdp_expert_selector.analysis.learned import best_of, learned, penalties_of
from mdp_expert_selector.analysis.pooled import pooled
from mdp_expert_selector.analysis.timeline import SIMULATOR_CHANGE, Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.terms import TermSums
from mdp_expert_selector.selection.adaptive import AdaptiveUcb


def summarise(timelines: Sequence[Timeline], damage: Sequence[str], baseline: str = "") -> Json:
    """Each selector's summary, under totals for the whole bag. The baseline may be left empty."""
    baselines.check_name(baseline, timelines)
    selectors = [summarise_one(timeline, baseline) for timeline in timelines]
    bests = {selector["best"] for selector in selectors if selector["steps"]}
    return {
        "baseline": baselines.over_all(timelines, selectors),
        "steps": sum(selector["steps"] for selector in selectors),
        "best": bests.pop() if len(bests) == 1 else None,
        "experts": selectors[0]["experts"] if len(selectors) == 1 else _totals(timelines),
        "pooled": pooled(timelines, selectors),
        "damage": list(damage),
        "selectors": selectors,
    }


def summarise_one(timeline: Timeline, baseline: str = "") -> Json:
    rewards, header, experts = np.asarray(timeline.rewards), timeline.header, _totals([timeline])
    changes = dict(sorted(_changes(timeline)))
    since = max(changes, default=0)
    steady = timeline.truth.steady_rewards if timeline.truth else {}
    for name, current in _by_expert(timeline, since).items():
        experts[name].update(current=current, steady_reward=steady.get(name))
    switches = (timeline.blocks[place].reason for place in timeline.blocks.switches())
    unit = "episode" if header.episodic else "step"
    where, began = _where(timeline), timeline.time_of_day(Moment(0, 0.0))
    return {
        "selector": timeline.runs[0].selector,
        "runs": [run.header.run for run in timeline.runs],
        "strategy": header.strategy,
        "unit": unit,
        "per": "second" if unit == "step" and timeline.parameters.get("rewards") else unit,
        "steps": len(rewards),
        "began": began and began.isoformat(" ", "seconds"),
        "seconds": timeline.end.seconds,
        "mean_reward": float(rewards.mean()) if len(rewards) else None,
        "baseline": baselines.compare_with(baseline, timeline),
        "changes": [
            {"step": step, "when": timeline.when(timeline.moment(step)), "cause": cause}
            for step, cause in changes.items()
        ],
        "last_change": since,
        "best": _best(timeline, since, where),
        "by_situation": timeline.has_situations,
        "where": where,
        "experts": experts,
        "terms": _terms(timeline),
        "caps": _caps(timeline),
        "trials": _trials(timeline),
        "switches": dict(Counter(switches).most_common()),
        "incidents": incidents(timeline),
        "events": dict(Counter(mark.what for mark in timeline.marks)),
        "regret": _regret(timeline, list(changes)),
        "gaps": timeline.gaps,
    }


def _changes(timeline: Timeline) -> Iterator[tuple[int, str]]:
    """The step and the cause of each change that the simulator or the operator made."""
    for mark in timeline.marks:
        if mark.what == SIMULATOR_CHANGE:
            yield mark.at.step, f"the simulator set {mark.about}"
        elif mark.parameter.endswith((".weight", ".max_per_hour")) and mark.at.step:
            yield mark.at.step, f"the operator set {mark.about}"


def _best(timeline: Timeline, since: int, where: Json | None) -> str | None:
    """The clearly best expert among those that could be chosen since step `since`, if any."""
    if not timeline.rewards or (selector := timeline.last_state.selector) is None:
        return None
    running = [name for name in selector.experts if timeline.offered.get(name, -1) >= since]
    return (
        best_of(selector, running, where)
        if len(running) > 1 or len(selector.experts) == 1
        else None
    )


def _where(timeline: Timeline) -> Json | None:
    if not timeline.has_situations or (selector := timeline.last_state.selector) is None:
        return None
    legend = Legend(timeline.parameters)
    met = set().union(*map(legend.labels, timeline.situations))
    unmet = {name: sorted(labels - met) for name, labels in legend.not_in.items() if labels - met}
    penalties = penalties_of(timeline.meaning, selector, timeline.header.episodic)
    return {
        **learned(selector, legend, penalties),
        "is_final": timeline.last_state.is_final,
        "unmet_bans": unmet,
    }


def _caps(timeline: Timeline) -> Json:
    """The cap of each term that has one, in events per hour."""
    labels = timeline.meaning.labels
    caps = {
        name: timeline.parameters.get(f"{label}.max_per_hour") for name, label in labels.items()
    }
    return {name: cap for name, cap in caps.items() if isinstance(cap, float) and cap >= 0}


def _period(timeline: Timeline) -> float | None:
    """The seconds of a step, on a robot."""
    period = timeline.parameters.get("reward.period")
    is_known = isinstance(period, (int, float)) and period > 0
    return period if is_known and not timeline.header.lockstep else None


def _trials(timeline: Timeline) -> Json | None:
    """The time spent on trials. None if the strategy does not mark its trials."""
    header, period = timeline.header, _period(timeline)
    if header.strategy != AdaptiveUcb.name or header.revision == 1 or not timeline.rewards:
        return None
    steps = timeline.blocks.trial_steps()
    seconds = steps * period if period and not header.episodic else None
    return {"steps": steps, "share": steps / len(timeline.rewards), "seconds": seconds}


def _terms(timeline: Timeline) -> Json:
    """A level's mean, or another term's amount per hour of driving."""
    parameters, terms = timeline.parameters, {}
    period, everyone = _period(timeline), sum(timeline.terms.values(), TermSums())
    if period is None:
        return {}
    for term in everyone.sums:
        mode = parameters.get(f"reward.{term}.mode", parameters.get("reward.mode"))
        how = (term, mode == "samples", period)
        terms[term] = {
            "unit": "mean" if mode == "samples" else "per hour",
            "all": everyone.figure(*how),
            "experts": {name: sums.figure(*how) for name, sums in timeline.terms.items()},
        }
    return terms


def _totals(timelines: Sequence[Timeline]) -> Json:
    steps: Counter[str] = Counter()
    earned: defaultdict[str, float] = defaultdict(float)
    for timeline in timelines:
        for name, own in _by_expert(timeline, 0).items():
            steps[name] += own["steps"]
            earned[name] += own["steps"] * (own["mean"] or 0.0)
    return {
        name: {"steps": count, "mean_reward": earned[name] / count if count else None}
        for name, count in steps.items()
    }


def _by_expert(timeline: Timeline, since: int) -> Json:
    """Each expert's steps, longest turn and mean reward, from step `since` on."""
    rewards, (starts, owners) = np.asarray(timeline.rewards), timeline.blocks.turns()
    lengths = np.diff(np.maximum(np.append(starts, len(rewards)), since).clip(0, len(rewards)))
    drivers, found = np.repeat(owners, lengths), {}
    for number, name in enumerate(timeline.experts):
        own, longest = (
            rewards[len(rewards) - len(drivers) :][drivers == number],
            lengths[owners == number],
        )
        mean = float(own.mean()) if len(own) else None
        found[name] = {"steps": len(own), "longest_turn": int(longest.max(initial=0)), "mean": mean}
    return found


def _regret(timeline: Timeline, changes: Sequence[int]) -> Json:
    if timeline.truth and timeline.truth.regret is not None:
        return {"true": True, "total": timeline.truth.regret, "steps": timeline.truth.steps}
    rewards, (starts, owners) = np.asarray(timeline.rewards), timeline.blocks.turns()
    total = 0.0
    for start, stop in pairwise(sorted({0, *changes, len(rewards)})):
        # The span is cut into pieces wherever a turn begins.
        inside = starts[np.searchsorted(starts, start) : np.searchsorted(starts, stop)]
        cuts = np.union1d(inside, [start])
        drivers = owners[np.searchsorted(starts, cuts, side="right") - 1]
        steps = np.bincount(drivers, np.diff(cuts, append=stop))
        earned = np.bincount(drivers, np.add.reduceat(rewards[:stop], cuts))
        seasoned = steps >= steps.max() / 10  # a few lucky steps do not make a best expert
        total += (earned[seasoned] / steps[seasoned]).max() * (stop - start) - earned.sum()
    return {"true": False, "total": float(total), "steps": len(rewards)}
