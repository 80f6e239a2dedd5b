"""What the robot's goals say of who is driving, and of when Nav2 can change its controller.

Nav2's behaviour tree runs each navigation goal by sending goals of its own to `follow_path`: one
for each new path, and one for each new controller. A new controller is handed the latest path from
its start, and looks for the robot only in the first metres of it. So a switch is safe only while
that path is fresh. Under the stock tree, which plans once a second, that is nearly always.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.goals import Arrived, Began, Ended, Goal, GoalTracker
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.record.events import Cause

FRESH = 1.2  # seconds; a little over the stock tree's period
ANSWER = 0.5  # seconds within which the tree passes a new name on
STALE = 15.0  # seconds; the slowest of Nav2's trees that plan by the clock does so within this


class Controller(Enum):
    IDLE = "it has no path to follow"
    FOLLOWING = "it follows one"
    FAILED = "it gave up, so what the tree does next is its doing"


class Navigation:
    def __init__(self, config: SelectorConfig, clock: Clock) -> None:
        self.has_controller_server = False
        """Whether anything publishes the goals of `follow_path`."""
        self._clock, self._is_during = clock, bool(config.reward.during)
        self._goals, self._paths = (GoalTracker(config.episode.time_scale) for _ in range(2))
        self._is_running = self._has_followed = self._has_failed = False
        self._controller = Controller.IDLE
        self._planned_at, self._replans = -math.inf, True
        self._named_at: deque[float] = deque(maxlen=10)
        self._has_bans = config.has_not_in or any(lock.experts for lock in config.lock.values())
        self._is_episodic = config.episodic

    @property
    def is_scored(self) -> bool:
        """Whether a controller is responsible for what the robot earns now."""
        is_driven = self._controller is not Controller.IDLE or not self.has_controller_server
        return not self._is_during or (self._is_running and is_driven)

    @property
    def is_following(self) -> bool:
        return self._controller is Controller.FOLLOWING

    @property
    def may_switch(self) -> bool:
        if self._controller is Controller.IDLE or not self.has_controller_server:
            return True
        if self._controller is Controller.FAILED:
            return not self._is_running
        return self._clock.now < self._planned_at + FRESH

    @property
    def is_by_place(self) -> bool:
        """Whether to choose by place. Not if the controller must then stay for the whole path."""
        return self._replans or self._is_episodic

    def named(self) -> None:
        """Note that we named another controller. The tree's next goal for it has no new path."""
        if self._controller is Controller.FOLLOWING:
            self._named_at.append(self._clock.now)

    def goal_status(self, goals: Sequence[Goal]) -> Iterator[Arrived | Began | Ended]:
        """The goals' events. An end has an `unfair_cause` if no controller is responsible."""
        for event in self._goals.update(goals, self._clock.now):
            if isinstance(event, Began):
                self._is_running, self._has_failed = True, False
                self._has_followed = self._controller is Controller.FOLLOWING
                self._controller = Controller.FOLLOWING if self._has_followed else Controller.IDLE
            elif isinstance(event, Ended):
                self._is_running = False
                is_its_doing = self._has_followed if event.goal_return else self._has_failed
                if self.has_controller_server and not (is_its_doing or event.unfair_cause):
                    event = Ended(0.0, Cause.NO_CONTROLLER)
            yield event

    def path_status(self, goals: Sequence[Goal]) -> None:
        now, self.has_controller_server = self._clock.now, True
        is_preempted = False
        for event in self._paths.update(goals, now):
            if isinstance(event, Ended):
                is_preempted = event.unfair_cause is Cause.PREEMPTED
                has_failed = not (event.goal_return or event.unfair_cause)
                self._controller = Controller.FAILED if has_failed else Controller.IDLE
                self._has_failed |= has_failed
            elif isinstance(event, Began):
                is_retry = self._controller is Controller.FAILED and self._is_running
                if not (is_retry or event.is_from_before or (is_preempted and self._is_ours(now))):
                    self._planned_at, self._replans = now, self._replans or is_preempted
                self._controller, self._has_followed = Controller.FOLLOWING, True

    def settle(self) -> None:
        if self._controller is Controller.FOLLOWING and self._planned_at > -math.inf:
            self._replans &= self._clock.now < self._planned_at + STALE

    def problems(self) -> list[Problem]:
        if self._replans or (self._is_episodic and not self._has_bans):
            return []
        text = "Nav2's tree seldom plans anew, so the controller cannot be chosen by place"
        return [Problem(f"{text}, and a ban may abort the goal" if self._has_bans else text)]

    def _is_ours(self, now: float) -> bool:
        while self._named_at:
            if now < self._named_at.popleft() + ANSWER:
                return True
        return False


class Overtime:
    """Charges the trial budget for the time in which a trial goes on because no switch is safe."""

    def __init__(self, clock: Clock) -> None:
        self.debt = 0.0
        """Seconds of such overtime that the trial budget has not yet paid for."""
        self.is_trial = False
        """Whether the last choice that Nav2 did not force was a trial."""
        self._clock, self._counted, self._was_held = clock, 0.0, False

    def count(self, is_held: bool, is_driving: bool, share: float) -> None:
        seconds, self._counted = self._clock.now - self._counted, self._clock.now
        owed = seconds * is_driving * ((self._was_held and self.is_trial) - share)
        self.debt, self._was_held = max(0.0, self.debt + owed), is_held
