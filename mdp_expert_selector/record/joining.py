"""Checkpoints as the evidence of peers: to join several, or to start another robot from one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.record.checkpoint import Checkpoint
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.state import read_state
from mdp_expert_selector.selection.strategy import Mode
from mdp_expert_selector.stored import Json


def selector_of(checkpoint: Checkpoint) -> Selector:
    """A selector of `adaptive_ucb` with all the checkpoint's experts."""
    try:
        state = read_state(checkpoint.state)
    except ValueError as error:
        raise InputError(f"it is damaged: {error}") from None
    selector = Selector(state.experts, state.strategy, episodic=state.mode is Mode.EPISODES)
    if not selector.can_share:
        raise InputError(f"it is of {state.strategy}, and only adaptive_ucb can share")
    selector.restore(checkpoint.state)
    return selector


def evidence_in(checkpoints: Mapping[str, Checkpoint]) -> dict[str, Json]:
    """By robot, the latest of its own experience. A checkpoint's key stands in for a missing name.

    A robot's own checkpoint beats what others had heard of it. Two of one name that never shared a
    history hold different experience, as from robots that were set up from one disk image.
    """
    own: dict[tuple[str, str], Json] = {}
    heard: dict[str, Json] = {}
    for key, checkpoint in checkpoints.items():
        with located(key):
            selector = selector_of(checkpoint)
        evidence, whose = selector.evidence(), (checkpoint.robot or key, checkpoint.history)
        if evidence["experts"] and evidence not in own.values():
            own[whose] = _later(evidence, own.get(whose))
        for name in selector.peers:
            heard[name] = _later(selector.evidence(name), heard.get(name))
    named: dict[str, Json] = {}
    for (robot, history), evidence in own.items():
        named[f"{robot} {history}" if robot in named else robot] = evidence
    return {**{n: each for n, each in heard.items() if each not in named.values()}, **named}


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
