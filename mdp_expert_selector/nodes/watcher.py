"""A hidden node that finds selectors, and keeps the latest `~/status` of each."""

from __future__ import annotations

import os
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from mdp_expert_selector.control.status import STATUS_NAME, read_status
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.nodes.common.base import BaseNode, qos

SEARCH_PERIOD = 0.25
SUFFIX, TYPE = "/status", "diagnostic_msgs/msg/DiagnosticArray"


class Watcher(BaseNode):
    """`within` is a namespace, or the full name of a node.

    The node ends after `seconds`. If it has heard no selector, it waits up to `patience` for one.
    """

    def __init__(self, within: str, seconds: float, patience: float) -> None:
        super().__init__(f"_watch_{os.getpid()}")
        self._prefix, self._seconds = within.rstrip("/") + "/", seconds
        self._patience = max(seconds, patience)
        self._topics: set[str] = set()
        self._heard: dict[str, tuple[float, Json]] = {}
        self.every(SEARCH_PERIOD, self._search)

    def selectors(self) -> dict[str, Json]:
        """The latest status of each selector, by name. `age` is that status's age in seconds."""
        now = time.monotonic()
        return {name: {**own, "age": now - then} for name, (then, own) in self._heard.items()}

    def _search(self) -> None:
        for topic, types in self.get_topic_names_and_types():
            is_wanted = (
                topic.startswith(self._prefix) and topic.endswith(SUFFIX) and types == [TYPE]
            )
            if is_wanted and topic not in self._topics:
                self._topics.add(topic)
                self.listen(DiagnosticArray, topic, partial(self._hear, topic), qos(1))
        self.finished = self.uptime() >= (self._seconds if self._heard else self._patience)

    def _hear(self, topic: str, report: Any) -> None:
        for status in report.status:
            figures = read_status({pair.key: pair.value for pair in status.values})
            if status.name == STATUS_NAME and figures:
                figures["problems"] = "" if status.level == DiagnosticStatus.OK else status.message
                self._heard[topic.removesuffix(SUFFIX)] = (time.monotonic(), figures)
