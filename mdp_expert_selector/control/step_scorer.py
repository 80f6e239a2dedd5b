"""Who earned each reward, when experts are scored step by step."""

from __future__ import annotations

import math

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import RewardConfig
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.reward_watch import RewardWatch
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.control.steps import LATE_GAIN, LATE_PENALTY, StepClock
from mdp_expert_selector.problems import Problem
from mdp_expert_selector.record.events import Cause


class StepScorer:
    """Steps run only while the holder of the block drives. Whatever ends one, its rewards count."""

    wants_a_stop = False

    def __init__(
        self, config: RewardConfig, clock: Clock, learner: Learner, roster: Roster
    ) -> None:
        self._config, self._clock, self._learner, self._roster = config, clock, learner, roster
        self._steps, self._watch = StepClock(config), RewardWatch(config)
        self._driver, self._driving_since = "", 0.0
        self._is_moving = False
        self._stopped, self._stopped_at = "", -math.inf
        self._last_level = 0.0
        self._is_obeyed = True
        self._offered: frozenset[str] = frozenset()

    @property
    def due(self) -> float:
        return self._steps.ends

    # Inputs

    def reward(self, reward: float) -> None:
        if not self._learner.accepts(reward):
            return
        now = self._clock.now
        for expert in sorted(self._watch.heard(now, self._driver if self._is_moving else "")):
            self._roster.rest(expert, Cause.REWARD_MISSING)
        self._follow_learning()
        if not self._is_obeyed:
            return
        if now < self._stopped_at + (LATE_PENALTY if reward < 0 else LATE_GAIN) and self._is_late():
            self._credit_late(self._stopped, reward)
        elif self._steps.is_running:
            self._steps.add(reward)
        elif self._is_moving:  # a handover, in which the last driver's command is still in force
            self._credit_late(self._driver, reward)

    def connections(self, reward_is_published: bool, is_obeyed: bool) -> None:
        self._watch.is_published, self._is_obeyed = reward_is_published, is_obeyed

    # What the robot does

    def drive(self, expert: str) -> None:
        if expert != self._driver or not self._is_moving:
            self._driver, self._driving_since, self._is_moving = expert, self._clock.now, True
        if not self._steps.is_running:
            self._steps.start(self._clock.now)

    def pause(self) -> None:
        """The block may be about to change hands."""
        if (reward := self._steps.stop()) is not None:
            self._credit(reward)

    def halt(self) -> None:
        self.pause()
        if self._is_moving:
            self._is_moving, self._stopped, self._stopped_at = False, self._driver, self._clock.now

    def failed(self, expert: str, cause: Cause) -> None:
        self._roster.rest(expert, cause)

    def time_jumped(self) -> None:
        self.halt()
        self._learner.interrupt()

    # Settling

    def finish_step(self) -> bool:
        """Credit a step that is over. Says whether there was one."""
        if self._clock.now < self._steps.ends:
            return False
        if (reward := self._steps.next()) is not None and self._can_score():
            self._roster.back_off.drove_well(self._driver, self._config.period)
            self._credit(reward)
        return True

    def settle(self, is_locked: bool, is_blocked: bool) -> None:
        self._roster.back_off.now = self._clock.now
        if self._is_moving and self._learner.is_wanted:
            self._watch.watch(self._driver, self._driving_since, self._clock.now)
        self._follow_learning()

    def narrow(self, live: frozenset[str]) -> frozenset[str]:
        """Those of the live experts that the strategy may choose from."""
        offered = self._roster.without_resting(live, self._learner.holder)
        if self._learner.is_wanted:
            offered = self._watch.unsuspected(offered)
        if offered - self._offered and not self._learner.selector.learning:
            # While nothing is learned a block may never end, so a better expert must end it.
            self.pause()
            self._learner.interrupt()
        self._offered = offered
        return offered

    def close(self) -> None:
        self.halt()

    def problems(self) -> list[Problem]:
        if not self._watch.is_missing(self._clock.now):
            return []
        what = (
            "the reward's publisher is gone"
            if self._config.is_events
            else "no reward within reward.timeout"
        )
        return [Problem(f"{what}: learning has stopped, the best known drives")]

    def _is_late(self) -> bool:
        """Just after a stop, events are the stopped expert's even if another has taken over."""
        if self._steps.is_running:
            return self._config.is_events and self._driver != self._stopped
        return not self._is_moving or self._config.is_events

    def _credit(self, reward: float) -> None:
        self._last_level = reward
        self._learner.credit(reward)

    def _credit_late(self, expert: str, reward: float) -> None:
        if self._config.is_events:
            if reward:
                self._learner.credit_late(expert, reward)
        elif reward < min(0.0, self._last_level) and not self._is_moving:
            # A level is not summed. The last step is made as bad as the worst sample after it.
            self._learner.credit_late(expert, reward - self._last_level)
            self._last_level = reward

    def _can_score(self) -> bool:
        return self._is_obeyed and not self._watch.is_missing(self._clock.now)

    def _follow_learning(self) -> None:
        learning = self._learner.is_wanted and self._can_score()
        if learning != self._learner.selector.learning:
            self.pause()
            self._learner.set_learning(learning)
