"""Episodes and their returns, from the goal status of any ROS action server."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple


class Status(IntEnum):
    """The values of action_msgs/GoalStatus that matter here."""

    ACCEPTED = 1
    EXECUTING = 2
    CANCELING = 3
    SUCCEEDED = 4
    CANCELED = 5
    ABORTED = 6


class Goal(NamedTuple):
    id: bytes
    accepted_at: float
    """Seconds after our start-up; negative for a goal from before."""
    status: int


class Began(NamedTuple):
    """A goal began. One that was still running is preempted, and has no return."""


class Ended(NamedTuple):
    goal_return: float | None
    """None if the goal was cancelled, which says nothing of the expert."""


class GoalTracker:
    """Follows the newest goal. Success after t seconds returns T / (T + t); failure returns 0."""

    def __init__(self, time_scale: float) -> None:
        self._time_scale = time_scale
        self._known: set[bytes] | None = None
        self._current: bytes | None = None
        self._began = 0.0
        self._cancelling = False

    def update(self, goals: Sequence[Goal], now: float) -> Iterator[Began | Ended]:
        """Take a status message, which lists all of the server's recent goals."""
        if self._known is None:  # the first may be latched, and tell of goals from before our time
            self._known = {goal.id for goal in goals if goal.accepted_at < 0}
        running = (Status.ACCEPTED, Status.EXECUTING)
        new = [goal for goal in goals if goal.id not in self._known and goal.status in running]
        self._known = {goal.id for goal in goals}
        status = next((goal.status for goal in goals if goal.id == self._current), None)
        self._cancelling |= status in (Status.CANCELING, Status.CANCELED)
        # Servers report a preempted goal as aborted, so an abort beside a new goal is no failure.
        if status == Status.SUCCEEDED or (status in (Status.CANCELED, Status.ABORTED) and not new):
            self._current = None
            if status == Status.SUCCEEDED:
                yield Ended(self._time_scale / (self._time_scale + now - self._began))
            else:
                yield Ended(None if self._cancelling else 0.0)
        if new:
            self._current = max(new, key=lambda goal: goal.accepted_at).id
            self._began, self._cancelling = now, False
            yield Began()
