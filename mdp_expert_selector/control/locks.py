"""Inputs that forbid driving, such as an emergency stop or a joystick."""

from __future__ import annotations

import math
from collections.abc import Hashable

RELEASE_DELAY = 0.1  # a latched history may end in true just after a false
COPY_WINDOW = 0.25


class FlagLock:
    """A Bool, as in twist_mux: engaged while true and, if it has a timeout, while silent.

    To hear every kind of publisher the node subscribes several times, and copies of a message
    arrive on those channels in any order. So a false releases its own channel, and the others only
    if their true is too old to be a later message that overtook it.
    """

    def __init__(self, timeout: float) -> None:
        self.is_heard = False
        self._timeout = timeout or math.inf
        self._engaged_at: dict[Hashable, float] = {}
        self._opens = -math.inf
        self._expires = -math.inf if timeout else math.inf

    def heard(self, now: float, engaged: bool = True, channel: Hashable = None) -> None:
        was_open = self.is_heard and not self._engaged_at and now < self._expires
        self.is_heard, self._expires = True, now + self._timeout
        if engaged:
            self._engaged_at[channel] = now
        elif not was_open:
            self._opens = now + RELEASE_DELAY
            self._engaged_at = {
                other: since
                for other, since in self._engaged_at.items()
                if other != channel and now - since < COPY_WINDOW
            }

    def engaged(self, now: float) -> bool:
        return bool(self._engaged_at) or not self._opens <= now < self._expires

    def engages_at(self) -> float:
        """When it will engage if nothing more is heard."""
        return self._expires


class ActivityLock:
    """Any other message, such as a joystick's twist: engaged for the timeout after each one."""

    def __init__(self, timeout: float) -> None:
        self.is_heard = False
        self._timeout = timeout
        self._opens = -math.inf

    def heard(self, now: float, engaged: bool = True, channel: Hashable = None) -> None:
        self.is_heard, self._opens = True, now + self._timeout

    def engaged(self, now: float) -> bool:
        return now < self._opens

    def engages_at(self) -> float:
        return math.inf


BOOL = "std_msgs/msg/Bool"


def make_lock(message_type: str, timeout: float) -> FlagLock | ActivityLock:
    return FlagLock(timeout) if message_type == BOOL else ActivityLock(timeout)
