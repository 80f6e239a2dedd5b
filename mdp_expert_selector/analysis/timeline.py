"""The record laid out by step: who earned what, in which blocks, and what else happened."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.analysis.columns import Blocks, Moment, Thinned
from mdp_expert_selector.analysis.recording import Recording, Run, SimulatorRun
from mdp_expert_selector.record import events
from mdp_expert_selector.record.batch import Batch, Header
from mdp_expert_selector.record.truth import Truth
from mdp_expert_selector.selection import Estimate, Reason
from mdp_expert_selector.stored import Json

SIMULATOR_CHANGE = "world changed"
# Several times what a chart can show.
CLOCK_POINTS, ESTIMATE_POINTS = 20_000, 1000


class Mark(NamedTuple):
    at: Moment
    what: str
    about: str = ""
    cause: str = ""


class Timeline:
    """One selector's run, with the runs that resumed from its checkpoint."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.experts: list[str] = []
        self.rewards = array("d")
        self.blocks = Blocks(self.experts, self.rewards)
        self.marks: list[Mark] = []
        self.end = Moment(0, 0.0)
        self.clock: Thinned[Moment] = Thinned(CLOCK_POINTS)
        self.estimates: Thinned[tuple[Moment, dict[str, Estimate | None]]] = Thinned(
            ESTIMATE_POINTS
        )
        self.offered: dict[str, int] = {}
        """The last step at which each expert could have been chosen."""
        self.parameters: Json = {}
        self.gaps: list[str] = []
        self.truth: Truth | None = None

    @property
    def header(self) -> Header:
        return self.runs[0].header

    def changes(self) -> list[int]:
        """The steps at which the world changed: the simulator's word, else the strategy's."""
        cause = SIMULATOR_CHANGE if self.truth else Reason.FELL
        return [mark.at.step for mark in self.marks if mark.what == cause]

    def seconds_at(self, steps: Any) -> Any:
        known_steps, known_seconds = zip(*self.clock.items(), strict=True)
        return np.interp(steps, known_steps, known_seconds)

    def steps_at(self, seconds: Any) -> Any:
        known_steps, known_seconds = zip(*self.clock.items(), strict=True)
        return np.interp(seconds, known_seconds, known_steps)


def timelines(recording: Recording) -> list[Timeline]:
    builders: list[_Builder] = []
    by_run: dict[Run, _Builder] = {}
    by_topic: dict[str, _Builder] = {}
    for run, batch in recording.batches():
        if run not in by_run:
            if not (run.header.resumed and run.topic in by_topic):
                builders.append(_Builder())
                by_topic[run.topic] = builders[-1]
            by_run[run] = by_topic[run.topic]
            by_run[run].begin(run)
        by_run[run].add(batch)
    return [builder.finish(recording.simulator_runs.values()) for builder in builders]


class _Builder:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._missed = 0
        self._time = 0.0
        self._available: Sequence[str] = ()
        self._last_step_of: dict[str, int] = {}
        self._owed: defaultdict[str, float] = defaultdict(float)
        self._is_running = False

    def begin(self, run: Run) -> None:
        self._end_run()
        self._timeline.runs.append(run)
        self._expected_number = self._counted = 0
        self._block: tuple[str, Reason | None] = ("", None)
        self._is_running = True

    def add(self, batch: Batch) -> None:
        timeline = self._timeline
        timeline.experts += [name for name in batch.experts if name not in timeline.experts]
        if batch.number != self._expected_number:
            self._gap(batch.steps_before - self._counted, late=self._expected_number == 0)
        if batch.snapshot:
            timeline.parameters = timeline.parameters or batch.snapshot.parameters
            self._available = batch.snapshot.available
        for event in batch.events:
            self._event(event, self._moment(event.time))
        estimates = {name: totals.estimate for name, totals in batch.experts.items()}
        timeline.estimates.append((self._moment(batch.time), estimates))
        self._expected_number = batch.number + 1
        self._counted = sum([totals.steps for totals in batch.experts.values()])

    def finish(self, simulator_runs: Iterable[SimulatorRun]) -> Timeline:
        """Use a simulator's truth if it is in the selector's namespace and took the same steps."""
        self._end_run()
        timeline = self._timeline
        namespace = timeline.runs[0].topic.rsplit("/", 2)[0]
        told = [
            run
            for run in simulator_runs
            if run.topic.rsplit("/", 2)[0] == namespace
            and timeline.header.started <= run.last.began <= self._time
        ]
        if len(timeline.runs) == len(told) == 1:
            timeline.truth = told[0].last
            for since, dynamics in told[0].dynamics.items():
                if 0 < (step := since - self._missed) < len(timeline.rewards):
                    about = ", ".join(f"{name} {value}" for name, value in dynamics.items())
                    at = Moment(step, float(timeline.seconds_at(step)))
                    timeline.marks.append(Mark(at, SIMULATOR_CHANGE, about))
            timeline.marks.sort(key=lambda mark: mark.at)
        return timeline

    def _end_run(self) -> None:
        if self._is_running:
            steps = len(self._timeline.rewards)
            self._timeline.gaps.append(
                f"no shutdown at step {steps:,}: the selector was killed, or the recording ended"
            )

    def _gap(self, steps: int, late: bool) -> None:
        timeline = self._timeline
        where = "the recording began late" if late else f"gap after step {len(timeline.rewards):,}"
        timeline.gaps.append(f"{where}: {steps:,} steps are missing")
        timeline.marks.append(Mark(timeline.end, "gap", f"{steps:,} steps"))
        self._missed += steps
        self._block = ("", None)

    def _moment(self, time: float) -> Moment:
        timeline = self._timeline
        elapsed = max(0.0, time - self._time) if self._time else 0.0
        self._time = time
        timeline.end = Moment(len(timeline.rewards), timeline.end.seconds + elapsed)
        timeline.clock.append(timeline.end)
        return timeline.end

    def _event(self, event: events.Event, at: Moment) -> None:
        timeline = self._timeline
        match event:
            case events.Rewards(expert=expert, rewards=[_, *_] as rewards):
                if expert != self._block[0]:
                    self._begin_block(at, expert, None)
                timeline.rewards.extend(rewards)
                timeline.rewards[at.step] += self._owed.pop(expert, 0.0)
                self._last_step_of[expert] = len(timeline.rewards) - 1
            case events.Choose(expert=expert, reason=reason):
                self._begin_block(at, expert, reason)
            case events.LateReward(expert=expert, reward=reward) if expert in self._last_step_of:
                timeline.rewards[self._last_step_of[expert]] += reward
            case events.LateReward(expert=expert, reward=reward):
                self._owed[expert] += reward
            case events.Available(experts=experts):
                self._available = experts
            case events.Parameters(changes=changes):
                timeline.marks += [
                    Mark(at, "parameter", f"{n} = {v!r}") for n, v in changes.items()
                ]
            case events.Reset(expert=expert):
                timeline.marks.append(Mark(at, "reset", expert or "all experts"))
            case events.Learning(learning=learning):
                timeline.marks.append(Mark(at, "learning", "on" if learning else "off"))
            case events.Note(what=what, about=about, cause=cause):
                self._is_running &= what is not events.What.SHUTDOWN
                restarts = what is events.What.START and len(timeline.runs) > 1
                label = "restart" if restarts else what.value
                timeline.marks.append(Mark(at, label, about, cause.value if cause else ""))

    def _begin_block(self, at: Moment, expert: str, reason: Reason | None) -> None:
        timeline, last = self._timeline, self._block
        self._block = (expert, reason)
        timeline.offered.update(dict.fromkeys(self._available, at.step))
        # While nothing is learned the same choice is made after every step. That is one block.
        if self._block != last or reason is not Reason.BEST_KNOWN:
            timeline.blocks.append(at, expert, reason, begins_turn=expert != last[0])
        if reason is Reason.FELL:
            timeline.marks.append(Mark(at, reason.value))
