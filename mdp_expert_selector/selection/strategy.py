"""What every strategy is asked, and what it answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from mdp_expert_selector.settings import Setting

LARGEST_REWARD = 1e100  # so that squares of rewards stay finite

Knowledge = TypeVar("Knowledge")
Progress = TypeVar("Progress")


class Mode(Enum):
    """What a reward stands for, and so where a block may end."""

    STEPS = "steps"
    EPISODES = "episodes"
    CYCLES = "cycles"


class Reason(str, Enum):
    """Why an expert was chosen. People read the sentence, and files hold the `code`."""

    UNTRIED = "it is untried"
    BOUND = "its bound is highest"
    INDEX = "its index is highest"
    DRAW = "its draw is highest"
    TRIAL = "it is due a trial"
    LONG_TRIAL = "it is due a long trial"
    FELL = "the leader fell"
    BEST_KNOWN = "it is the best known"
    PINNED = "it is pinned"

    @property
    def code(self) -> str:
        return self.name.lower()

    def __str__(self) -> str:
        return self.value


class Choice(NamedTuple):
    expert: str
    reason: Reason


class Estimate(NamedTuple):
    """An expert's mean reward, and the optimistic figure by which the strategy ranks it."""

    mean: float
    bound: float


class Strategy(ABC, Generic[Knowledge, Progress]):
    """A rule that hands out blocks: `begin`, `learn` until it says that the block is over, `end`.

    All that changes lives in two kinds of dataclass, so that saving and restoring are the same
    for every strategy: `knowledge` of each expert, and the `progress` of the run as a whole.
    """

    name: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raise it when the same rewards would lead to other choices. Replays go by it."""
    knowledge_type: type[Knowledge]
    progress_type: type[Progress]

    def __init__(self, experts: Sequence[str], mode: Mode, seed: int) -> None:
        self.experts = experts
        self.mode = mode
        self.seed = seed
        self.knowledge = {expert: self.knowledge_type() for expert in experts}
        self.progress = self.progress_type()
        self.reward_range = (-LARGEST_REWARD, LARGEST_REWARD)

    @classmethod
    @abstractmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        """The strategy's parameters."""

    @abstractmethod
    def configure(self, parameters: Mapping[str, Any]) -> None:
        """Take the values of all `settings`, keeping what was learned."""

    @abstractmethod
    def begin(self, available: Sequence[str]) -> Choice:
        """Start a block with one of the available experts."""

    @abstractmethod
    def learn(self, expert: str, reward: float) -> bool:
        """Take one reward of the block, and say whether the block may end."""

    def is_settling(self) -> bool:
        """Whether the next reward will be passed over, as the doing of the expert before."""
        return False

    @abstractmethod
    def end(self, expert: str) -> None:
        """Close the block, whether it ran its course or was cut short."""

    @abstractmethod
    def estimate(self, expert: str) -> Estimate | None:
        """What is believed of an expert, or None while it is untried."""

    def best(self, available: Sequence[str]) -> str:
        """Whom to trust without exploring: the highest mean, else the first listed."""
        known = {name: estimate.mean for name in available if (estimate := self.estimate(name))}
        return max(known, key=known.__getitem__, default=available[0])
