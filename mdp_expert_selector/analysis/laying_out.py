"""From the batches of a record to its timelines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from mdp_expert_selector.analysis.columns import Moment
from mdp_expert_selector.analysis.recording import RecordedRun, Recording, SimulatorRun
from mdp_expert_selector.analysis.timeline import AT_START_UP, SIMULATOR_CHANGE, Mark, Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record import events
from mdp_expert_selector.record.batch import Batch, Totals
from mdp_expert_selector.record.meaning import ANY_WEIGHT, Meaning
from mdp_expert_selector.selection import STRATEGIES, Reason
from mdp_expert_selector.selection.oversight import Ledger
from mdp_expert_selector.selection.situation import Situation

WALL_CLOCK = 1e9  # seconds; an earlier time is a simulator's, or that of a clock that was never set
LATEST = 1e11  # seconds; not much later, dates end
CLOCK_SLIP = 60  # seconds; if time has gone back by more, the time of day is not shown
STOPS = (events.What.STOP, events.What.ALL_BANNED, events.What.DROPOUT)


def timelines(recording: Recording) -> list[Timeline]:
    builders: list[_Builder] = []
    by_run: dict[RecordedRun, _Builder] = {}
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
        self._time, self._began = 0.0, Moment(0, 0.0)
        self._available: frozenset[str] = frozenset()
        self._locks: dict[str, Mark] = {}
        self._stops: list[Mark] = []
        """`_locks` and `_stops` hold the marks that have not ended yet."""
        self._last_step_of: dict[str, int] = {}
        self._owed: defaultdict[str, float] = defaultdict(float)
        self._is_running = False

    def begin(self, run: RecordedRun) -> None:
        self._end_run()
        self._timeline.runs.append(run)
        self._expected_number = 0
        self._totals: dict[str, Totals] = {}
        self._block: tuple[str, Reason | None] = ("", None)
        self._is_running = True

    def add(self, batch: Batch) -> None:
        timeline = self._timeline
        timeline.last_state.add(timeline.runs[-1], batch)
        if batch.experts.keys() != self._totals.keys():
            timeline.first_expert = timeline.first_expert or next(iter(batch.experts))
            timeline.experts += [name for name in batch.experts if name not in timeline.experts]
        if batch.number != self._expected_number:
            counted = sum([totals.steps for totals in self._totals.values()])
            self._gap(batch.steps_before - counted, late=self._expected_number == 0)
        if batch.snapshot:
            self._take_parameters(batch.snapshot.parameters, next(iter(batch.experts)))
            self._available = frozenset(batch.snapshot.available)
        for event in batch.events:
            self._event(event, self._moment(event.time))
        timeline.totals.append((self._moment(batch.time), batch.experts))
        self._expected_number, self._totals = batch.number + 1, batch.experts

    def finish(self, simulator_runs: Iterable[SimulatorRun]) -> Timeline:
        """Use a simulator's truth if it is in the selector's namespace and took the same steps."""
        self._end_run()
        timeline = self._timeline
        if timeline.began is not None:
            ends = timeline.began + timeline.end.seconds
            if timeline.began < WALL_CLOCK or ends > min(self._time + CLOCK_SLIP, LATEST):
                timeline.began = None
        namespace = timeline.runs[0].topic.rsplit("/", 2)[0]
        matching = [
            run
            for run in simulator_runs
            if run.topic.rsplit("/", 2)[0] == namespace
            and timeline.header.started <= run.last.began <= self._time
        ]
        if len(timeline.runs) == len(matching) == 1:
            timeline.truth = matching[0].last
            before: Json = {}
            for since, truth in sorted(matching[0].phases.items()):
                timeline.steady_rewards[max(0, since - self._missed)] = truth.steady_rewards
                if 0 < (step := since - self._missed) < len(timeline.rewards):
                    news = [f"{n} to {v}" for n, v in truth.dynamics.items() if v != before.get(n)]
                    about = ", ".join(news)
                    timeline.marks.append(Mark(timeline.moment(step), SIMULATOR_CHANGE, about))
                before = truth.dynamics
            timeline.marks.sort(key=lambda mark: mark.at)
        return timeline

    def _take_parameters(self, parameters: Json, first_expert: str) -> None:
        """Take new parameters. If the baseline or the reward differs, drop the earlier spells."""
        timeline = self._timeline
        if parameters != timeline.parameters:
            before = Meaning.of(timeline.parameters or parameters)
            is_other_reward = Meaning.of(parameters).difference_from(before, ANY_WEIGHT)
            if is_other_reward or timeline.first_expert not in ("", first_expert):
                timeline.ledger = Ledger()
            timeline.parameters, timeline.first_expert = dict(parameters), first_expert

    def _end_run(self) -> None:
        for mark in (*self._locks.values(), *self._stops):
            mark.until = self._timeline.end
        self._locks, self._stops = {}, []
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
        self._time, timeline.began = time, timeline.began or time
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
                timeline.has_told_terms = bool(event.terms)
                timeline.rewards[at.step] += self._owed.pop(expert, 0.0)
                self._last_step_of[expert] = len(timeline.rewards) - 1
                while self._stops and self._stops[-1].at.seconds < at.seconds:
                    self._stops.pop().until = at
            case events.Choose(expert=expert, reason=reason, situation=situation):
                self._begin_block(at, expert, reason)
                self._enter(situation)
            case events.Locate(situation=situation):
                self._enter(situation)
            case events.SpellEnded(spell=spell):
                timeline.ledger.add(spell)
            case events.TermsEvent(expert=expert, steps=steps, sums=sums):
                timeline.terms[expert].add(sums, steps)
            case events.LateReward(expert=expert, reward=reward) if expert in self._last_step_of:
                timeline.rewards[self._last_step_of[expert]] += reward
            case events.LateReward(expert=expert, reward=reward):
                self._owed[expert] += reward
            case events.Available(experts=experts):
                self._available = frozenset(experts)
            case events.Parameters(changes=changes):
                timeline.parameters.update(changes)
                timeline.marks += [
                    Mark(at, "parameter", f"{n} = {v!r}", parameter=n) for n, v in changes.items()
                ]
            case events.Reset(expert=expert):
                timeline.marks.append(Mark(at, "reset", expert or "all experts"))
            case events.Learning(learning=learning):
                timeline.marks.append(Mark(at, "learning", "on" if learning else "off"))
            case events.Note():
                self._note(event, at)

    def _note(self, note: events.Note, at: Moment) -> None:
        timeline, what = self._timeline, note.what
        self._is_running &= what is not events.What.SHUTDOWN
        label = "restart" if what is events.What.START and len(timeline.runs) > 1 else what.value
        timeline.marks.append(
            mark := Mark(at, label, note.about, note.cause.value if note.cause else "")
        )
        if what is events.What.START:
            self._began = at
        elif what is events.What.LOCK:
            self._locks[note.about] = mark
        elif what is events.What.UNLOCK and note.about in self._locks:
            (lock := self._locks.pop(note.about)).until = at
            if at.step == self._began.step:
                lock.cause = AT_START_UP
        elif what in STOPS and not timeline.header.episodic:
            self._stops.append(mark)

    def _enter(self, situation: Situation) -> None:
        strategy = STRATEGIES.get(self._timeline.header.strategy)
        if strategy and strategy.takes_situations:
            self._timeline.situations.add(situation)

    def _begin_block(self, at: Moment, expert: str, reason: Reason | None) -> None:
        timeline, last = self._timeline, self._block
        self._block = (expert, reason)
        timeline.offered.update(dict.fromkeys(self._available, at.step))
        # While nothing is learned the same choice is made after every step. That is one block.
        if self._block != last or reason is not Reason.BEST_KNOWN:
            timeline.blocks.append(at, expert, reason, begins_turn=expert != last[0])
