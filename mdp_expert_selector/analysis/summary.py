"""The figures of a report, as plain data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise

import numpy as np

from mdp_expert_selector.analysis import baseline as baselines
from mdp_expert_selector.analysis.changes import Change, find_changes, proven
from mdp_expert_selector.analysis.columns import Moment
from mdp_expert_selector.analysis.figures import figure
from mdp_expert_selector.analysis.incidents import incidents
from mdp_expert_selector.analysis.intervals import LONG_TURN, compare, judge
from mdp_expert_selector.analysis.learned import learned
from mdp_expert_selector.analysis.pooled import pooled
from mdp_expert_selector.analysis.timeline import SIMULATOR_CHANGE, Timeline
from mdp_expert_selector.probability import Array
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.terms import TermSums
from mdp_expert_selector.selection.adaptive import AdaptiveUcb
from mdp_expert_selector.stored import Json

CONFIDENT = 0.95


def summarise(timelines: Sequence[Timeline], damage: Sequence[str], baseline: str = "") -> Json:
    """Each selector's summary, under totals for the whole bag. The baseline may be left empty."""
    baselines.check_name(baseline, timelines)
    selectors = [summarise_one(timeline, baseline) for timeline in timelines]
    latest = (
        [_turns(line, own["last_change"]) for line, own in zip(timelines, selectors, strict=True)]
        if len(timelines) > 1
        else [{}]
    )
    is_mixed = any(
        s["by_situation"] and not (s["where"] or {}).get("everywhere") for s in selectors
    )
    bests = {selector["best"] for selector in selectors if selector["steps"]}
    return {
        "baseline": baselines.over_all(timelines, selectors),
        "steps": sum(selector["steps"] for selector in selectors),
        "best": bests.pop() if len(bests) == 1 else None,
        "experts": selectors[0]["experts"] if len(selectors) == 1 else _totals(timelines),
        "pooled": pooled(timelines, latest, CONFIDENT, is_mixed),
        "damage": list(damage),
        "selectors": selectors,
    }


def summarise_one(timeline: Timeline, baseline: str = "") -> Json:
    rewards, header = np.asarray(timeline.rewards), timeline.header
    suspected = find_changes(timeline.pieces, header.episodic) if len(rewards) else []
    real = proven(suspected, timeline.pieces, header.episodic) if suspected else []
    changes = dict(sorted(_changes(timeline, real)))
    since = max(changes, default=0)
    turns = _turns(timeline, since)
    verdicts, experts = judge(turns, header.episodic), _totals([timeline])
    steady = timeline.truth.steady_rewards if timeline.truth else {}
    for name, expert in experts.items():
        expert.update(current=asdict(verdicts[name]), steady_reward=steady.get(name))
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
        "baseline": baselines.compare_with(baseline, timeline, suspected),
        "changes": [
            {"step": step, "when": timeline.when(timeline.moment(step)), "cause": cause}
            for step, cause in changes.items()
        ],
        "last_change": since,
        **_best(timeline, turns, since, where),
        "by_situation": timeline.has_situations,
        "where": where,
        "experts": experts,
        "terms": _terms(timeline),
        "trials": _trials(timeline),
        "switches": dict(Counter(switches).most_common()),
        "incidents": incidents(timeline),
        "events": dict(Counter(mark.what for mark in timeline.marks)),
        "regret": _regret(timeline, list(changes)),
        "gaps": timeline.gaps,
    }


def _changes(timeline: Timeline, found: Sequence[Change]) -> Iterator[tuple[int, str]]:
    """The step and the cause of each: by the simulator's word, or else as the rewards prove."""
    for mark in timeline.marks:
        if mark.what == SIMULATOR_CHANGE:
            yield mark.at.step, f"the simulator set {mark.about}"
        elif mark.what == "parameter" and ".weight = " in mark.about and mark.at.step:
            yield mark.at.step, f"the operator set {mark.about}"
    legend, situations = Legend(timeline.parameters), list(timeline.visits.places)
    for change in () if timeline.truth else found:
        cause = f"the reward of {timeline.experts[change.expert]}"
        if change.place is not None and situations and situations[change.place]:
            cause += f" in {legend.describe(situations[change.place])}"
        cause += " rose" if change.rise > 0 else " fell"
        yield change.by_step, f"{cause} by about {figure(abs(change.rise), 2)}"


def _best(
    timeline: Timeline, turns: dict[str, list[Array]], since: int, where: Json | None
) -> Json:
    """`best_within` is the length of turn up to which that holds, unless all had long ones."""
    # An expert that could not be chosen, being dead or disabled, is not in the running.
    running = {n: own for n, own in turns.items() if own or timeline.offered.get(n, -1) >= since}
    best, confidence = compare(running) if len(running) > 1 or len(turns) == 1 else (None, 0.0)
    if timeline.has_situations and (where is None or where["everywhere"] != best):
        confidence = 0.0  # An expert may earn most only because it drives the easy places.
    if confidence < CONFIDENT:
        return {"best": None, "confidence": confidence, "best_within": None}
    within = min([max(map(len, own)) for n, own in running.items() if n != best], default=LONG_TURN)
    is_short = within < LONG_TURN and not timeline.header.episodic
    return {"best": best, "confidence": confidence, "best_within": within if is_short else None}


def _where(timeline: Timeline) -> Json | None:
    if not timeline.has_situations or (selector := timeline.last_state.selector) is None:
        return None
    legend = Legend(timeline.parameters)
    met = set().union(*map(legend.labels, timeline.visits.places))
    unmet = {name: sorted(labels - met) for name, labels in legend.not_in.items() if labels - met}
    return {
        **learned(selector, legend),
        "is_final": timeline.last_state.is_final,
        "unmet_bans": unmet,
    }


def _period(timeline: Timeline) -> float | None:
    """The seconds of a step, on a robot."""
    period = timeline.parameters.get("reward.period")
    is_known = isinstance(period, (int, float)) and period > 0
    return period if is_known and not timeline.header.lockstep else None


def _trials(timeline: Timeline) -> Json | None:
    """None if the strategy does not tell them from other driving."""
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
