"""The one object that the node, the simulations and the replay all drive."""

from __future__ import annotations

import copy
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mdp_expert_selector.errors import InputError, printable, unknown
from mdp_expert_selector.files.typed import describe
from mdp_expert_selector.selection.adaptive import AdaptiveUcb
from mdp_expert_selector.selection.conversion import Conversion
from mdp_expert_selector.selection.gittins import Gittins
from mdp_expert_selector.selection.oversight import Comparison, Oversight, oversight_settings
from mdp_expert_selector.selection.oversight.oversight import ONE_NUMBER
from mdp_expert_selector.selection.schema import Schema, Schemas
from mdp_expert_selector.selection.situation import BLIND, MAX_LABEL_LENGTH, Situation, as_situation
from mdp_expert_selector.selection.state import State, read_state, schema_in, write_state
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
from mdp_expert_selector.selection.thompson import Thompson
from mdp_expert_selector.selection.ucb import Ucb
from mdp_expert_selector.selection.weights import (
    as_number,
    checked_caps,
    checked_events,
    checked_weights,
    weigh,
)
from mdp_expert_selector.validation.settings import (
    SEED,
    Setting,
    as_python,
    by_name,
    flatten,
    resolve,
)

STRATEGIES: dict[str, type[Strategy[Any, Any]]] = {
    strategy.name: strategy for strategy in (AdaptiveUcb, Ucb, Gittins, Thompson)
}


def strategy_settings(strategy: str, experts: Sequence[str]) -> dict[str, Setting]:
    """The parameters of a strategy, by their full names."""
    if strategy not in STRATEGIES:
        raise unknown("strategy", strategy, STRATEGIES)
    return by_name(STRATEGIES[strategy].settings(experts))


class Selector:
    """Chooses an expert, is told the reward, and learns.

    >>> selector = Selector(["careful", "fast"])
    >>> for _ in range(1000):
    ...     selector.update({"careful": 0.3, "fast": 0.8}[selector.choose()])
    >>> selector.best()
    'fast'

    Told the situation, it learns which expert is best in each:

    >>> pay = {"hall": {"careful": 0.3, "fast": 0.8}, "aisle": {"careful": 0.3, "fast": -1.0}}
    >>> for step in range(1000):
    ...     zone = ("hall", "aisle")[step // 50 % 2]
    ...     selector.update(pay[zone][selector.choose(situation=zone)])
    >>> selector.best(situation="hall"), selector.best(situation="aisle")
    ('fast', 'careful')

    Given each term of the reward, it tells a rare penalty from noise, and weights can change:

    >>> selector = Selector(["careful", "fast"], weights={"speed": 1, "bump": -1}, events=["bump"])
    >>> def drive(steps):
    ...     for step in range(steps):
    ...         fast = selector.choose() == "fast"
    ...         selector.update({"speed": 0.8 if fast else 0.3, "bump": fast and step % 50 == 0})
    ...     return selector.best()
    >>> drive(3000)
    'fast'
    >>> selector.configure(weights={"bump": -100})
    >>> drive(300)
    'careful'

    Args:
        experts: Their names. Ties go to the first listed.
        strategy: ``adaptive_ucb``, ``ucb``, ``gittins`` or ``thompson``.
        seed: For strategies that draw random numbers.
        episodic: Each update is a whole episode's return, not one step's reward.
        weights: By term, what one unit is worth. The reward is the weighted sum of the terms.
        events: The terms that are counts, such as bumps. The others are levels, such as speed.
        at_most: By event, the most that there may be per step, in the long run.
        schema: The period and the features. With it, `restore` and `merge` take what was learned
            with another period, other cells or other features.
        recurrent_state: Switch only when `update` reports this state (lecture notes, §3.2).
        **parameters: The strategy's, such as ``initial_horizon=16`` or ``reward_max=10``.
            Their ROS names, such as ``ucb.initial_horizon``, work too. With ``baseline_share``,
            the first expert drives alone in spells of ``baseline_steps``, for the `comparison`.
    """

    def __init__(
        self,
        experts: Iterable[str],
        strategy: str = AdaptiveUcb.name,
        seed: int = 0,
        episodic: bool = False,
        *,
        weights: Mapping[str, float] | None = None,
        events: Iterable[str] = (),
        at_most: Mapping[str, float] | None = None,
        schema: Schema | None = None,
        recurrent_state: Hashable = None,
        **parameters: Any,
    ) -> None:
        self.experts = tuple(as_python(list(experts))) if isinstance(experts, Iterable) else ()
        names_only = all(isinstance(name, str) and name for name in self.experts)
        if isinstance(experts, str) or not self.experts or not names_only:
            raise InputError(f"experts must be a list of one or more names, not {experts!r}")
        if len(set(self.experts)) < len(self.experts):
            raise InputError(f"experts must have different names: {list(self.experts)}")
        if episodic and recurrent_state is not None:
            raise InputError("an episodic selector switches between episodes, not at a state")
        self._settings = strategy_settings(strategy, self.experts)
        self._settings.update(by_name(oversight_settings(episodic)))
        mode = Mode.STEPS if recurrent_state is None else Mode.CYCLES
        mode = Mode.EPISODES if episodic else mode
        self._strategy = STRATEGIES[strategy](self.experts, mode, SEED.check(seed))
        self._recurrent_state = recurrent_state
        self._learning = self._may_experiment = True
        self.keeps_budget = False
        """True if `learning` goes off only for pauses, in which no unproven rival may drive."""
        self._situation = BLIND
        self.choice: Choice | None = None
        """The block in progress: who has it, and why. Each block has a new object."""
        self.parameters: dict[str, Any] = {}
        self._apply(self._by_full_name(parameters))
        self._weights = checked_weights({} if weights is None else weights)
        self._events = checked_events(events, self._weights)
        if not isinstance(schema := schema or Schema(), Schema):
            raise InputError(f"schema must be a Schema, not {describe(schema)}")
        self._schema = schema.with_terms(self._weights, self._events)
        self._strategy.describe(self._schema)
        self.oversight = Oversight(self.experts, self._strategy.seed, episodic, schema.period)
        """The baseline's spells and the caps. Callers may read it, but should not change it."""
        self.oversight.at_most = self._checked_caps({} if at_most is None else at_most)
        self._pass_on()

    def choose(self, available: Collection[str] | None = None, situation: Any = None) -> str:
        """The expert to follow. It changes only on an update, in a new situation or if unavailable.

        A situation is a label (text, a bool or an integer) or a tuple of them, one per feature.
        Integers that are close are presumed alike. None stands for a feature that is unknown.
        """
        strategy, choice = self._strategy, self.choice
        if available is not None and (
            isinstance(available, str) or not hasattr(available, "__len__")
        ):
            raise InputError(f"available is a collection of names, as in [{self.experts[0]!r}]")
        here = BLIND if situation is None else self._checked(situation)
        is_free = choice is None or (available is not None and choice.expert not in available)
        candidates = self._listed(available) if is_free or here != self._situation else ()
        if self._learning:
            here = strategy.locate(here)
        if choice is not None and not is_free and here == self._situation:
            return choice.expert
        candidates = candidates or self._listed(available)
        if choice is not None and self._learning:
            strategy.end(choice.expert, goes_on=True)
        imposed = None
        if self.oversight.is_active:
            imposed = self.oversight.impose(strategy, candidates, here, not self._is_frozen)
            if imposed and strategy.holder(candidates) not in (None, imposed.expert):
                imposed = None
            candidates = [imposed.expert] if imposed else candidates
        if self._learning:
            choice = strategy.begin(candidates, here)
        else:
            choice = Choice(
                strategy.exploit(candidates, here, self.keeps_budget), Reason.BEST_KNOWN
            )
        self.choice, self._situation = Choice(*imposed) if imposed else choice, here
        return choice.expert

    def update(self, reward: float | Terms, state: Hashable = None) -> None:
        """Credit the chosen expert with a step's reward, or an episode's return.

        A selector with `weights` takes the terms instead. An event that is left out counts as 0.
        Give the state that the step reached only if the selector has a `recurrent_state`.
        """
        strategy, choice = self._strategy, self.choice
        if choice is None:
            raise InputError("call choose() before update(): no expert earned this reward")
        number: Any = reward
        terms = None
        if self._weights:
            number, terms = weigh(reward, self._weights)
            if len(terms) < len(self._weights):
                self._check_levels(terms)
        elif type(reward) is not float:
            number = self._plain(reward)
        low, high = strategy.reward_range
        if not low <= number <= high:
            raise InputError(
                f"reward {number} is not a number from {low:g} to {high:g}. "
                "Strategies other than adaptive_ucb take their range as reward.min and reward.max "
                "(as keywords, reward_min and reward_max)"
            )
        learning, expert = self._learning, choice.expert
        over = strategy.learn(expert, float(number), terms) if learning else strategy.coast()
        if self.oversight.is_active:
            must_end, is_repriced = self.oversight.observe(expert, float(number), terms)
            over |= must_end
            if is_repriced:
                self._pass_on(wait=False)
        if over and (self._recurrent_state is None or state == self._recurrent_state):
            self.choice = None
            if learning:
                strategy.end(expert, goes_on=True)

    def amend(self, expert: str, reward: float | Terms) -> None:
        """Take a reward that came after its step or episode was over, such as a late penalty.

        A selector with `weights` takes the terms that came late.
        """
        (expert,) = self._listed([expert])
        number, terms = (
            weigh(reward, self._weights) if self._weights else (self._plain(reward), None)
        )
        if not abs(number) <= LARGEST_REWARD:
            raise InputError(f"reward {number} is not a finite number")
        self.oversight.observe_late(float(number), terms)
        if self._learning:
            self._strategy.amend(expert, float(number), terms)

    def stood_still(self, expert: str, steps: int) -> None:
        """Say that the robot stood for some unscored steps, after this expert had driven.

        The expert is charged for the lost time only as far as it causes more than the others do.
        """
        (expert,), steps = self._listed([expert]), as_number(steps, "steps")
        if not 0 <= steps < 2**63:
            raise InputError(f"steps must be a count, not {steps}")
        if self._learning and int(steps):
            self._strategy.stood_still(expert, int(steps))

    def interrupt(self) -> None:
        """End the block now. Rewards so far count, and the next `choose` decides afresh."""
        if self.choice is not None and self._learning:
            self._strategy.end(self.choice.expert, goes_on=False)
        self.choice = None

    @property
    def learning(self) -> bool:
        """While this is false, rewards change nothing and the best known expert is chosen."""
        return self._learning

    @learning.setter
    def learning(self, learning: bool) -> None:
        if learning != self._learning:
            self.interrupt()
            self._learning = learning
            self._pass_on(wait=False)

    @property
    def may_experiment(self) -> bool:
        """While this is false, the baseline has no spells, and steps are not compared."""
        return self._may_experiment

    @may_experiment.setter
    def may_experiment(self, may_experiment: bool) -> None:
        self._may_experiment = may_experiment
        self._pass_on(wait=False)

    def comparison(self) -> dict[str, Comparison]:
        """The selector against the baseline alone: for each term, and for the "reward"."""
        found = {term: self.oversight.compare({term: 1.0}) for term in self._weights}
        return {**found, "reward": self.oversight.compare(self._weights or {ONE_NUMBER: 1.0})}

    @property
    def weights(self) -> dict[str, float]:
        """Empty if the reward is one number. `configure` changes them."""
        return dict(self._weights)

    @property
    def events(self) -> tuple[str, ...]:
        return self._events

    @property
    def situation(self) -> Situation:
        """The situation of the latest choice, with one label for each feature."""
        return self._situation

    @property
    def size(self) -> int:
        """Experts times known situations. What `state` and `reset` cost grows with it."""
        return len(self.experts) * self._strategy.count_situations()

    def best(self, situation: Any = None, *, available: Collection[str] | None = None) -> str:
        """Who drives when nothing is being tried: in that situation, or overall if none is given.

        Under a trial budget that is the first expert, unless another is proven better. With
        `learning` off, the selector follows its `verdict` instead and ignores the budget. Two
        things come first: the safest expert while a cap is reached, and the baseline while the
        selector has fallen behind it.
        """
        strategy, among, here = self._strategy, self._listed(available), self._checked(situation)
        if trusted := self.oversight.trusted(strategy, among, here, not self._is_frozen):
            return trusted.expert
        return (
            strategy.verdict(among, here).expert if self._is_frozen else strategy.best(among, here)
        )

    def verdict(self, situation: Any, *, available: Collection[str] | None = None) -> Verdict:
        """The best expert there, and whether that is sure. Unlike `best`, it ignores the budget."""
        return self._strategy.verdict(self._listed(available), self._checked(situation))

    def situations(self) -> Iterator[Situation]:
        """The known situations: first the selector's own, and then those of its peers."""
        return self._strategy.situations()

    @property
    def budget(self) -> TrialBudget | None:
        """None for strategies that do not tell trials from other driving."""
        return self._strategy.budget()

    def estimates(self, situation: Any = None) -> dict[str, Estimate | None]:
        """Each expert's mean reward and bound, there or else overall. None while it is untried."""
        return self._strategy.estimates(self._checked(situation))

    def measured(self) -> dict[Situation, dict[str, tuple[float, float]]]:
        """For each situation and term: the sum, and the steps that measured it. Peers count too."""
        return self._strategy.measured()

    def forecast(self, *plans: Plan) -> list[dict[str, float | None]]:
        """What the model expects per step, if each plan said who drives in each situation.

        The keys are the terms, and "" for the reward. A value is None while it is unknown.
        This fits each term anew, which takes far longer than a step.
        """
        return self._strategy.forecast(plans)

    def clip(self, reward: float) -> float:
        """The nearest reward that the strategy accepts."""
        low, high = self._strategy.reward_range
        return min(max(reward if type(reward) is float else as_number(reward), low), high)

    def configure(
        self,
        *,
        weights: Mapping[str, float] | None = None,
        at_most: Mapping[str, float | None] | None = None,
        wait: bool = True,
        **parameters: Any,
    ) -> None:
        """Change some weights, caps or parameters, keeping all that was learned.

        A bad value raises InputError, and a cap of None is removed. The next answer waits for a fit
        with the new weights. If `wait` is false, the old ones hold until `catch_up` has done it.
        """
        changes = self._by_full_name(parameters)
        for name, value in changes.items():
            if not self._settings[name].live and value != self.parameters[name]:
                raise InputError(f"{name} cannot change, because what was learned depends on it")
        for term in (new := checked_weights({} if weights is None else weights)):
            if term not in self._weights:
                raise unknown("term", term, self._weights)
        caps = self._checked_caps({} if at_most is None else at_most)
        self._apply(changes)
        self._weights = {**self._weights, **new}
        kept = {t: cap for t, cap in self.oversight.at_most.items() if t not in (at_most or ())}
        self.oversight.at_most = {**kept, **caps}
        self._pass_on(wait)

    def catch_up(self) -> bool:
        """Work on new weights for about a millisecond. Returns false once they are in effect."""
        return self._strategy.catch_up()

    def reset(self, expert: str | None = None) -> None:
        """Forget one expert, or everything."""
        strategy = self._strategy
        if expert is None:
            self.choice, self._situation = None, BLIND
            strategy.forget_all()
            strategy.describe(self._schema)
        else:
            (expert,) = self._listed([expert])
            if self.choice and self.choice.expert == expert:
                self.interrupt()
            strategy.forget(expert)
        self.oversight.forget(expert)
        self._pass_on()

    def evidence(self, peer: str | None = None) -> dict[str, Any]:
        """This selector's own experience for others to `merge`, as data that JSON can hold.

        It holds nothing that was merged, and is under 500 kB. Given a peer, it returns what was
        last merged under that name instead.
        """
        if peer is not None and peer not in self.peers:
            raise unknown("peer", peer, self.peers)
        return self._strategy.evidence(peer)

    def merge(self, peer: str, evidence: Mapping[str, Any], *, wait: bool = True) -> bool:
        """Take another's `evidence` as a prior, in place of what was last merged under that name.

        Experts are matched by name. Evidence that is damaged, or has none of our terms, is refused
        and changes nothing.
        Returns whether it differs from the last. The next answer waits until it has been fitted,
        unless `wait` is false: then it is fitted in slices, and counts some steps later.
        """
        if not isinstance(peer, str) or not 0 < len(peer) <= MAX_LABEL_LENGTH:
            raise InputError(f"a peer's name is a short text, unlike {describe(peer)}")
        try:
            return self._strategy.merge(
                peer, dict(evidence) if isinstance(evidence, Mapping) else evidence, wait
            )
        except ValueError as error:
            raise InputError(f"cannot merge the evidence of {printable(peer)}: {error}") from error

    @property
    def peers(self) -> list[str]:
        """The names under which evidence has been merged."""
        return self._strategy.peers()

    @property
    def has_driven(self) -> bool:
        """Whether the selector has ever learned from rewards of its own."""
        return self._strategy.has_driven()

    @property
    def can_share(self) -> bool:
        return self._strategy.can_share

    def state(self) -> dict[str, Any]:
        """All that was learned, and the block in progress, as data that JSON can hold."""
        return write_state(self._state())

    def copy(self) -> Selector:
        """An equal selector. This is quick whatever was learned, so another thread can save it."""
        strategy, twin = copy.copy(self._strategy), copy.copy(self)
        strategy.knowledge, strategy.progress = copy.deepcopy(
            (strategy.knowledge, strategy.progress)
        )
        twin._strategy, twin.oversight = strategy, copy.copy(self.oversight)
        twin.oversight.watch = copy.deepcopy(self.oversight.watch)
        return twin

    def become(self, twin: Selector) -> None:
        """Take over what a `copy` has learned since. Our parameters and caps' accounts stay."""
        ours, theirs = self._strategy, twin._strategy
        ours.knowledge, ours.progress = theirs.knowledge, theirs.progress
        self.choice, self._situation = None, twin._situation
        self.oversight.restore(
            replace(twin.oversight.watch, allowances=self.oversight.watch.allowances)
        )
        self._pass_on()

    def restore(self, state: Mapping[str, Any], *, schema: Schema | None = None) -> list[str]:
        """Continue from a `state` of this release or an earlier one. Says what had to change.

        Experts and terms that are new start unknown, and what is known of those that are not
        listed now is kept for their return. `schema` is the state's, if it was learned without
        one. A state that is damaged or of another kind is refused, and changes nothing.
        """
        strategy = self._strategy
        try:
            saved = read_state(dict(state) if isinstance(state, Mapping) else state)
            if difference := self.difference_from(state):
                raise ValueError(difference)
            progress, knowledge, notes = strategy.prepare(
                saved.progress, saved.experts, Schemas(self._schema, schema), self._weights
            )
        except ValueError as error:
            raise InputError(f"cannot restore this state: {error}") from None
        untried = strategy.knowledge_type()
        strategy.knowledge = {name: strategy.knowledge_type() for name in self.experts}
        strategy.knowledge.update({n: k for n, k in knowledge.items() if k != untried})
        is_whole = progress is saved.progress  # Otherwise the block in progress is over.
        strategy.progress, self._situation = progress, saved.situation if is_whole else BLIND
        self._restore_oversight(saved, Conversion(schema_in(dict(state)), self._schema))
        self._pass_on()
        choice = saved.choice if is_whole else None
        is_imposed = choice and choice.reason in (Reason.SAFEST, Reason.FALLBACK)
        fits = choice and (is_imposed or (choice.reason is not Reason.BEST_KNOWN) == self._learning)
        self.choice = choice if choice and fits and choice.expert in self.experts else None
        return notes

    def difference_from(self, state: Mapping[str, Any]) -> str:
        """Why a state is of another kind than this selector's. Empty if it is not."""
        strategy = self._strategy
        ours = {"strategy": strategy.name, "mode": strategy.mode.value}
        for key, value in {**ours, "reward_range": list(strategy.reward_range)}.items():
            if state.get(key) != value:
                return f"its {key} is {describe(state.get(key))}, not {value!r}"
        return ""

    def _restore_oversight(self, saved: State, conversion: Conversion) -> None:
        """The spells hold under other features, and a cap's account under another name."""
        names = conversion.shared
        if saved.watch:
            accounts = saved.watch.allowances.items()
            saved.watch.allowances = {names.get(term, term): own for term, own in accounts}
        is_same = saved.weights.keys() == self._weights.keys() and conversion.step_ratio == 1
        self.oversight.restore(
            saved.watch, is_same and all(names.get(t) == t for t in saved.weights)
        )

    def _state(self) -> State:
        strategy = self._strategy
        return State(
            strategy.name,
            strategy.mode,
            list(strategy.reward_range),
            self._weights,
            list(self._events),
            strategy.knowledge,
            strategy.progress,
            self.choice,
            self._situation,
            self.oversight.stored,
        )

    @property
    def _is_frozen(self) -> bool:
        return not (self._learning or self.keeps_budget)

    def _pass_on(self, wait: bool = True) -> None:
        """Pass the present parameters and weights to the oversight and the strategy."""
        budget = self._strategy.budget()
        may_try = self._learning and self._may_experiment and not (budget and not budget.share)
        self.oversight.configure(self.parameters, self._weights, self._events, may_try)
        self._strategy.weigh(self.oversight.priced(self._weights), self._events, wait)

    def _checked_caps(self, at_most: Any) -> dict[str, float]:
        if (caps := checked_caps(at_most, self._events)) and not self.can_share:
            raise InputError(f"{self._strategy.name} cannot keep a cap. Use adaptive_ucb")
        return caps

    def _plain(self, reward: Any) -> Any:
        if isinstance(reward, Mapping):
            raise InputError("to give terms, make the selector with weights={term: weight}")
        return as_number(reward)

    def _check_levels(self, terms: Terms) -> None:
        for term in self._weights:
            if term not in terms and term not in self._events:
                raise InputError(f"the level {term} is missing. Only events may be left out")

    def _checked(self, given: Any) -> Situation:
        situation = as_situation(given)
        if situation and not self._strategy.takes_situations:
            raise InputError(
                f"{self._strategy.name} cannot learn by situation. "
                f"Leave the situation out, or use the strategy {AdaptiveUcb.name}"
            )
        if situation and self._recurrent_state is not None:
            raise InputError("a selector switches at a recurrent_state or by situation, not both")
        return situation

    def _listed(self, available: Collection[str] | None) -> Sequence[str]:
        if available is None:
            return self.experts
        try:
            names = set(available)
        except TypeError:
            raise InputError(f"an expert's name is text, unlike in {describe(available)}") from None
        if strangers := names.difference(self.experts):
            raise unknown("expert", str(strangers.pop()), self.experts)
        if not names:
            raise InputError("no expert is available")
        return [name for name in self.experts if name in names]

    def _by_full_name(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        named = {}
        for key, value in flatten(parameters).items():
            spellings = (key, f"{self._strategy.name}.{key}", key.replace("_", ".", 1))
            name = next((spelling for spelling in spellings if spelling in self._settings), None)
            if name is None:
                raise unknown("parameter", key, self._settings)
            named[name] = value
        return named

    def _apply(self, changes: Mapping[str, Any]) -> None:
        parameters = resolve(self._settings.values(), {**self.parameters, **changes})
        self._strategy.configure(parameters)
        self.parameters = parameters
