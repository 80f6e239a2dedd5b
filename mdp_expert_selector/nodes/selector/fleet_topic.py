"""Exchanging evidence with other selectors on one topic, with no server."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from std_msgs.msg import String

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import FleetConfig
from mdp_expert_selector.control.inbox import Inbox
from mdp_expert_selector.control.keeper import CheckpointKeeper
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.nodes.common.base import BaseNode, IsGoodTime, qos
from mdp_expert_selector.record.background import Background
from mdp_expert_selector.record.bulletin import Bulletin, write_bulletin
from mdp_expert_selector.record.checkpoint import Checkpoint
from mdp_expert_selector.selection import Selector

BANDWIDTH = 50_000  # bytes per second; a large fleet speaks less often, so that each receives this
WORK_PERIOD = 0.02
CATCHING_UP = 15.0  # seconds in which we also ask for what the others have latched
QUEUE = 1000
TEXT = 8  # the offset of the text in a serialized String
MISSED_BULLETINS = 3  # after these, a peer's mistake is no longer reported


class FleetTopic:
    def __init__(
        self,
        node: BaseNode,
        config: FleetConfig,
        keeper: CheckpointKeeper,
        clock: Clock,
        merge: Callable[[str, Json], None],
        is_good_time: IsGoodTime,
    ) -> None:
        self._node, self._keeper, header = node, keeper, keeper.header
        self._own = Bulletin(
            header.robot, uuid.uuid4().hex[:12], time.time(), 0, header.meaning, {}
        )
        self.inbox = Inbox(self._own, clock, merge)
        self._least_period = self._period = config.period
        self._sent_at = -config.period
        self._writing: Background[bytes] | None = None
        self._publisher = node.advertise(String, config.topic, depth=1, latched=True)
        # A latched subscription hears no volatile publisher. Keeping both would double the load.
        self._history, _ = (
            node.listen(String, config.topic, self._hear, qos(QUEUE, True, latched), raw=True)
            for latched in (True, False)
        )
        node.every(WORK_PERIOD, self._work, is_good_time)

    def problems(self) -> list[Problem]:
        return self.inbox.problems(MISSED_BULLETINS * self._period)

    def _hear(self, data: bytes) -> None:
        self.inbox.receive(data[TEXT:].rstrip(b"\0"))

    def _work(self) -> None:
        """Do one small job per call, so that no command waits long."""
        now = self._node.uptime()
        if self._node.is_ending:
            return
        if self._history and now > CATCHING_UP:
            self._node.destroy_subscription(self._history)
            self._history = None
        elif self._writing and self._writing.is_done:
            self._publish(self._writing.result)
        elif not self._writing and now >= self._sent_at + self._period:
            self._sent_at, self._own = now, replace(self._own, number=self._own.number + 1)
            self._writing = Background(
                partial(_write, self._own, self._keeper.header, self._keeper.own.copy())
            )
        else:
            self.inbox.take_one()

    def _publish(self, text: bytes | None) -> None:
        self._writing = None
        if text:
            self._publisher.publish(String(data=text.decode()))
            robots = self._node.count_publishers(self._publisher.topic_name)
            self._period = max(self._least_period, (robots - 1) * len(text) / BANDWIDTH)


def _write(bulletin: Bulletin, header: Checkpoint, selector: Selector) -> bytes:
    evidence = {**selector.evidence(), "history": header.history}
    return write_bulletin(replace(bulletin, meaning=header.meaning, evidence=evidence))
