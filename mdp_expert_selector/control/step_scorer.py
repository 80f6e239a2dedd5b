"""Who earned each reward, when experts are scored step by step."""

from __future__ import annotations

import math
from collections.abc import Collection

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import RewardConfig
from mdp_expert_selector.control.goals import Arrived, Began, Ended
from mdp_expert_selector.control.interlocks import Interlocks
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.reward_watch import RewardWatch
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.control.standstill import LONGEST_AFTERMATH, Standstill
from mdp_expert_selector.control.steps import LATE_GAIN, LATE_PENALTY, Step, StepClock
from mdp_expert_selector.control.told_terms import by_term
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.meaning import DRIFT
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection.situation import Situation

GAUGE_SETTLING = 2.0  # seconds after a switch; a battery sags under a new load, and uses no charge


class StepScorer:
    """Steps run only while the chosen expert drives. A step that is cut short still counts."""

    wants_a_stop = False

    def __init__(
        self,
        config: RewardConfig,
        clock: Clock,
        learner: Learner,
        roster: Roster,
        standstill: Standstill,
        record: RecordWriter,
    ) -> None:
        self._config, self._clock, self._learner, self._roster = config, clock, learner, roster
        self._standstill, self._record = standstill, record
        self._steps, self._watch = StepClock(config, learner.told), RewardWatch(config)
        self.unscored_driver = ""
        """Who moves the robot outside the goals of `reward.during`."""
        self._driver, self._driving_since = "", 0.0
        self._is_driving = False
        self._stopped, self._stopped_at = "", -math.inf
        self._last_values: dict[str, float] = {}
        self._is_obeyed = self._is_let = self._may_try = True
        self._offered: frozenset[str] = frozenset()
        self._standing: tuple[str, float] | None = None
        """In a standstill: the expert that last moved the robot, and when scoring stopped."""
        self._periods = self._scored_periods = 0

    @property
    def due(self) -> float:
        return self._steps.ends

    @property
    def is_learning(self) -> bool:
        return self._steps.is_running and self._learner.selector.learning

    # Inputs

    def reward(self, term: str, value: float, is_event: bool) -> bool:
        """Take a term's value, and say whether another expert may now have to drive.

        `is_event` is False for a level, and for the drift of a gauge.
        """
        now, worth = self._clock.now, self._steps.weights[term] * value
        if not (self._learner.accepts(worth) and self._learner.accepts(value)):
            return False
        watch = self._watch.terms[term]
        was_missing = watch.is_missing(now)
        driver = self._driver if self._is_driving else ""
        for expert, gap in sorted(watch.heard(now, driver).items()):
            if expert != driver or self._stand_ins() - {expert}:
                self._roster.rest(expert, Cause.REWARD_MISSING, 2 * gap)
        self._steps.hold(term, value)
        if was_missing:
            self._follow_learning()
        if self._is_obeyed:
            used_up = self._learner.selector.oversight.used_up if is_event else None
            self._assign(term, value, is_event, LATE_PENALTY if worth < 0 else LATE_GAIN)
            if is_event and used_up != self._learner.selector.oversight.used_up:
                self.reconsider()
                return True
        return was_missing

    def _assign(self, term: str, value: float, is_event: bool, latest: float) -> None:
        driver = self._driver if self._is_driving else ""
        is_soon = self._clock.now < self._stopped_at + latest
        cause = self._standstill.cause_of_events(driver) if is_event else driver
        name = term if is_event or self._config.terms[term].mode != "changes" else term + DRIFT
        if is_soon and self._is_late(term):
            self._credit_late(self._stopped, name, value)
        elif is_event and cause and term in self._caps and not self._can_score():
            self._credit_late(cause, name, value)  # A cap counts it, though no step will.
        elif is_event and term in self._caps and self.unscored_driver in self._roster.timeouts:
            self._credit_late(self.unscored_driver, name, value)
        elif self._steps.is_running and cause == driver:
            self._steps.add(name, value)
        elif driver and cause and (is_event or not self._standstill.has_lasted):
            self._credit_late(cause, name, value)  # In a handover, or while the robot stands.

    def goal(self, event: Arrived | Began | Ended) -> None:
        """An aborted goal costs its controller as much as the longest standstill would."""
        if isinstance(event, Arrived):
            self._record.note(What.GOAL)
        elif event == Ended(0.0) and self._is_driving and self._learner.selector.learning:
            self.pause()
            self._learner.stood_still(
                self._driver, math.ceil(LONGEST_AFTERMATH / self._config.period)
            )

    def connections(self, published_terms: Collection[str], is_obeyed: bool) -> None:
        self._watch.set_published(published_terms)
        self._is_obeyed = is_obeyed

    def locate(self, situation: Situation) -> None:
        """What has been earned so far belongs to the situation that is being left."""
        if situation == self._learner.situation:
            return
        if not self._is_driving:  # Someone else has taken the robot there.
            self._learner.interrupt()
        # An extra step would lower the rate of events per step.
        elif self._steps.is_ahead(self._clock.now):
            for term, value in self._steps.take_events().items():
                self._credit_late(self._driver, term, value)
        elif self._steps.is_running:
            self._finish()
        self._learner.situation = situation

    # What the robot does

    def drive(self, expert: str) -> None:
        if expert != self._driver or not self._is_driving:
            self._driver, self._driving_since, self._is_driving = expert, self._clock.now, True
        if not self._steps.is_running and not self._standstill.has_lasted:
            self._steps.start(self._clock.now)
            if self._standing:
                self._charge_standstill(*self._standing)

    def pause(self) -> None:
        """Credit the unfinished step, because another expert may be about to take over."""
        if step := self._steps.stop():
            self._credit(step)

    def halt(self) -> None:
        self.pause()
        if self._is_driving:
            self._is_driving, self._stopped, self._stopped_at = False, self._driver, self._clock.now

    def failed(self, expert: str, cause: Cause) -> None:
        self._roster.rest(expert, cause)

    def reconsider(self) -> None:
        """End the block, since a better expert may have become available."""
        self.pause()
        self._learner.interrupt()

    def time_jumped(self) -> None:
        self.halt()
        self._learner.interrupt()

    # Settling

    def finish_step(self) -> bool:
        """Credit a step that is over. Says whether there was one."""
        if self._clock.now < self._steps.ends:
            return False
        self._finish()
        return True

    def settle(self, interlocks: Interlocks) -> None:
        self._roster.back_off.now, self._is_let = self._clock.now, interlocks.allow("learning")
        self._may_try = interlocks.allow("trials")
        if self._standstill.has_lasted:
            if self._steps.is_running and self._standstill.mover:
                self._standing = (self._standstill.mover, self._clock.now)
            self.pause()
        elif self._is_driving and self._wants_to_learn():
            turn = self._learner.selector.parameters.get("adaptive_ucb.min_turn_steps", 0)
            least = turn * self._config.period
            self._watch.watch(self._driver, self._driving_since, self._clock.now, least)
        self._follow_learning()

    def narrow(self, live: frozenset[str]) -> frozenset[str]:
        """Those of the live experts that the strategy may choose from."""
        offered = self._roster.without_resting(live, self._learner.holder)
        if self._wants_to_learn() and not self._learner.selector.learning:
            offered = self._watch.unsuspected(offered, self._stand_ins())
        if offered - self._offered and not self._learner.selector.learning:
            # While nothing is learned a block may never end, so a better expert must end it.
            self.reconsider()
        self._offered = offered
        return offered

    def close(self) -> None:
        self.halt()

    def problems(self) -> list[Problem]:
        problems = []
        for name in self._watch.missing(self._clock.now):
            term = self._config.terms[name]
            what = f"no {term.label} within reward.timeout"
            what = what if term.is_level else f"the {term.label} publisher is gone, or yet to come"
            problems.append(Problem(f"{what}: learning has stopped, the best known drives"))
        return problems

    @property
    def _caps(self) -> Collection[str]:
        return self._learner.selector.oversight.at_most

    def _stand_ins(self) -> set[str]:
        """The experts that may take over to see if the reward returns, within the trial limits."""
        selector, share = self._learner.selector, self._learner.trial_share
        if not (self._may_try and share) or selector.oversight.used_up:
            return set()
        is_free = share == 1 and not selector.oversight.is_behind
        return set(selector.experts if is_free else selector.experts[:1])

    def _is_late(self, term: str) -> bool:
        """Just after a stop, events are the stopped expert's even if another has taken over."""
        if self._config.terms[term].is_level:
            return not self._is_driving
        return not self._steps.is_running or self._driver != self._stopped

    def _finish(self) -> None:
        self._periods += 1
        if (step := self._steps.next()) and self._can_score():
            self._scored_periods += 1
            self._roster.back_off.drove_well(self._driver, self._config.period)
            self._credit(step)

    def _charge_standstill(self, mover: str, since: float) -> None:
        """Charge a standstill to `mover`, up to LONGEST_AFTERMATH. The rest counts as parking."""
        self._standing, seconds = None, min(self._clock.now - since, LONGEST_AFTERMATH)
        steps = seconds / self._config.period * self._scored_periods / max(self._periods, 1)
        if steps >= 1:
            self._learner.stood_still(mover, round(steps))

    def _credit(self, step: Step) -> None:
        self._last_values = step.values
        self._record.terms(self._learner.holder, by_term(step.values), steps=1)
        self._learner.credit(step.reward, self._told(step.values))

    def _credit_late(self, expert: str, name: str, value: float) -> None:
        weight, last = self._steps.weights[name], self._last_values.get(name, 0.0)
        if self._config.terms[name.removesuffix(DRIFT)].is_level:
            if self._is_driving or weight * value >= min(0.0, weight * last):
                return
            # A level is not summed. The last step is made as bad as the worst sample after it.
            self._last_values[name], value = value, value - last
        if value:
            self._record.terms(expert, by_term({name: value}), steps=0)
            self._learner.credit_late(expert, weight * value, self._told({name: value}))

    def _told(self, values: dict[str, float]) -> dict[str, float] | None:
        if self._clock.now < self._driving_since + GAUGE_SETTLING:
            values = {name: value * (not name.endswith(DRIFT)) for name, value in values.items()}
        return self._learner.told.of_step(values)

    def _wants_to_learn(self) -> bool:
        return self._learner.is_wanted and self._is_let

    def _can_score(self) -> bool:
        return self._is_obeyed and not self._watch.missing(self._clock.now)

    def _follow_learning(self) -> None:
        learning = self._wants_to_learn() and self._can_score()
        if learning != self._learner.selector.learning:
            self.pause()
            self._learner.set_learning(learning)
