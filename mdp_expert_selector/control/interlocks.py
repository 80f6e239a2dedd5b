"""Every reason that no expert may drive, and what else the locks forbid."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Literal

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.locks import ActivityLock, FlagLock
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.writer import RecordWriter


class Interlocks:
    """Checks the locks, the observation and the clock. Results date from the last `settle`."""

    def __init__(
        self, config: SelectorConfig, clock: Clock, record: RecordWriter, engaged: Collection[str]
    ) -> None:
        self.locks: dict[str, FlagLock | ActivityLock] = {
            name: FlagLock(lock, clock, name in engaged)
            if lock.is_flag
            else ActivityLock(lock, clock)
            for name, lock in config.lock.items()
        }
        self.unreadable: Collection[str] = ()
        self.is_closed = False
        self.blockers: list[str] = []
        """The reasons that no expert may drive. Experts drive only while this is empty."""
        self.operator = ""
        """The forwarding lock, such as a joystick, whose messages now drive the robot."""
        self.in_effect: frozenset[str] = frozenset()
        """The locks that are engaged, or may be."""
        self._engaged: set[str] = set()
        self._absent: set[Cause] = set()
        self._configs = config.lock
        self._clock, self._record = clock, record
        self._needs_clock = config.action.forwards
        self._observation = config.observation
        self._observation_expires = math.inf
        self.expire()

    @property
    def is_locked(self) -> bool:
        """Whether someone else may be moving the robot."""
        return any(self._configs[name].takes_the_wheel for name in self._engaged)

    def allow(self, what: Literal["trials", "learning"]) -> bool:
        return not any(self._configs[name].effect == f"no_{what}" for name in self.in_effect)

    def observed(self) -> None:
        self._observation_expires = self._clock.now + self._observation.timeout

    def expire(self) -> None:
        """Trust nothing that has a timeout until it is heard again."""
        if self._observation.type:
            self._observation_expires = -math.inf
        for lock in self.locks.values():
            lock.expire()

    def deadline(self) -> float:
        """When a blocker will appear if nothing more is heard."""
        ends = [self._observation_expires, *(lock.engages_at() for lock in self.locks.values())]
        return min([end for end in ends if end > self._clock.now], default=math.inf)

    def settle(self) -> None:
        blockers, in_effect, self.operator = [], [], ""
        if self._stops(Cause.STALLED_CLOCK, self._needs_clock and self._clock.is_stalled):
            blockers.append("no timeout works without /clock")
        if self.is_closed:
            blockers.append("shutting down")
        for name, config in self._configs.items():
            if not (why := self._in_effect_because(name)):
                continue
            in_effect.append(name)
            if config.forwards and name in self._engaged and not blockers:
                self.operator = name
            if config.takes_the_wheel:
                blockers.append(why)
        # This comes last, so that an operator can still drive while the observation is stale.
        if self._stops(Cause.STALE_OBSERVATION, self._clock.now >= self._observation_expires):
            blockers.append("the observation is stale")
        self.blockers, self.in_effect = blockers, frozenset(in_effect)

    def _stops(self, cause: Cause, holds: bool) -> bool:
        """Returns `holds`. Records a stop when the cause appears, but not at start-up."""
        if holds and cause in self._absent:
            self._record.note(What.STOP, cause=cause)
        (self._absent.discard if holds else self._absent.add)(cause)
        return holds

    def _in_effect_because(self, name: str) -> str:
        lock = self.locks[name]
        why = lock.engaged_because()
        if name in self.unreadable and isinstance(lock, FlagLock):
            why = ""
        if (why is not None) != (name in self._engaged):
            self._engaged ^= {name}
            self._record.note(What.UNLOCK if why is None else What.LOCK, name)
        if name in self.unreadable:
            return f"lock.{name} cannot be read"
        if why is not None:
            return f"lock {name} is engaged" + (f": {why}" if why else "")
        return f"waiting to hear lock {name}" if lock.is_awaited() else ""
