"""One verdict on the experts from all the robots in a bag."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from mdp_expert_selector.analysis.intervals import compare
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.probability import Array
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.stored import Json

Turns = Mapping[str, Sequence[Array]]


def pooled(
    timelines: Sequence[Timeline], turns: Sequence[Turns], confident: float, is_mixed: bool
) -> Json | None:
    """None for a single robot. `turns` are each timeline's, since its last change.

    One robot may earn more than another whoever drives, so each one's own level is taken off. That
    needs robots that have tried the same experts, so only those that all have tried are compared.
    """
    driven = [(line, own) for line, own in zip(timelines, turns, strict=True) if any(own.values())]
    robots = sorted({line.runs[0].selector for line, _ in driven})
    if len(robots) < 2:
        return None
    verdict: Json = {"robots": robots, "experts": {}, "best": None, "confidence": 0.0, "note": ""}
    if any(reward_of(line) != reward_of(driven[0][0]) for line, _ in driven):
        return {**verdict, "note": "their rewards differ"}
    if is_mixed:  # Then an expert may earn most only because it drives the easy places.
        return {**verdict, "note": "that depends on the situation"}
    compared = [own for _, own in driven if sum(map(bool, own.values())) > 1]
    shared = [name for name in driven[0][1] if compared and all(own.get(name) for own in compared)]
    if len(shared) < 2:
        return {**verdict, "note": "they have not all tried the same two experts"}
    centred: dict[str, list[Array]] = {name: [] for name in shared}
    for own in compared:
        level = np.mean([np.concatenate(own[name]).mean() for name in shared])
        for name in shared:
            centred[name] += [turn - level for turn in own[name]]
    best, confidence = compare(centred)
    leads = {name: float(np.concatenate(own).mean()) for name, own in centred.items()}
    best = best if confidence >= confident else None
    return {**verdict, "experts": leads, "best": best, "confidence": confidence}


def reward_of(timeline: Timeline) -> Json:
    """Without its topics, which each robot may name in its own way."""
    reward = Meaning.of(timeline.parameters).with_topics(lambda _: "").reward
    return {**reward, "episodic": timeline.header.episodic}
