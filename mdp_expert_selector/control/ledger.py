"""The record: an account of all that a selector was given and decided. See docs/bags.md."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from mdp_expert_selector import __version__
from mdp_expert_selector.selection import Choice, Reason, Selector

RECORD_FORMAT = "mdp_expert_selector.record"
RECORD_VERSION = 1
BATCH_STEPS = 250
BATCHES_PER_SNAPSHOT = 20


class Ledger:
    """Passes calls on to a selector and writes each down, so that a replay can repeat them.

    Args:
        selector: The selector.
        parameters: All the node's parameters.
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
        self.selector = selector
        self.parameters = dict(parameters)
        self.steps = dict.fromkeys(selector.experts, 0)
        self.earned = dict.fromkeys(selector.experts, 0.0)
        self.clipped = 0
        self.reason = ""
        self._publish, self._clock = publish, clock
        self._header = {
            "format": RECORD_FORMAT,
            "version": RECORD_VERSION,
            "release": __version__,
            "run": uuid.uuid4().hex[:12],
            "started": clock(),
            "strategy": parameters["strategy"],
            "lockstep": parameters["lockstep"],
            "episodic": parameters["episodic"],
        }
        self._available = frozenset(selector.experts)
        self._number = 0

    def open(self, resumed: bool) -> None:
        """Begin the record, once the selector has been restored from a checkpoint, or not."""
        self._header["resumed"] = resumed
        self._open_batch()
        self.note("start")

    def choose(self, available: frozenset[str]) -> Choice:
        if available != self._available:
            self._available = available
            self._write("available", experts=sorted(available))
        before = self.selector.choice
        self.selector.choose(available)
        choice = self.selector.choice
        assert choice is not None
        if choice is not before:
            self.reason = Reason.PINNED if self.parameters["pin"] else choice.reason
            self._write("choose", expert=choice.expert, reason=self.reason)
        return choice

    def credit(self, reward: float) -> None:
        """Give a step's reward, or an episode's return, to the expert whose block it is."""
        assert self.selector.choice is not None
        expert, accepted = self.selector.choice.expert, self.selector.clip(reward)
        self.selector.update(accepted)
        self.clipped += accepted != reward
        self.steps[expert] += 1
        self.earned[expert] += reward
        if not self._events or self._events[-1]["kind"] != "rewards":
            self._write("rewards", expert=expert, rewards=[])
        self._events[-1]["rewards"].append(reward)
        self._batch_steps += 1
        if self._batch_steps >= BATCH_STEPS:
            self.flush()

    def interrupt(self) -> None:
        if self.selector.choice is not None:
            self.selector.interrupt()
            self._write("interrupt")

    def set_learning(self, learning: bool) -> None:
        if learning != self.selector.learning:
            self.selector.learning = learning
            self._write("learning", learning=learning)

    def reset(self, expert: str | None) -> None:
        self.selector.reset(expert)
        self._write("reset", expert=expert)

    def configure(self, changes: Mapping[str, Any]) -> None:
        own = {name: value for name, value in changes.items() if name in self.selector.parameters}
        self.selector.configure(**own)
        self.parameters.update(changes)
        self._write("parameters", changes=dict(changes))

    def note(self, what: str, about: str = "") -> None:
        """Write down something that the strategy is not told, for the report."""
        self._write("note", what=what, about=about)

    def flush(self) -> None:
        """Publish what has been written since the last time."""
        if not self._events:
            return
        estimates = self.selector.estimates()
        batch = {
            **self._header,
            "number": self._number,
            "time": self._clock(),
            "snapshot": self._snapshot,
            "events": self._events,
            "experts": {
                name: {"steps": steps, "earned": self.earned[name], "estimate": estimates[name]}
                for name, steps in self.steps.items()
            },
        }
        self._publish(json.dumps(batch, separators=(",", ":"), allow_nan=False))
        self._number += 1
        self._open_batch()

    def _open_batch(self) -> None:
        self._events: list[dict[str, Any]] = []
        self._batch_steps = 0
        self._snapshot = None
        if self._number % BATCHES_PER_SNAPSHOT == 0:
            self._snapshot = {
                "parameters": dict(self.parameters),
                "learning": self.selector.learning,
                "available": sorted(self._available),
                "state": self.selector.state(),
            }

    def _write(self, kind: str, **details: Any) -> None:
        self._events.append({"kind": kind, "time": round(self._clock(), 4), **details})
