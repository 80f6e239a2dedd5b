"""What every strategy is asked, and what it answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import TEXT, Json, Layout, one_of
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.validation.settings import Setting

if TYPE_CHECKING:
    from mdp_expert_selector.selection.schema import Schema, Schemas

LARGEST_REWARD = 1e100  # so that squares of rewards stay finite

Terms = Mapping[str, float]
"""The value of each term in one step, before the weights."""
Plan = Callable[[Situation], str | None]
"""Who drives in each situation, or None if nobody may."""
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
    LEADS = "it is the leader"
    BOUND = "its bound is highest"
    INDEX = "its index is highest"
    DRAW = "its draw is highest"
    TRIAL = "it is due a trial"
    LONG_TRIAL = "it is due a long trial"
    SLUMP = "the leader is in a slump"
    FELL = "the leader fell"
    TOO_SOON = "it is too soon to switch"
    BEST_KNOWN = "it is the best known"
    PINNED = "it is pinned"
    BASELINE = "it is the baseline's spell"
    FALLBACK = "the selector has fallen behind it"
    SAFEST = "a cap is reached and it is the safest"

    @property
    def code(self) -> str:
        return self.name.lower()

    @property
    def is_trial(self) -> bool:
        """Whether `adaptive_ucb` lets an expert drive for this reason to learn about it."""
        return self not in _NO_TRIALS

    def __str__(self) -> str:
        return self.value


_NO_TRIALS = {Reason.LEADS, Reason.FELL, Reason.BEST_KNOWN, Reason.PINNED}
_NO_TRIALS |= {Reason.BASELINE, Reason.FALLBACK, Reason.SAFEST}
REASON = one_of({reason.code: reason for reason in Reason})


class Choice(NamedTuple):
    expert: str
    reason: Reason


CHOICE = Layout(Choice, expert=TEXT, reason=REASON)


class Estimate(NamedTuple):
    """An expert's mean reward, and the optimistic figure by which the strategy ranks it."""

    mean: float
    bound: float


class Verdict(NamedTuple):
    """Who is best in a situation."""

    expert: str
    is_sure: bool
    """Whether the evidence rules out that another is much better."""
    steps: int
    """The steps driven there that are still in the selector's memory."""


class TrialBudget(NamedTuple):
    share: float
    debt: float
    """Steps of trials that are still to be paid off. No trial begins until they are."""


class Strategy(ABC, Generic[Knowledge, Progress]):
    """A rule that hands out blocks: `begin`, `learn` until it says that the block is over, `end`.

    All that changes lives in two kinds of dataclass, so that saving and restoring are the same
    for every strategy: `knowledge` of each expert, and the `progress` of the run as a whole.
    """

    name: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raise it when the same rewards would lead to other choices. Replays go by it."""
    takes_situations: ClassVar[bool] = False
    """If false, the strategy is only ever given the situation `BLIND`."""
    can_share: ClassVar[bool] = False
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

    def weigh(self, weights: Mapping[str, float], events: Collection[str], wait: bool) -> None:
        """Take the terms' weights, which are empty if the reward is one number."""
        return

    def describe(self, schema: Schema) -> None:
        """Set the schema of the rewards and situations that will follow."""
        return

    def catch_up(self) -> bool:
        """Do a little of the work that new weights call for. Says whether there was any."""
        return False

    def locate(self, situation: Situation) -> Situation:
        """The situation to act on, given the one that is reported."""
        return situation

    @abstractmethod
    def begin(self, available: Sequence[str], situation: Situation) -> Choice:
        """Start a block with one of the available experts."""

    @abstractmethod
    def learn(self, expert: str, reward: float, terms: Terms | None) -> bool:
        """Learn from one reward, and its terms if it has any. Returns whether the block may end."""

    @abstractmethod
    def end(self, expert: str, goes_on: bool) -> None:
        """Close the block. `goes_on` is false if it has no effect on what follows, as at a stop."""

    @abstractmethod
    def amend(self, expert: str, reward: float, terms: Terms | None) -> None:
        """Take a reward that belongs to an earlier step."""

    def stood_still(self, expert: str, steps: int) -> None:
        """Take the steps for which the robot stood, after this expert had driven."""
        return

    @abstractmethod
    def estimates(self, situation: Situation) -> dict[str, Estimate | None]:
        """What is believed of each expert, or None while it is untried. This changes nothing."""

    @abstractmethod
    def best(self, available: Sequence[str], situation: Situation) -> str:
        """Whom to trust without exploring. This changes nothing."""

    def safest(
        self, available: Sequence[str], situation: Situation, events: Collection[str]
    ) -> str:
        """Who is believed to cause these events least often."""
        return available[0]

    def holder(self, available: Sequence[str]) -> str | None:
        """The expert whose turn is too short to end, if any."""
        return None

    def verdict(self, available: Sequence[str], situation: Situation) -> Verdict:
        return Verdict(self.best(available, situation), is_sure=False, steps=0)

    def situations(self) -> Iterator[Situation]:
        """The known situations. Learning may go on while the caller iterates."""
        return iter(())

    def budget(self) -> TrialBudget | None:
        return None

    def exploit(self, available: Sequence[str], situation: Situation, keeps_budget: bool) -> str:
        """Choose the expert for a block while learning is off."""
        return self.best(available, situation)

    def coast(self) -> bool:
        """Count one step while learning is off. Returns whether the block may end."""
        return True

    def evidence(self, peer: str | None) -> Json:
        """This strategy's own experience or, given a peer, what was last merged from that peer."""
        raise InputError(self._why_it_cannot_share())

    def merge(self, peer: str, evidence: Any, wait: bool) -> bool:
        """Return whether the evidence is new. If unusable, raise ValueError and change nothing."""
        raise InputError(self._why_it_cannot_share())

    def has_driven(self) -> bool:
        return any(each != self.knowledge_type() for each in self.knowledge.values())

    def peers(self) -> list[str]:
        return []

    def prepare(
        self, progress: Progress, knowledge: dict[str, Knowledge], schemas: Schemas, weights: Terms
    ) -> tuple[Progress, dict[str, Knowledge], list[str]]:
        """Make what was stored ready for use, and say in sentences what had to change.

        Raises ValueError if it is damaged.
        """
        return progress, knowledge, []

    def measured(self) -> dict[Situation, dict[str, tuple[float, float]]]:
        return {}

    def forecast(self, plans: Sequence[Plan]) -> list[dict[str, float | None]]:
        raise InputError(f"{self.name} knows no terms. Only adaptive_ucb can forecast them")

    def _why_it_cannot_share(self) -> str:
        return f"{self.name} cannot share what it learns. Use the strategy adaptive_ucb"

    def count_situations(self) -> int:
        return 1

    def forget(self, expert: str) -> None:
        self.knowledge[expert] = self.knowledge_type()

    def forget_all(self) -> None:
        self.knowledge = {name: self.knowledge_type() for name in self.experts}
        self.progress = self.progress_type()
