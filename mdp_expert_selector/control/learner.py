"""The selector, with each call written down so that a replay can repeat it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.problems import Problem
from mdp_expert_selector.record import events
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Choice, Reason, Selector
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

RECENT = 5.0  # seconds; long enough for a person, or a diagnostics aggregator, to see a problem


class Mishaps:
    """How often something went wrong, and whether it did so lately."""

    def __init__(self, clock: Clock) -> None:
        self.count = 0
        self._clock, self._last = clock, -math.inf

    def add(self) -> None:
        self.count, self._last = self.count + 1, self._clock.steady

    @property
    def is_recent(self) -> bool:
        return self._clock.steady < self._last + RECENT


class Learner:
    def __init__(
        self, config: SelectorConfig, selector: Selector, record: RecordWriter, clock: Clock
    ) -> None:
        self.selector = selector
        self.reason: Reason | None = None
        """Why the latest block began."""
        self.is_wanted = config.learning
        """The operator's wish. A scorer turns it into `set_learning` at the right moment."""
        self.clipped, self.dropped = Mishaps(clock), Mishaps(clock)
        self._record = record
        self._is_pinned = bool(config.pin)
        self._available = frozenset(selector.experts)

    @property
    def holder(self) -> str:
        """The expert whose block is in progress, if any."""
        return self.selector.choice.expert if self.selector.choice else ""

    def choose(self, available: frozenset[str]) -> Choice:
        if available != self._available:
            self._available = available
            self._record.write(events.Available(self._record.now(), sorted(available)))
        choice = self.selector.choice
        if choice is None or choice.expert not in available:
            self.selector.choose(available)
            choice = self.selector.choice
            assert choice is not None
            self.reason = Reason.PINNED if self._is_pinned else choice.reason
            self._record.write(events.Choose(self._record.now(), choice.expert, self.reason))
        return choice

    def accepts(self, reward: float) -> bool:
        """Whether a reward is a usable number. One that is not is counted as dropped."""
        if abs(reward) <= LARGEST_REWARD:
            return True
        self.dropped.add()
        return False

    def credit(self, reward: float) -> None:
        """Give a step's reward, or an episode's return, to the holder."""
        expert, accepted = self.holder, self.selector.clip(reward)
        self.selector.update(accepted)
        if accepted != reward:
            self.clipped.add()
        self._record.reward(expert, reward)

    def credit_late(self, expert: str, reward: float) -> None:
        reward = min(max(reward, -LARGEST_REWARD), LARGEST_REWARD)
        self.selector.amend(expert, reward)
        self._record.write(events.LateReward(self._record.now(), expert, reward))

    def interrupt(self) -> None:
        if self.selector.choice is not None:
            self.selector.interrupt()
            self._record.write(events.Interrupt(self._record.now()))

    def set_learning(self, learning: bool) -> None:
        if learning != self.selector.learning:
            self.selector.learning = learning
            self._record.write(events.Learning(self._record.now(), learning))

    def reset(self, expert: str | None) -> None:
        self.selector.reset(expert)
        self._record.write(events.Reset(self._record.now(), expert))

    def configure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        """Take live parameters. A bad one raises, and changes nothing."""
        self.selector.configure(**config.strategy_parameters)
        self.is_wanted, self._is_pinned = config.learning, bool(config.pin)
        self._record.write(events.Parameters(self._record.now(), dict(changes)))

    def problems(self) -> list[Problem]:
        problems = []
        if self.clipped.is_recent:
            text = "rewards outside reward.min to reward.max were clipped; widen the range"
            problems.append(Problem(text, is_error=True))
        if self.dropped.is_recent:
            problems.append(Problem("rewards that were NaN or infinite were dropped"))
        return problems
