"""The format of `Selector.state()`: what is stored of each strategy, and how older states open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.selection.adaptive_ucb import AdaptiveUcb, Campaign, Standing
from mdp_expert_selector.selection.blocks import Schedule, Tally
from mdp_expert_selector.selection.evidence import Batches, Extremes, History, Noise
from mdp_expert_selector.selection.strategy import Choice, Mode, Reason
from mdp_expert_selector.stored import (
    COUNT,
    FLAG,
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

VERSION = 2
REASON = one_of({reason.code: reason for reason in Reason})

_TALLY = Layout(Tally, blocks=COUNT, total=REAL, weight=REAL)
_SCHEDULE = Layout(Schedule, blocks=COUNT, length=COUNT, steps=COUNT, total=REAL)
_STANDING = Layout(
    Standing,
    history=Layout(History, samples=COUNT, total=REAL, marks=list_of(list_of(REAL))),
    noise=Layout(
        Noise,
        levels=list_of(Layout(Batches, last=REAL, count=COUNT, half_square=REAL)),
        variance=REAL,
    ),
    warm_up=REAL,
    long_trials=COUNT,
    last_driven=COUNT,
    unsampled_steps=COUNT,
    unsampled_total=REAL,
)
_CAMPAIGN = Layout(
    Campaign,
    origin=REAL,
    extremes=Layout(Extremes, lowest=list_of(REAL), highest=list_of(REAL), spread=REAL),
    samples=COUNT,
    age=COUNT,
    trial_spending=REAL,
    long_trial_spending=COUNT,
    leader=TEXT,
    fell=FLAG,
    turn_of=TEXT,
    turn_samples=COUNT,
    losing_steps=COUNT,
    recovering=FLAG,
    trial=optional(REASON),
    block_samples=COUNT,
    block_cost=REAL,
    over=FLAG,
)


@dataclass(frozen=True)
class State:
    """Two selectors can exchange states if they agree on the first three fields."""

    strategy: str
    mode: Mode
    reward_range: list[float]
    experts: dict[str, Any]
    """The strategy's knowledge of each."""
    progress: Any
    choice: Choice | None
    owed: dict[str, float]


def _layout(knowledge: Form[Any], progress: Form[Any]) -> Layout[State]:
    return Layout(
        State,
        strategy=TEXT,
        mode=by_value(Mode),
        reward_range=list_of(REAL),
        experts=by_name(knowledge),
        progress=progress,
        choice=optional(Layout(Choice, expert=TEXT, reason=REASON)),
        owed=by_name(REAL),
    )


_BY_BLOCKS = _layout(_TALLY, _SCHEDULE)
LAYOUTS = {
    AdaptiveUcb.name: _layout(_STANDING, _CAMPAIGN),
    "ucb": _BY_BLOCKS,
    "gittins": _BY_BLOCKS,
    "thompson": _BY_BLOCKS,
}


def write_state(state: State) -> Json:
    return {"version": VERSION, **LAYOUTS[state.strategy].write(state)}


def read_state(data: Any) -> State:
    """A state of any version. Raises ValueError if it is none."""
    data = upgrade_state(data)
    return one_of(LAYOUTS).read(data.get("strategy")).read(data)


def upgrade_state(data: Any) -> Json:
    """The same state in the present version."""
    state = OBJECT.read(data)
    if state.get("version") == 1:
        state = _from_version_1(state)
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


def _from_version_1(state: Json) -> Json:
    progress, choice = dict(OBJECT.read(state.get("progress"))), None
    if "trial" in progress:
        progress["trial"] = optional(VERSION_1_REASON).read(progress["trial"] or None)
    if state.get("choice") is not None:
        expert, sentence = list_of(TEXT).read(state["choice"])
        choice = {"expert": expert, "reason": VERSION_1_REASON.read(sentence)}
    return {**state, "version": 2, "progress": progress, "choice": choice, "owed": {}}
