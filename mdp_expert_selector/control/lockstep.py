"""Selecting in lockstep with a simulator: one observation, action and reward per stamp."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from mdp_expert_selector.control.bans import Bans
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.episode_judge import EpisodeJudge
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.control.mux import Mux
from mdp_expert_selector.control.output import Command, Output
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.roster import Roster
from mdp_expert_selector.control.situation import Reading, SituationTracker
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.record.meaning import ONLY_TERM
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Choice, Selector

NOTICEABLE_WAIT = 1.0  # seconds


class Lockstep:
    """Algorithm 1 of the paper over a network that may lose, repeat and reorder messages.

    An action is sent once the last one's reward is in and every live expert has answered the
    observation. So the timing of messages changes no choice, and only ticks need move the clock.
    Stamps are only compared for equality.
    """

    def __init__(
        self, config: SelectorConfig, selector: Selector, record: RecordWriter, output: Output
    ) -> None:
        self.roster = Roster(config, record)
        self.clock = Clock([math.inf])
        self.learner = Learner(config, selector, record, self.clock)
        self.mux = Mux(output)
        self.situation = SituationTracker(config, self.clock, is_exact=True)
        self._bans = Bans(config)
        self._judge = EpisodeJudge(self.learner, self.roster, record) if config.episodic else None
        self._record, self._reward_timeout = record, config.reward.timeout
        self._stamp: Hashable = None
        self._observed_at = 0.0
        self._begins_episode = False
        self._answers: dict[str, tuple[Hashable, bytes]] = {}
        self._live: frozenset[str] = frozenset()
        self._sent: tuple[Hashable, bytes] = (None, b"")
        self._unpaid: Choice | None = None
        """The choice whose action has been sent, until the reward for that action arrives."""
        self._is_closed = False

    def observation(
        self,
        stamp: Hashable,
        begins_episode: bool = False,
        features: Iterable[tuple[str, Reading]] = (),
    ) -> None:
        if stamp != self._stamp:
            for name, reading in features:
                self.situation.heard(name, reading)
            self._stamp, self._observed_at = stamp, self.clock.now
            self._begins_episode = begins_episode
            self._settle()
        elif self._sent[0] == stamp:  # a repeat means that the action was lost
            self.mux.offer(self.mux.driver, self._sent[1], math.inf)

    def suggestion(self, expert: str, stamp: Hashable, action: Command | Cause) -> None:
        """An answer, or the reason that it is unusable. It may overtake its observation."""
        if isinstance(action, Cause):
            self._answers[expert] = (stamp, b"")
            if self.roster.refused(expert, action, self.clock.now):
                self._drop(expert)
        else:
            self._answers[expert] = (stamp, action[0])
            if expert not in self._live:
                self.roster.heard(expert, math.inf)  # it is live until it fails to answer
                self._live = self.roster.live(self.clock.now)
        self._settle()

    def reward(self, stamp: Hashable, value: float, episode_ends: bool = False) -> None:
        if self._unpaid is None or self._sent[0] != stamp:
            return
        choice, self._unpaid, told = self._unpaid, None, self.learner.told
        reward, values = told.step_weights[ONLY_TERM] * value, {ONLY_TERM: value}
        if self._judge is None:
            if self.learner.accepts(reward) and self.learner.selector.choice is choice:
                self.learner.credit(reward, told.of_step(values))
        else:
            if self._judge.accepts(reward):
                self._judge.add(reward, values)
            if episode_ends:
                self._judge.close(self.learner.is_wanted)
        self._settle()

    def merge(self, peer: str, evidence: Json) -> None:
        self.learner.merge(peer, evidence)

    def tick(self, steady: float) -> None:
        self.clock.advance(steady)
        self.clock.tick(steady)
        self._settle()

    def catch_up(self) -> None:
        self.learner.catch_up()

    def start_over(self, twin: Selector, robot: str, history: str) -> None:
        self.learner.start_over(twin, robot, history)

    def configure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        self.learner.configure(config, changes)
        self.roster.configure(config)
        self._live = self.roster.live(self.clock.now)
        self._settle()

    def reset(self, expert: str | None) -> None:
        self.roster.forget(expert)
        self.learner.reset(expert)

    def shutdown(self) -> None:
        self._is_closed, self._unpaid, self._sent = True, None, (None, b"")
        self.mux.halt()
        self.learner.allow_experiments(False)  # So the spell in progress is recorded.
        self._record.close()

    def problems(self) -> list[Problem]:
        if self._stamp is None:
            problems = [Problem("waiting for the first observation")]
        elif unheard := sorted(self.roster.allowed - self._answers.keys()):
            problems = [Problem(f"waiting for the first answer of {', '.join(unheard)}")]
        else:
            problems = self.roster.problems(self.clock.now)
        if self._unpaid and self.clock.now - self._observed_at > NOTICEABLE_WAIT:
            problems.append(Problem("waiting for the reward of the last action"))
        return problems + self.learner.problems()

    def _settle(self) -> None:
        stamp, waited = self._stamp, self.clock.now - self._observed_at
        if stamp is None or stamp == self._sent[0] or self._is_closed:
            return
        if self._unpaid:
            if waited <= self._reward_timeout:
                return
            self._give_up_reward()
        for expert in self.roster.allowed:
            answer = self._answers.get(expert)
            if answer is None:
                return
            if answer[0] != stamp and expert in self._live:
                if waited <= self.roster.timeouts[expert]:
                    return
                self._drop(expert)
        self.roster.banned = self._bans.in_force(self.situation.labels, frozenset())
        if available := self.roster.without_banned(self._live):
            self._act(stamp, available)
        else:
            self.mux.halt()

    def _act(self, stamp: Hashable, available: frozenset[str]) -> None:
        judge, learner = self._judge, self.learner
        learner.allow_experiments(True)
        if judge is None:
            learner.set_learning(learner.is_wanted)
            learner.situation = self.situation.now
            choice = learner.choose(available)
        else:
            if self._begins_episode:  # if one was under way, the simulator has restarted
                judge.spoil(Cause.END_UNSEEN)
                judge.close(learner.is_wanted)
            if judge.episode.choice is None:
                learner.set_learning(learner.is_wanted)
                learner.situation = self.situation.now
            choice = learner.choose(self.roster.without_resting(available, learner.holder))
            judge.driven_by(choice, self.clock.now)
        self._sent, self._unpaid = (stamp, self._answers[choice.expert][1]), choice
        self.mux.choose(choice.expert)
        self.mux.offer(choice.expert, self._sent[1], math.inf)

    def _give_up_reward(self) -> None:
        self._unpaid = None
        self._record.note(What.LOST_REWARD, self.mux.driver)
        if self._judge:
            self._judge.spoil(Cause.REWARD_GAPS)

    def _drop(self, expert: str) -> None:
        self.roster.dropped_out(expert, self.clock.now)
        self._live = self.roster.live(self.clock.now)
