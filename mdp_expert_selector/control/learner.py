"""The selector, with each call written down so that a replay can repeat it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.told_terms import ToldTerms
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record import events
from mdp_expert_selector.record.oversight import EPISODE_STEPS, caps_per_update
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import STRATEGIES, Choice, Estimate, Reason, Selector
from mdp_expert_selector.selection.oversight.spell import Spell
from mdp_expert_selector.selection.situation import BLIND, Situation
from mdp_expert_selector.selection.strategy import LARGEST_REWARD, Terms

LENGTH_TOLERANCE = 0.1  # a smaller change in the episodes' length is not passed on to the caps
RECENT = 5.0  # seconds; long enough for a person, or a diagnostics aggregator, to see a problem


class FaultCount:
    """How often something went wrong, and whether it did so lately."""

    def __init__(self, clock: Clock) -> None:
        self.count = 0
        self._clock, self._last = clock, -math.inf

    def add(self) -> None:
        self.count, self._last = self.count + 1, self._clock.steady

    @property
    def is_recent(self) -> bool:
        return self._clock.steady < self._last + RECENT


class Learner:
    def __init__(
        self, config: SelectorConfig, selector: Selector, record: RecordWriter, clock: Clock
    ) -> None:
        self.selector = selector
        self.reason: Reason | None = None
        """Why the latest block began."""
        self.is_wanted = selector.keeps_budget = config.learning
        """The `learning` parameter. A scorer applies it with `set_learning` at the right time."""
        self.situation = BLIND
        """The situation for the next choice. A scorer sets it at the right time."""
        self.told = ToldTerms(config)
        self.trial_steps = 0
        self.clipped, self.dropped = FaultCount(clock), FaultCount(clock)
        self._record, self._meaning = record, config.meaning
        self._limits = {**config.limits, "episodic": config.episodic}
        self._is_pinned = bool(config.pin)
        self._available = frozenset(selector.experts)
        self._takes_situations = STRATEGIES[config.strategy].takes_situations
        self._reported: Situation | None = BLIND
        """The situation that the selector was last told of, or None if it must be told again."""
        self._trusted: Choice | None = None
        self._spell: Spell | None = None
        self._is_trial = self.is_catching_up = False

    @property
    def holder(self) -> str:
        """The expert whose block is in progress, if any."""
        return self.selector.choice.expert if self.selector.choice else ""

    @property
    def has_moved(self) -> bool:
        """Whether the strategy is about to choose anew, for another situation."""
        return self._takes_situations and self.situation != self._reported

    @property
    def trial_share(self) -> float:
        return float(self.selector.parameters.get("adaptive_ucb.trial_share", 1.0))

    def choose(self, available: frozenset[str]) -> Choice:
        selector, record, before = self.selector, self._record, self.selector.choice
        if available != self._available:
            self._available = available
            record.write(events.Available(record.now(), sorted(available)))
        if before and before.expert in available and self.situation == self._reported:
            return before
        selector.choose(available, self._situation_for_strategy())
        choice, self._reported = selector.choice, self.situation
        assert choice is not None
        if choice is before:
            record.write(events.Locate(record.now(), self.situation))
        else:
            self.reason = Reason.PINNED if self._is_pinned else choice.reason
            self._is_trial = self.reason.is_trial
            record.write(events.Choose(record.now(), choice.expert, self.reason, self.situation))
        return choice

    def best_alone(self, available: frozenset[str]) -> frozenset[str]:
        """Narrow the experts to the best known, until its block ends. So no trial can begin."""
        choice = self.selector.choice
        if choice and choice is self._trusted and choice.expert in available and not self.has_moved:
            return frozenset([choice.expert])
        best = self.selector.best(self._situation_for_strategy(), available=available)
        self._trusted = choice if best == self.holder else None
        return frozenset([best])

    def leader(self, among: frozenset[str]) -> str:
        return self.selector.best(self._situation_for_strategy(), available=among)

    def estimates_here(self) -> dict[str, Estimate | None]:
        return self.selector.estimates(self._situation_for_strategy())

    def accepts(self, reward: float) -> bool:
        """Whether a reward is a usable number. One that is not is counted as dropped."""
        if abs(reward) <= LARGEST_REWARD:
            return True
        self.dropped.add()
        return False

    def credit(self, reward: float, terms: Terms | None = None) -> None:
        """Give a step's reward, or an episode's return, to the holder. `told` gives the terms."""
        expert, accepted = self.holder, self.selector.clip(reward)
        self.selector.update(accepted if terms is None else terms)
        self.trial_steps += self._is_trial
        if accepted != reward:
            self.clipped.add()
        if self.selector.situation != self._situation_for_strategy():
            # The strategy ignored the new situation as a flicker, so report it again.
            self._reported = None
        self._record.reward(expert, reward, terms)
        self._note_spell()

    def episodes_last(self, steps: float) -> None:
        """A cap is per hour, so what it allows for an episode depends on how long those are."""
        caps, before = self.selector.oversight.at_most, self._limits.get(EPISODE_STEPS, 0.0)
        if caps and abs(steps - before) > LENGTH_TOLERANCE * steps:
            self._limits[EPISODE_STEPS] = steps
            self.selector.configure(
                at_most=caps_per_update(self._limits, self._meaning), wait=False
            )
            self._record.write(events.Parameters(self._record.now(), {EPISODE_STEPS: steps}))

    def credit_late(self, expert: str, reward: float, terms: Terms | None = None) -> None:
        reward = min(max(reward, -LARGEST_REWARD), LARGEST_REWARD)
        self.selector.amend(expert, reward if terms is None else terms)
        self._record.write(events.LateReward(self._record.now(), expert, reward, dict(terms or {})))
        self._note_spell()

    def stood_still(self, expert: str, steps: int) -> None:
        self.selector.stood_still(expert, steps)
        self._record.write(events.StoodStill(self._record.now(), expert, steps))

    def merge(self, peer: str, evidence: Json) -> bool:
        """Merge a peer's evidence. Returns True if it was new. Does nothing if learning is off."""
        if is_news := self.is_wanted and self.selector.merge(peer, evidence, wait=False):
            self._record.write(events.Merge(self._record.now(), peer, self.selector.evidence(peer)))
        return is_news

    def catch_up(self) -> bool:
        """Do a little of the refit for new weights. Returns True if they just took effect."""
        was_behind, self.is_catching_up = self.is_catching_up, self.selector.catch_up()
        if self.is_catching_up:
            self._record.write(events.CatchUp(self._record.now()))
        return was_behind and not self.is_catching_up

    def start_over(self, twin: Selector, robot: str, history: str) -> None:
        """Continue with the experience of `twin`. The record begins a new run, for the replay."""
        self.interrupt()
        self._record.close()
        self.selector.become(twin)
        self._record.open(False, robot, history)

    def interrupt(self) -> None:
        if self.selector.choice is not None:
            self.selector.interrupt()
            self._record.write(events.Interrupt(self._record.now()))

    def set_learning(self, learning: bool) -> None:
        if learning != self.selector.learning:
            self.selector.learning = learning
            self._record.write(events.Learning(self._record.now(), learning))
            self._note_spell()

    def allow_experiments(self, is_allowed: bool) -> None:
        """Allow or forbid the baseline's spells. They are always forbidden under a pin."""
        if (is_allowed := is_allowed and not self._is_pinned) != self.selector.may_experiment:
            self.selector.may_experiment = is_allowed
            self._record.write(events.Experimenting(self._record.now(), is_allowed))
            self._note_spell()

    def reset(self, expert: str | None) -> None:
        self.selector.reset(expert)
        self._record.write(events.Reset(self._record.now(), expert))

    def configure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        """Take live parameters. A bad one raises, and changes nothing."""
        if not self.told.weights and (change := config.meaning.difference_from(self._meaning)):
            raise InputError(
                f"{config.strategy} knows only the sum of the terms, so it cannot keep what it has "
                f"learned if {change}. Start it again with that weight, or use adaptive_ucb"
            )
        arguments = {**config.strategy_parameters, **config.oversight}
        self._limits.update(config.limits)
        lifted = dict.fromkeys(self.selector.oversight.at_most)
        arguments["at_most"] = {**lifted, **caps_per_update(self._limits, self._meaning)}
        self.selector.configure(weights=config.told_weights, wait=False, **arguments)
        self.told.configure(config)
        self.is_wanted = self.selector.keeps_budget = config.learning
        self._is_pinned = bool(config.pin)
        self._record.write(events.Parameters(self._record.now(), dict(changes)))
        self._note_spell()

    def problems(self) -> list[Problem]:
        problems = []
        if self.clipped.is_recent:
            text = "rewards outside reward.min to reward.max were clipped; widen the range"
            problems.append(Problem(text, is_error=True))
        if self.dropped.is_recent:
            problems.append(Problem("rewards that were NaN or infinite were dropped"))
        oversight = self.selector.oversight
        if oversight.is_behind and self.is_wanted:
            baseline = self.selector.experts[0]
            text = (
                f"the selector earned less than its baseline, so {baseline} drives most of the time"
            )
            problems.append(Problem(text))
        for term in oversight.used_up:
            if is_broken := oversight.watch.allowances[term].is_broken:
                text = f"even the safest known expert breaks the cap on {term}"
            else:
                text = f"the cap on {term} is reached, so the safest known expert drives"
            problems.append(Problem(text, is_error=is_broken))
        return problems

    def _note_spell(self) -> None:
        if (spell := self.selector.oversight.last_spell) is not self._spell and spell:
            self._record.write(events.SpellEnded(self._record.now(), spell))
            self._spell = spell

    def _situation_for_strategy(self) -> Situation:
        return self.situation if self._takes_situations else BLIND
