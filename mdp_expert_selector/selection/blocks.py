"""Algorithm 1 of the paper: a textbook bandit whose pulls are blocks of growing length."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection.situation import Situation
from mdp_expert_selector.selection.strategy import Choice, Estimate, Mode, Strategy, Terms
from mdp_expert_selector.validation.settings import Setting


def horizon(block: int, initial: int, growth: float) -> int:
    """T_n = floor(T0 + c n), the length of block n, counted from 0."""
    return int(initial + growth * block + 1e-9)  # 0.29 * 100 is just under 29 in binary


@dataclass
class Tally:
    """One expert's finished blocks (k), and the weighted sum of their scaled means (S)."""

    blocks: int = 0
    total: float = 0.0
    weight: float = 0.0
    owed: float = 0.0
    """Late rewards. They are added to the expert's next reward."""

    @property
    def mean(self) -> float:
        return self.total / self.weight if self.weight else 0.0

    @property
    def posterior(self) -> tuple[float, float]:
        """Beta(α, β) from a uniform prior, with each block as one fractional outcome."""
        return 1 + self.blocks * self.mean, 1 + self.blocks * (1 - self.mean)


@dataclass
class Schedule:
    """The number of finished blocks (n), and the block in progress."""

    blocks: int = 0
    length: int = 0
    steps: int = 0
    total: float = 0.0


class BlockStrategy(Strategy[Tally, Schedule]):
    """Scores a block by its mean reward, scaled to [0, 1]. A subclass ranks the experts."""

    knowledge_type = Tally
    progress_type = Schedule

    @classmethod
    def settings(cls, experts: Sequence[str]) -> list[Setting]:
        first, growth = f"{cls.name}.initial_horizon", f"{cls.name}.horizon_growth"
        return [
            Setting(first, 4, "Steps in the first block (T0).", (1, 1e9), live=True),
            Setting(growth, 0.1, "Steps added to each next block (c).", (0, 1e6), live=True),
            Setting("reward.min", 0.0, "Least reward, for strategies that need a range."),
            Setting("reward.max", 1.0, "Greatest reward, for strategies that need a range."),
        ]

    def configure(self, parameters: Mapping[str, Any]) -> None:
        low, high = parameters["reward.min"], parameters["reward.max"]
        if low >= high:
            raise InputError(f"reward.min ({low:g}) must be below reward.max ({high:g})")
        self.reward_range = (low, high)
        self.initial_horizon: int = parameters[f"{self.name}.initial_horizon"]
        self.horizon_growth: float = parameters[f"{self.name}.horizon_growth"]

    @abstractmethod
    def index(self, expert: str) -> float:
        """The expert's optimistic worth, on the scale of 0 to 1."""

    @abstractmethod
    def pick(self, available: Sequence[str]) -> Choice:
        """The expert for the next block. Ties go to the first listed."""

    def begin(self, available: Sequence[str], situation: Situation) -> Choice:
        block = self.progress.blocks
        length = horizon(block, self.initial_horizon, self.horizon_growth)
        self.progress = Schedule(block, 1 if self.mode is Mode.EPISODES else length)
        return self.pick(available)

    def learn(self, expert: str, reward: float, terms: Terms | None) -> bool:
        schedule, tally = self.progress, self.knowledge[expert]
        if tally.owed:
            low, high = self.reward_range
            reward, tally.owed = min(max(reward + tally.owed, low), high), 0.0
        schedule.total += reward
        schedule.steps += 1
        return schedule.steps >= schedule.length

    def amend(self, expert: str, reward: float, terms: Terms | None) -> None:
        self.knowledge[expert].owed += reward

    def end(self, expert: str, goes_on: bool) -> None:
        schedule, tally = self.progress, self.knowledge[expert]
        if schedule.steps == 0:
            return
        low, high = self.reward_range
        scaled = (schedule.total / schedule.steps - low) / (high - low)
        # A cycle's length depends on what happened in it, so the mean of the cycles' means is
        # biased. The long-run reward is their total reward over their total length.
        weight = schedule.steps if self.mode is Mode.CYCLES else 1
        tally.blocks += 1
        tally.total += weight * scaled
        tally.weight += weight
        self.progress = Schedule(schedule.blocks + 1)

    def best(self, available: Sequence[str], situation: Situation) -> str:
        """The highest mean, else the first listed."""
        tried = [name for name in available if self.knowledge[name].blocks]
        return max(tried, key=lambda name: self.knowledge[name].mean, default=available[0])

    def estimates(self, situation: Situation) -> dict[str, Estimate | None]:
        return {expert: self._estimate(expert) for expert in self.experts}

    def _estimate(self, expert: str) -> Estimate | None:
        tally = self.knowledge[expert]
        if tally.blocks == 0:
            return None
        low, high = self.reward_range
        return Estimate(low + (high - low) * tally.mean, low + (high - low) * self.index(expert))
