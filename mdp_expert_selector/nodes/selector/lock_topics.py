"""Hearing the locks, whatever kind of publisher they have and however busy the node is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.selector.commands import Translate
from mdp_expert_selector.nodes.selector.inputs import Inputs
from mdp_expert_selector.nodes.selector.lock_memory import LockMemory
from mdp_expert_selector.nodes.selector.source import CHANNELS, Channel
from mdp_expert_selector.problems import Problem

QUEUE = 10
BOOL_VALUE = 4  # its place in a serialized Bool


class LockTopics:
    def __init__(
        self,
        config: SelectorConfig,
        inputs: Inputs,
        control: FreeRunning,
        memory: LockMemory,
        translate: Mapping[str, Translate],
        now: Callable[[], float],
    ) -> None:
        self.published: set[str] = set()
        self.unreadable: set[str] = set()
        self._locks, self._inputs, self._control = config.lock, inputs, control
        self._memory, self._translate, self._now = memory, translate, now
        self._subscriptions: list[Any] = [
            inputs.listen(
                f"lock.{name}",
                lock.topic,
                lock.type,
                partial(self._hear, name, channel),
                qos(QUEUE, *channel),
            )
            for name, lock in config.lock.items()
            for channel in (CHANNELS if lock.is_flag else CHANNELS[:1])
        ]

    def drain(self) -> None:
        """Take waiting messages now. An executor that has fallen behind would get to them late."""
        for subscription in self._subscriptions:
            for _ in range(QUEUE):
                with subscription.handle:
                    taken = subscription.handle.take_message(subscription.msg_type, True)
                if taken is None:
                    break
                subscription.callback(taken[0])

    def inspect(self, mistyped: dict[str, Problem]) -> list[Problem]:
        problems = self._memory.problems()
        self.published, self.unreadable = set(), set()
        for name, lock in self._locks.items():
            label = f"lock.{name}"
            if publishers := self._inputs.publishers(label):
                self.published.add(name)
            elif not lock.optional:
                problems.append(self._inputs.unpublished(label, f"lock {name}", lock.is_flag))
            is_unknown = lock.is_flag and not self._control.interlocks.locks[name].is_heard
            if is_unknown := is_unknown and any(map(_hides_its_history, publishers)):
                text = f"{label} is latched but best-effort, so it is unknown until sent again"
                problems.append(Problem(text, is_error=True))
            if is_unknown or label in mistyped:
                self.unreadable.add(name)
        return problems

    def _hear(self, name: str, channel: Channel, data: bytes) -> None:
        if self._locks[name].forwards:
            command = self._translate[f"lock.{name}"](data)
            self._control.operator_command(name, command, self._now())
            return
        is_flag = self._locks[name].is_flag
        engaged = not is_flag or data[BOOL_VALUE : BOOL_VALUE + 1] != b"\0"
        if is_flag and engaged:
            self._memory.note(name, True)
        self.published.add(name)
        self._control.lock(name, engaged, channel, self._now())
        self._memory.note(name, self._control.interlocks.locks[name].is_pressed)


def _hides_its_history(publisher: Any) -> bool:
    profile = publisher.qos_profile
    is_latched = profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    return bool(is_latched and profile.reliability == ReliabilityPolicy.BEST_EFFORT)
