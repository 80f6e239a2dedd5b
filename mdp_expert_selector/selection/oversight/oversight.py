"""The experiment and the caps, put between the strategy and its caller."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mdp_expert_selector.selection.oversight.caps import SAVED_EPISODES, SAVED_STEPS, Allowance
from mdp_expert_selector.selection.oversight.experiment import LEAST_SHARE, Experiment
from mdp_expert_selector.selection.oversight.ledger import Comparison, Weights
from mdp_expert_selector.selection.oversight.spell import Spell
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.strategy import Choice, Reason, Strategy, Terms
from mdp_expert_selector.validation.settings import Setting

ONE_NUMBER = ""
"""The term of a reward that is one number."""
OPENING_SECONDS, OPENING_EPISODES = 120.0, 4  # the baseline has no spell before these
USUAL_PERIOD = 0.1
PART_OF_CAP = 0.5  # the baseline's spells may use this much of a cap


def oversight_settings(is_episodic: bool) -> list[Setting]:
    share = "The baseline's share of the time, while the comparison is undecided. 0: none."
    steps = "The steps (or episodes) of a spell."
    return [
        Setting("baseline.share", 0.0, share, (0, 0.9), live=True),
        Setting("baseline.steps", 1 if is_episodic else 600, steps, (1, 1e9), live=True),
    ]


@dataclass
class OversightState:
    """All that is stored of an `Oversight`."""

    experiment: Experiment = field(default_factory=Experiment)
    allowances: dict[str, Allowance] = field(default_factory=dict)


class Oversight:
    def __init__(self, experts: Sequence[str], seed: int, is_episodic: bool, period: float) -> None:
        self.watch = OversightState(Experiment(experts[0]))
        self.last_spell: Spell | None = None
        """The spell that ended last. It is a new object each time."""
        self.at_most: dict[str, float] = {}
        self.is_active = False
        """Whether the selector must call `impose` and `observe`."""
        self._experts, self._seed, self._share, self._runs = experts, seed, 0.0, False
        self._opening = (
            OPENING_EPISODES if is_episodic else round(OPENING_SECONDS / (period or USUAL_PERIOD))
        )
        self._horizon = SAVED_EPISODES if is_episodic else SAVED_STEPS
        self._weights: Weights = {ONE_NUMBER: 1.0}
        self._events: Sequence[str] = ()
        self._is_cap_news = False
        """Whether a late event has used up an allowance since the block began."""

    def configure(
        self, parameters: Mapping[str, Any], weights: Weights, events: Sequence[str], may_run: bool
    ) -> None:
        """`may_run` is false while nothing may be tried."""
        self._share, self._length = parameters["baseline.share"], parameters["baseline.steps"]
        self._weights, self._events, watch = weights or {ONE_NUMBER: 1.0}, events, self.watch
        self._runs = may_run and self._share > 0 and len(self._experts) > 1
        watch.allowances = {
            term: watch.allowances.get(term) or Allowance() for term in self.at_most
        }
        if watch.experiment.is_open and not self._runs:
            self._end_spell()
        self.is_active = self._runs or bool(self.at_most) or self.is_behind

    @property
    def stored(self) -> OversightState | None:
        experiment = self.watch.experiment
        is_used = experiment.is_open or experiment.recorder.now or experiment.is_behind
        return self.watch if is_used or self.watch.allowances else None

    def restore(self, watch: OversightState | None, is_same_reward: bool = True) -> None:
        """Take a stored state. Its spells are dropped if the baseline or the reward differs."""
        before = (watch := watch or OversightState()).experiment
        if before.baseline != self._experts[0] or not is_same_reward:
            is_behind = before.is_behind and before.baseline == self._experts[0]
            watch.experiment = Experiment(self._experts[0], is_behind=is_behind)
        self.watch = watch

    @property
    def is_behind(self) -> bool:
        return self.watch.experiment.is_behind and self._share > 0

    @property
    def share(self) -> float:
        """The chance that the next spell is the baseline's."""
        experiment = self.watch.experiment
        share = experiment.share(self._share) if self._runs else 0.0
        for term, cap in self.at_most.items():
            if (rate := experiment.ledger.compare({term: 1.0}, ()).baseline or 0.0) > cap:
                share = min(share, max(LEAST_SHARE, PART_OF_CAP * cap / rate))
        return share

    @property
    def used_up(self) -> list[str]:
        return [term for term, own in self.watch.allowances.items() if own.is_used_up]

    def priced(self, weights: Weights) -> dict[str, float]:
        """The weights minus the caps' prices. A capped term never gets 0, so that it is fitted."""
        prices = {t: weights[t] - own.price or -1e-30 for t, own in self.watch.allowances.items()}
        return {**weights, **prices}

    def forget(self, expert: str | None) -> None:
        """Restart the comparison if the baseline is forgotten. The caps keep their counts."""
        if expert in (None, self._experts[0]):
            self.watch.experiment = Experiment(self._experts[0])

    def trusted(
        self,
        strategy: Strategy[Any, Any],
        available: Sequence[str],
        situation: Situation,
        may_fall_back: bool,
    ) -> Choice | None:
        """Who overrides the best expert: the safest at a cap, or the baseline as a fallback."""
        if used_up := self.used_up:
            return Choice(strategy.safest(available, situation, used_up), Reason.SAFEST)
        if may_fall_back and self.is_behind and self._experts[0] in available:
            return Choice(self._experts[0], Reason.FALLBACK)
        return None

    def impose(
        self,
        strategy: Strategy[Any, Any],
        available: Sequence[str],
        situation: Situation,
        may_fall_back: bool,
    ) -> Choice | None:
        """Who must drive the next block, if the strategy is not free to choose."""
        experiment, self._is_cap_news = self.watch.experiment, False
        if self._runs and not experiment.is_open:
            self._begin_spell()
        if not experiment.is_baseline:  # In its own spells, even a selector that is behind chooses.
            return self.trusted(strategy, available, situation, may_fall_back and not self._runs)
        if experiment.baseline in available:
            return Choice(experiment.baseline, Reason.BASELINE)
        return Choice(strategy.best(available, situation), Reason.LEADS)

    def observe(self, expert: str, reward: float, terms: Terms | None) -> tuple[bool, bool]:
        """Take a step. Says whether the block must end, and whether a price has changed."""
        experiment, must_end, is_repriced = self.watch.experiment, False, False
        if experiment.is_open:
            experiment.has_driven |= expert == experiment.baseline
            told = {ONE_NUMBER: reward} if terms is None else terms
            if must_end := experiment.recorder.add(told, self._events):
                self._end_spell()
        if terms is not None and self.at_most:
            must_end |= self._spend(terms, 1) or self._is_cap_news
            for term, own in self.watch.allowances.items():
                how = (self._weights[term], self.at_most[term], self._horizon)
                is_repriced |= own.adjust_price(reward, *how)
        return must_end, is_repriced

    def observe_late(self, reward: float, terms: Terms | None) -> None:
        if self.watch.experiment.is_open:
            self.watch.experiment.recorder.add_late(
                {ONE_NUMBER: reward} if terms is None else terms
            )
        if terms is not None:
            self._is_cap_news |= self._spend(terms, 0)

    def compare(self, weights: Weights) -> Comparison:
        recorder = self.watch.experiment.recorder
        in_progress = (recorder.done, {term: sum(own) for term, own in recorder.sums.items()})
        return self.watch.experiment.ledger.compare(weights, self._events, in_progress)

    def _spend(self, terms: Terms, steps: int) -> bool:
        """Says whether an allowance has run out, or has come back."""
        has_changed = False
        for term, own in self.watch.allowances.items():
            was_used_up = own.is_used_up
            own.add(terms.get(term, 0.0), steps, self.at_most[term], self._horizon)
            has_changed |= own.is_used_up != was_used_up
        if has_changed and self.watch.experiment.is_open:
            self._end_spell()
        return has_changed

    def _begin_spell(self) -> None:
        experiment = self.watch.experiment
        if (left := self._opening - experiment.recorder.now) > 0:
            experiment.begin(left, 0.0, self._seed)
        else:
            length = self._length << experiment.doublings
            experiment.begin(length, 0.0 if self.used_up else self.share, self._seed)

    def _end_spell(self) -> None:
        is_one_number = len(self._weights) == 1 and not self._events
        self.last_spell = self.watch.experiment.end(self._weights, is_one_number)
