"""Learning from a record of release 0.2.0 term by term, so that other weights can apply to it.

Its strategy was told only the reward. But beside each run of rewards, it has the sums of the terms.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mdp_expert_selector.analysis.recording import RecordedRun
from mdp_expert_selector.analysis.replay import Replay
from mdp_expert_selector.record import events
from mdp_expert_selector.record.batch import Batch
from mdp_expert_selector.record.meaning import DRIFT, Meaning
from mdp_expert_selector.selection.adaptive import AdaptiveUcb
from mdp_expert_selector.selection.schema import SCHEMA

REVISION = 2


class Relearning:
    def __init__(self, run: RecordedRun) -> None:
        header = run.header
        is_wanted = (header.strategy, header.revision) == (AdaptiveUcb.name, REVISION)
        self._replay: Replay | None = None
        if is_wanted and not (header.episodic or header.lockstep):
            self._replay = Replay(run, {}, follows=True, by_terms=True)
        self._meaning: Meaning | None = None
        self._next_number: int | None = None

    @property
    def replay(self) -> Replay | None:
        """The replay. None for other releases, and after a gap, when a snapshot knows more."""
        return self._replay if self._replay and self._replay.selector else None

    def add(self, batch: Batch) -> None:
        replay, self._replay = self._replay, None
        if replay is None or (replay.selector and batch.number != self._next_number):
            return
        self._next_number = batch.number + 1
        with suppress(ValueError):
            if batch.snapshot and self._meaning is None:
                self._meaning = Meaning.of(batch.snapshot.parameters)
            if self._meaning:
                replay.add(replace(batch, events=with_terms(batch.events, self._meaning)))
            self._replay = replay


def with_terms(recorded: list[events.Event], meaning: Meaning) -> list[events.Event]:
    """Add terms to each run of rewards: levels spread evenly, and events in the last step."""
    weights, counted = meaning.weights(False), meaning.events(False)
    found: list[events.Event] = []
    sums: dict[str, float] = {}
    for event in recorded:
        if isinstance(event, events.TermsEvent):
            sums = {}
            for term, amount in event.sums.items():
                is_drift = term + DRIFT in weights and (amount < 0 or amount % 1)
                sums[term + DRIFT if is_drift else term] = amount
        elif isinstance(event, events.Rewards) and (steps := len(event.rewards)):
            terms = {name: [sums.get(name, 0.0) / steps] * steps for name in weights}
            terms.update({name: [0.0] * (steps - 1) + [sums.get(name, 0.0)] for name in counted})
            event, sums = replace(event, terms=terms), {}
        elif isinstance(event, events.LateReward):  # Unless it was summed with the steps before.
            event, sums = replace(event, terms=sums), {}
        elif isinstance(event, events.Merge):
            schema = SCHEMA.write(meaning.schema(False))
            event = replace(event, evidence={**event.evidence, "schema": schema})
        found.append(event)
    return found
