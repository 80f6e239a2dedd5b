"""Checkpoints as the evidence of peers: to join several, or to start another robot from one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.checkpoint import Checkpoint
from mdp_expert_selector.record.resuming import selector_of
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.state import schema_in

UNNAMED = "unnamed"


class HistoryId(NamedTuple):
    robot: str
    history: str
    """Empty if it is not known, as in a bulletin or a bag of release 0.2.0."""


class FoundEvidence(NamedTuple):
    evidence: Json
    source: str
    """The key of the checkpoint that it was in."""
    is_own: bool = False
    """Whether it is that checkpoint's own experience, and not a peer's."""

    @property
    def rank(self) -> tuple[int, bool]:
        return self.evidence["odometer"], self.is_own


def experience_in(checkpoints: Mapping[str, Checkpoint]) -> dict[HistoryId, FoundEvidence]:
    """The evidence of each history, from the checkpoint where it has the most driving.

    The keys of `checkpoints` name the files in errors. One robot has two histories if it once
    started again without its checkpoint.
    """
    found: dict[HistoryId, FoundEvidence] = {}
    for key, checkpoint in checkpoints.items():
        with located(key):
            if not (selector := selector_of(checkpoint)).can_share:
                strategy = checkpoint.state["strategy"]
                raise InputError(f"it is of {strategy}, and only adaptive_ucb can share")
        candidates = [
            (whose, FoundEvidence(each, key)) for whose, each in peers_of(selector).items()
        ]
        if (own := selector.evidence())["odometer"]:
            whose = HistoryId(checkpoint.robot, checkpoint.history)
            if not any(whose):
                whose = HistoryId("", hashlib.sha256(own["table"].encode()).hexdigest()[:12])
            candidates.append(
                (whose._replace(robot=whose.robot or UNNAMED), FoundEvidence(own, key, True))
            )
        for whose, each in candidates:
            _keep(found, whose, each)
    for whose in [whose for whose in found if not whose.history]:
        # Evidence without a history id is taken as part of the robot's longest history, so that
        # nothing counts twice.
        if known := [other for other in found if other.robot == whose.robot and other.history]:
            _keep(found, max(known, key=lambda other: found[other].rank), found.pop(whose))
    return dict(sorted(found.items()))


def peers_of(selector: Selector) -> dict[HistoryId, Json]:
    evidence = {name: selector.evidence(name) for name in selector.peers}
    return {
        HistoryId(name.removesuffix(f" {each['history']}"), each["history"]): each
        for name, each in evidence.items()
    }


def take_in(
    selector: Selector, own: HistoryId, found: Mapping[HistoryId, FoundEvidence]
) -> list[str]:
    """Merge what has more driving than the selector knows of. Returns why any was refused."""
    known, refusals = peers_of(selector), []
    for whose, (evidence, source, _) in found.items():
        held = known.get(whose) or known.get(whose._replace(history=""))
        if whose == own or (
            held["odometer"] >= evidence["odometer"] if held else not evidence["experts"]
        ):
            continue
        name, longer_name = whose.robot, " ".join(whose)
        is_taken = name in selector.peers and not held
        name = longer_name if is_taken or longer_name in selector.peers else name
        try:
            selector.merge(name, {**evidence, "history": whose.history})
        except InputError as error:
            refusals.append(f"{source}: {error}")
    return refusals


def joined(checkpoints: Mapping[str, Checkpoint]) -> tuple[Checkpoint, Selector, dict[str, Json]]:
    """Returns one checkpoint with all the experience, its selector, and the evidence by robot.

    If the checkpoints are all of one history, the result continues that history. Otherwise the
    result has the settings of the first checkpoint, and holds every history as a peer.
    """
    found = experience_in(checkpoints)
    own = [(whose, each) for whose, each in found.items() if each.is_own]
    if len(own) == 1:
        whose, (evidence, source, _) = own[0]
        base, robots = checkpoints[source], {whose.robot: evidence}
        selector = selector_of(base)
    else:
        whose, base, robots = HistoryId("", ""), next(iter(checkpoints.values())), {}
        experts = {name: None for each in checkpoints.values() for name in each.state["experts"]}
        base = replace(base, limits=_limits_of([*checkpoints.values()]))
        first = selector_of(base)
        terms: Json = {"weights": first.weights, "events": first.events}
        selector = Selector(
            experts, episodic=base.is_episodic, schema=schema_in(first.state()), **terms
        )
    for refusal in take_in(selector, whose, found):
        raise InputError(refusal)
    for name in selector.peers:
        evidence = selector.evidence(name)
        robots[f"{name} {evidence['history']}" if name in robots else name] = evidence
    result = replace(base, state=selector.state(), robot=whose.robot, history=whose.history)
    return replace(result, others=[]), selector, robots


def _limits_of(checkpoints: Sequence[Checkpoint]) -> Json:
    """The first one's caps. Each expert keeps the bans of the first checkpoint that lists it."""
    limits = dict(checkpoints[0].limits)
    for each in checkpoints:
        listed = {f"expert.{name}.enabled": True for name in each.state["experts"]}
        for name, value in (each.limits or listed).items():
            if name.startswith("expert."):
                limits.setdefault(name, value)
    return limits


def _keep(found: dict[HistoryId, FoundEvidence], whose: HistoryId, each: FoundEvidence) -> None:
    if whose not in found or each.rank >= found[whose].rank:
        found[whose] = each
