"""What the free-running and the lockstep selector have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.selection import Choice
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

LONGEST_REST = 64  # episodes


class Problem(NamedTuple):
    """Something for the diagnostics and the log. Its text stays the same while it lasts."""

    text: str
    is_error: bool = False


@dataclass
class Episode:
    """The episode in progress. It is scored only if one choice drove all of it, undisturbed."""

    choice: Choice | None = None
    total: float | None = None
    unscored: bool = False
    dropouts: set[str] = field(default_factory=set)

    def driven_by(self, choice: Choice) -> None:
        self.unscored |= self.choice is not None and choice is not self.choice
        self.choice = choice

    def add(self, reward: float) -> None:
        self.total = (self.total or 0.0) + reward


class Supervisor(ABC):
    """Holds the operator's wishes, and keeps the ledger.

    Args:
        ledger: Its parameters are those of docs/parameters.md.
        announce: Is told the name of each new driver, or "" when nobody drives.
    """

    def __init__(self, ledger: Ledger, announce: Callable[[str], None]) -> None:
        self.ledger = ledger
        self.experts = ledger.selector.experts
        self.driver = ""
        """The expert whose command is in force."""
        self.dropped_rewards = 0
        self.dropouts: Counter[str] = Counter()
        self._parameters = ledger.parameters
        self._announce = announce
        self._timeouts = {name: self._parameters[f"expert.{name}.timeout"] for name in self.experts}
        self._episode = Episode()
        self._episodes_of_rest: Counter[str] = Counter()
        self._next_rest = dict.fromkeys(self.experts, 1)
        self._closed = False
        self._allowed = self._allowed_by(self._parameters)

    def configure(self, changes: Mapping[str, Any]) -> None:
        """Apply live parameters. A bad one raises, and changes nothing."""
        allowed = self._allowed_by({**self._parameters, **changes})
        self.ledger.configure(changes)
        self._allowed = allowed
        self._settle()

    def reset(self, expert: str | None = None) -> None:
        """Forget what was learned of one expert, or of all."""
        for name in [expert] if expert else self.experts:
            self._pardon(name)
        self.ledger.reset(expert)
        self._settle()

    def shutdown(self) -> None:
        """Drive no more, and complete the record."""
        self._closed = True
        self._settle()
        self._set_driver("")
        self.ledger.note("shutdown")
        self.ledger.flush()

    def problems(self) -> list[Problem]:
        problems = []
        if self.ledger.clipped:
            text = "rewards outside reward.min to reward.max were clipped; widen the range"
            problems.append(Problem(text, is_error=True))
        if self.dropped_rewards:
            problems.append(Problem("rewards that were NaN or infinite were dropped"))
        if resting := sorted(self._resting()):
            problems.append(Problem(f"resting after a failure: {', '.join(resting)}"))
        if not self._allowed:
            problems.append(Problem("every expert is disabled"))
        return problems

    @abstractmethod
    def tick(self, now: float) -> None:
        """The watchdog: call it regularly, by the steady clock."""

    @abstractmethod
    def is_live(self, expert: str) -> bool:
        """Whether the expert is making usable suggestions."""

    @abstractmethod
    def _settle(self) -> None:
        """Bring who drives into line with all that is known now."""

    def _allowed_by(self, parameters: Mapping[str, Any]) -> frozenset[str]:
        enabled = frozenset(name for name in self.experts if parameters[f"expert.{name}.enabled"])
        pin = parameters["pin"]
        if pin and pin not in self.experts:
            raise unknown("expert to pin:", pin, self.experts)
        if pin and pin not in enabled:
            raise InputError(f"{pin} cannot be both pinned and disabled; clear pin first")
        return frozenset([pin]) if pin else enabled

    def _usable(self, reward: float) -> bool:
        usable = abs(reward) <= LARGEST_REWARD
        self.dropped_rewards += not usable
        return usable

    def _set_driver(self, expert: str) -> None:
        if expert != self.driver:
            self.driver = expert
            self._announce(expert)

    def _note_dropout(self, expert: str) -> None:
        self.dropouts[expert] += 1
        self._episode.dropouts.add(expert)
        self.ledger.note("dropout", expert)

    def _resting(self) -> frozenset[str]:
        """Experts that failed lately. They are chosen only if no other can be."""
        return frozenset(self._episodes_of_rest)

    def _without_resting(self, live: frozenset[str], chosen: str) -> frozenset[str]:
        return live - (self._resting() - {chosen}) or live

    def _pardon(self, expert: str) -> None:
        self._episodes_of_rest.pop(expert, None)
        self._next_rest[expert] = 1

    def _close_episode(self) -> None:
        episode, self._episode = self._episode, Episode()
        # `learning` waits for this moment, since to change it sooner could switch the expert.
        self.ledger.set_learning(self._parameters["learning"])
        if episode.choice is None:
            return
        # An episode that another had to finish has no score, so its failure must cost otherwise.
        self._episodes_of_rest -= Counter(self.experts)
        for expert in episode.dropouts - {episode.choice.expert}:
            self._episodes_of_rest[expert] = self._next_rest[expert]
            self._next_rest[expert] = min(2 * self._next_rest[expert], LONGEST_REST)
        whole = not episode.unscored and episode.choice is self.ledger.selector.choice
        if whole and episode.total is not None:
            self.ledger.credit(episode.total)
            self._next_rest[episode.choice.expert] = max(
                1, self._next_rest[episode.choice.expert] // 2
            )
        else:
            self.ledger.note("unscored episode", episode.choice.expert)
