"""Hearing one term of the reward, each mode with the QoS that it needs."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from mdp_expert_selector.control.config import SelectorConfig, TermConfig
from mdp_expert_selector.control.copies import Copies
from mdp_expert_selector.control.meters import Changes, Edges
from mdp_expert_selector.control.trust import Doubt, Trust
from mdp_expert_selector.nodes.selector.input_topic import InputTopic, ListenOptions
from mdp_expert_selector.nodes.selector.inputs import REWARD_QUEUE, Inputs
from mdp_expert_selector.nodes.selector.readers import episode_end_reader, term_reader
from mdp_expert_selector.nodes.selector.source import Channel, one_for_all
from mdp_expert_selector.nodes.selector.value_reader import ValueReader

SILENCE = 1.5  # seconds; a switch that is published all the time has been heard by then
HISTORY = 0.05  # seconds within which all that a latched publisher has kept arrives


class TermTopic(InputTopic):
    """Hands on each amount that counts, and whether it is an event."""

    def __init__(
        self,
        inputs: Inputs,
        config: SelectorConfig,
        term: TermConfig,
        now: Callable[[], float],
        on_value: Callable[[float, bool], None],
        on_episode_end: Callable[[], None] = lambda: None,
    ) -> None:
        self._term, self._on_value, self._on_episode_end = term, on_value, on_episode_end
        has_flags = config.episodic and config.reward.ends_episodes
        self._ends_episode = episode_end_reader() if has_flags else None
        # A lost sample is soon replaced, and a resent one might be credited to another expert.
        self._must_not_lose = not term.is_level or config.episodic
        self._copies, self._changes, self._history_ends = Copies(), Changes(), math.inf
        self._edges: dict[Channel, tuple[Edges, float]] = {}
        # Samples go by reward.timeout. They and events may well come from several publishers.
        trust = Trust(
            is_switch=term.mode in ("edges", "events"),
            has_timeout=term.is_level or (config.episodic and term.mode == "events"),
            may_differ=term.mode in ("samples", "events"),
        )
        is_optional = bool(config.episode.action) and not config.reward.is_per_second
        options = ListenOptions(
            channels=self._channels, depth=REWARD_QUEUE, trust=trust, is_optional=is_optional
        )
        super().__init__(inputs, term, options, now)

    @property
    def is_there(self) -> bool:
        """Whether the term's source works, so that silence means that nothing has happened."""
        if self._term.is_level or (self._term.mode, self.doubt) == ("edges", Doubt.DISPUTED):
            return self.doubt is not Doubt.GONE
        return self.doubt is None

    def _channels(self, publishers: Sequence[Any]) -> set[Channel]:
        if self._term.mode == "changes":  # A latched counter tells where it stands.
            return one_for_all(publishers)
        return {Channel(), Channel(reliable=self._must_not_lose)}

    def _make_reader(self, kind: str) -> ValueReader:
        reader = term_reader(self._term, kind)
        bits = re.fullmatch(r"u?int(\d+)", reader.kind.replace("octet", "uint8"))
        self._changes = Changes(int(bits[1]) if bits else 0)
        return reader

    def _on_subscription(self, channel: Channel) -> None:
        self._edges[channel] = (Edges(), time.monotonic())
        self._history_ends = math.inf if channel.latched else -math.inf

    def _on_doubt(self) -> None:
        self._changes.forget()
        if self.doubt is None and not self.trust.value:
            for edges, _ in self._edges.values():
                edges.release()

    def _on_message(self, value: Any, channel: Channel, data: bytes, is_new: bool) -> None:
        number = math.nan if value is None else float(value)
        if self._term.mode == "edges":
            self._hear_switch(number, channel)
        elif self._term.mode == "changes":
            self._hear_counter(number)
        elif not self._must_not_lose or self._copies.is_new(data, channel.reliable):
            self._on_value(number, not self._term.is_level)
            if self._ends_episode and self._ends_episode(data):
                self._on_episode_end()

    def _hear_switch(self, value: float, channel: Channel) -> None:
        """Each channel finds its own edges, since only within one are the messages in order."""
        edges, since = self._edges[channel]
        if time.monotonic() > since + SILENCE:
            edges.take_as_released()
        # Of several switches on one topic, one that is pressed is enough.
        count = edges.count(1.0 if self.doubt is Doubt.DISPUTED else value, self._now())
        if count and self._copies.is_new(str(count).encode(), channel.reliable):
            self._on_value(count, True)

    def _hear_counter(self, value: float) -> None:
        now = time.monotonic()
        self._history_ends = min(self._history_ends, now + HISTORY)
        if now < self._history_ends or self.doubt is Doubt.DISPUTED:
            self._changes.start_at(value)
        elif rise := self._changes.count(value):
            self._on_value(rise, self._changes.counts_events)
