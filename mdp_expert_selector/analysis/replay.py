"""Running the strategy again on the record, to confirm its decisions or find a difference."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.analysis.recording import Json, Recording, Run, step_span
from mdp_expert_selector.control.parameters import make_selector, selector_settings
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.selection import Reason, Selector, strategy_settings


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
    decisions: int = 0
    steps: int = 0
    unchecked_steps: int = 0
    """Steps with no snapshot to start from: before the first, or after a gap."""
    difference: Difference | None = None


def replay(recording: Recording, typed: Mapping[str, str]) -> list[Outcome]:
    """Replay each run, with other parameters if any are given, up to its first difference."""
    outcomes: list[Outcome] = []
    for run in recording.runs:
        # A run that resumed from one that would have gone otherwise says nothing.
        diverged = any(o.difference and o.selector == run.selector for o in outcomes)
        if not (typed and diverged and run.batches[0]["resumed"]):
            outcomes.append(_Replay(run, typed).outcome)
    return outcomes


class _Replay:
    def __init__(self, run: Run, typed: Mapping[str, str]) -> None:
        self.outcome = Outcome(run.selector, run.batches[0]["run"])
        self._typed = typed
        selector, expected = None, None
        for batch in run.batches:
            self._step, steps = step_span(batch)
            if batch["number"] != expected:
                selector = None
            expected, snapshot = batch["number"] + 1, batch["snapshot"]
            if snapshot and selector is None:
                selector = self._start(snapshot)
            elif snapshot and selector and not typed and selector.state() != snapshot["state"]:
                self._differ(batch["events"][0], "the snapshot's state", "another state")
                return
            if selector is None:
                self.outcome.unchecked_steps += steps
            elif not all(self._apply(selector, event) for event in batch["events"]):
                return

    def _start(self, snapshot: Json) -> Selector:
        parameters, state = snapshot["parameters"], snapshot["state"]
        settings = selector_settings(parameters)
        strategy = self._typed.get("strategy", parameters["strategy"])
        usable = ["strategy", "seed", *strategy_settings(strategy, parameters["experts"])]
        for name in self._typed:
            if name not in usable:
                raise unknown(f"parameter of {strategy}:", name, usable)
        others = {name: settings[name].parse(text) for name, text in self._typed.items()}
        selector = make_selector({**parameters, **others})
        selector.learning = snapshot["learning"]
        if state != make_selector(parameters).state():
            if strategy != parameters["strategy"]:
                raise InputError(
                    "another strategy can only replay a run that began knowing nothing"
                )
            selector.restore(state)
        self._available = snapshot["available"]
        return selector

    def _apply(self, selector: Selector, event: Json) -> bool:
        """Repeat one event. Says whether the replay still agrees."""
        kind = event["kind"]
        if kind == "available":
            self._available = event["experts"]
        elif kind == "choose":
            if not self._agrees(selector, event):
                return False
            self.outcome.decisions += 1
        elif kind == "rewards":
            for reward in event["rewards"]:
                if not self._agrees(selector, event):
                    return False
                selector.update(selector.clip(reward))
                self._step += 1
                self.outcome.steps += 1
        elif kind == "interrupt":
            selector.interrupt()
        elif kind == "learning":
            selector.learning = event["learning"]
        elif kind == "reset":
            selector.reset(event["expert"])
        elif kind == "parameters":
            own = selector.parameters.keys() - self._typed.keys()
            selector.configure(**{k: v for k, v in event["changes"].items() if k in own})
        return True

    def _agrees(self, selector: Selector, event: Json) -> bool:
        # A reward may be credited to an expert that has just dropped out.
        if event["kind"] == "choose" or selector.choice is None:
            selector.choose(self._available)
        assert selector.choice is not None
        expert, reason = selector.choice
        recorded: Any = event.get("reason")
        same_reason = bool(self._typed) or recorded in (None, Reason.PINNED, reason)
        if expert == event["expert"] and same_reason:
            return True
        because = f" ({recorded})" if recorded else ""
        self._differ(event, f"{event['expert']}{because}", f"{expert} ({reason})")
        return False

    def _differ(self, event: Json, recorded: str, replayed: str) -> None:
        self.outcome.difference = Difference(self._step, event["time"], recorded, replayed)
