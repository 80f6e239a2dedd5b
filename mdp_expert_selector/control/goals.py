"""Episodes and their returns, from the goal status of any ROS action server."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from mdp_expert_selector.record.events import Cause


class Status(IntEnum):
    """The values of action_msgs/GoalStatus that matter here."""

    ACCEPTED = 1
    EXECUTING = 2
    CANCELING = 3
    SUCCEEDED = 4
    CANCELED = 5
    ABORTED = 6


UNFINISHED = (Status.ACCEPTED, Status.EXECUTING, Status.CANCELING)


class Goal(NamedTuple):
    id: bytes
    accepted_at: float
    """Seconds after our start-up; negative for a goal from before."""
    status: int


class Arrived(NamedTuple):
    """The server has a new goal, which may have to wait for the one in progress."""


class Began(NamedTuple):
    is_from_before: bool


class Ended(NamedTuple):
    goal_return: float
    unfair_cause: Cause | None = None
    """Why the result must not be held against the expert, or None if it counts."""


class GoalTracker:
    """Follows one goal at a time. Success after t seconds returns T / (T + t); failure returns 0.

    A server that accepts a preemption aborts the old goal, and one that refuses it aborts the new.
    So a new goal is not followed until one of the two has ended.
    """

    def __init__(self, time_scale: float) -> None:
        self._time_scale = time_scale
        self._known: set[bytes] = set()
        self._waiting: dict[bytes, float | None] = {}  # since when; None for before our start-up
        self._current: bytes | None = None
        self._began = 0.0
        self._cancelling = False

    def update(self, goals: Sequence[Goal], now: float) -> Iterator[Arrived | Began | Ended]:
        """Take a status message, which lists all of the server's recent goals."""
        statuses = {goal.id: goal.status for goal in goals}
        for goal in sorted(goals, key=lambda goal: goal.accepted_at):
            if goal.id not in self._known and goal.status in UNFINISHED:
                # Only the first message can be latched. Later stamps may be of another clock.
                is_from_before = not self._known and goal.accepted_at < 0
                self._waiting[goal.id] = None if is_from_before else now
                yield Arrived()
        self._known = set(statuses)
        if self._current is not None:
            status = statuses.get(self._current)
            self._cancelling |= status in (Status.CANCELING, Status.CANCELED)
            if status not in UNFINISHED:
                self._current = None
                successors = [statuses.get(goal, Status.ABORTED) for goal in self._waiting]
                yield self._outcome(status, set(successors) - {Status.ABORTED}, now)
        self._waiting = {
            g: since for g, since in self._waiting.items() if statuses.get(g) in UNFINISHED
        }
        if self._current is None and self._waiting:
            self._current = next(iter(self._waiting))
            since = self._waiting.pop(self._current)
            self._began = now if since is None else since
            self._cancelling = statuses[self._current] == Status.CANCELING
            yield Began(is_from_before=since is None)

    def _outcome(self, status: int | None, successors: set[int], now: float) -> Ended:
        if status == Status.SUCCEEDED:
            return Ended(self._time_scale / (self._time_scale + now - self._began))
        if status is None:  # the server has restarted
            return Ended(0.0, Cause.END_UNSEEN)
        if self._cancelling:
            return Ended(0.0, Cause.CANCELLED)
        return Ended(0.0, Cause.PREEMPTED if successors else None)
