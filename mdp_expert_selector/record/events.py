"""What can happen in a record. Each event has the time at which it did, in ROS seconds."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from mdp_expert_selector.files.forms import (
    COUNT,
    FLAG,
    OBJECT,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    by_name,
    by_value,
    list_of,
    one_of,
    optional,
)
from mdp_expert_selector.selection import Reason
from mdp_expert_selector.selection.oversight.layout import SPELL
from mdp_expert_selector.selection.oversight.spell import Spell
from mdp_expert_selector.selection.situation import SITUATION, Situation
from mdp_expert_selector.selection.strategy import REASON


class What(str, Enum):
    """The subject of a note. The values are the stored codes."""

    START = "start"
    SHUTDOWN = "shutdown"
    LOCK = "lock"
    UNLOCK = "unlock"
    DROPOUT = "dropout"
    REST = "rest"
    TIME_JUMP = "time jump"
    GOAL = "goal"
    UNSCORED_EPISODE = "unscored episode"
    LOST_REWARD = "lost reward"
    ALL_BANNED = "all banned"
    STOP = "stop"


class Cause(str, Enum):
    """Why an expert dropped out or rests, an episode has no score, or the robot was stopped."""

    SILENT = "silent"
    NOT_FINITE = "not finite"
    OLD_STAMP = "old stamp"
    UNREADABLE = "unreadable"
    REWARD_MISSING = "reward missing"
    REWARD_GAPS = "reward gaps"
    START_UNSEEN = "start unseen"
    END_UNSEEN = "end unseen"
    STOPPED = "stopped"
    TIME_JUMP = "time jump"
    REPLACED = "replaced"
    CANCELLED = "cancelled"
    PREEMPTED = "preempted"
    OVERRULED = "overruled"
    NO_CONTROLLER = "no controller"
    NO_LEARNING = "no learning"
    STALE_OBSERVATION = "stale observation"
    STALLED_CLOCK = "stalled clock"


@dataclass
class Available:
    """From now on the strategy chooses among these."""

    time: float
    experts: list[str]


@dataclass
class Choose:
    """A block begins."""

    time: float
    expert: str
    reason: Reason
    situation: Situation
    """The reported situation. The strategy may have ignored it as a flicker."""


@dataclass
class Locate:
    """The strategy was told of a situation, and let the block go on."""

    time: float
    situation: Situation


@dataclass
class Rewards:
    """The rewards of consecutive steps or episodes, before clipping."""

    time: float
    expert: str
    rewards: list[float]
    terms: dict[str, list[float]] = field(default_factory=dict)
    """The values of each term in those steps, if the strategy was given terms."""


@dataclass
class TermsEvent:
    """What the reward's terms came to under one expert, before their weights."""

    time: float
    expert: str
    steps: int
    sums: dict[str, float]
    """Each term's sum over the steps. Divide by `steps` for a level's mean."""


@dataclass
class LateReward:
    """A reward that came after its expert's step or episode was over. It adds no step."""

    time: float
    expert: str
    reward: float
    terms: dict[str, float] = field(default_factory=dict)


@dataclass
class StoodStill:
    """The robot moves again, having stood for some unscored steps after this expert drove."""

    time: float
    expert: str
    steps: int


@dataclass
class Merge:
    time: float
    peer: str
    evidence: Json


@dataclass
class Interrupt:
    time: float


@dataclass
class CatchUp:
    """A slice of the fit with new weights was done."""

    time: float


@dataclass
class Reset:
    time: float
    expert: str | None
    """The expert that was forgotten, or None for all experts."""


@dataclass
class Learning:
    time: float
    learning: bool


@dataclass
class Experimenting:
    """Whether the baseline may have spells from now on."""

    time: float
    is_allowed: bool


@dataclass
class SpellEnded:
    time: float
    spell: Spell


@dataclass
class Parameters:
    time: float
    changes: Json


@dataclass
class Note:
    """Something for the report, which the strategy is not told."""

    time: float
    what: What
    about: str = ""
    """The name of an expert or a lock."""
    cause: Cause | None = None


Event = (
    Available
    | Choose
    | Locate
    | Rewards
    | TermsEvent
    | LateReward
    | StoodStill
    | Merge
    | Interrupt
    | CatchUp
    | Reset
    | Learning
    | Experimenting
    | SpellEnded
    | Parameters
    | Note
)

_REALS = list_of(REAL)
_KINDS: dict[str, tuple[type, dict[str, Form[Any]]]] = {
    "available": (Available, {"experts": list_of(TEXT)}),
    "choose": (Choose, {"expert": TEXT, "reason": REASON, "situation": SITUATION}),
    "locate": (Locate, {"situation": SITUATION}),
    "rewards": (Rewards, {"expert": TEXT, "rewards": _REALS, "terms": by_name(_REALS)}),
    "terms": (TermsEvent, {"expert": TEXT, "steps": COUNT, "sums": by_name(REAL)}),
    "late reward": (LateReward, {"expert": TEXT, "reward": REAL, "terms": by_name(REAL)}),
    "stood still": (StoodStill, {"expert": TEXT, "steps": COUNT}),
    "merge": (Merge, {"peer": TEXT, "evidence": OBJECT}),
    "interrupt": (Interrupt, {}),
    "catch up": (CatchUp, {}),
    "reset": (Reset, {"expert": optional(TEXT)}),
    "learning": (Learning, {"learning": FLAG}),
    "experimenting": (Experimenting, {"is_allowed": FLAG}),
    "spell": (SpellEnded, {"spell": SPELL}),
    "parameters": (Parameters, {"changes": OBJECT}),
    "note": (Note, {"what": by_value(What), "about": TEXT, "cause": optional(by_value(Cause))}),
}
_CODES = {kind: code for code, (kind, _) in _KINDS.items()}
_LAYOUTS: dict[str, Layout[Event]] = {
    code: Layout(kind, time=REAL, **keys) for code, (kind, keys) in _KINDS.items()
}
_LAYOUT_OF_KIND = one_of(_LAYOUTS)


def _read(data: Any) -> Event:
    return _LAYOUT_OF_KIND.read(OBJECT.read(data).get("kind")).read(data)


def _write(event: Event) -> Any:
    code = _CODES[type(event)]
    return {"kind": code, **_LAYOUTS[code].write(event)}


EVENT = Form(_read, _write)
