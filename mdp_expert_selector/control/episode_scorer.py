"""Who earned each reward, when a free-running robot is scored by episodes."""

from __future__ import annotations

import math
from collections.abc import Collection
from enum import Enum

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.episode_judge import EpisodeJudge
from mdp_expert_selector.control.goals import Arrived, Began, Ended
from mdp_expert_selector.control.interlocks import Interlocks
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.control.standstill import Standstill
from mdp_expert_selector.control.states import Machine
from mdp_expert_selector.control.steps import LATE_PENALTY, Coverage, Step, StepClock
from mdp_expert_selector.control.told_terms import by_term
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.meaning import DRIFT, GOAL
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection.situation import BLIND, Situation


class EpisodeState(Enum):
    IDLE = "idle"
    RUNNING = "running"
    GRACE = "grace"
    """Nobody drives, so that a reward that comes after the end has only one possible owner."""


class EpisodeTrigger(Enum):
    BEGIN = "a goal or the driving begins"
    END = "the episode ends"
    CLOSE = "it is judged"


TRANSITIONS = {
    (EpisodeState.IDLE, EpisodeTrigger.BEGIN): EpisodeState.RUNNING,
    (EpisodeState.IDLE, EpisodeTrigger.END): EpisodeState.GRACE,
    (EpisodeState.RUNNING, EpisodeTrigger.END): EpisodeState.GRACE,
    (EpisodeState.GRACE, EpisodeTrigger.CLOSE): EpisodeState.IDLE,
}


class EpisodeScorer:
    """An episode's return is the sum of its steps, and so 0 if it had no reward at all."""

    def __init__(
        self,
        config: SelectorConfig,
        clock: Clock,
        learner: Learner,
        roster: Roster,
        standstill: Standstill,
        record: RecordWriter,
    ) -> None:
        self._clock, self._learner, self._roster, self._record = clock, learner, roster, record
        self._grace, self._by_goals = config.episode.grace, bool(config.episode.action)
        self._machine = Machine(EpisodeState.IDLE, TRANSITIONS)
        self._judge = EpisodeJudge(learner, roster, record)
        self._steps, self._coverage = StepClock(config.reward, learner.told), Coverage()
        self._grace_ends = self._blocked_at = math.inf
        self._needs_reward = not self._by_goals or config.reward.is_per_second
        self._terms, self._published = config.reward.terms.keys(), set[str]()
        self._gauges = {n for n, term in config.reward.terms.items() if term.mode == "changes"}
        self._step_length = config.reward.period if config.reward.is_per_second else 1.0
        self._standstill, self._situation, self._is_obeyed = standstill, BLIND, True

    @property
    def state(self) -> EpisodeState:
        return self._machine.state

    @property
    def wants_a_stop(self) -> bool:
        return self.state is EpisodeState.GRACE

    @property
    def due(self) -> float:
        return min(self._steps.ends, self._grace_ends)

    @property
    def is_learning(self) -> bool:
        return self.state is not EpisodeState.IDLE

    # Inputs

    def reward(self, term: str, value: float, is_event: bool) -> bool:
        was_missing = term not in self._published
        self._published.add(term)
        worth = self._steps.weights[term] * value
        is_idle = self._standstill.has_lasted and not is_event
        is_operators = self._clock.now >= self._blocked_at + LATE_PENALTY
        if self._judge.episode.choice is None or is_operators or is_idle:
            if self._learner.accepts(worth):
                self._steps.hold(term, value)
        elif self._judge.accepts(worth):
            self._steps.hold(term, value)
            self._steps.add(term if is_event or term not in self._gauges else term + DRIFT, value)
        return was_missing

    def locate(self, situation: Situation) -> None:
        """An episode's situation is the one at its start."""
        self._situation = situation
        if self.state is EpisodeState.IDLE:
            self._learner.situation = situation

    def end(self) -> None:
        if self._machine.fire(EpisodeTrigger.END):
            self.pause()
            self._grace_ends = self._clock.now + self._grace

    def goal(self, event: Arrived | Began | Ended) -> None:
        if isinstance(event, Arrived):
            self._record.note(What.GOAL)
        elif isinstance(event, Began):
            self._close_if_ended()
            self.locate(self._situation)
            self._machine.fire(EpisodeTrigger.BEGIN)
            self._judge.episode.unfair_cause = Cause.START_UNSEEN if event.is_from_before else None
        else:
            self._judge.add(event.goal_return, {GOAL: event.goal_return})
            if event.unfair_cause:
                self._judge.spoil(event.unfair_cause)
            self.end()
            if event.unfair_cause is Cause.PREEMPTED:  # the robot drives on, so there is no grace
                self._close_if_ended()

    def connections(self, published_terms: Collection[str], is_obeyed: bool) -> None:
        self._published, self._is_obeyed = set(published_terms), is_obeyed
        # With goals a reward topic is optional, but once it has been seen it must stay.
        self._needs_reward |= bool(published_terms)

    # What the robot does

    def drive(self, expert: str) -> None:
        if not self._by_goals:
            self._machine.fire(EpisodeTrigger.BEGIN)
        choice = self._learner.selector.choice
        if self.state is EpisodeState.RUNNING and choice:
            if choice is not self._judge.episode.choice:
                self.pause()
                self._judge.driven_by(choice, self._clock.now)
            if not self._steps.is_running and not self._standstill.has_lasted:
                self._steps.start(self._clock.now)

    def pause(self) -> None:
        """Part of a step counts as one, because a task's only reward may come at its very end."""
        self._add(self._steps.stop())

    def halt(self) -> None:
        if self._steps.is_running:
            self.pause()

    def failed(self, expert: str, cause: Cause) -> None:
        """Do nothing: a silent expert may have finished. It has failed only if it is replaced."""

    def reconsider(self) -> None:
        """An episode that has begun stays with its expert."""
        if self.state is EpisodeState.IDLE:
            self._learner.interrupt()

    def time_jumped(self) -> None:
        self.halt()
        if self.state is EpisodeState.RUNNING:
            self._judge.spoil(Cause.TIME_JUMP)

    # Settling

    def finish_step(self) -> bool:
        if self._clock.now < self._steps.ends:
            return False
        self._coverage.add(self._steps.is_covered)
        self._add(self._steps.next())
        return True

    def settle(self, interlocks: Interlocks) -> None:
        is_blocked = bool(interlocks.blockers)
        if self._standstill.has_lasted:
            self.halt()
        if self._clock.now >= self._grace_ends:
            self._close_if_ended()
        if self.state is EpisodeState.IDLE:
            self._learner.set_learning(self._may_learn() and interlocks.allow("learning"))
            if (
                interlocks.is_locked and not self._by_goals
            ):  # someone else may be starting on the task
                self._judge.spoil(Cause.START_UNSEEN)
        elif self.state is EpisodeState.RUNNING:
            if is_blocked:
                self._judge.spoil(
                    Cause.STOPPED if self._judge.episode.choice else Cause.START_UNSEEN
                )
            if not self._is_obeyed:
                self._judge.spoil(Cause.OVERRULED)
            if not interlocks.allow("learning"):
                self._judge.spoil(Cause.NO_LEARNING)
            if self._is_reward_missing():
                self._judge.spoil(Cause.REWARD_MISSING)
        is_cut_short = is_blocked and self._judge.episode.unfair_cause is not None
        self._blocked_at = min(self._blocked_at, self._clock.now) if is_cut_short else math.inf

    def narrow(self, live: frozenset[str]) -> frozenset[str]:
        return self._roster.without_resting(live, self._learner.holder)

    def close(self) -> None:
        if self.state is EpisodeState.RUNNING:
            self._judge.spoil(Cause.END_UNSEEN)
        self.end()
        self._close_if_ended()

    def problems(self) -> list[Problem]:
        text = "a reward's publisher is gone: learning has stopped, the best known drives"
        return [Problem(text)] if self._is_reward_missing() else []

    def _close_if_ended(self) -> None:
        if self._machine.fire(EpisodeTrigger.CLOSE):
            self._grace_ends = math.inf
            self.pause()
            if self._coverage.close_finds_gaps():
                self._judge.spoil(Cause.REWARD_GAPS)
            self._judge.close(self._may_learn())

    def _add(self, step: Step | None) -> None:
        if step and (choice := self._judge.episode.choice):
            self._record.terms(choice.expert, by_term(step.values), steps=1)
            self._judge.add(step.reward * self._step_length, step.values)

    def _is_reward_missing(self) -> bool:
        return self._needs_reward and not self._terms <= self._published

    def _may_learn(self) -> bool:
        return self._learner.is_wanted and not self._is_reward_missing()
