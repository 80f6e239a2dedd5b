"""Reading sensor messages just after a command has gone out, so that they delay no command."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable

PATIENCE = 0.015  # seconds; if commands are further apart than this, nothing waits for them

Receive = Callable[[bytes], None]


class Postponed:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Receive, bytes]] = deque()
        self._last_command = self._expected_until = -math.inf

    def receive(self, receive: Receive, data: bytes) -> None:
        self._waiting.append((receive, data))
        self.catch_up_if_overdue()

    def after_command(self) -> None:
        now = time.monotonic()
        self._expected_until = now + PATIENCE if now < self._last_command + PATIENCE else -math.inf
        self._last_command = now
        self.catch_up()

    def catch_up_if_overdue(self) -> None:
        """The watchdog calls it too, in case the commands have ceased."""
        if time.monotonic() > self._expected_until:
            self.catch_up()

    def catch_up(self) -> None:
        while self._waiting:
            receive, data = self._waiting.popleft()
            receive(data)
