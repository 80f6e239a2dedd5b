"""One input, be it a term, a feature or a lock: its latest value, and whether that still holds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from mdp_expert_selector.control.config import InputConfig
from mdp_expert_selector.control.copies import Echoes
from mdp_expert_selector.control.learner import RECENT
from mdp_expert_selector.control.trust import Doubt, Trust
from mdp_expert_selector.nodes.selector.inputs import Inputs
from mdp_expert_selector.nodes.selector.source import Channel, Receiver, Source, channel_of
from mdp_expert_selector.nodes.selector.value_reader import ValueReader

WARNING_SECONDS = 60.0  # a warning ends after this, since the user may have allowed for its cause
CURE = "Check its sensor, or choose another field"
CURES = {
    Doubt.SILENT: "Restart its node. If it pauses by design, publish it only when it changes",
    Doubt.DISPUTED: "Give each publisher a topic of its own",
}


@dataclass(frozen=True, kw_only=True)
class ListenOptions:
    """How an input is listened to. `Source` explains most of these."""

    channels: Callable[[Sequence[Any]], Collection[Channel]]
    depth: int
    trust: Trust
    is_optional: bool = False
    is_urgent: bool = False


class InputTopic:
    """A subclass says what its field must be, and what becomes of its values."""

    def __init__(
        self, inputs: Inputs, config: InputConfig, options: ListenOptions, now: Callable[[], float]
    ) -> None:
        self.reader: ValueReader | None = None
        self.trust = options.trust
        self.doubt: Doubt | None = Doubt.GONE
        self._label, self._now, self._echoes = config.label, now, Echoes()
        self._has_echoes, self._may_pause = True, config.is_feedback
        self._latest: tuple[bytes | None, Any] = (None, None)
        self._faulted_at = self._warned_at = float("-inf")
        self.source = Source(
            inputs,
            config.label,
            config.topic,
            config.type,
            self._prepare,
            options.channels,
            options.depth,
            options.is_optional,
            options.is_urgent,
            self._published_by,
        )
        self.sources = [self.source]

    def tick(self) -> None:
        """Call it often, since silence has no callback."""
        if (doubt := self.trust.doubt(self._now())) is not self.doubt:
            self.doubt = doubt
            self._on_doubt()

    def faults(self) -> list[str]:
        """What keeps the input from working, each with advice on how to fix it."""
        texts, reader, now = [], self.reader, self._now()
        if self.doubt in CURES and not (self.doubt is Doubt.SILENT and self._may_pause):
            texts.append(f"{self._label} {self.doubt.value}. {CURES[self.doubt]}")
        if reader and (self.doubt is Doubt.UNUSABLE or now < self._faulted_at + RECENT):
            texts.append(f"{self._label} {Doubt.UNUSABLE.value}: {reader.fault}. {CURE}")
        return texts

    def warnings(self) -> list[str]:
        if not self.reader or not self.reader.warning:
            return []
        self._warned_at = self._now() if self._warned_at < 0 else self._warned_at
        text = f"{self._label}: {self.reader.warning}. Scale its weight or its limits to match"
        return [text] if self._now() < self._warned_at + WARNING_SECONDS else []

    def _make_reader(self, kind: str) -> ValueReader:
        raise NotImplementedError

    def _on_message(self, value: Any, channel: Channel, data: bytes, is_new: bool) -> None:
        """`is_new` is false for a copy that another channel has brought already."""
        raise NotImplementedError

    def _on_doubt(self) -> None:
        """`doubt` has changed, or the value has become void."""

    def _on_subscription(self, channel: Channel) -> None:
        """Called just before a subscription is made on this channel."""

    def _prepare(self, kind: str) -> Receiver:
        self.reader = self._make_reader(kind)
        return partial(self._receiver, self.reader.read)

    def _receiver(self, read: Callable[[bytes], Any], channel: Channel) -> Callable[[bytes], None]:
        self._on_subscription(channel)
        return partial(self._receive, read, channel)

    def _receive(self, read: Callable[[bytes], Any], channel: Channel, data: bytes) -> None:
        if data != self._latest[0]:
            self._latest = (data, read(data))
        value, now = self._latest[1], self._now()
        if is_new := not self._has_echoes or self._echoes.is_new(data, channel, now):
            self.tick()  # Notice a timeout before this message, even though the message ends it.
            self.trust.heard(value, now, self.reader and self.reader.untested)
            self.tick()
        if value is None:
            self._faulted_at = now
        self._on_message(value, channel, data, is_new)

    def _published_by(self, publishers: Sequence[Any], subscriptions: int) -> bool:
        self._has_echoes = subscriptions > 1
        ids = {bytes(publisher.endpoint_gid) for publisher in publishers}
        latched = sum([channel_of(publisher).latched for publisher in publishers])
        if is_void := self.trust.published_by(ids, latched, self._now()):
            self.doubt, self._echoes = Doubt.GONE, Echoes()
            self._on_doubt()
        return is_void
