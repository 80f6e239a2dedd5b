"""Checkpoints as the evidence of peers: to join several, or to start another robot from one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.record.checkpoint import Checkpoint
from mdp_expert_selector.selection import Selector, strategy_settings
from mdp_expert_selector.selection.state import read_state
from mdp_expert_selector.selection.strategy import Mode
from mdp_expert_selector.stored import Json


def selector_of(checkpoint: Checkpoint) -> Selector:
    """One with the checkpoint's strategy, all its experts, and what it had learned."""
    try:
        state = read_state(checkpoint.state)
    except ValueError as error:
        raise InputError(f"it is damaged: {error}") from None
    ends = dict(zip(("reward.min", "reward.max"), state.reward_range, strict=False))
    own: Json = {n: ends[n] for n in ends.keys() & strategy_settings(state.strategy, []).keys()}
    own.update(weights=state.weights, events=state.events)
    selector = Selector(state.experts, state.strategy, 0, state.mode is Mode.EPISODES, **own)
    selector.restore(checkpoint.state)
    return selector


def evidence_in(checkpoints: Mapping[str, Checkpoint]) -> dict[str, Json]:
    """By robot, the latest of its own experience. The keys name the checkpoints in errors.

    Two histories of one name hold different experience, as when robots were set up from one disk
    image, or one began anew from a joined checkpoint. Then each gets a name of its own.
    """
    own: dict[tuple[str, str], Json] = {}
    heard: dict[tuple[str, str], Json] = {}
    for key, checkpoint in sorted(checkpoints.items(), key=lambda item: item[1].written):
        with located(key):
            if not (selector := selector_of(checkpoint)).can_share:
                strategy = checkpoint.state["strategy"]
                raise InputError(f"it is of {strategy}, and only adaptive_ucb can share")
        if (evidence := selector.evidence())["experts"]:
            history = (
                checkpoint.history or hashlib.sha256(evidence["table"].encode()).hexdigest()[:12]
            )
            own[checkpoint.robot or "unnamed", history] = {**evidence, "history": history}
        for name in selector.peers:
            history = (theirs := selector.evidence(name))["history"]
            whose = (name.removesuffix(f" {history}"), history)
            heard[whose] = _later(theirs, heard.get(whose))
    found = {**heard, **{whose: _later(each, heard.get(whose)) for whose, each in own.items()}}
    for robot, _ in own:  # What came over the network is of that robot's latest history.
        found.pop((robot, ""), None)
    named: dict[str, Json] = {}
    for (robot, history), evidence in reversed(found.items()):
        named[f"{robot} {history}" if robot in named else robot] = evidence
    return dict(sorted(named.items()))


def joined(checkpoints: Mapping[str, Checkpoint]) -> tuple[Checkpoint, Selector]:
    """One that has no experience of its own, and all of theirs as its peers'."""
    (first_key, first), evidence = next(iter(checkpoints.items())), evidence_in(checkpoints)
    experts: dict[str, None] = {}
    for key, checkpoint in checkpoints.items():
        if difference := first.meaning.difference_from(checkpoint.meaning):
            raise InputError(f"{key} does not go with {first_key}: {difference}")
        experts.update(dict.fromkeys(checkpoint.state["experts"]))
    selector = Selector(experts, episodic=first.state["mode"] == Mode.EPISODES.value)
    for robot, each in evidence.items():
        selector.merge(robot, each)
    return replace(first, robot="", history="", state=selector.state()), selector


def _later(evidence: Json, other: Json | None) -> Json:
    return other if other and other["steps"] > evidence["steps"] else evidence
