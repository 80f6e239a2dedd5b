"""One verdict on the experts from all the robots in a bag: that of a selector with all as peers."""

from __future__ import annotations

from collections.abc import Sequence

from mdp_expert_selector.analysis.learned import best_of, learned
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.stored import Json


def pooled(timelines: Sequence[Timeline]) -> Json | None:
    """None for a single robot. Each counts by its last run."""
    latest = {line.runs[0].selector: line for line in timelines if line.rewards}
    if len(latest) < 2:
        return None
    verdict: Json = {"robots": sorted(latest), "experts": {}, "best": None, "note": ""}
    first, *others = latest.values()
    if any(reward_of(line) != reward_of(first) for line in others):
        return {**verdict, "note": "their rewards differ"}
    known = {name: own for name, line in latest.items() if (own := line.last_state.selector)}
    if len(known) < 2 or not all(own.can_share for own in known.values()):
        return {**verdict, "note": "that needs a snapshot of adaptive_ucb from each"}
    experts = dict.fromkeys([name for own in known.values() for name in own.experts])
    terms = next(iter(known.values()))
    fleet = Selector(
        experts, episodic=first.header.episodic, weights=terms.weights, events=terms.events
    )
    try:
        for name, own in known.items():
            fleet.merge(name, own.evidence())
    except InputError as error:
        return {**verdict, "note": str(error)}
    where = learned(fleet, Legend({})) if any(fleet.situations()) else None
    means = {name: each.mean for name, each in fleet.estimates().items() if each}
    best = best_of(fleet, fleet.experts, where)
    return {
        **verdict,
        "experts": means,
        "best": best,
        "note": "that depends on the situation" * bool(where and not best),
    }


def reward_of(timeline: Timeline) -> Json:
    """Without its topics, which each robot may name in its own way."""
    reward = Meaning.of(timeline.parameters).with_topics(lambda _: "").reward
    return {**reward, "episodic": timeline.header.episodic}
