"""Upper confidence bounds by situation. docs/strategies.md gives the rule on one page.

Each block is a *stretch*: `begin` plans it, `learn` scores its steps, and `end` adds it to the
evidence of its *place*. There the *leader* drives, unless a *rival* has a reason to.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mdp_expert_selector.selection.adaptive import reading
from mdp_expert_selector.selection.adaptive.assessment import is_stale, refresh
from mdp_expert_selector.selection.adaptive.beliefs import leader_of
from mdp_expert_selector.selection.adaptive.choosing import choose
from mdp_expert_selector.selection.adaptive.flicker import LONGEST_BLIP
from mdp_expert_selector.selection.adaptive.handover import Recovery, settling_steps
from mdp_expert_selector.selection.adaptive.outliers import EPISODE_OCCASION, STEP_OCCASION
from mdp_expert_selector.selection.adaptive.pace import RARE_WAIT, TICK, Pace, Terms
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.run import Run, Standing, Turn, Visit
from mdp_expert_selector.selection.adaptive.stretch import SHORTEST, Stretch, planned_steps
from mdp_expert_selector.selection.adaptive.trials import long_trial_steps
from mdp_expert_selector.selection.adaptive.watching import is_outbid, watch
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import Choice, Estimate, Mode, Reason, Strategy
from mdp_expert_selector.settings import Setting

REST = 4.0  # times √t steps without rivals after a capped turn, or the cap would only add switches
NEW_KIND_OF_PAY = 4.0  # if the wait grows this much at once, earlier stretches were too short


class AdaptiveUcb(Strategy[Standing, Run]):
    name = "adaptive_ucb"
    revision = 2
    takes_situations = True
    knowledge_type = Standing
    progress_type = Run

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        description = "Most steps (or episodes) in a row for an expert that is not the leader."
        return [Setting("adaptive_ucb.max_trial_steps", 1500, description, (8, 1e9), live=True)]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        self.max_trial_steps: int = parameters["adaptive_ucb.max_trial_steps"]
        self._is_episodic = self.mode is Mode.EPISODES
        self._names = frozenset(self.experts)

    # Choosing

    def locate(self, situation: Situation) -> Situation:
        run = self.progress
        if situation != run.flicker.seen:
            run.flicker.see(situation, run.now)
        visit = run.visit
        if (
            visit
            and situation != visit.situation == run.flicker.home
            and run.flicker.is_doubtful(run.now)
        ):
            # A situation that has never lasted is no misreading of one: it is just short.
            place = run.atlas.places.get(situation)
            has_lasted = place is not None and place.longest_stay > LONGEST_BLIP
            if (has_lasted or situation == BLIND) and not self._is_episodic:
                return visit.situation
        return situation

    def begin(self, available: Sequence[str], situation: Situation) -> Choice:
        run = self.progress
        place = self._go_to(situation)
        wait_before, run.wait = run.wait, run.payments.wait
        terms = run.terms(place, self._is_episodic)
        if terms.pace is Pace.PAYMENTS and run.wait > NEW_KIND_OF_PAY * max(
            wait_before, place.age / 16
        ):
            run.atlas.forget(place, self.experts)
            run.atlas.noise.steps = 0.0
        if terms.pace is not Pace.STEPS:
            run.slump.latest.clear()
        if place.entries_left <= 0 or place.beliefs.keys() != self._names:
            refresh(run.atlas, place, self.experts, terms)
        leader = place.leader
        if leader not in available:
            leader = leader_of(place, place.beliefs, available)
        if run.turn.losing_steps >= self.max_trial_steps and run.turn.expert != leader:
            run.no_rivals_until = run.now + int(REST * math.sqrt(run.now))
        choice = choose(run, place, terms, available, leader, self.knowledge[leader].warm_up)
        run.stretch = self._plan(choice, place, terms, available, leader)
        if place.has_fallen:
            place.has_fallen = False
            return Choice(choice.expert, Reason.FELL)
        return choice

    def _go_to(self, situation: Situation) -> Place:
        run, visit = self.progress, self.progress.visit
        if visit and visit.situation == situation:
            return run.atlas.places[situation]
        if visit:
            self._leave(visit, situation)
        run.visit, run.turn.trial = Visit(situation), None
        run.slump.latest.clear()
        return run.atlas.enter(situation)

    def _leave(self, visit: Visit, exit: Situation) -> None:
        if visit.steps and not self._is_episodic:
            atlas = self.progress.atlas
            atlas.leave(atlas.places[visit.situation], visit.reward, visit.steps, exit)
        visit.steps, visit.reward = 0, 0.0

    def _plan(
        self, choice: Choice, place: Place, terms: Terms, available: Sequence[str], leader: str
    ) -> Stretch:
        run, (expert, reason) = self.progress, choice
        assert run.visit is not None
        arm, is_rival, settling, recovery = place.arms.get(expert), expert != leader, 0, None
        if expert != run.turn.expert:
            if run.turn.expert and self.mode is Mode.STEPS:
                settling = min(settling_steps(terms, run.now), self.max_trial_steps // 2)
                warm_up = self.knowledge[expert].warm_up
                if warm_up and arm and not is_rival and terms.pace is Pace.STEPS:
                    settling = max(settling, int(2 * warm_up))
                    recovery = Recovery.toward(arm.mean, run.gain(place, leader))
                if arm and terms.pace is Pace.VISITS:
                    run.jolts.begin(arm.mean)
                else:
                    run.jolts.steps_left = 0
            run.turn = Turn(expert)
        turn = run.turn
        turn.trial = reason if reason in (Reason.TRIAL, Reason.LONG_TRIAL) else None
        if arm and reason is Reason.LONG_TRIAL:
            turn.long_trial_steps = long_trial_steps(arm.long_trials)
        limit = planned_steps(terms, reason, arm, settling)
        is_whole = terms.pace is Pace.VISITS and not run.visit.steps
        expected = arm.mean if arm else None
        stretch = Stretch(expert, is_rival, available, terms.pace, limit, is_whole, expected)
        stretch.settling, stretch.recovery = settling, recovery
        if not is_rival:
            turn.losing_steps = 0
            return stretch
        stretch.limit = min(limit, self.max_trial_steps - turn.losing_steps)
        is_short = terms.pace is Pace.VISITS and terms.length < 2 * TICK
        if leader in place.arms and reason is not Reason.LONG_TRIAL and not is_short:
            stretch.to_beat = place.arms[leader].mean
        return stretch

    # Learning

    def learn(self, expert: str, reward: float) -> bool:
        run = self.progress
        run.now += 1
        if not run.outliers.low <= reward <= run.outliers.high:
            reward = self._screen(run.here.situation, expert, reward)
            run = self.progress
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
        visit.steps += stretch.steps
        visit.reward += stretch.reward
        if arrived is None and stretch.pace is Pace.VISITS and stretch.steps >= stretch.limit:
            arrived = visit.situation  # An overdue visit has led back to where it began.
        if arrived is not None:
            self._leave(visit, arrived)
        watch(run, place, stretch, standing)
        run.turn.add(stretch)
        if not stretch.scored_steps:
            return
        exit = arrived if stretch.is_whole and arrived in place.visits.exits else None
        steps = stretch.scored_steps if exit is None else stretch.steps
        rate = stretch.scored_reward / stretch.scored_steps
        if is_stale(run.atlas.add(place, expert, rate, steps, exit, run.wait > RARE_WAIT)):
            refresh(run.atlas, place, self.experts, run.terms(place, self._is_episodic))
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
        self.progress.credit_late(
            situation, expert, reward if counted == usual + reward else counted - usual
        )

    def _screen(self, situation: Situation, expert: str, reward: float) -> float:
        """What counts of a reward, for now."""
        run = old = self.progress
        span = EPISODE_OCCASION if self._is_episodic else STEP_OCCASION
        verdict = run.outliers.screen(reward, run.now, span, situation, expert)
        if verdict.spoiled:
            run = self.progress = Run(now=old.now, outliers=old.outliers)
            self.knowledge = {name: Standing() for name in self.experts}
            if old.stretch:
                self.begin([old.stretch.expert], old.here.situation)
        if not run.payments.steps:
            run.origin = verdict.reward
        for held in verdict.released:
            run.credit_late(held.situation, held.expert, held.reward - held.counted)
        return verdict.reward

    def forget(self, expert: str) -> None:
        super().forget(expert)
        run = self.progress
        run.atlas.forget_everywhere(expert)
        run.outliers.held = [held for held in run.outliers.held if held.expert != expert]
        if run.stretch:
            run.stretch.available = [name for name in run.stretch.available if name != expert]

    # Answering

    def best(self, available: Sequence[str], situation: Situation) -> str:
        among = self._tried(available) or available
        return reading.best(self.progress, self.experts, among, situation, self._is_episodic)

    def estimates(self, situation: Situation) -> dict[str, Estimate | None]:
        known = reading.estimates(self.progress, self.experts, situation, self._is_episodic)
        return dict.fromkeys(self.experts) | {n: known.get(n) for n in self._tried(self.experts)}

    def _tried(self, experts: Sequence[str]) -> list[str]:
        return [name for name in experts if self.knowledge[name].last_scored_in is not None]
