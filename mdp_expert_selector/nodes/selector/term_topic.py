"""Hearing one term of the reward, each mode with the QoS that it needs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mdp_expert_selector.control.config import SelectorConfig, TermConfig
from mdp_expert_selector.control.copies import Copies
from mdp_expert_selector.control.meters import Changes, Edges
from mdp_expert_selector.nodes.selector.inputs import REWARD_QUEUE, Inputs
from mdp_expert_selector.nodes.selector.readers import episode_end_reader, term_reader
from mdp_expert_selector.nodes.selector.source import Channel, Receiver, Source, one_for_all

SILENCE = 1.5  # seconds; a switch that is published all the time has been heard by then
HISTORY = 0.05  # seconds within which all that a latched publisher has kept arrives


class TermTopic:
    """Hands on each amount that counts, and whether it is an event."""

    def __init__(
        self,
        inputs: Inputs,
        config: SelectorConfig,
        term: TermConfig,
        on_value: Callable[[float, bool], None],
        on_episode_end: Callable[[], None] = lambda: None,
    ) -> None:
        self.reading = math.nan
        """The latest, as it was published."""
        self._term, self._on_value, self._on_episode_end = term, on_value, on_episode_end
        has_flags = config.episodic and config.reward.ends_episodes
        self._ends_episode = episode_end_reader() if has_flags else None
        # A lost sample is soon replaced, and a resent one might be credited to another expert.
        self._must_not_lose = not term.is_level or config.episodic
        self._copies, self._history_ends = Copies(), math.inf
        is_optional = bool(config.episode.action) and not config.reward.is_per_second
        self.source = Source(
            inputs,
            term.label,
            term.topic,
            term.type,
            self._prepare,
            self._channels,
            REWARD_QUEUE,
            is_optional,
        )

    def _channels(self, publishers: Sequence[Any]) -> set[Channel]:
        if self._term.mode == "changes":  # A latched counter tells where it stands.
            return one_for_all(publishers)
        return {Channel(), Channel(reliable=self._must_not_lose)}

    def _prepare(self, kind: str) -> Receiver:
        self._read, bits = term_reader(self._term, kind)
        self._changes = Changes(bits)
        return self._receiver

    def _receiver(self, channel: Channel) -> Callable[[bytes], None]:
        if self._term.mode == "edges":
            return partial(self._hear_flag, channel, Edges(), time.monotonic())
        if self._term.mode == "changes":
            self._history_ends = math.inf if channel.latched else -math.inf
            return self._hear_counter
        return partial(self._hear_value, channel)

    def _hear_value(self, channel: Channel, data: bytes) -> None:
        if self._must_not_lose and not self._copies.is_new(data, channel.reliable):
            return
        self.reading = self._read(data)
        self._on_value(self.reading, not self._term.is_level)
        if self._ends_episode and self._ends_episode(data):
            self._on_episode_end()

    def _hear_flag(self, channel: Channel, edges: Edges, since: float, data: bytes) -> None:
        """Each channel finds its own edges, since only within one are the messages in order."""
        self.reading = self._read(data)
        if time.monotonic() > since + SILENCE:
            edges.take_as_released()
        count = edges.count(self.reading)
        if count and self._copies.is_new(str(count).encode(), channel.reliable):
            self._on_value(count, True)

    def _hear_counter(self, data: bytes) -> None:
        self.reading, now = self._read(data), time.monotonic()
        self._history_ends = min(self._history_ends, now + HISTORY)
        if now < self._history_ends:
            self._changes.start_at(self.reading)
        elif rise := self._changes.count(self.reading):
            self._on_value(rise, self._changes.counts_events)
