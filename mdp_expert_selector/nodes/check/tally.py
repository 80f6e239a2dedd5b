"""Subscriptions that count what comes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.selector.inputs import Inputs

BURST = 0.2  # seconds; what comes within this may be the history of a latched topic


@dataclass
class MessageCount:
    count: int = 0
    first: float = 0.0
    last: float = 0.0
    latest: bytes = b""

    @property
    def rate(self) -> float | None:
        """In Hz, if enough has come to tell."""
        return (
            (self.count - 1) / (self.last - self.first) if self.last > self.first + BURST else None
        )


class CountedInputs(Inputs):
    def __init__(self, node: BaseNode, now: Callable[[], float]) -> None:
        super().__init__(node)
        self._now = now
        self._tallies: defaultdict[str, list[MessageCount]] = defaultdict(list)

    def listen(
        self, label: str, topic: str, kind: str, callback: Callable[[Any], None], profile: Any
    ) -> Any:
        self._tallies[label].append(tally := MessageCount())

        def receive(data: bytes) -> None:
            tally.count, tally.last, tally.latest = tally.count + 1, self._now(), data
            tally.first = tally.first or tally.last
            callback(data)

        return super().listen(label, topic, kind, receive, profile)

    def tally(self, label: str) -> MessageCount:
        """The count of the input's subscription that received the most messages."""
        return max(self._tallies[label], key=lambda tally: tally.count, default=MessageCount())
