"""Selecting on a robot, where nothing waits for us and every failure must end in a stop."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from mdp_expert_selector.control.bans import Bans
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.episode_scorer import EpisodeScorer
from mdp_expert_selector.control.goals import Ended, Goal
from mdp_expert_selector.control.interlocks import Interlocks
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.mux import Mux, MuxState
from mdp_expert_selector.control.navigation import Navigation, Overtime
from mdp_expert_selector.control.output import Command, Output
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.control.situation import Reading, SituationTracker
from mdp_expert_selector.control.standstill import Standstill
from mdp_expert_selector.control.step_scorer import StepScorer
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.situation import BLIND

TICK_PERIOD, CALM_PERIOD = 0.02, 0.1
QUICK_SIZE = 1000  # experts times situations; forgetting fewer takes a few milliseconds
DEAF_TICKS = 5  # ticks for which commands are ignored after a jump in time, as queues hold old ones


class FreeRunning:
    """Every input takes one path: advance the clock, update one part, settle, act.

    Args:
        engaged: The locks that may have been engaged when the selector last ran.
    """

    def __init__(
        self,
        config: SelectorConfig,
        selector: Selector,
        record: RecordWriter,
        output: Output,
        engaged: Collection[str] = (),
    ) -> None:
        self.roster = Roster(config, record)
        self.clock = Clock(self.roster.timeouts.values())
        self.interlocks = Interlocks(config, self.clock, record, engaged)
        self.learner = Learner(config, selector, record, self.clock)
        self.mux = Mux(output)
        self.situation = SituationTracker(config, self.clock)
        self.standstill = Standstill(config, self.clock)
        parts = (self.clock, self.learner, self.roster, self.standstill, record)
        self.scorer: StepScorer | EpisodeScorer
        if config.episodic:
            self.scorer = EpisodeScorer(config, *parts)
        else:
            self.scorer = StepScorer(config.reward, *parts)
        self.navigation, self._overtime = Navigation(config, self.clock), Overtime(self.clock)
        self._bans = Bans(config)
        self._record, self._output, self._forwards = record, output, config.action.forwards
        self._locks = config.lock
        self._latest: dict[str, bytes] = {}
        self._deaf_ticks, self._is_scored = 0, True
        self._due = 0.0

    # Inputs from the robot

    def suggestion(self, expert: str, command: Command | Cause, time: float) -> None:
        """An expert's command, or the reason that it is unusable."""
        self._advance(time, finish_steps=False)  # Learning can wait until the command is out.
        if self._deaf_ticks:
            return
        roster, now = self.roster, self.clock.now
        # Every command comes this way, so it settles only if something has changed.
        if isinstance(command, Cause):
            if roster.refused(expert, command, now):
                self._settle()
            return
        self._latest[expert], is_stop = command
        woke = roster.heard(expert, now)
        self.standstill.heard(expert, is_stop, roster.live_until[expert])
        if woke:
            self._settle()
        if expert != self.mux.chosen:
            return
        if not is_stop:
            self.standstill.mover = expert
        began = self.mux.offer(expert, self._latest[expert], roster.live_until[expert])
        if began or now >= self.scorer.due:
            self._settle()

    def operator_command(self, lock: str, command: Command | Cause, time: float) -> None:
        """Take a command from a forwarding lock, such as a joystick."""
        self._advance(time)
        self.interlocks.locks[lock].heard(True, None)
        self.interlocks.settle()
        if self.interlocks.operator == lock:
            self.standstill.mover = ""
            if isinstance(command, Cause) or self._deaf_ticks:
                self.mux.halt()
            else:
                self.mux.choose(lock)
                self.mux.offer(lock, command[0], self.clock.now + self._locks[lock].timeout)
        self._settle()

    def reward(self, term: str, value: float, is_event: bool, time: float) -> None:
        self._advance(time)
        if self.scorer.reward(term, value, is_event):
            self._settle()

    def feature(self, name: str, value: Reading, time: float) -> None:
        self._advance(time)
        if self.situation.heard(name, value):
            self._settle()

    def observation(self, time: float) -> None:
        self._advance(time)
        self.interlocks.observed()
        if self.interlocks.blockers:
            self._settle()

    def lock(self, name: str, engaged: bool, channel: Hashable, time: float) -> None:
        self._advance(time)
        self.interlocks.locks[name].heard(engaged, channel)
        self._settle()

    def end_episode(self, time: float) -> None:
        assert isinstance(self.scorer, EpisodeScorer)
        self._advance(time)
        self.scorer.end()
        self._settle()

    def goal_status(self, goals: Sequence[Goal], time: float) -> None:
        self._advance(time)
        for event in self.navigation.goal_status(goals):
            driver = self.mux.driver
            self.scorer.goal(event)
            self._settle()
            is_over = isinstance(event, Ended) and event.unfair_cause is not Cause.PREEMPTED
            if is_over and driver and driver == self.mux.driver:
                self._output.announce(driver)  # another node may have named another since

    def path_status(self, goals: Sequence[Goal], time: float) -> None:
        """The goals of Nav2's controller server."""
        self._advance(time)
        self.navigation.path_status(goals)
        self._settle()

    def merge(self, peer: str, evidence: Json) -> None:
        # A block that nothing is learned from may never end by itself.
        if self.learner.merge(peer, evidence) and not self.scorer.is_learning:
            self.scorer.reconsider()
            self._settle()

    def connections(
        self,
        time: float,
        *,
        published_locks: Collection[str] = (),
        unreadable_locks: Collection[str] = (),
        published_terms: Collection[str] = (),
        is_obeyed: bool = True,
        missing_experts: Collection[str] = (),
        has_controller_server: bool = False,
    ) -> None:
        """What only the ROS graph can tell.

        Args:
            is_obeyed: False if the robot is known not to follow our output.
        """
        self._advance(time)
        for name, lock in self.interlocks.locks.items():
            lock.set_published(name in published_locks)
        self.interlocks.unreadable = unreadable_locks
        # A name cannot stop the robot, so with nobody to take over under a ban, nobody is named.
        is_stranded = missing_experts and self.roster.allowed <= self._bans.barrable.union(
            missing_experts
        )
        self.roster.set_missing(self.roster.timeouts if is_stranded else missing_experts)
        self.navigation.has_controller_server = has_controller_server
        self.scorer.connections(published_terms, is_obeyed)
        self._settle()

    def tick(self, time: float, steady: float) -> None:
        """The watchdog. Call it every TICK_PERIOD of the steady clock."""
        self.mux.tick()
        self._deaf_ticks = max(0, self._deaf_ticks - 1)
        self._advance(time)
        self.clock.tick(steady)
        self._settle()

    @property
    def is_calm(self) -> bool:
        """Whether no timeout is near, so that a tick in every CALM_PERIOD will do."""
        due = min(self.mux.expires, self.interlocks.deadline(), self.situation.due)
        room = min(due - self.clock.now, self.clock.longest_gap)
        return room > 2.5 * CALM_PERIOD and not (self._deaf_ticks or self.mux.is_stopping)

    def catch_up(self) -> None:
        """Do a little of the refit for new weights. Call it often, when no command waits."""
        if self.learner.catch_up():
            self.scorer.reconsider()
            self._settle()

    # Inputs from the operator

    def configure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        self.learner.configure(config, changes)
        self.roster.configure(config)
        self._settle()

    def reset(self, expert: str | None) -> None:
        """Forget what was learned of one expert, or of all."""
        self._halt_if_slow()
        if expert in (None, self.learner.holder):
            self.scorer.pause()
        self.roster.forget(expert)
        self.learner.reset(expert)
        self._settle()

    def start_over(self, twin: Selector, robot: str, history: str) -> None:
        """Continue with the experience of `twin` in place of the present experience."""
        self._halt_if_slow()
        self.scorer.pause()
        self.learner.start_over(twin, robot, history)
        self._settle()

    def shutdown(self) -> None:
        """Drive no more, and complete the record."""
        self.interlocks.is_closed, driver = True, self.mux.driver
        self.mux.halt()
        self.scorer.close()
        self.learner.allow_experiments(False)  # So the spell in progress is recorded.
        unbanned = self.roster.allowed - self._bans.barrable - self.roster.missing
        may_stay = driver in unbanned and not self.navigation.may_switch
        if not self._forwards and unbanned and not may_stay:
            # Nav2 keeps the last name that it heard, which must not be that of an expert on trial.
            self.learner.set_learning(False)
            self.learner.interrupt()
            # That last name must also not be an expert with a ban, since nobody will enforce it.
            self.learner.situation = BLIND
            self._output.announce(self.learner.choose(unbanned).expert)
            self._output.announce("")
        self.interlocks.settle()
        self._record.close()

    def problems(self) -> list[Problem]:
        blockers = [] if self.interlocks.operator else self.interlocks.blockers
        problems = [
            *(Problem(f"stopped: {why}") for why in blockers),
            *self.situation.problems(),
            *self.roster.problems(self.clock.now),
            *(self.scorer.problems() if self.navigation.is_scored else ()),
            *self.navigation.problems(),
            *self.learner.problems(),
        ]
        if self.learner.selector.oversight.used_up and not self.navigation.may_switch:
            problems.append(Problem("the safest takes over only once Nav2 can switch safely"))
        return problems

    # The path

    def _advance(self, time: float, finish_steps: bool = True) -> None:
        if self.clock.advance(time):
            self._record.note(What.TIME_JUMP)
            if self._forwards:
                self.mux.halt()
            self.scorer.time_jumped()
            self.roster.forget_all_heard()
            self.interlocks.expire()
            self.situation.expire()
            self._deaf_ticks = DEAF_TICKS
            self._settle()
        elif self.clock.now >= (min(self._due, self.scorer.due) if finish_steps else self._due):
            self._settle()

    def _settle(self) -> None:
        if self.interlocks.is_closed:
            return
        interlocks, mux = self.interlocks, self.mux
        interlocks.settle()
        is_operators = mux.driver and mux.driver not in self.roster.timeouts
        if mux.driver != interlocks.operator if is_operators else interlocks.blockers:
            mux.halt()  # first, because the work below may take long
        self.situation.settle()
        while self.scorer.finish_step() and self.scorer.due <= self.clock.now:
            self._act()
        self._act()
        self._due = min(mux.expires, interlocks.deadline(), self.situation.due)

    def _act(self) -> None:
        now, mux, scorer, learner = self.clock.now, self.mux, self.scorer, self.learner
        if mux.chosen in self.roster.timeouts and not self.roster.is_live(mux.chosen, now):
            self._drop(mux.chosen)
        if now >= mux.expires:
            self._halt()
        is_scored = self._follow_goals()
        if self.interlocks.blockers or not is_scored:
            scorer.halt()
        scorer.settle(self.interlocks)
        learner.allow_experiments(self.interlocks.allow("trials"))
        self.navigation.settle()
        scorer.locate(self.situation.now if self.navigation.is_by_place else BLIND)
        available = self._available()
        if self.interlocks.blockers:
            return
        # After a start in mid-goal, Nav2 may be using an expert that is banned here.
        may_name = mux.driver or self.navigation.may_switch or self.roster.banned
        if scorer.wants_a_stop or not available or not may_name:
            self._halt()
            return
        is_held = not self._forwards and self._must_stay()
        if is_held:
            available = frozenset([mux.driver])
        elif self._overtime.debt or not (is_scored and self.interlocks.allow("trials")):
            available = learner.best_alone(available)
        if learner.holder not in available and learner.holder:
            scorer.pause()
        choice = learner.choose(available)
        if not (self._forwards or is_held):
            self._overtime.is_trial = choice.reason.is_trial
            if choice.expert != mux.driver:
                self.navigation.named()
        mux.choose(choice.expert)
        # Replace a banned driver at once, without waiting for the chosen expert's next command.
        if not self._forwards or mux.driver in self.roster.banned:
            mux.offer(mux.chosen, self._latest.get(mux.chosen), self.roster.live_until[mux.chosen])
        if mux.state is MuxState.DRIVING and is_scored:
            scorer.drive(mux.driver)
        else:
            scorer.pause()

    def _follow_goals(self) -> bool:
        """Says whether steps are scored now. Outside a goal the caps still count."""
        was_scored, self._is_scored = self._is_scored, self.navigation.is_scored
        if isinstance(self.scorer, StepScorer):
            moves = (
                not self.standstill.has_lasted if self._forwards else self.navigation.is_following
            )
            self.scorer.unscored_driver = self.mux.driver if moves and not self._is_scored else ""
        if self._is_scored and not was_scored:
            self.scorer.reconsider()
        return self._is_scored

    def _must_stay(self) -> bool:
        """Whether naming another controller now could lose Nav2's goal. A ban comes first."""
        driver, navigation = self.mux.driver, self.navigation
        is_held = bool(driver) and not navigation.may_switch and driver not in self.roster.banned
        self._overtime.count(is_held, navigation.is_scored, self.learner.trial_share)
        return is_held

    def _available(self) -> frozenset[str]:
        roster, learner = self.roster, self.learner
        before = roster.banned
        roster.banned = self._bans.in_force(self.situation.labels, self.interlocks.in_effect)
        self.standstill.counted = roster.enabled.difference(roster.banned)
        if before.keys() - roster.banned.keys() and not learner.has_moved:
            self.scorer.reconsider()
        awake = roster.awake(self.clock.now, learner.holder)
        return self.scorer.narrow(roster.without_banned(awake))

    def _drop(self, expert: str) -> None:
        if expert == self.mux.driver:
            self._halt()
        self.mux.choose("")
        if expert in self.roster.missing:  # Nav2 has gone or changed, which is not its fault.
            return
        cause = self.roster.dropped_out(expert, self.clock.now)
        if self.roster.failed_alone(expert):
            self.scorer.failed(expert, cause)

    def _halt_if_slow(self) -> None:
        if self.learner.selector.size > QUICK_SIZE and self._forwards:
            self._halt()  # No command will be forwarded while it works through all situations.

    def _halt(self) -> None:
        self.mux.halt()
        self.scorer.halt()
