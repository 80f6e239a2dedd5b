"""The format of `Selector.state()`: what is stored of each strategy, and how older states open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.files.forms import (
    COUNT,
    OBJECT,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    MalformedError,
    by_name,
    by_value,
    list_of,
    one_of,
    optional,
)
from mdp_expert_selector.selection.adaptive import AdaptiveUcb, layout, old_states
from mdp_expert_selector.selection.blocks import Schedule, Tally
from mdp_expert_selector.selection.oversight.layout import WATCH
from mdp_expert_selector.selection.oversight.oversight import OversightState
from mdp_expert_selector.selection.schema import SCHEMA, Schema
from mdp_expert_selector.selection.situation import SITUATION, Situation
from mdp_expert_selector.selection.strategy import CHOICE, Choice, Mode

VERSION = 3

_TALLY = Layout(Tally, blocks=COUNT, total=REAL, weight=REAL, owed=REAL)
_SCHEDULE = Layout(Schedule, blocks=COUNT, length=COUNT, steps=COUNT, total=REAL)


@dataclass(frozen=True)
class State:
    """Two selectors can exchange states if they agree on the first three fields."""

    strategy: str
    mode: Mode
    reward_range: list[float]
    weights: dict[str, float]
    events: list[str]
    experts: dict[str, Any]
    """The strategy's knowledge of each expert."""
    progress: Any
    choice: Choice | None
    situation: Situation
    """The situation in which `choice` was made."""
    watch: OversightState | None
    """None if there were neither spells nor caps."""


def _layout(knowledge: Form[Any], progress: Form[Any]) -> Layout[State]:
    return Layout(
        State,
        strategy=TEXT,
        mode=by_value(Mode),
        reward_range=list_of(REAL),
        weights=by_name(REAL),
        events=list_of(TEXT),
        experts=by_name(knowledge),
        progress=progress,
        choice=optional(CHOICE),
        situation=SITUATION,
        watch=optional(WATCH),
    )


_BY_BLOCKS = _layout(_TALLY, _SCHEDULE)
LAYOUTS = {
    AdaptiveUcb.name: _layout(layout.STANDING, layout.RUN),
    "ucb": _BY_BLOCKS,
    "gittins": _BY_BLOCKS,
    "thompson": _BY_BLOCKS,
}


def write_state(state: State) -> Json:
    return {"version": VERSION, **LAYOUTS[state.strategy].write(state)}


def read_state(data: Any) -> State:
    """Read a state of any version. Raises ValueError if the data are not a valid state."""
    data = upgrade_state(data)
    return one_of(LAYOUTS).read(data.get("strategy")).read(data)


def schema_in(state: Json) -> Schema:
    """The schema in a stored state, or an empty schema if the state has none."""
    stored = OBJECT.read(state.get("progress")).get("schema")
    return Schema() if stored is None else SCHEMA.read(stored)


def upgrade_state(data: Any) -> Json:
    """The same state in the present version."""
    state = OBJECT.read(data)
    if (version := state.get("version")) in (1, 2):
        state = {"situation": [], **state, "version": VERSION, "weights": {}, "events": []}
        state["watch"] = None
        if state.get("strategy") == AdaptiveUcb.name:
            upgrade = old_states.from_version_1 if version == 1 else old_states.from_version_2
            state.update(upgrade(state))
        elif version == 1:
            state = _blocks_from_version_1(state)
    if state.get("version") != VERSION:
        raise MalformedError(f"version 1 to {VERSION}", state.get("version"))
    return state


# Version 1 stored each reason as a sentence. These must stay, however `Reason` is reworded.
VERSION_1_REASON = one_of(
    {
        "it is untried": "untried",
        "its bound is highest": "bound",
        "its index is highest": "index",
        "its draw is highest": "draw",
        "it is due a trial": "trial",
        "it is due a long trial": "long_trial",
        "the leader fell": "fell",
        "it is the best known": "best_known",
        "it is pinned": "pinned",
    }
)


def _blocks_from_version_1(state: Json) -> Json:
    if state.get("choice") is not None:
        expert, sentence = list_of(TEXT).read(state["choice"])
        state["choice"] = {"expert": expert, "reason": VERSION_1_REASON.read(sentence)}
    tallies = by_name(OBJECT).read(state.get("experts"))
    return {**state, "experts": {name: {**tally, "owed": 0.0} for name, tally in tallies.items()}}
