"""The record laid out by step: who earned what, in which blocks, and what else happened."""

from __future__ import annotations

from array import array
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from mdp_expert_selector.analysis.columns import Blocks, Moment, Thinned
from mdp_expert_selector.analysis.last_state import LastState
from mdp_expert_selector.analysis.recording import RecordedRun
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.batch import Header, Totals
from mdp_expert_selector.record.meaning import EQUAL_WEIGHT, Meaning
from mdp_expert_selector.record.terms import TermSums
from mdp_expert_selector.record.truth import Truth
from mdp_expert_selector.selection.oversight import Ledger
from mdp_expert_selector.selection.situation import Situation

SIMULATOR_CHANGE = "world changed"
HALF_A_DAY = 43_200  # seconds; in a longer run a time needs its date
AT_START_UP = "at start-up"
"""The cause given to a lock that opened before the first step. Locks start engaged until heard."""
# Several times what a chart can show.
CLOCK_POINTS, ESTIMATE_POINTS = 20_000, 1000


@dataclass
class Mark:
    at: Moment
    what: str
    about: str = ""
    cause: str = ""
    until: Moment | None = None
    """When a lock opened, or steps were scored again after a stop."""
    parameter: str = ""
    """The name of the parameter, if this mark is for a parameter that the operator set."""


class Timeline:
    """One selector's run, with the runs that resumed from its checkpoint."""

    def __init__(self) -> None:
        self.runs: list[RecordedRun] = []
        self.experts: list[str] = []
        self.rewards = array("d")
        self.blocks = Blocks(self.experts, self.rewards)
        self.situations: set[Situation] = set()
        self.ledger, self.first_expert = Ledger(), ""
        """The recorded spells, and the expert that was their baseline."""
        self.unrandomised: tuple[str | None, Ledger] = (None, Ledger())
        """For a run without spells: the kind of comparison, and a ledger of its minutes."""
        self.has_told_terms = False
        self.terms: defaultdict[str, TermSums] = defaultdict(TermSums)
        self.last_state = LastState()
        self.marks: list[Mark] = []
        self.began: float | None = None
        """The start by the wall clock, or None if the record uses another clock."""
        self.end = Moment(0, 0.0)
        self.clock: Thinned[Moment] = Thinned(CLOCK_POINTS)
        self.totals: Thinned[tuple[Moment, dict[str, Totals]]] = Thinned(ESTIMATE_POINTS)
        self.offered: dict[str, int] = {}
        """The last step at which each expert could have been chosen."""
        self.parameters: Json = {}
        """The node's parameters, as last recorded."""
        self.gaps: list[str] = []
        self.truth: Truth | None = None
        self.steady_rewards: dict[int, dict[str, float]] = {}
        """The simulator's steady reward of each expert, by the step from which it held."""

    @property
    def header(self) -> Header:
        return self.runs[0].header

    @property
    def has_situations(self) -> bool:
        return any(self.situations)

    @cached_property
    def drivers(self) -> set[str]:
        """The experts that have a scored step. Use it only once the timeline is complete."""
        starts, owners = self.blocks.turns()
        return {
            self.experts[n]
            for n in np.unique(owners[np.diff(starts, append=len(self.rewards)) > 0])
        }

    @property
    def meaning(self) -> Meaning:
        return Meaning.of(self.parameters)

    def has_reward_of(self, other: Timeline, factor: float = EQUAL_WEIGHT) -> bool:
        """Whether both have the same reward. Topic names are ignored, as robots differ in them."""
        ours, theirs = (each.meaning.with_topics(lambda _: "") for each in (self, other))
        is_same_unit = self.header.episodic == other.header.episodic
        return is_same_unit and not ours.difference_from(theirs, factor)

    def moment(self, step: int) -> Moment:
        return Moment(step, float(self.seconds_at(step)))

    def time_of_day(self, at: Moment) -> datetime | None:
        """In this machine's time zone. None in a simulation."""
        if self.began is None or self.header.lockstep:
            return None
        return datetime.fromtimestamp(self.began + at.seconds).astimezone()

    def when(self, at: Moment) -> str:
        if self.header.lockstep:
            return f"{'episode' if self.header.episodic else 'step'} {at.step:,}"
        if time := self.time_of_day(at):
            return f"{time:%d %b %H:%M:%S}" if self.end.seconds > HALF_A_DAY else f"{time:%H:%M:%S}"
        minutes, seconds = divmod(round(at.seconds), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02} after the start"

    def seconds_at(self, steps: Any) -> Any:
        known_steps, known_seconds = zip(*self.clock.items(), strict=True)
        return np.interp(steps, known_steps, known_seconds)

    def steps_at(self, seconds: Any) -> Any:
        known_steps, known_seconds = zip(*self.clock.items(), strict=True)
        return np.interp(seconds, known_seconds, known_steps)
