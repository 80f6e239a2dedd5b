"""A small stand-in for `ros2 bag record`, for machines that lack it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mdp_expert_selector.bags.storage import Topic
from mdp_expert_selector.bags.writer import BagWriter, offered_qos
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.configs import read_recorder
from mdp_expert_selector.nodes.common.health import Health
from mdp_expert_selector.nodes.common.messages import definition, message_type

QUEUE = 10_000
FLUSH_PERIOD = 0.25  # seconds of messages that a kill may lose; each flush costs a chunk's overhead


class RecorderNode(BaseNode):
    LINGER = 0.6  # the other nodes get the signal when we do, and then send their last messages

    def __init__(self, **options: Any) -> None:
        super().__init__("recorder", **options)
        config = self.declare(read_recorder)
        if not config.bag:
            raise InputError("set the parameter 'bag' to the folder to make")
        self._wanted = {self.full_topic(topic): topic for topic in config.topics}
        """By full name, each topic as the user gave it. A full name would be remapped twice."""
        self._handled: set[str] = set()
        self._folder = Path(config.bag).expanduser()
        self._failure = ""
        try:
            self._bag = BagWriter(self._folder, config.storage)
        except OSError as error:
            raise InputError(f"cannot make the bag {self._folder}: {error.strerror}") from None
        self._health = Health(self)
        self.every(0.1, self._discover)
        self.every(FLUSH_PERIOD, self._flush)
        self.every(1.0, self._report)

    def close(self) -> None:
        with self._writing():
            self._bag.close()
        if self._failure:
            raise InputError(self._failure)

    def _discover(self) -> None:
        for topic, _ in self.get_topic_names_and_types():
            if topic in self._handled or not self._is_wanted(topic):
                continue
            if publishers := self.publishers_on(topic):
                self._handled.add(topic)
                try:
                    self._subscribe(topic, publishers)
                except InputError as error:
                    self.get_logger().warning(f"not recording {topic}: {error}")

    def _is_wanted(self, topic: str) -> bool:
        if self._wanted:
            return topic in self._wanted
        return topic == "/diagnostics" or topic.startswith(self.get_namespace().rstrip("/") + "/")

    def _subscribe(self, topic: str, publishers: list[Any]) -> None:
        """Ask for all that the publishers offer, and no more, or they would not match."""
        kind, offers = publishers[0].topic_type, [each.qos_profile for each in publishers]
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        stored = Topic(topic, kind, definition(kind), offered_qos(reliable, latched))
        write, profile = partial(self._write, stored, latched), qos(QUEUE, reliable, latched)
        self.listen(message_type(kind), self._wanted.get(topic, topic), write, profile, raw=True)

    def _write(self, topic: Topic, is_latched: bool, data: bytes) -> None:
        if not self._failure:
            with self._writing():
                self._bag.write(topic, data, time.time_ns())
            if is_latched:  # such as the record, of which every message matters
                self._flush()

    def _flush(self) -> None:
        if not self._failure:
            with self._writing():
                self._bag.flush()

    def _report(self) -> None:
        missing = [
            Problem(f"nothing publishes {topic}") for topic in self._wanted.keys() - self._handled
        ]
        self._health.report(missing, f"recording to {self._folder.name}", {})
        with self._writing():
            self._bag.write_metadata()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = f"cannot write the bag {self._folder}: {error.strerror}"
            self.finished = True
