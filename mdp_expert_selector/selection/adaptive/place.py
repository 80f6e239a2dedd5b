"""All that is known of one situation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.packing import packable
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.situation import Situation

MAX_EXITS = 8  # a cell's neighbours; a label with more exits than this says little of the next


class Belief(NamedTuple):
    """What a step of an expert is worth, how unsure that is, and its upper confidence bound."""

    mean: float
    error: float
    bound: float


@packable
@dataclass(slots=True)
class Arm:
    """One expert in one situation."""

    by_exit: dict[Situation | None, Sums] = field(default_factory=dict)
    """Whole visits by where they led, and all other stretches under None."""
    steps: float = 0.0
    reward: float = 0.0
    fresh_steps: float = 0.0
    """Those that the beliefs do not reflect yet."""
    last_driven: int = 0
    """By the place's own age."""
    long_trials: int = 0
    visits: float = 0.0
    """Its part of those that were finished, by its steps in each."""
    visit_steps: float = 0.0

    def add(self, reward: float, steps: int, exit: Situation | None) -> None:
        sums = self.by_exit.get(exit)
        if sums is None:
            sums = self.by_exit[exit] = Sums()
        sums.add(reward, steps)
        self.steps += steps
        self.reward += reward
        self.fresh_steps += steps

    @property
    def mean(self) -> float:
        return self.reward / self.steps

    @property
    def pace(self) -> float:
        """Visits per step, or 0 if it has been in none to its end."""
        return self.visits / self.visit_steps if self.visits else 0.0

    def add_late(self, reward: float) -> None:
        max(self.by_exit.values(), key=lambda sums: sums.steps).add_late(reward)
        self.reward += reward


@packable
@dataclass(slots=True)
class Visits:
    """Completed stays in a situation, whoever drove."""

    count: float = 0.0
    steps: float = 0.0
    reward: float = 0.0
    exits: dict[Situation, float] = field(default_factory=dict)

    def add(self, reward: float, steps: int, exit: Situation) -> None:
        self.count += 1
        self.steps += steps
        self.reward += reward
        if exit in self.exits or len(self.exits) < MAX_EXITS:
            self.exits[exit] = self.exits.get(exit, 0.0) + 1

    @property
    def mean(self) -> float:
        return self.reward / self.steps

    def condense(self) -> None:
        """Keep their averages, with the weight of one visit."""
        if (count := self.count) > 1:
            self.count, self.steps, self.reward = 1.0, self.steps / count, self.reward / count
            self.exits = {exit: times / count for exit, times in self.exits.items()}


@packable
@dataclass(slots=True)
class Share:
    """What one place has added to the totals of all, so that it can be taken out again."""

    effects: dict[str, tuple[float, float]] = field(default_factory=dict)
    scatter: float = 0.0
    freedom: float = 0.0
    steering: float = 0.0
    steering_freedom: float = 0.0
    steps: float = 0.0
    highest: float = 0.0


class Advised(NamedTuple):
    """What the fleet had to say when a place's beliefs were computed."""

    news: int = 0
    steps: float = 0.0
    company: float = 1.0
    """How many robots like ours share the work of trying experts there, ours included."""
    changes_heard: int = 0
    """The peers' changes that we have acted on."""
    support: Sequence[float] = ()
    """What this place has added to the fleet's `Likeness`."""


UNADVISED = Advised()


@packable
@dataclass(slots=True)
class Place:
    situation: Situation
    arms: dict[str, Arm] = field(default_factory=dict)
    """Of the experts that have driven here since the last change."""
    visits: Visits = field(default_factory=Visits)
    beliefs: dict[str, Belief] = field(default_factory=dict)
    share: Share = field(default_factory=Share)
    leader: str = ""
    past: dict[str, float] = field(default_factory=dict)
    """How far each expert was from the others before the last change."""
    age: int = 0
    """Steps here since the leader last fell."""
    long_trial_spending: float = 0.0
    entries_left: int = 0
    """Until the beliefs are brought up to date with what other places have learned."""
    is_outdated: bool = True
    """Whether the beliefs must be recomputed before they are used."""
    has_fallen: bool = False
    to_retry: list[str] = field(default_factory=list)
    """Experts that a change has made due for a trial."""
    next_trial: float = 0.0
    """No trial is due before this age, while the beliefs stay as they are."""
    changes: int = 0
    """How often its evidence was dropped because the place had changed."""
    advised: Advised = UNADVISED

    def share_visit(self, steps_by_expert: Mapping[str, int]) -> None:
        total = sum(steps_by_expert.values())
        for expert, steps in steps_by_expert.items():
            if arm := self.arms.get(expert):
                arm.visits += steps / total
                arm.visit_steps += steps

    def crown(self, leader: str) -> None:
        """One that is deposed after a change gets another trial: it may have met only the worst."""
        if self.past.get(self.leader, 0.0) > self.past.get(leader, 0.0):
            self.to_retry = list(dict.fromkeys([*self.to_retry, self.leader]))
        self.leader = leader

    def remember_ranking(self) -> None:
        """Before evidence is dropped. The ranking then stays until new evidence is clear."""
        if means := [belief.mean for belief in self.beliefs.values()]:
            level = sum(means) / len(means)
            self.past = {name: belief.mean - level for name, belief in self.beliefs.items()}

    def fall(self, restart: bool) -> None:
        """Note that the leader fell. A restart makes trials as frequent as in a new place."""
        self.has_fallen = True
        if restart:
            self.age, self.long_trial_spending = 0, 0.0
            for arm in self.arms.values():
                arm.last_driven = 0
