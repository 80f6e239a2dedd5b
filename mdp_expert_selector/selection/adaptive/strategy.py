"""The `adaptive_ucb` strategy, put together from its parts. docs/model.md gives the model.

    terms -> Segmenter -> Memory (journal and table) -> fit -> Beliefs -> Policy -> Limits -> choice

Each block is a *stretch*: `begin` plans it, `learn` sums its steps, and `end` records it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.selection.adaptive.beliefs import Beliefs, Residual, SituationBeliefs
from mdp_expert_selector.selection.adaptive.conditions import ChangeDetector
from mdp_expert_selector.selection.adaptive.evidence import EVIDENCE, Evidence, shared_table
from mdp_expert_selector.selection.adaptive.experience import STANDSTILL, SUM
from mdp_expert_selector.selection.adaptive.fleet import why_useless
from mdp_expert_selector.selection.adaptive.journal import Journal, Stretch
from mdp_expert_selector.selection.adaptive.limits import Limits
from mdp_expert_selector.selection.adaptive.outlook import outlooks
from mdp_expert_selector.selection.adaptive.policy import (
    FIRST_LOOK,
    ChoiceInputs,
    Policy,
    bounds,
    is_sure,
    leader_of,
)
from mdp_expert_selector.selection.adaptive.progress import AdaptiveProgress, Standing
from mdp_expert_selector.selection.adaptive.resuming import resumed
from mdp_expert_selector.selection.adaptive.segmenter import (
    EPISODE_OCCASION,
    STEP_OCCASION,
)
from mdp_expert_selector.selection.conversion import NothingInCommonError
from mdp_expert_selector.selection.schema import Schema, Schemas
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import (
    LARGEST_REWARD,
    Choice,
    Estimate,
    Mode,
    Plan,
    Reason,
    Strategy,
    Terms,
    TrialBudget,
    Verdict,
)
from mdp_expert_selector.validation.settings import Setting


class AdaptiveUcb(Strategy[Standing, AdaptiveProgress]):
    name = "adaptive_ucb"
    revision = 3
    takes_situations = can_share = True
    knowledge_type = Standing
    progress_type = AdaptiveProgress

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        longest = "Most steps (or episodes) in a row for a rival."
        return [
            Setting(f"{cls.name}.{name}", default, description, limits, live=True)
            for name, default, description, limits in (
                ("max_trial_steps", 1500, longest, (8, 1e9)),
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
        self._limits, self._is_episodic, run = limits, self.mode is Mode.EPISODES, self.progress
        self._has_budget = limits.has_budget
        run.turn.held = min(run.turn.held, limits.min_turn_steps)
        if run.is_rival:
            run.length = min(run.length, limits.max_trial_steps - run.turn.rival_steps)

    def weigh(self, weights: Mapping[str, float], events: Collection[str], wait: bool) -> None:
        run, self._events = self.progress, frozenset(events)
        run.segmenter.is_one_number = len(weights) <= 1 and not events
        run.segmenter.occasion = EPISODE_OCCASION if self.mode is Mode.EPISODES else STEP_OCCASION
        if weights != run.weights:
            run.weights = dict(weights)
            run.is_outdated |= wait and bool(run.memory.fitted)

    def describe(self, schema: Schema) -> None:
        self.progress.schema = schema

    def catch_up(self) -> bool:
        return self.progress.catch_up(self.experts)

    # Choosing

    def locate(self, situation: Situation) -> Situation:
        run, flicker = self.progress, self.progress.flicker
        if situation != flicker.seen and not self._is_episodic:
            flicker.see(situation, run.segmenter.now, self._beliefs(), run.turn.expert)
        if situation == flicker.home or run.situation != flicker.home or not flicker.blips:
            return situation
        beliefs = self._beliefs()
        is_doubtful = flicker.is_doubtful(run.segmenter.now, not beliefs or beliefs.is_sparse)
        return flicker.home if is_doubtful else situation

    def begin(self, available: Sequence[str], situation: Situation) -> Choice:
        run, beliefs, limits = self.progress, self._beliefs(), self._limits
        turn, now = run.turn, run.segmenter.now
        if run.segmenter.steps:  # Discard a restored stretch that its expert cannot continue.
            run.segmenter.close()
        if situation != run.situation:
            run.situation, run.visit_steps = situation, 0
            run.policy.enter()
        place = beliefs.at(situation) if beliefs else None
        leader = self._leader(place, available)
        expert, reason = choice = self._choose(place, available, leader)
        turn.give_to(expert, limits)
        run.is_rival = expert != leader
        if self.mode is not Mode.STEPS:
            settling, length = 0, 1
        elif place is None or reason is Reason.UNTRIED:
            settling, length = FIRST_LOOK // 2, FIRST_LOOK
        else:
            settling, length = run.policy.plan(place, expert, turn.steps, run.visit_steps, now)
        if run.is_rival:
            run.policy.schedule.habits_of(expert).last_trial = now
            left = (
                turn.held
                if reason is Reason.TOO_SOON
                else limits.max_trial_steps - turn.rival_steps
            )
            length = min(length, left)
        run.segmenter.settling, run.length = settling, length
        if run.has_fallen and not run.is_rival:
            run.has_fallen = False
            return Choice(expert, Reason.FELL)
        return choice

    def _choose(
        self, place: SituationBeliefs | None, available: Sequence[str], leader: str
    ) -> Choice:
        """Apply the operator's limits, then run untried experts, and only then ask the policy."""
        run, turn = self.progress, self.progress.turn
        if holder := turn.holder(available):
            return Choice(holder, Reason.LEADS if holder == leader else Reason.TOO_SOON)
        if turn.debt or turn.rest or not self._limits.trial_share:
            is_on_trial = turn.rival_steps and turn.expert in available and not turn.rest
            goes_on = (
                is_on_trial and place and run.policy.needs(place, turn.expert, run.visit_steps)
            )
            if goes_on and turn.expert != leader and self._limits.trial_share:
                return Choice(turn.expert, Reason.BOUND)
            available = [leader]
        if untried := self._untried(available):
            return Choice(leader if leader in untried else untried[0], Reason.UNTRIED)
        if place is None or len(available) == 1:
            run.policy.trial = None
            return Choice(leader, Reason.LEADS)
        beliefs, fitted = run.memory.beliefs, run.memory.fitted
        assert beliefs is not None
        assert fitted is not None
        rounds = beliefs.count * max(1, fitted.robots)
        scene = ChoiceInputs(
            place, available, leader, turn.expert, run.segmenter.now, rounds, self._ceiling
        )
        return run.policy.choose(scene, self._is_episodic)

    def _ceiling(self) -> float:
        """The most that a step can earn. It is infinite unless the reward has only levels."""
        run = self.progress
        assert run.memory.beliefs is not None
        model, ranges = run.memory.beliefs.model, run.segmenter.ranges
        levels = [(w, ranges[n]) for n, w in (run.weights or {SUM: 1.0}).items() if n in ranges]
        if not levels or model.events or model.direction or any(r.first for _, r in levels):
            return math.inf
        return sum([max(weight * usual.low, weight * usual.high) for weight, usual in levels])

    def exploit(self, available: Sequence[str], situation: Situation, keeps_budget: bool) -> str:
        turn = self.progress.turn
        expert = turn.holder(available) or (
            self.best(available, situation)
            if keeps_budget
            else self.verdict(available, situation)[0]
        )
        if self._limits.min_turn_steps:
            turn.give_to(expert, self._limits)
        return expert

    def coast(self) -> bool:
        self.progress.turn.held = max(0, self.progress.turn.held - 1)
        return True

    # Learning

    def learn(self, expert: str, reward: float, terms: Terms | None) -> bool:
        run = self.progress
        segmenter = run.segmenter
        if terms is None:
            segmenter.add_level(SUM, reward)
        else:
            for term, value in terms.items():
                if term not in self._events:
                    segmenter.add_level(term, value)
                elif value:
                    segmenter.add_event(term, value)
        run.flicker.earned += reward
        if run.memory.fitting:
            self._beliefs()
            run.memory.advance()
        return segmenter.end_step() >= run.length

    def end(self, expert: str, goes_on: bool) -> None:
        run, standing, segmenter = self.progress, self.knowledge[expert], self.progress.segmenter
        if not (steps := segmenter.steps):
            return
        scored = steps - segmenter.settling if steps > segmenter.settling else steps
        goes_on = goes_on and not self._is_episodic
        outcome = self._file(Stretch(run.situation, expert, steps, goes_on, segmenter.close()))
        run.visit_steps += steps
        run.turn.spend(steps, run.is_rival, self._limits, segmenter.now)
        run.is_rival = False
        if standing.last_situation is None:
            run.memory.is_due = True
        standing.last_situation = run.situation
        if standing.owed:
            owed, standing.owed = standing.owed, {}
            self._add_late(expert, owed)
        if outcome:
            run.watch(outcome, steps, scored, self._is_episodic)
        if segmenter.is_spoiled:
            self._remove_glitch()
        self.progress.keep_fitting(self.experts, self._is_episodic)

    def amend(self, expert: str, reward: float, terms: Terms | None) -> None:
        self._add_late(expert, {SUM: reward} if terms is None else terms)
        self.progress.memory.advance()
        self.progress.keep_fitting(self.experts, self._is_episodic)

    def stood_still(self, expert: str, steps: int) -> None:
        self.amend(expert, 0.0, {STANDSTILL: float(steps)})

    def _add_late(self, expert: str, amounts: Terms) -> None:
        run, standing = self.progress, self.knowledge[expert]
        is_driving = run.segmenter.steps and run.turn.expert == expert
        if (situation := run.situation if is_driving else standing.last_situation) is None or (
            is_driving and standing.last_situation != situation
        ):  # There is no row to add to yet.
            for term, amount in amounts.items():
                owed = standing.owed.get(term, 0.0) + amount
                standing.owed[term] = max(-LARGEST_REWARD, min(LARGEST_REWARD, owed))
            return
        sums = run.segmenter.late(amounts, self._events | {STANDSTILL})
        outcome = self._file(Stretch(situation, expert, 0, False, sums))
        if outcome and run.policy.trial and run.turn.expert == expert:
            run.policy.trial.add(outcome.worth, 0)

    def _file(self, stretch: Stretch) -> Residual | None:
        beliefs, memory = self._beliefs(), self.progress.memory
        memory.journal.append(stretch)
        if beliefs is None:
            return None
        outcome = beliefs.observe(stretch)
        memory.is_due |= outcome.is_surprise
        return outcome

    def _remove_glitch(self) -> None:
        """A level's first samples held one. Bring their stretches back into its usual range."""
        run, journal = self.progress, Journal()
        run.segmenter.is_spoiled = False
        for stretch in run.memory.journal:
            journal.append(
                stretch._replace(sums=run.segmenter.within_ranges(stretch.sums, stretch.steps))
            )
        run.memory.journal, run.policy = journal, Policy(run.policy.schedule)
        run.detector, run.route_detector = ChangeDetector(), ChangeDetector()
        run.fit_now()

    def forget(self, expert: str) -> None:
        super().forget(expert)
        run = self.progress
        self._beliefs()
        run.memory.forget(expert, run.request())
        run.policy.schedule.habits.pop(expert, None)
        run.detector.experts.pop(expert, None)
        run.fit_now()

    def _beliefs(self) -> Beliefs | None:
        return self.progress.beliefs(self.experts)

    # Sharing

    def evidence(self, peer: str | None) -> Json:
        run = self.progress
        if peer is not None:
            return dict(EVIDENCE.write(run.peers.evidence[peer]))
        own = run.memory.experience(run.request())
        table = shared_table(own, run.memory.condition, run.segmenter.doubted())
        tried = [name for name in self.experts if self.knowledge[name].last_situation is not None]
        counts = (run.segmenter.now, run.odometer, run.memory.changes)
        evidence = Evidence(self.mode, tried, *counts, run.weights, run.schema, table)
        return dict(EVIDENCE.write(evidence))

    def merge(self, peer: str, evidence: Any, wait: bool) -> bool:
        run, theirs = self.progress, EVIDENCE.read(evidence)
        if theirs.mode is not self.mode:
            raise ValueError(f"it is of {theirs.mode.value}, not {self.mode.value}")
        if why := why_useless(theirs, run.schema, run.weights):
            raise NothingInCommonError(why)
        if not run.peers.add(peer, theirs, run.segmenter.now):
            return False
        if wait:
            run.is_outdated = True
        else:
            self._beliefs()
            run.memory.is_due = True
            self.progress.keep_fitting(self.experts, self._is_episodic)
        return True

    def has_driven(self) -> bool:
        return self.progress.odometer > 0

    def peers(self) -> list[str]:
        return sorted(self.progress.peers.evidence)

    def prepare(
        self,
        progress: AdaptiveProgress,
        knowledge: dict[str, Standing],
        schemas: Schemas,
        weights: Terms,
    ) -> tuple[AdaptiveProgress, dict[str, Standing], list[str]]:
        progress.check()
        run, knowledge, notes = resumed(progress, knowledge, schemas, weights, self._is_episodic)
        run.beliefs(self.experts)
        return run, knowledge, notes

    def forget_all(self) -> None:
        before = self.progress
        super().forget_all()
        self.progress.earlier_steps = before.odometer + 1 if before.odometer else 0

    # Answering

    def best(self, available: Sequence[str], situation: Situation) -> str:
        return self._leader(self._place(situation), available)

    def safest(
        self, available: Sequence[str], situation: Situation, events: Collection[str]
    ) -> str:
        if (beliefs := self._beliefs()) is None:
            return available[0]
        untried, place = self._untried(available), beliefs.at(situation)
        tried = [name for name in available if name not in untried] or available
        # Take the expert with the lowest counted event rate, unless another is clearly safer here.
        record = beliefs.event_rates(events)
        usual = min(tried, key=lambda name: record.get(name, math.inf))
        errors = {**dict.fromkeys(tried, 1), usual: -1}
        return min(tried, key=lambda name: beliefs.risk(place.experts[name], events, errors[name]))

    def holder(self, available: Sequence[str]) -> str | None:
        return self.progress.turn.holder(available)

    def estimates(self, situation: Situation) -> dict[str, Estimate | None]:
        found: dict[str, Estimate | None] = dict.fromkeys(self.experts)
        if (place := self._place(situation)) is None:
            return found
        beliefs, untried = self.progress.memory.beliefs, self._untried(self.experts)
        is_blind = beliefs is not None and beliefs.is_blind
        for name, bound in bounds(place, self.experts).items():
            belief = place.experts[name]
            mean = belief.earned / belief.steps if is_blind and belief.steps else belief.mean
            found[name] = None if name in untried else Estimate(mean, max(mean, bound))
        return found

    def verdict(self, available: Sequence[str], situation: Situation) -> Verdict:
        if (beliefs := self._beliefs()) is None or (place := self._place(situation)) is None:
            return Verdict(available[0], False, 0)
        untried = self._untried(available)
        best = leader_of(place, [name for name in available if name not in untried] or available)
        is_clear = not untried and is_sure(place, best, available)
        return Verdict(best, is_clear, beliefs.steps_in(situation))

    def situations(self) -> Iterator[Situation]:
        beliefs = self._beliefs()
        return (each for each in (beliefs.situations() if beliefs else ()) if each != BLIND)

    def measured(self) -> dict[Situation, dict[str, tuple[float, float]]]:
        if self._beliefs() is None:
            return {}
        table = self.progress.memory.known(self.progress.request())
        return table.by_situation(self.progress.weights)

    def forecast(self, plans: Sequence[Plan]) -> list[dict[str, float | None]]:
        self._beliefs()
        return outlooks(self.progress.memory, self.experts, plans)

    def budget(self) -> TrialBudget:
        return TrialBudget(self._limits.trial_share, self.progress.turn.debt)

    def count_situations(self) -> int:
        beliefs = self._beliefs()
        return beliefs.count if beliefs else 1

    def _place(self, situation: Situation) -> SituationBeliefs | None:
        """The beliefs in a situation. For `BLIND`, their average over all situations."""
        if (beliefs := self._beliefs()) is None:
            return None
        if situation == BLIND and (only := beliefs.only_situation) is not None:
            situation = only
        elif situation == BLIND:
            return beliefs.overall
        return beliefs.peek(situation)

    def _leader(self, place: SituationBeliefs | None, available: Sequence[str]) -> str:
        if untried := self._untried(available):
            baseline = available[0] if self._has_budget else None
            available = [n for n in available if n not in untried or n == baseline] or available
        return leader_of(place, available, self._has_budget) if place else available[0]

    def _untried(self, experts: Sequence[str]) -> list[str]:
        knowledge, beliefs = self.knowledge, self.progress.memory.beliefs
        known = beliefs.known if beliefs else frozenset()
        if known.issuperset(experts):
            return []
        return [n for n in experts if n not in known and knowledge[n].last_situation is None]
