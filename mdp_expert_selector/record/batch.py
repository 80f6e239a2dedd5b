"""One message of the record: a batch of events, under the header of its run."""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.record.events import EVENT, Event, Rewards
from mdp_expert_selector.selection import Estimate
from mdp_expert_selector.stored import (
    COUNT,
    FLAG,
    OBJECT,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    by_name,
    list_of,
    optional,
)

FORMAT = "mdp_expert_selector.record"
VERSION = 2


@dataclass(frozen=True)
class Header:
    """What holds for a whole run. Every batch repeats it, since any may be the first recorded."""

    release: str
    run: str
    started: float
    resumed: bool
    strategy: str
    revision: int
    lockstep: bool
    episodic: bool


@dataclass
class Snapshot:
    """All that a replay needs to start at a batch."""

    parameters: Json
    learning: bool
    available: list[str]
    state: Json
    """As `Selector.restore` takes it."""


@dataclass
class Totals:
    """One expert's figures since the run began."""

    steps: int = 0
    earned: float = 0.0
    estimate: Estimate | None = None


@dataclass
class Batch:
    number: int
    time: float
    snapshot: Snapshot | None
    """From before the events."""
    events: list[Event]
    experts: dict[str, Totals]
    """From after the events."""

    @property
    def steps(self) -> int:
        return sum([len(event.rewards) for event in self.events if isinstance(event, Rewards)])

    @property
    def steps_before(self) -> int:
        return sum([totals.steps for totals in self.experts.values()]) - self.steps


def _read_estimate(data: object) -> Estimate:
    mean, bound = _PAIR.read(data)
    return Estimate(mean, bound)


_PAIR = list_of(REAL)
HEADER = Layout(
    Header,
    release=TEXT,
    run=TEXT,
    started=REAL,
    resumed=FLAG,
    strategy=TEXT,
    revision=COUNT,
    lockstep=FLAG,
    episodic=FLAG,
)
BATCH = Layout(
    Batch,
    number=COUNT,
    time=REAL,
    snapshot=optional(
        Layout(Snapshot, parameters=OBJECT, learning=FLAG, available=list_of(TEXT), state=OBJECT)
    ),
    events=list_of(EVENT),
    experts=by_name(
        Layout(Totals, steps=COUNT, earned=REAL, estimate=optional(Form(_read_estimate, list)))
    ),
)
