"""From a checkpoint to a selector that goes on from it."""

from __future__ import annotations

from typing import NamedTuple

from mdp_expert_selector.errors import InputError, printable
from mdp_expert_selector.files.forms import OBJECT, REAL, TEXT, Json, by_name, list_of
from mdp_expert_selector.record.checkpoint import Checkpoint, Learned
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.selection import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.selection.state import schema_in
from mdp_expert_selector.selection.strategy import Mode

MOST_OTHERS = 10


class Resumed(NamedTuple):
    why_not: str
    """Empty if the selector was restored."""
    notes: list[str]
    """Sentences for the user on what has changed since the checkpoint was written."""
    others: list[Learned]
    """What the checkpoint holds that this selector cannot use."""


def resume(selector: Selector, meaning: Meaning, checkpoint: Checkpoint) -> Resumed:
    """`meaning` is the selector's. Raises ValueError if the checkpoint is damaged."""
    stored = [Learned(checkpoint.meaning, checkpoint.state), *checkpoint.others]
    reasons = [_why_not(selector, meaning, each) for each in stored]
    if all(reasons):
        stored.sort(key=lambda each: not STRATEGIES[each.state["strategy"]].can_share)
        return Resumed(reasons[0], [], stored[:MOST_OTHERS])
    earlier, state = stored.pop(reasons.index(""))
    notes = [
        f"{name} changes from {earlier.reward[name]} to {now}."
        for name, now in meaning.reward.items()
        if name.endswith(".weight") and earlier.reward.get(name, now) != now
    ]
    notes += selector.restore(state, schema=earlier.schema(_is_episodic(state), checkpoint.robot))
    selector.interrupt()  # The robot has not been driven since.
    while selector.catch_up():
        pass
    return Resumed("", list(map(printable, notes)), stored)


def selector_of(checkpoint: Checkpoint) -> Selector:
    """A selector with the checkpoint's settings, experts and experience."""
    meaning, state = checkpoint.meaning, checkpoint.state
    try:
        strategy, is_episodic = TEXT.read(state.get("strategy")), _is_episodic(state)
        ends = zip(
            ("reward.min", "reward.max"), list_of(REAL).read(state.get("reward_range")), strict=True
        )
        own: Json = {name: end for name, end in ends if name in strategy_settings(strategy, [])}
        if weights := by_name(REAL).read(state.get("weights", {})):
            own.update(weights=weights, events=state.get("events"))
        elif STRATEGIES[strategy].can_share:
            own.update(weights=meaning.weights(is_episodic), events=meaning.events(is_episodic))
        schema = schema_in(state)
        own["schema"] = (
            schema if schema.is_described else meaning.schema(is_episodic, checkpoint.robot)
        )
        selector = Selector(OBJECT.read(state.get("experts")), strategy, 0, is_episodic, **own)
        if why_not := resume(selector, meaning, checkpoint).why_not:
            raise ValueError(why_not)
    except ValueError as error:
        raise InputError(f"it is damaged: {error}") from None
    return selector


def _is_episodic(state: Json) -> bool:
    return state.get("mode") == Mode.EPISODES.value


def _why_not(selector: Selector, meaning: Meaning, learned: Learned) -> str:
    if (strategy := TEXT.read(learned.state.get("strategy"))) not in STRATEGIES:
        raise ValueError(f"it is of the unknown strategy {printable(strategy)}")
    if difference := selector.difference_from(learned.state):
        return difference
    if not selector.can_share and (difference := meaning.difference_from(learned.meaning)):
        return f"{strategy} knows only the sum of the terms, and {difference}"
    return ""
