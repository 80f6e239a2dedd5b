"""Hearing the locks, whatever kind of publisher they have and however busy the node is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mdp_expert_selector.control.config import LockConfig, SelectorConfig
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.trust import Doubt, Trust
from mdp_expert_selector.nodes.selector.commands import Translate
from mdp_expert_selector.nodes.selector.input_topic import InputTopic, ListenOptions
from mdp_expert_selector.nodes.selector.inputs import Inputs
from mdp_expert_selector.nodes.selector.lock_memory import LockMemory
from mdp_expert_selector.nodes.selector.readers import lock_reader
from mdp_expert_selector.nodes.selector.source import Channel, Receiver, Source, every_channel
from mdp_expert_selector.nodes.selector.value_reader import ValueReader

QUEUE = 10


class FlagTopic(InputTopic):
    """A lock that is true or false. It hands on the copies of a message too, with their channel."""

    def __init__(
        self,
        inputs: Inputs,
        lock: LockConfig,
        now: Callable[[], float],
        on_flag: Callable[[bool, Channel], None] = lambda *_: None,
        on_doubt: Callable[[], None] = lambda: None,
    ) -> None:
        self._lock, self._on_flag, self._tell_doubt = lock, on_flag, on_doubt
        trust = Trust(is_switch=True, has_timeout=bool(lock.timeout), grace=0.0)
        options = ListenOptions(channels=every_channel, depth=QUEUE, trust=trust, is_urgent=True)
        super().__init__(inputs, lock, options, now)

    def _make_reader(self, kind: str) -> ValueReader:
        return lock_reader(self._lock, kind)

    def _on_message(self, value: Any, channel: Channel, data: bytes, is_new: bool) -> None:
        if value is not None:
            self._on_flag(bool(value), channel)

    def _on_doubt(self) -> None:
        self._tell_doubt()


class LockTopics:
    """`on_change` is called when `published` or `unreadable` may have changed."""

    def __init__(
        self,
        config: SelectorConfig,
        inputs: Inputs,
        control: FreeRunning,
        memory: LockMemory,
        translate: Mapping[str, Translate],
        now: Callable[[], float],
        on_change: Callable[[], None],
    ) -> None:
        self._locks, self._inputs, self._control = config.lock, inputs, control
        self._memory, self._translate, self._now = memory, translate, now
        self._mistaken: set[str] = set()
        self._flags = {
            name: FlagTopic(
                inputs, lock, lambda: control.clock.now, partial(self._on_flag, name), on_change
            )
            for name, lock in config.lock.items()
            if lock.is_flag
        }
        self.sources = {
            name: self._flags[name].source if lock.is_flag else self._activity(name, lock)
            for name, lock in config.lock.items()
        }

    @property
    def published(self) -> set[str]:
        return {name for name, flag in self._flags.items() if flag.doubt is not Doubt.GONE}

    @property
    def unreadable(self) -> set[str]:
        doubted = {n for n, flag in self._flags.items() if flag.doubt not in (None, Doubt.GONE)}
        return doubted | self._mistaken

    def tick(self) -> None:
        """Take waiting messages now. An executor that has fallen behind would get to them late."""
        for source in self.sources.values():
            source.drain()
        for flag in self._flags.values():
            flag.tick()

    def inspect(self, mistyped: dict[str, Problem]) -> list[Problem]:
        problems, self._mistaken = self._memory.problems(), set()
        for name, lock in self._locks.items():
            (source := self.sources[name]).connect()
            if source.mistake:
                problems.append(Problem(source.mistake, is_error=True))
            elif not source.is_published and not lock.optional:
                problems.append(self._inputs.unpublished(lock.label, f"lock {name}", lock.is_flag))
            is_unknown = lock.is_flag and not self._control.interlocks.locks[name].is_heard
            if is_unknown := is_unknown and any(map(_hides_its_history, source.publishers)):
                text = f"{lock.label} is latched but best-effort, so it is unknown until sent again"
                problems.append(Problem(text, is_error=True))
            if is_unknown or source.mistake or lock.label in mistyped:
                self._mistaken.add(name)
        return problems + [Problem(text) for flag in self._flags.values() for text in flag.faults()]

    def _activity(self, name: str, lock: LockConfig) -> Source:
        def prepare(_: str) -> Receiver:
            return lambda _: partial(self._on_activity, name)

        where = (lock.label, lock.topic, lock.type)
        return Source(self._inputs, *where, prepare, lambda _: [Channel()], QUEUE, is_urgent=True)

    def _on_activity(self, name: str, data: bytes) -> None:
        if self._locks[name].forwards:
            command = self._translate[f"lock.{name}"](data)
            self._control.operator_command(name, command, self._now())
        else:
            self._control.lock(name, True, None, self._now())

    def _on_flag(self, name: str, engaged: bool, channel: Channel) -> None:
        if engaged:
            self._memory.note(name, True)
        self._control.lock(name, engaged, channel, self._now())
        self._memory.note(name, self._control.interlocks.locks[name].is_pressed)


def _hides_its_history(publisher: Any) -> bool:
    profile = publisher.qos_profile
    is_latched = profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    return bool(is_latched and profile.reliability == ReliabilityPolicy.BEST_EFFORT)
