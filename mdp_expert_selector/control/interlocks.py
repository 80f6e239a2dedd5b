"""Every reason that nobody may drive."""

from __future__ import annotations

import math
from collections.abc import Collection

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.locks import ActivityLock, FlagLock
from mdp_expert_selector.record.events import What
from mdp_expert_selector.record.writer import RecordWriter


class Interlocks:
    """The locks, the observation, the clock, and holds that only the node can see."""

    def __init__(
        self, config: SelectorConfig, clock: Clock, record: RecordWriter, engaged: Collection[str]
    ) -> None:
        self.locks: dict[str, FlagLock | ActivityLock] = {
            name: FlagLock(lock, clock, name in engaged)
            if lock.is_flag
            else ActivityLock(lock, clock)
            for name, lock in config.lock.items()
        }
        self.holds: list[str] = []
        self.is_closed = False
        self.blockers: list[str] = []
        """As of the last `settle`. Nobody drives unless it is empty."""
        self.engaged: set[str] = set()
        self._clock, self._record = clock, record
        self._needs_clock = config.action.forwards
        self._observation = config.observation
        self._observation_expires = math.inf
        self.expire()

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
        self.blockers = list(self.holds)
        for name, lock in self.locks.items():
            why = lock.engaged_because()
            if why is not None:
                self.blockers.append(f"lock {name} is engaged" + (f": {why}" if why else ""))
            elif lock.is_awaited():
                self.blockers.append(f"waiting to hear lock {name}")
            if (why is not None) != (name in self.engaged):
                self.engaged ^= {name}
                self._record.note(What.UNLOCK if why is None else What.LOCK, name)
        if self._clock.now >= self._observation_expires:
            self.blockers.append("the observation is stale")
        if self._needs_clock and self._clock.is_stalled:
            self.blockers.append("no timeout works without /clock")
        if self.is_closed:
            self.blockers.append("shutting down")
