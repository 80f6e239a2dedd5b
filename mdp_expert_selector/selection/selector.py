"""The one object that the node, the simulations and the replay all drive."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.selection.adaptive_ucb import AdaptiveUcb
from mdp_expert_selector.selection.gittins import Gittins
from mdp_expert_selector.selection.plain_data import rebuild
from mdp_expert_selector.selection.strategy import Choice, Estimate, Mode, Reason, Strategy
from mdp_expert_selector.selection.thompson import Thompson
from mdp_expert_selector.selection.ucb import Ucb
from mdp_expert_selector.settings import SEED, Setting, by_name, flatten, resolve

STATE_VERSION = 1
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

    Args:
        experts: Their names. Ties go to the first listed.
        strategy: ``adaptive_ucb``, ``ucb``, ``gittins`` or ``thompson``.
        seed: For strategies that draw random numbers.
        episodic: Each update is a whole episode's return, not one step's reward.
        recurrent_state: Switch only when `update` reports this state (lecture notes, §3.2).
        **parameters: The strategy's, such as ``initial_horizon=16`` or ``reward_max=10``.
            Their ROS names, such as ``ucb.initial_horizon``, work too.
    """

    def __init__(
        self,
        experts: Iterable[str],
        strategy: str = AdaptiveUcb.name,
        seed: int = 0,
        episodic: bool = False,
        *,
        recurrent_state: Hashable = None,
        **parameters: Any,
    ) -> None:
        self.experts = tuple(experts)
        names_only = all(isinstance(name, str) and name for name in self.experts)
        if isinstance(experts, str) or not self.experts or not names_only:
            raise InputError(f"experts must be a list of one or more names, not {experts!r}")
        if len(set(self.experts)) < len(self.experts):
            raise InputError(f"experts must have different names: {list(self.experts)}")
        if episodic and recurrent_state is not None:
            raise InputError("an episodic selector switches between episodes, not at a state")
        self._settings = strategy_settings(strategy, self.experts)
        mode = Mode.STEPS if recurrent_state is None else Mode.CYCLES
        mode = Mode.EPISODES if episodic else mode
        self._strategy = STRATEGIES[strategy](self.experts, mode, SEED.check(seed))
        self._recurrent_state = recurrent_state
        self._learning = True
        self.choice: Choice | None = None
        """The block in progress: who has it, and why. Each block has a new object."""
        self.parameters: dict[str, Any] = {}
        self._apply(self._by_full_name(parameters))

    def choose(self, available: Collection[str] | None = None) -> str:
        """The expert to follow. It stays the same until an update, or until it is unavailable."""
        choice = self.choice
        if choice is None or (available is not None and choice.expert not in available):
            candidates = self._listed(available)
            self.interrupt()
            if self._learning:
                choice = self._strategy.begin(candidates)
            else:
                choice = Choice(self._strategy.best(candidates), Reason.BEST_KNOWN)
            self.choice = choice
        return choice.expert

    def update(self, reward: float, state: Hashable = None) -> None:
        """Credit the chosen expert with a step's reward, or an episode's return.

        Give the state that the step reached only if the selector has a `recurrent_state`.
        """
        strategy, choice = self._strategy, self.choice
        if choice is None:
            raise InputError("call choose() before update(): no expert earned this reward")
        low, high = strategy.reward_range
        if not low <= reward <= high:
            raise InputError(
                f"reward {reward} is not a number from {low:g} to {high:g}. "
                "Strategies other than adaptive_ucb take their range as reward_min and reward_max"
            )
        over = not self._learning or strategy.learn(choice.expert, float(reward))
        if over and (self._recurrent_state is None or state == self._recurrent_state):
            self.interrupt()

    def interrupt(self) -> None:
        """End the block now. Rewards so far count, and the next `choose` decides afresh."""
        if self.choice is not None and self._learning:
            self._strategy.end(self.choice.expert)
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

    def best(self) -> str:
        """The expert that would be chosen if learning stopped now."""
        return self._strategy.best(self.experts)

    def estimates(self) -> dict[str, Estimate | None]:
        """Each expert's mean reward and bound, or None while it is untried."""
        return {expert: self._strategy.estimate(expert) for expert in self.experts}

    def clip(self, reward: float) -> float:
        """The nearest reward that the strategy accepts."""
        low, high = self._strategy.reward_range
        return min(max(reward, low), high)

    def configure(self, **parameters: Any) -> None:
        """Change the strategy's parameters, keeping what was learned. A bad one changes nothing."""
        changes = self._by_full_name(parameters)
        for name, value in changes.items():
            if not self._settings[name].live and value != self.parameters[name]:
                raise InputError(f"{name} cannot change, because what was learned depends on it")
        self._apply(changes)

    def reset(self, expert: str | None = None) -> None:
        """Forget one expert, or everything."""
        strategy = self._strategy
        forgotten = self._listed(None if expert is None else [expert])
        if expert is None or (self.choice and self.choice.expert == expert):
            self.interrupt()
        strategy.knowledge.update({name: strategy.knowledge_type() for name in forgotten})
        if expert is None:
            strategy.progress = strategy.progress_type()

    def state(self) -> dict[str, Any]:
        """All that was learned, and the block in progress, as data that JSON can hold."""
        return {
            **self._kind(),
            "experts": {name: asdict(known) for name, known in self._strategy.knowledge.items()},
            "progress": asdict(self._strategy.progress),
            "choice": list(self.choice) if self.choice else None,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue from a `state`. Experts are matched by name, and new ones start untried.

        A state that is damaged or of another kind is refused, and changes nothing.
        """
        strategy = self._strategy
        try:
            for key, ours in self._kind().items():
                if state[key] != ours:
                    raise ValueError(f"its {key} is {state[key]!r}, not {ours!r}")
            saved = {n: rebuild(strategy.knowledge_type, k) for n, k in state["experts"].items()}
            progress = rebuild(strategy.progress_type, state["progress"])
            choice = state["choice"] and Choice(*rebuild(list[str], state["choice"]))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"cannot restore this state: it is incomplete ({error})") from None
        except ValueError as error:
            raise InputError(f"cannot restore this state: {error}") from None
        strategy.knowledge = {n: saved.get(n) or strategy.knowledge_type() for n in self.experts}
        strategy.progress = progress
        resumable = choice and choice.expert in saved and saved.keys() == set(self.experts)
        was_learning = resumable and choice.reason != Reason.BEST_KNOWN
        self.choice = choice if resumable and was_learning == self._learning else None

    def _kind(self) -> dict[str, Any]:
        """What two selectors must share to exchange states."""
        return {
            "version": STATE_VERSION,
            "strategy": self._strategy.name,
            "mode": self._strategy.mode.value,
            "reward_range": list(self._strategy.reward_range),
        }

    def _listed(self, available: Collection[str] | None) -> Sequence[str]:
        if available is None:
            return self.experts
        for name in available:
            if name not in self._strategy.knowledge:
                raise unknown("expert", name, self.experts)
        if not available:
            raise InputError("no expert is available")
        return [name for name in self.experts if name in available]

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
