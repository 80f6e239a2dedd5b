"""The record laid out by step: who earned what, in which blocks, and what else happened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.analysis.recording import Json, Recording, Run, step_span
from mdp_expert_selector.selection import Reason

SIMULATOR_CHANGE = "world changed"


class Moment(NamedTuple):
    step: int
    """The steps credited before it, in this bag."""
    seconds: float
    """Since the first event. Jumps back in time are left out."""


class Mark(NamedTuple):
    at: Moment
    what: str
    about: str = ""


@dataclass
class Block:
    at: Moment
    expert: str
    reason: str
    inherited: bool
    """Whether the expert took over from another, or after a break."""
    steps: int = 0
    total: float = 0.0


@dataclass
class Timeline:
    """One selector's run, with the runs that resumed from its checkpoint."""

    runs: list[Run]
    experts: list[str] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    clock: list[Moment] = field(default_factory=lambda: [Moment(0, 0.0)])
    estimates: list[tuple[Moment, Json]] = field(default_factory=list)
    offered: dict[str, int] = field(default_factory=dict)
    """The last step at which each expert could have been chosen."""
    parameters: Json = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    truth: Json | None = None

    @property
    def header(self) -> Json:
        return self.runs[0].batches[0]

    def changes(self) -> list[int]:
        """The steps at which the world changed: the simulator's word, else the strategy's."""
        cause = SIMULATOR_CHANGE if self.truth else Reason.FELL
        return [mark.at.step for mark in self.marks if mark.what == cause]

    def seconds_at(self, steps: Any) -> Any:
        known_steps, known_seconds = zip(*self.clock, strict=True)
        return np.interp(steps, known_steps, known_seconds)


def timelines(recording: Recording) -> list[Timeline]:
    found: list[Timeline] = []
    for run in recording.runs:
        earlier = [timeline for timeline in found if timeline.runs[0].topic == run.topic]
        if earlier and run.batches[0]["resumed"]:
            earlier[-1].runs.append(run)
        else:
            found.append(Timeline([run]))
    for timeline in found:
        builder = _Builder(timeline)
        for run in timeline.runs:
            builder.add(run)
        _attach_truth(timeline, recording, builder.missed)
    return found


class _Builder:
    def __init__(self, timeline: Timeline) -> None:
        self.missed = 0
        self._timeline = timeline
        self._time = 0.0
        self._available: Sequence[str] = ()
        self._block: Block | None = None

    def add(self, run: Run) -> None:
        timeline, expected, counted = self._timeline, 0, 0
        self._block = None
        for batch in run.batches:
            timeline.experts += [name for name in batch["experts"] if name not in timeline.experts]
            before, own = step_span(batch)
            if batch["number"] != expected:
                self._gap(before - counted, late=expected == 0)
            if batch["snapshot"]:
                timeline.parameters = timeline.parameters or batch["snapshot"]["parameters"]
                self._available = batch["snapshot"]["available"]
            for event in batch["events"]:
                self._event(event)
            timeline.estimates.append((self._moment(batch["time"]), batch["experts"]))
            expected, counted = batch["number"] + 1, before + own
        if not any(
            event.get("what") == "shutdown" for b in run.batches[-3:] for event in b["events"]
        ):
            steps = len(timeline.rewards)
            timeline.gaps.append(
                f"no shutdown at step {steps:,}: the selector was killed, or the recording ended"
            )

    def _gap(self, steps: int, late: bool) -> None:
        timeline = self._timeline
        where = "the recording began late" if late else f"gap after step {len(timeline.rewards):,}"
        timeline.gaps.append(f"{where}: {steps:,} steps are missing")
        timeline.marks.append(Mark(timeline.clock[-1], "gap", f"{steps:,} steps"))
        self.missed += steps
        self._block = None

    def _moment(self, time: float) -> Moment:
        timeline = self._timeline
        elapsed = max(0.0, time - self._time) if self._time else 0.0
        self._time = time
        timeline.clock.append(Moment(len(timeline.rewards), timeline.clock[-1].seconds + elapsed))
        return timeline.clock[-1]

    def _event(self, event: Json) -> None:
        timeline, kind, at = self._timeline, event["kind"], self._moment(event["time"])
        if kind == "choose" or (kind == "rewards" and self._block is None):
            inherited = self._block is None or self._block.expert != event["expert"]
            reason = event.get("reason", "not recorded")
            self._block = Block(at, event["expert"], reason, inherited)
            timeline.blocks.append(self._block)
            timeline.offered.update(dict.fromkeys(self._available, at.step))
            if reason == Reason.FELL:
                timeline.marks.append(Mark(at, reason))
        if kind == "rewards" and self._block:
            timeline.rewards += event["rewards"]
            self._block.steps += len(event["rewards"])
            self._block.total += sum(event["rewards"])
        elif kind == "available":
            self._available = event["experts"]
        elif kind == "parameters":
            for name, value in event["changes"].items():
                timeline.marks.append(Mark(at, "parameter", f"{name} = {value!r}"))
        elif kind == "reset":
            timeline.marks.append(Mark(at, "reset", event["expert"] or "all experts"))
        elif kind == "learning":
            timeline.marks.append(Mark(at, "learning", "on" if event["learning"] else "off"))
        elif kind == "note":
            restarts = event["what"] == "start" and timeline.estimates
            timeline.marks.append(
                Mark(at, "restart" if restarts else event["what"], event["about"])
            )


def _attach_truth(timeline: Timeline, recording: Recording, missed: int) -> None:
    """Use a simulator's truth if it is in the selector's namespace and took the same steps."""
    namespace = timeline.runs[0].topic.rsplit("/", 2)[0]
    batches = timeline.runs[0].batches
    told = [
        truth
        for topic, truths in recording.truths.items()
        for truth in truths
        if topic.rsplit("/", 2)[0] == namespace
        and batches[0]["started"] <= truth["began"] <= batches[-1]["time"]
    ]
    if len(timeline.runs) > 1 or len({truth["began"] for truth in told}) != 1:
        return
    timeline.truth = max(told, key=lambda truth: truth["steps"])
    for since, dynamics in {truth["since"]: truth["dynamics"] for truth in told}.items():
        if 0 < (step := since - missed) < len(timeline.rewards):
            about = ", ".join(f"{name} {value}" for name, value in dynamics.items())
            at = Moment(step, float(timeline.seconds_at(step)))
            timeline.marks.append(Mark(at, SIMULATOR_CHANGE, about))
    timeline.marks.sort(key=lambda mark: mark.at)
