"""Inputs that forbid something while engaged, such as an emergency stop or a joystick."""

from __future__ import annotations

import math
from collections.abc import Hashable

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import LockConfig
from mdp_expert_selector.control.copies import COPY_WINDOW

RELEASE_DELAY = 0.1  # seconds; a latched history may end in true just after a false
DISCOVERY = 5.0  # seconds that DDS may need to connect us and deliver a latched message


class FlagLock:
    """A true or false, as in twist_mux: engaged while true and, if it has a timeout, while silent.

    To hear every kind of publisher the node subscribes several times, and copies of a message
    arrive on those channels in any order. So a false releases its own channel. It releases another
    channel only if the true there is too old to be a newer message that overtook the false.

    Args:
        was_engaged: Whether it may have been true when the selector last ran.
    """

    def __init__(self, config: LockConfig, clock: Clock, was_engaged: bool) -> None:
        self.is_heard = False
        self._clock, self._optional = clock, config.optional
        self._timeout = config.timeout or math.inf
        self._is_published = False
        self._pressed_at: dict[Hashable, float] = {"before": -math.inf} if was_engaged else {}
        self._opens = -math.inf
        self._expires = -math.inf if config.timeout else math.inf
        self._awaited_until = DISCOVERY

    @property
    def is_pressed(self) -> bool:
        """Whether the lock's latest message was true."""
        return bool(self._pressed_at)

    def heard(self, engaged: bool, channel: Hashable) -> None:
        now = self._clock.now
        was_open = self.is_heard and not self._pressed_at and now < self._expires
        was_open |= self.engaged_because() is None and not self.is_awaited()
        self.is_heard = self._is_published = True
        self._expires, self._awaited_until = now + self._timeout, -math.inf
        if engaged:
            self._pressed_at[channel] = now
        elif not was_open:
            self._opens = now + RELEASE_DELAY
            self._pressed_at = {
                other: since
                for other, since in self._pressed_at.items()
                if other != channel and now - since < COPY_WINDOW
            }

    def set_published(self, published: bool) -> None:
        if published and not self._is_published:
            if not self._optional:
                self._awaited_until = self._clock.steady + DISCOVERY
            # The lock was open, and its new publisher has not sent anything yet.
            elif not self.is_awaited():
                self._expires = self._clock.now + self._timeout
        self._is_published = published

    def expire(self) -> None:
        """After a jump in time, treat the latest message as timed out, if there is a timeout."""
        if self._timeout < math.inf:
            self._expires = -math.inf

    def engaged_because(self) -> str | None:
        """None while the lock is open. Otherwise the reason, or "" if it is simply engaged."""
        if self._pressed_at:
            return "" if self.is_heard else "it has not been heard to open since before the start"
        if not self._is_published and not self._optional:
            return "nobody publishes it, and it is not optional"
        if self._is_published and self._clock.now >= self._expires:
            return "it is silent"
        return "" if self._clock.now < self._opens else None

    def is_awaited(self) -> bool:
        return self._clock.steady < self._awaited_until

    def engages_at(self) -> float:
        """The time at which the lock will engage if no further message comes."""
        return self._expires if self._clock.now < self._expires else math.inf


class ActivityLock:
    """A lock that is engaged for the timeout after each message, such as a joystick's twist."""

    is_pressed = False

    def __init__(self, config: LockConfig, clock: Clock) -> None:
        self.is_heard = False
        self._clock, self._timeout = clock, config.timeout
        self._opens = -math.inf

    def heard(self, engaged: bool, channel: Hashable) -> None:
        self.is_heard, self._opens = True, self._clock.now + self._timeout

    def set_published(self, published: bool) -> None:
        """A joystick that is switched off locks nothing."""

    def expire(self) -> None:
        """After a jump in time it stays engaged for longer, which is safe."""

    def engaged_because(self) -> str | None:
        return "" if self._clock.now < self._opens else None

    def is_awaited(self) -> bool:
        return not self.is_heard and self._clock.steady < DISCOVERY

    def engages_at(self) -> float:
        return math.inf
