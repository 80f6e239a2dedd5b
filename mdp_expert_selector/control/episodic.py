"""Free-running by episodes: one expert per episode, scored by its return."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.goals import Began, Goal, GoalTracker
from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.supervisor import Problem

BETWEEN_EPISODES = "between episodes"


class Episodic(FreeRunning):
    """After an episode nobody drives for `episode.grace`, so a late reward has only one owner."""

    def __init__(
        self, ledger: Ledger, announce: Callable[[str], None], stop: Callable[[], None]
    ) -> None:
        super().__init__(ledger, announce, stop)
        self._by_goals = bool(self._parameters["episode.action"])
        self._goals = GoalTracker(self._parameters["episode.time_scale"])
        self._in_episode = not self._by_goals
        self._grace_ends = math.inf
        self._gathering_ends = math.inf

    def end_episode(self, now: float) -> None:
        self._advance(now)
        if self._grace_ends == math.inf:
            self._end()

    def goal_status(self, goals: Sequence[Goal], now: float) -> None:
        self._advance(now)
        for event in self._goals.update(goals, self._now):
            if isinstance(event, Began):
                self._begin()
            else:
                self._episode.unscored |= event.goal_return is None
                self._episode.add(event.goal_return or 0.0)
                self._end()

    def problems(self) -> list[Problem]:
        return [problem for problem in super().problems() if BETWEEN_EPISODES not in problem.text]

    def _begin(self) -> None:
        self._episode.unscored |= self._grace_ends == math.inf  # preempted, if one was running
        self._close()
        self._in_episode = True
        self.ledger.note("goal")
        self._settle()

    def _end(self) -> None:
        self._pause()
        self._grace_ends = self._now + self._parameters["episode.grace"]
        self._settle()

    def _close(self) -> None:
        self._add_step()
        self._close_episode()
        self._grace_ends = math.inf
        self._in_episode = not self._by_goals

    def _settle(self) -> None:
        last_driver = self.driver
        closing = self._now >= self._grace_ends or (self._closed and self._grace_ends < math.inf)
        if closing:
            self._close()
        super()._settle()
        if closing and self.driver and self.driver == last_driver:
            self._announce(self.driver)  # each episode's expert is named, even if it is the same
        self._due = min(self._due, self._grace_ends)

    def _find_blockers(self) -> list[str]:
        blockers = super()._find_blockers()
        if self._grace_ends < math.inf:
            return [*blockers, BETWEEN_EPISODES]
        # Under a lock someone else may be doing the task, even before any expert has driven.
        if self._engaged or (blockers and (self._episode.choice or self._by_goals)):
            self._episode.unscored = True
        return blockers

    def _find_available(self) -> frozenset[str]:
        """Experts that idle between episodes wake one by one. The quickest must not always win."""
        available, choice = super()._find_available(), self._episode.choice
        if choice and not self.is_live(choice.expert):  # all may just have finished the task
            available &= self._liveness.outlasting(choice.expert)
        if not available:
            self._gathering_ends = math.inf
        elif self._gathering_ends == math.inf:
            self._gathering_ends = self._now + max(self._timeouts.values())
        if all(map(self.is_live, self._allowed)) and available:
            self._gathering_ends = -math.inf
        return available if self._now >= self._gathering_ends else frozenset()

    def _drive(self) -> None:
        super()._drive()
        choice = self.ledger.selector.choice
        if self._in_episode and choice:
            self._episode.driven_by(choice)

    def _gather(self, reward: float) -> None:
        # Until the episode is closed, a reward can only be the due of the one who has driven it.
        if self._episode.choice:
            self._steps.add(reward)

    def _pause(self) -> None:
        if self._steps.running:
            self._add_step()

    def _add_step(self) -> None:
        """Part of a step counts as one, because a task's only reward may come at its very end."""
        if (reward := self._steps.stop()) is not None:
            self._credit(reward)

    def _credit(self, reward: float) -> None:
        if self._in_episode:
            self._episode.add(reward)

    def _void_block(self) -> None:
        self._episode.unscored |= self._episode.choice is not None

    def _reconsider(self) -> None:
        """The episode's end will do."""

    def _reward_is_missing(self) -> bool:
        return False

    def _follow_learning(self) -> None:
        if self._episode.choice is None:
            super()._follow_learning()
