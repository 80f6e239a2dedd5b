"""Running the strategy again on the record, to confirm its decisions or find a difference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mdp_expert_selector.analysis.overrides import is_for_what_if, read_overrides
from mdp_expert_selector.analysis.recording import RecordedRun, Recording
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.files.forms import Json, MalformedError
from mdp_expert_selector.record import events
from mdp_expert_selector.record.batch import Batch, Snapshot
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.migrations import state_in
from mdp_expert_selector.record.oversight import oversight_arguments
from mdp_expert_selector.selection import STRATEGIES, Reason, Selector, strategy_settings
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.state import schema_in, upgrade_state
from mdp_expert_selector.validation.settings import SEED


@dataclass
class Difference:
    step: int
    """The steps that the run had credited by then."""
    time: float
    recorded: str
    replayed: str


@dataclass
class Outcome:
    selector: str
    run: str
    strategy: str
    recorded_revision: int
    revision: int
    """The strategy's revision in this release. Decisions must match only if the revisions do."""
    decisions: int = 0
    steps: int = 0
    unchecked_steps: int = 0
    """Steps with no snapshot to start from: before the first, or after a gap."""
    difference: Difference | None = None


def replay(recording: Recording, typed: Mapping[str, str]) -> list[Outcome]:
    """Replay each run, with other parameters if any are given, up to its first difference."""
    replays: dict[RecordedRun, Replay | None] = {}
    outcomes: list[Outcome] = []
    for run, batch in recording.batches():
        if run not in replays:
            # Skip a run that resumed from one whose replay differed: its start would have differed
            # too.
            diverged = any(o.difference and o.selector == run.selector for o in outcomes)
            is_void = typed and diverged and run.header.resumed
            replays[run] = new = None if is_void else Replay(run, typed)
            outcomes += [new.outcome] if new else []
        if (own := replays[run]) and own.outcome.difference is None:
            own.add(batch)
    return outcomes


class Replay:
    """Replays one run, batch by batch.

    Args:
        follows: Let the recorded expert drive whatever the strategy would choose. So it learns
            from all of a record that another revision made.
        by_terms: Learn from the terms, although the recorded strategy was told only their sum.
    """

    def __init__(
        self,
        run: RecordedRun,
        typed: Mapping[str, str],
        follows: bool = False,
        by_terms: bool = False,
    ) -> None:
        header = self._header = run.header
        if header.strategy not in STRATEGIES:
            raise unknown("strategy", header.strategy, STRATEGIES)
        revision = STRATEGIES[header.strategy].revision
        self.outcome = Outcome(run.selector, header.run, header.strategy, header.revision, revision)
        self.parameters: Json = {}
        """The recorded parameters at the point that the replay has reached."""
        self._typed, self._by_terms = typed, by_terms
        self._legends: tuple[Legend, Legend] | None = None
        """The recorded legend and the one with `--set` applied, if `--set` changes an expert."""
        self._is_exact = not typed and header.revision == revision
        self._follows = follows and not self._is_exact
        self.selector: Selector | None = None
        self._expected_number = 0
        self._waiting: list[Batch] = []
        """The batches since a snapshot, while the parts of its state are still coming."""

    def add(self, batch: Batch) -> None:
        if batch.number != self._expected_number:
            self.selector, self._waiting = None, []
        self._expected_number = batch.number + 1
        if self.selector:
            self._check(self.selector, batch)
            return
        self.outcome.unchecked_steps += batch.steps
        if batch.snapshot:
            self._waiting = [replace(batch)]
        elif self._waiting:
            self._waiting.append(batch)
        if snapshot := self._complete_snapshot():
            batches, self._waiting = self._waiting, []
            try:
                self.selector = self._start(snapshot, list(batch.experts))
            except MalformedError as error:
                raise InputError(f"a snapshot is not as a selector writes it: {error}") from None
            batches[0].snapshot = None
            self.outcome.unchecked_steps -= sum([each.steps for each in batches])
            for each in batches:
                self._check(self.selector, each)

    def _complete_snapshot(self) -> Snapshot | None:
        snapshot = self._waiting[0].snapshot if self._waiting else None
        if snapshot is None or snapshot.state is not None:
            return snapshot
        if (last := self._waiting[-1].part) and last.is_last:
            with suppress(ValueError):  # Then the next snapshot may do.
                parts = [batch.part for batch in self._waiting if batch.part]
                return replace(snapshot, state=state_in(parts))
            self._waiting = []
        return None

    def _check(self, selector: Selector, batch: Batch) -> None:
        if self.outcome.difference:
            return
        self._step = batch.steps_before
        state = batch.snapshot.state if batch.snapshot and self._is_exact else None
        if state is not None and not _is_in_step(selector, state):
            self._differ(batch.time, "the snapshot's state", "another state")
        for event in batch.events:
            if self.outcome.difference:
                return
            self._apply(selector, event)

    def _start(self, snapshot: Snapshot, experts: Sequence[str]) -> Selector:
        recorded, typed = self._header.strategy, self._typed
        strategy, meaning = typed.get("strategy", recorded), Meaning.of(snapshot.parameters)
        settings = {"seed": SEED, **strategy_settings(strategy, experts)}
        what_if = {name: text for name, text in typed.items() if is_for_what_if(name)}
        for name in typed.keys() - {"strategy", *settings, *what_if}:
            raise unknown(f"parameter of {strategy}:", name, ["strategy", *settings])
        self._others = {n: settings[n].parse(text) for n, text in typed.items() if n in settings}
        self._others.update(read_overrides(what_if, meaning, experts) if what_if else {})
        self.parameters, state = dict(snapshot.parameters), _upgraded(snapshot.state)
        terms = {"weights": state.get("weights"), "events": state.get("events")}
        terms["schema"] = schema_in(state)
        is_blank = {**state, "watch": None} == self._make(
            recorded, experts, self.parameters, terms
        ).state()
        if strategy != recorded and not is_blank:
            raise InputError("another strategy can only replay a run that began knowing nothing")
        schema = meaning.schema(False) if self._by_terms else None
        if schema:
            terms = {
                "weights": meaning.weights(False),
                "events": meaning.events(False),
                "schema": schema,
            }
        parameters = {**self.parameters, **self._others}
        selector = self._make(strategy, experts, parameters, terms if strategy == recorded else {})
        selector.learning, selector.may_experiment = snapshot.learning, snapshot.experimenting
        self._follow_parameters(selector, wait=False, is_recorded=True)
        if not is_blank:
            selector.restore(state, schema=schema)
        self._available, self._situation = snapshot.available, selector.situation
        self._takes_situations = STRATEGIES[strategy].takes_situations
        self._follow_parameters(selector, wait=bool(what_if))
        return selector

    def _follow_parameters(self, selector: Selector, wait: bool, is_recorded: bool = False) -> None:
        parameters = {**self.parameters, **({} if is_recorded else self._others)}
        meaning = Meaning.of(parameters)
        names = selector.parameters.keys() & parameters.keys()
        own = {name: {**parameters, **self._others}[name] for name in names}
        own.update(oversight_arguments(parameters, meaning))
        caps = own.pop("at_most")
        if selector.weights:
            own["weights"] = meaning.weights(self._header.episodic)
            own["at_most"] = {**dict.fromkeys(selector.oversight.at_most), **caps}
        selector.configure(wait=wait, **own)
        selector.keeps_budget = bool(parameters.get("learning"))
        if any(name.startswith("expert.") for name in self._others):
            self._legends = (Legend(self.parameters), Legend(parameters))

    def _make(
        self, strategy: str, experts: Sequence[str], parameters: Json, terms: Json
    ) -> Selector:
        names = {"seed", *strategy_settings(strategy, experts)}
        own: dict[str, Any] = {name: parameters[name] for name in names & parameters.keys()}
        return Selector(experts, strategy, episodic=self._header.episodic, **own, **terms)

    def _apply(self, selector: Selector, event: events.Event) -> None:
        match event:
            case events.Rewards():
                has_terms = bool(selector.weights)
                for step, reward in enumerate(event.rewards):
                    # A reward may be credited to an expert that has just dropped out.
                    if selector.choice is None or self._follows:
                        self._choose(selector, self._situation, event.expert)
                    if not self._agrees(selector, event.time, event.expert):
                        return
                    terms = {name: values[step] for name, values in event.terms.items()}
                    selector.update(terms if has_terms else selector.clip(reward))
                    self._step += 1
                    self.outcome.steps += 1
            case events.Locate():
                self._choose(selector, event.situation)
            case events.Choose():
                self._choose(selector, event.situation, event.expert)
                self.outcome.decisions += self._agrees(
                    selector, event.time, event.expert, event.reason
                )
            case events.Available():
                self._available = event.experts
            case events.LateReward():
                selector.amend(event.expert, event.terms if selector.weights else event.reward)
            case events.StoodStill():
                selector.stood_still(event.expert, event.steps)
            case events.Merge() if selector.can_share:
                selector.merge(event.peer, event.evidence, wait=False)
            case events.CatchUp():
                selector.catch_up()
            case events.Interrupt():
                selector.interrupt()
            case events.Learning():
                selector.learning = event.learning
            case events.Experimenting():
                selector.may_experiment = event.is_allowed
            case events.Reset():
                selector.reset(event.expert)
            case events.Parameters():
                self.parameters.update(event.changes)
                self._follow_parameters(selector, wait=False)

    def _choose(self, selector: Selector, situation: Situation, recorded: str = "") -> None:
        self._situation = situation
        available = [recorded] if self._follows and recorded else self._available
        if self._legends:  # An expert that is let in now is taken to have been live.
            before, now = (each.permitted(selector.experts, situation) for each in self._legends)
            available = [name for name in now if name in available or name not in before]
        if available:
            selector.choose(available, situation if self._takes_situations else None)
        else:
            selector.interrupt()

    def _agrees(
        self, selector: Selector, time: float, expert: str, reason: Reason | None = None
    ) -> bool:
        ours, our_reason = selector.choice or ("nobody", "every expert is kept out")
        if ours == expert and (
            self._typed or self._follows or reason in (None, Reason.PINNED, our_reason)
        ):
            return True
        self._differ(time, f"{expert} ({reason})" if reason else expert, f"{ours} ({our_reason})")
        return False

    def _differ(self, time: float, recorded: str, replayed: str) -> None:
        self.outcome.difference = Difference(self._step, time, recorded, replayed)


def _is_in_step(selector: Selector, state: Json) -> bool:
    """Compare experts, choice and situation. The rest is sums, which vary with the processor."""
    ours, theirs = selector.state(), _upgraded(state)
    return all(ours[key] == theirs.get(key) for key in ("experts", "choice", "situation"))


def _upgraded(state: Json | None) -> Json:
    try:
        return upgrade_state(state)
    except ValueError as error:
        raise InputError(f"a snapshot is not as a selector writes it: {error}") from None
