"""One message of the record: a batch of events, under the header of its run."""

from __future__ import annotations

import math
from dataclasses import dataclass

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
    list_of,
    optional,
)
from mdp_expert_selector.record.events import EVENT, Event, LateReward, Rewards
from mdp_expert_selector.selection import Estimate

FORMAT = "mdp_expert_selector.record"
VERSION = 3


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
    robot: str = ""
    history: str = ""
    """Whose experience the selector holds, as in a checkpoint."""


@dataclass
class Snapshot:
    """All that a replay needs to start at a batch."""

    parameters: Json
    learning: bool
    available: list[str]
    state: Json | None
    """As `Selector.restore` takes it, or None if it follows in parts, as in version 2."""
    experimenting: bool = True


@dataclass
class Part:
    """In version 2, the next piece of the latest snapshot's state."""

    data: str
    is_last: bool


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
    """The selector as it was before this batch's events."""
    events: list[Event]
    experts: dict[str, Totals]
    """Each expert's totals after this batch's events."""
    part: Part | None = None

    @property
    def steps(self) -> int:
        return sum([len(event.rewards) for event in self.events if isinstance(event, Rewards)])

    @property
    def steps_before(self) -> int:
        return sum([totals.steps for totals in self.experts.values()]) - self.steps

    def follows_from(self, before: Batch | None) -> bool:
        """Whether its rewards lead from the totals of the batch before to its own."""
        if self.number != (before.number + 1 if before else 0):
            return False
        totals = before.experts if before else {name: Totals() for name in self.experts}
        sums = {name: [own.steps, own.earned] for name, own in totals.items()}
        if sums.keys() != self.experts.keys():
            return False
        for event in self.events:
            if isinstance(event, Rewards):
                sums[event.expert][0] += len(event.rewards)
                sums[event.expert][1] += sum(event.rewards)
            elif isinstance(event, LateReward):
                sums[event.expert][1] += event.reward
        return all(
            steps == own.steps and math.isclose(earned, own.earned, rel_tol=1e-12, abs_tol=1e-12)
            for own, (steps, earned) in zip(self.experts.values(), sums.values(), strict=True)
        )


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
    robot=TEXT,
    history=TEXT,
)
TOTALS = Layout(Totals, steps=COUNT, earned=REAL, estimate=optional(Form(_read_estimate, list)))
BATCH = Layout(
    Batch,
    number=COUNT,
    time=REAL,
    snapshot=optional(
        Layout(
            Snapshot,
            parameters=OBJECT,
            learning=FLAG,
            available=list_of(TEXT),
            state=optional(OBJECT),
            experimenting=FLAG,
        )
    ),
    events=list_of(EVENT),
    experts=by_name(TOTALS),
    part=optional(Layout(Part, data=TEXT, is_last=FLAG)),
)
