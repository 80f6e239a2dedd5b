"""The default strategy: upper confidence bounds that need no tuning. See docs/strategies.md.

The *leader* is the expert that has proved most. It drives unless a rival's bound is higher, or a
rival is due a trial. Everything is measured in *samples* (the mean of a few steps, or one episode)
and in the *spread* of the samples, so the scale and sign of the rewards do not matter.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mdp_expert_selector.selection.evidence import Extremes, History, Noise
from mdp_expert_selector.selection.strategy import Choice, Estimate, Mode, Reason, Strategy
from mdp_expert_selector.settings import Setting

SAMPLE_STEPS = 4
LEADER_BLOCK = 4  # samples
BOUND_WIDTH, BOUND_SLACK = 0.25, 0.1
CHANGE_SLACK = 0.25
LEADER_DOUBT, RIVAL_DOUBT = 1.5, 2.0  # how much it takes to believe that a mean has shifted
TOLL = 0.2  # of a trial's budget, per sample, so that a trial of an equal also ends
LEAST_HOPE = 0.1
LONG_TRIAL, LONG_TRIAL_GROWTH = 75, 5  # samples
LONG_TRIAL_RATE, LONG_TRIAL_YOUTH = 6.0, 2500  # samples


@dataclass
class Standing:
    """What is known of one expert."""

    history: History = field(default_factory=History)
    noise: Noise = field(default_factory=Noise)
    warm_up: float = 0.0
    """The samples that it has needed to reach its level."""
    long_trials: int = 0
    last_driven: int = 0
    unsampled_steps: int = 0
    unsampled_total: float = 0.0


@dataclass
class Campaign:
    """The run as a whole, the current turn, and the block in progress."""

    origin: float = 0.0
    """The first sample. It is taken off all others, so that equal rewards tie exactly."""
    extremes: Extremes = field(default_factory=Extremes)
    samples: int = 0
    age: int = 0
    """Samples since the leader last fell."""
    trial_spending: float = 0.0
    long_trial_spending: int = 0
    leader: str = ""
    fell: bool = False

    turn_of: str = ""
    turn_samples: int = 0
    losing_steps: int = 0
    recovering: bool = False

    trial: Reason | None = None
    """The reason for the latest trial, which also pays for the leader's recovery."""
    block_samples: int = 0
    block_cost: float = 0.0
    over: bool = False


class AdaptiveUcb(Strategy[Standing, Campaign]):
    name = "adaptive_ucb"
    knowledge_type = Standing
    progress_type = Campaign

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        description = "Most steps (or episodes) in a row for an expert that is not the leader."
        limits = (2 * SAMPLE_STEPS, 1e9)
        return [Setting("adaptive_ucb.max_trial_steps", 1500, description, limits, live=True)]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        self.max_trial_steps: int = parameters["adaptive_ucb.max_trial_steps"]
        self._sample_steps = 1 if self.mode is Mode.EPISODES else SAMPLE_STEPS
        self._leader_block = 1 if self.mode is Mode.EPISODES else LEADER_BLOCK
        # Episodes and cycles begin afresh. A run of steps begins in the last expert's mess.
        self._inherits = self.mode is Mode.STEPS

    # Choosing

    def begin(self, available: Sequence[str]) -> Choice:
        run = self.progress
        untried = [name for name in available if not self.knowledge[name].history.samples]
        run.leader = self.best(available)
        if untried:
            first = min(untried, key=self._last_driven)
            run.leader = first if run.leader in untried else run.leader
            choice = Choice(first, Reason.FELL if run.fell else Reason.UNTRIED)
        else:
            capped = run.turn_of if run.losing_steps >= self.max_trial_steps else ""
            choice = self._pick([name for name in available if name not in (run.leader, capped)])
        if choice.expert != run.turn_of:
            self._start_turn(choice.expert)
        run.recovering &= choice.expert == run.leader and not untried
        if choice.expert == run.leader:
            run.losing_steps = 0
        else:
            run.trial = choice.reason
        run.block_samples, run.block_cost, run.over, run.fell = 0, 0.0, False, False
        return choice

    def best(self, available: Sequence[str]) -> str:
        """The highest mean less one standard error. The leader keeps its place on a tie."""
        noise, best, highest = self._leader_noise(), available[0], -math.inf
        for name in available:
            floor = self._floor(name, noise)
            if floor > highest or (floor == highest and name == self.progress.leader):
                best, highest = name, floor
        return best

    def estimate(self, expert: str) -> Estimate | None:
        history, origin = self.knowledge[expert].history, self.progress.origin
        if history.samples == 0:
            return None
        return Estimate(origin + history.mean, origin + self._bound(expert, self._leader_noise()))

    def _pick(self, rivals: list[str]) -> Choice:
        run, noise = self.progress, self._leader_noise()
        highest, top = run.leader, self._bound(run.leader, noise)
        for name in rivals:
            if (bound := self._bound(name, noise)) > top:
                highest, top = name, bound
        if highest != run.leader or not rivals:
            return Choice(highest, Reason.BOUND)
        allowance = self._hope() * math.sqrt(len(rivals) * run.age)
        if self.mode is not Mode.EPISODES and (rival := self._due_long_trial(rivals, allowance)):
            return Choice(rival, Reason.LONG_TRIAL)
        if run.trial_spending + 1 < allowance:
            return Choice(min(rivals, key=self._last_driven), Reason.TRIAL)
        return Choice(run.leader, Reason.BOUND)

    def _due_long_trial(self, rivals: list[str], allowance: float) -> str | None:
        """The rival that has had fewest, if its next one can be paid for. It is paid at once."""
        run = self.progress
        fewest = min([self.knowledge[name].long_trials for name in rivals])
        length = LONG_TRIAL * LONG_TRIAL_GROWTH**fewest
        rate = LONG_TRIAL_RATE * min(1.0, math.sqrt(run.age / LONG_TRIAL_YOUTH))
        if run.long_trial_spending + length >= rate * allowance:
            return None
        waiting = (name for name in rivals if self.knowledge[name].long_trials == fewest)
        rival = min(waiting, key=self._last_driven)
        run.long_trial_spending += length
        self.knowledge[rival].long_trials += 1
        return rival

    def _last_driven(self, expert: str) -> int:
        return self.knowledge[expert].last_driven

    def _bound(self, expert: str, leader_noise: float) -> float:
        standing, run = self.knowledge[expert], self.progress
        samples, noise = standing.history.samples, standing.noise.variance
        doubt = math.log((run.age + 1) / samples) / samples if run.age >= samples else 0.0
        width = math.sqrt(BOUND_WIDTH * (noise if noise > leader_noise else leader_noise) * doubt)
        return standing.history.total / samples + width + BOUND_SLACK * run.extremes.spread * doubt

    def _floor(self, expert: str, leader_noise: float) -> float:
        standing = self.knowledge[expert]
        samples, noise = standing.history.samples, standing.noise.variance
        if samples == 0:
            return -math.inf
        error = math.sqrt((noise if noise > leader_noise else leader_noise) / samples)
        return standing.history.total / samples - error

    def _leader_noise(self) -> float:
        """A rival's few samples may be quiet by luck, so its noise is taken to be at least this."""
        leader = self.knowledge.get(self.progress.leader)
        return leader.noise.variance if leader else 0.0

    def _hope(self) -> float:
        """How much a rival could gain: little, if the leader earns nearly the best ever seen."""
        run = self.progress
        if run.extremes.spread == 0:
            return 1.0
        room = run.extremes.highest[0] - self.knowledge[run.leader].history.mean
        return max(LEAST_HOPE, min(1.0, max(0.0, 2 * room / run.extremes.spread)) ** 2)

    def _start_turn(self, expert: str) -> None:
        run, standing = self.progress, self.knowledge[expert]
        run.turn_of, run.turn_samples, run.losing_steps = expert, 0, 0
        run.recovering = self._inherits
        if self._inherits:
            standing.unsampled_steps, standing.unsampled_total = 0, 0.0

    # Learning

    def learn(self, expert: str, reward: float) -> bool:
        run, standing = self.progress, self.knowledge[expert]
        standing.unsampled_total += reward
        standing.unsampled_steps += 1
        if standing.unsampled_steps >= self._sample_steps:
            sample = standing.unsampled_total / standing.unsampled_steps
            standing.unsampled_steps, standing.unsampled_total = 0, 0.0
            run.over |= self._take(expert, standing, sample)
        if expert != run.leader:
            run.losing_steps += 1
            run.over |= run.losing_steps >= self.max_trial_steps
        return run.over

    def is_settling(self) -> bool:
        return self.progress.recovering or (self._inherits and self.progress.turn_samples == 0)

    def end(self, expert: str) -> None:
        """Nothing is left to do: every sample has been learned as it came."""

    def _take(self, expert: str, standing: Standing, sample: float) -> bool:
        run = self.progress
        if run.samples == 0:
            run.origin = sample
        sample -= run.origin
        run.extremes.add(sample)
        run.samples += 1
        run.age += 1
        run.turn_samples += 1
        run.block_samples += 1
        standing.last_driven = run.samples
        if expert != run.leader or run.recovering:
            self._charge(sample)
        if run.recovering:
            self._recover(standing, sample)
            return False
        if self._inherits and run.turn_samples == 1:
            return False
        standing.history.add(sample)
        standing.noise.add(sample, run.extremes.spread)
        if expert != run.leader:
            self._test_for_change(expert, RIVAL_DOUBT)
            return self._trial_is_over(expert)
        if run.block_samples < self._leader_block:
            return False
        self._test_for_change(expert, LEADER_DOUBT * math.log(run.samples + 1))
        return True

    def _charge(self, sample: float) -> None:
        """A trial costs what it earns less than the leader would have, in spreads, plus a toll."""
        run, cost = self.progress, TOLL
        history = self.knowledge[run.leader].history
        if run.extremes.spread and history.samples:
            cost += max(-1.0, min(1.0, (history.mean - sample) / run.extremes.spread))
        run.block_cost += cost
        if run.trial == Reason.TRIAL:
            run.trial_spending += cost

    def _recover(self, leader: Standing, sample: float) -> None:
        """After a trial the leader is not judged until it is back at its level, or overdue."""
        run = self.progress
        if sample >= leader.history.mean:
            leader.warm_up = (leader.warm_up + run.turn_samples - 1) / 2
            run.recovering = False
        elif run.turn_samples > 2 * (leader.warm_up + 1):
            run.recovering = False

    def _trial_is_over(self, rival: str) -> bool:
        run, noise = self.progress, self._leader_noise()
        is_ahead = self._floor(rival, noise) > self._floor(run.leader, noise)
        if is_ahead and run.turn_samples >= self._leader_block:
            return True
        if run.trial == Reason.LONG_TRIAL:
            growth = LONG_TRIAL_GROWTH ** (self.knowledge[rival].long_trials - 1)
            return bool(run.block_samples >= LONG_TRIAL * growth)
        return run.block_cost >= 1

    def _test_for_change(self, expert: str, level: float) -> None:
        """An expert that rose loses its older samples. If the leader fell, everyone loses all."""
        run, standing = self.progress, self.knowledge[expert]
        standing.noise.measure()
        variance = max(standing.noise.variance, self._leader_noise())
        shift = standing.history.shift(variance, CHANGE_SLACK * run.extremes.spread, level)
        if shift and shift.rose:
            standing.history = History(shift.samples, shift.total)
            if run.turn_samples * SAMPLE_STEPS <= 2 * self.max_trial_steps:
                standing.warm_up = max(standing.warm_up, run.turn_samples - shift.samples)
        elif shift and expert == run.leader:
            for other in self.knowledge.values():
                other.history, other.long_trials = History(), 0
            run.age, run.trial_spending, run.long_trial_spending, run.fell = 0, 0.0, 0, True
