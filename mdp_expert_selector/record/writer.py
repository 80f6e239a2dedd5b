"""Gathering events into batches."""

from __future__ import annotations

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from mdp_expert_selector import __version__
from mdp_expert_selector.record.background import Background
from mdp_expert_selector.record.batch import (
    BATCH,
    FORMAT,
    HEADER,
    VERSION,
    Batch,
    Header,
    Snapshot,
    Totals,
)
from mdp_expert_selector.record.events import (
    Available,
    Cause,
    Event,
    LateReward,
    Note,
    Parameters,
    Rewards,
    TermsEvent,
    What,
)
from mdp_expert_selector.record.terms import TermSums, add_terms
from mdp_expert_selector.selection import STRATEGIES, Selector

BATCH_STEPS = 250  # keeps a message to a few kB when a simulator runs at full speed
# rosbag2 subscribes with a depth of 10, so any 10 batches should hold a place to start a replay.
BATCHES_PER_SNAPSHOT = 10
BYTES_PER_BATCH = 3500  # larger snapshots are rarer, so that they take 7 kB/s at most


class RecordWriter:
    """Write each event just after the selector was told of it, so that snapshots are true.

    Args:
        selector: The selector that is recorded. The writer never changes it.
        parameters: All the node's parameters, by their ROS names.
        publish: Is given each batch, as JSON.
        clock: The time for the record, in seconds. No decision depends on it.
    """

    def __init__(
        self,
        selector: Selector,
        parameters: Mapping[str, Any],
        publish: Callable[[str], None],
        clock: Callable[[], float],
    ) -> None:
        self.totals = {expert: Totals() for expert in selector.experts}
        self.term_sums: defaultdict[str, TermSums] = defaultdict(TermSums)
        self._selector, self._publish, self._clock = selector, publish, clock
        self._parameters = dict(parameters)
        self._available = sorted(selector.experts)
        self._rewards: Rewards | None = None
        self._terms: TermsEvent | None = None
        """`_rewards` and `_terms` are the events that later steps are still added to."""

    def open(self, resumed: bool, robot: str = "", history: str = "") -> None:
        """Begin a run, once the selector has been restored from a checkpoint, or not."""
        strategy = self._parameters["strategy"]
        self._number = self._next_snapshot = 0
        self.totals.update({expert: Totals() for expert in self.totals})
        self._header = Header(
            release=__version__,
            run=uuid.uuid4().hex[:12],
            started=self._clock(),
            resumed=resumed,
            strategy=strategy,
            revision=STRATEGIES[strategy].revision,
            lockstep=self._parameters["lockstep"],
            episodic=self._parameters["episodic"],
            robot=robot,
            history=history,
        )
        self._open_batch()
        self.note(What.START)

    def now(self) -> float:
        return round(self._clock(), 4)

    def write(self, event: Event) -> None:
        self._events.append(event)
        self._rewards = self._terms = None
        if isinstance(event, Available):
            self._available = event.experts
        elif isinstance(event, Parameters):
            self._parameters.update(event.changes)
        elif isinstance(event, LateReward):
            self.totals[event.expert].earned += event.reward

    def note(self, what: What, about: str = "", cause: Cause | None = None) -> None:
        self.write(Note(self.now(), what, about, cause))

    def reward(self, expert: str, reward: float, terms: Mapping[str, float] | None) -> None:
        """Record a reward. Consecutive rewards share one event."""
        if self._rewards is None:
            self._rewards = Rewards(self.now(), expert, [])
            self._events.append(self._rewards)
        self._rewards.rewards.append(reward)
        for term, value in terms.items() if terms else ():
            self._rewards.terms.setdefault(term, []).append(value)
        totals = self.totals[expert]
        totals.steps += 1
        totals.earned += reward
        self._steps += 1
        if self._steps >= BATCH_STEPS:
            self.flush()

    def terms(self, expert: str, values: Mapping[str, float], steps: int) -> None:
        """Record the values of terms. Consecutive values of one expert are summed in one event."""
        if self._terms is None or self._terms.expert != expert:
            self._terms = TermsEvent(self.now(), expert, 0, {})
            self._events.append(self._terms)
        self.term_sums[expert].add(values, steps)
        self._terms.steps += steps
        add_terms(self._terms.sums, values)

    def close(self) -> None:
        self.note(What.SHUTDOWN)
        self.flush(is_closing=True)

    def flush(self, is_closing: bool = False) -> None:
        """Publish what has been written since the last time."""
        if not self._events:
            return
        for expert, estimate in self._selector.estimates().items():
            self.totals[expert].estimate = estimate
        snapshot = self._snapshot.wait() if self._snapshot else None
        batch = Batch(self._number, self._clock(), snapshot, self._events, self.totals)
        data = {"format": FORMAT, "version": VERSION, **HEADER.write(self._header)}
        data.update(BATCH.write(batch))
        del data["part"]
        self._publish(text := json.dumps(data, separators=(",", ":"), allow_nan=False))
        if snapshot:
            pause = max(BATCHES_PER_SNAPSHOT, len(text) // BYTES_PER_BATCH)
            self._next_snapshot = self._number + pause
        self._number += 1
        self._open_batch(may_snapshot=not is_closing)

    def _open_batch(self, may_snapshot: bool = True) -> None:
        self._events: list[Event] = []
        self._rewards = self._terms = None
        self._steps = 0
        self._snapshot: Background[Snapshot] | None = None
        if may_snapshot and self._number >= self._next_snapshot:
            given, copy = (
                (dict(self._parameters), self._selector.learning, self._available),
                self._selector.copy(),
            )
            self._snapshot = Background(lambda: Snapshot(*given, copy.state(), copy.may_experiment))
