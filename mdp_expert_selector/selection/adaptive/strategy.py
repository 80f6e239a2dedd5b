"""Upper confidence bounds by situation. docs/strategies.md gives the rule on one page.

Each block is a *stretch*: `begin` plans it, `learn` scores its steps, and `end` adds it to the
evidence of its *place*. There the *leader* drives, unless a *rival* has a reason to.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection.adaptive import reading
from mdp_expert_selector.selection.adaptive.assessment import is_stale, refresh
from mdp_expert_selector.selection.adaptive.beliefs import Elect, election
from mdp_expert_selector.selection.adaptive.choosing import choose
from mdp_expert_selector.selection.adaptive.fleet.evidence import read_evidence, write_evidence
from mdp_expert_selector.selection.adaptive.fleet.telling import own_evidence
from mdp_expert_selector.selection.adaptive.limits import Limits
from mdp_expert_selector.selection.adaptive.locating import locate
from mdp_expert_selector.selection.adaptive.outliers import EPISODE_OCCASION, STEP_OCCASION
from mdp_expert_selector.selection.adaptive.pace import TICK, Pace
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.planning import SHORTEST, Scene, plan
from mdp_expert_selector.selection.adaptive.run import Run, Standing, Visit
from mdp_expert_selector.selection.adaptive.stretch import Stretch
from mdp_expert_selector.selection.adaptive.watching import is_outbid, watch, watch_exit
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.strategy import (
    Choice,
    Estimate,
    Mode,
    Reason,
    Strategy,
    TrialBudget,
    Verdict,
)
from mdp_expert_selector.settings import Setting
from mdp_expert_selector.stored import Json

REST = 4.0  # times √t steps without rivals after a capped turn, or the cap would only add switches
MOST_OTHERS, STEPS_PER_OTHER = 3, 25  # places that catch up at a choice, if choices are far apart
FEW = 4  # a wait that grows this much at once is news, if no more payments than this have come


class AdaptiveUcb(Strategy[Standing, Run]):
    name = "adaptive_ucb"
    revision = 2
    takes_situations = can_share = True
    knowledge_type = Standing
    progress_type = Run

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        return [
            Setting(f"{cls.name}.{name}", default, description, limits, live=True)
            for name, default, description, limits in (
                (
                    "max_trial_steps",
                    1500,
                    "Most steps (or episodes) in a row for a rival.",
                    (8, 1e9),
                ),
                ("trial_share", 1.0, "Most time for experts other than the best known.", (0, 1)),
                ("min_turn_steps", 0, "No switch by choice sooner than this.", (0, 1e9)),
            )
        ]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        limits = Limits(*(parameters[f"{self.name}.{name}"] for name in Limits._fields))
        if limits.min_turn_steps > limits.max_trial_steps:
            raise InputError(
                f"{self.name}.min_turn_steps ({limits.min_turn_steps}) must not be above "
                f"{self.name}.max_trial_steps ({limits.max_trial_steps})"
            )
        self._limits = limits
        self._is_episodic = self.mode is Mode.EPISODES
        self._names = frozenset(self.experts)
        if (stretch := self.progress.stretch) and stretch.is_rival:
            stretch.cap(limits.max_trial_steps - self.progress.turn.losing_steps)

    # Choosing

    def locate(self, situation: Situation) -> Situation:
        return situation if self._is_episodic else locate(self.progress, situation)

    def begin(self, available: Sequence[str], situation: Situation) -> Choice:
        run, limits = self.progress, self._limits
        place = self._go_to(situation)
        if not self._is_episodic:
            self._follow_payments(place)
        terms = run.terms(place, self._is_episodic)
        if terms.pace is not Pace.STEPS:
            run.slump.latest.clear()
        is_outdated = place.is_outdated or place.beliefs.keys() != self._names
        if has_news := run.fleet.news != place.advised.news:
            self._catch_up_elsewhere(place, int(min(MOST_OTHERS, terms.length // STEPS_PER_OTHER)))
        if is_outdated or ((has_news or not place.entries_left) and self._may_refresh()):
            refresh(run, place, self.experts, terms, self._elect)
        leader = place.leader
        if leader not in available:
            leader = self._elect(place, place.beliefs, available)
        if run.turn.losing_steps >= limits.max_trial_steps and run.turn.expert != leader:
            run.no_rivals_until = run.now + int(REST * math.sqrt(run.now))
        scene = Scene(
            place, terms, available, leader, self.knowledge[leader].warm_up, limits, self.seed
        )
        choice = choose(run, scene)
        run.hold.chosen(choice.expert, limits.min_turn_steps)
        run.stretch = plan(run, scene, choice, self.mode is Mode.STEPS)
        if place.has_fallen:
            place.has_fallen = False
            return Choice(choice.expert, Reason.FELL)
        return choice

    def exploit(self, available: Sequence[str], situation: Situation) -> str:
        hold = self.progress.hold
        expert = hold.holder(available) or self.best(available, situation)
        hold.chosen(expert, self._limits.min_turn_steps)
        return expert

    def coast(self) -> bool:
        self.progress.hold.pass_steps(1)
        return True

    def _catch_up_elsewhere(self, here: Place, count: int) -> None:
        """Places forecast each other, so news of the others should not wait until we are back."""
        run = self.progress
        for _ in range(min(count, len(run.atlas.places.opened) - 1)):
            place = run.atlas.places.next_open()
            if place is not here and place.advised.news != run.fleet.news and self._may_refresh():
                refresh(run, place, self.experts, run.terms(place, self._is_episodic), self._elect)

    def _follow_payments(self, place: Place) -> None:
        """When pay first turns out to be rare, the short stretches so far were pure luck."""
        run = self.progress
        before, run.wait = run.wait, run.payments.wait
        is_news = run.wait > FEW * before and place.age < FEW * run.wait
        if is_news and run.terms(place, episodic=False).pace is Pace.PAYMENTS:
            run.atlas.forget(place, self.experts)
            run.atlas.noise.steps = 0.0

    @property
    def _elect(self) -> Elect:
        return election(self._limits.has_budget, self.progress.pay_is_rare)

    def _may_refresh(self) -> bool:
        return self._is_episodic or self.progress.afford_refresh()

    def _go_to(self, situation: Situation) -> Place:
        run, visit = self.progress, self.progress.visit
        if visit and visit.situation == situation:
            return run.here
        if visit:
            self._leave(visit, situation)
            if not self._is_episodic:
                run.here.share_visit(visit.drivers)
        run.visit, run.turn.trial = Visit(situation), None
        run.slump.latest.clear()
        return run.atlas.enter(situation)

    def _leave(self, visit: Visit, exit: Situation) -> None:
        if visit.steps and not self._is_episodic:
            self.progress.atlas.leave(self.progress.here, visit.reward, visit.steps, exit)
        visit.steps, visit.reward = 0, 0.0

    # Learning

    def learn(self, expert: str, reward: float) -> bool:
        run = self.progress
        run.now += 1
        if not run.outliers.low <= reward <= run.outliers.high:
            reward = self._screen(run.here.situation, expert, reward)
            if run is not self.progress:  # All has started anew.
                return False
        reward -= run.origin
        is_payment = run.payments.add(reward)
        if run.jolts.steps_left:
            run.jolts.add(reward)
        stretch = run.stretch
        assert stretch is not None
        stretch.steps += 1
        stretch.reward += reward
        if stretch.steps <= stretch.settling:
            if stretch.recovery and stretch.recovery.is_complete(reward):
                self._end_recovery(stretch)
            return stretch.steps >= stretch.limit
        stretch.scored_steps += 1
        stretch.scored_reward += reward
        if stretch.steps >= stretch.limit:
            return True
        if stretch.scored_steps - stretch.watched_steps >= TICK:
            place = run.here
            if watch(run, place, stretch, self.knowledge[expert]) or is_outbid(run, place, stretch):
                return True
        if stretch.is_rival and stretch.is_hopeless(run.payments.upside):
            stretch.is_whole = False
            return True
        return is_payment and stretch.pace is Pace.PAYMENTS and stretch.steps >= SHORTEST

    def _end_recovery(self, stretch: Stretch) -> None:
        standing = self.knowledge[stretch.expert]
        standing.warm_up = (standing.warm_up + stretch.steps) / 2
        stretch.limit -= stretch.settling - stretch.steps
        stretch.settling = stretch.steps

    def end(self, expert: str, arrived: Situation | None) -> None:
        run, standing = self.progress, self.knowledge[expert]
        stretch, visit, run.stretch = run.stretch, run.visit, None
        if stretch is None or visit is None or not stretch.steps:
            return
        if stretch.steps <= stretch.settling and not stretch.recovery:
            # An expert that is always stopped at once must not escape a score.
            stretch.scored_steps, stretch.scored_reward = stretch.steps, stretch.reward
        place = run.here
        place.age += stretch.steps
        visit.is_new = False
        visit.steps += stretch.steps
        visit.reward += stretch.reward
        visit.drivers[expert] = visit.drivers.get(expert, 0) + stretch.steps
        run.turn.add(stretch)
        run.budget.spend(stretch.steps, stretch.is_rival, self._limits.trial_share)
        run.hold.pass_steps(stretch.steps)
        is_overdue = stretch.steps >= stretch.limit and not stretch.is_capped
        if arrived is None and stretch.pace is Pace.VISITS and is_overdue:
            arrived = visit.situation  # An overdue visit has led back to where it began.
        if arrived is not None:
            if stretch.is_whole:
                watch_exit(run, place, stretch, arrived)
            self._leave(visit, arrived)
        watch(run, place, stretch, standing)
        if not stretch.scored_steps:
            return
        exit = arrived if stretch.is_whole and arrived in place.visits.exits else None
        steps = stretch.scored_steps if exit is None else stretch.steps
        rate = stretch.scored_reward / stretch.scored_steps
        arm = run.atlas.add(place, expert, rate, steps, exit, run.pay_is_rare)
        if is_stale(arm) and self._may_refresh():
            terms = run.terms(place, self._is_episodic)
            refresh(run, place, self.experts, terms, self._elect)
        standing.last_scored_in = place.situation
        if standing.owed:
            owed, standing.owed = standing.owed, 0.0
            self.amend(expert, owed)

    def amend(self, expert: str, reward: float) -> None:
        run, standing = self.progress, self.knowledge[expert]
        situation = run.here.situation if run.is_scoring(expert) else standing.last_scored_in
        if situation is None:
            standing.owed += reward
            return
        usual = run.origin + run.payments.mean
        counted = self._screen(situation, expert, usual + reward)
        self.progress.credit_late(situation, expert, counted - usual)

    def _screen(self, situation: Situation, expert: str, reward: float) -> float:
        """What counts of a reward, for now. If the first rewards held a glitch, all starts anew."""
        run = old = self.progress
        span = EPISODE_OCCASION if self._is_episodic else STEP_OCCASION
        verdict = run.outliers.screen(reward, run.now, span, situation, expert)
        if verdict.spoiled:
            run = self.progress = Run(now=old.now, outliers=old.outliers, fleet=old.fleet)
            self.knowledge = {name: Standing() for name in self.experts}
            if old.stretch:
                self.begin([old.stretch.expert], old.here.situation)
        if not run.payments.steps:
            run.origin = verdict.reward
        run.release(verdict.released)
        return verdict.reward

    def forget(self, expert: str) -> None:
        super().forget(expert)
        run = self.progress
        run.atlas.forget_everywhere(expert)
        run.outliers.held = [held for held in run.outliers.held if held.expert != expert]
        if run.stretch:
            run.stretch.available = [name for name in run.stretch.available if name != expert]

    # Sharing

    def evidence(self, peer: str | None) -> Json:
        if peer is not None:
            return write_evidence(self.progress.fleet.peers[peer].evidence)
        tried = [name for name in self.experts if self.knowledge[name].last_scored_in is not None]
        return write_evidence(own_evidence(self.progress, tried, self.mode))

    def merge(self, peer: str, evidence: Any) -> bool:
        theirs = read_evidence(evidence)
        if theirs.mode is not self.mode:
            raise ValueError(f"it is of {theirs.mode.value}, not {self.mode.value}")
        return self.progress.fleet.merge(peer, theirs, self.experts, self.progress.now)

    def peers(self) -> list[str]:
        return list(self.progress.fleet.peers)

    def prepare(self, progress: Run) -> None:
        progress.fleet.unpack_all(self.experts)

    # Answering

    def best(self, available: Sequence[str], situation: Situation) -> str:
        if self._limits.has_budget:
            return reading.proven_best(
                self.progress, self.experts, available, situation, self._is_episodic
            )
        among = self._tried(available) or available
        return reading.best(self.progress, self.experts, among, situation, self._is_episodic)

    def estimates(self, situation: Situation) -> dict[str, Estimate | None]:
        known = reading.estimates(self.progress, self.experts, situation, self._is_episodic)
        return dict.fromkeys(self.experts) | {n: known.get(n) for n in self._tried(self.experts)}

    def verdict(self, available: Sequence[str], situation: Situation) -> Verdict:
        tried = self._tried(available)
        return reading.verdict(
            self.progress, self.experts, tried, available, situation, self._is_episodic
        )

    def situations(self) -> Iterator[Situation]:
        return reading.situations(self.progress)

    def budget(self) -> TrialBudget:
        return TrialBudget(self._limits.trial_share, self.progress.budget.debt)

    def count_situations(self) -> int:
        peers = self.progress.fleet.peers.values()
        return max(1, len(self.progress.atlas.places)) + sum([len(p.rows or ()) for p in peers])

    def _tried(self, experts: Sequence[str]) -> list[str]:
        peers = self.progress.fleet.tried
        return [n for n in experts if self.knowledge[n].last_scored_in is not None or n in peers]
