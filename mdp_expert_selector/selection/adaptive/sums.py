"""Evidence, as sums that can be added: across stretches, and across robots."""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.packing import packable


@packable
@dataclass(slots=True)
class Sums:
    """Of stretches, each with a reward R and a length τ in steps."""

    count: float = 0.0
    steps: float = 0.0
    reward: float = 0.0
    steps_squared: float = 0.0
    reward_squared: float = 0.0
    reward_by_steps: float = 0.0

    def add(self, reward: float, steps: float) -> None:
        self.count += 1
        self.steps += steps
        self.reward += reward
        self.steps_squared += steps * steps
        self.reward_squared += reward * reward
        self.reward_by_steps += reward * steps

    def add_late(self, reward: float) -> None:
        """Add to a stretch that is over, taking it to have been an average one."""
        self.reward_squared += reward * (reward + 2 * self.reward / self.count)
        self.reward_by_steps += reward * self.steps / self.count
        self.reward += reward

    def include(self, other: Sums, each: float = 0.0, per_step: float = 0.0) -> None:
        """Add other stretches, as if each had earned `each + per_step * τ` more."""
        extra = each * other.count + per_step * other.steps
        extra_by_steps = each * other.steps + per_step * other.steps_squared
        self.count += other.count
        self.steps += other.steps
        self.reward += other.reward + extra
        self.steps_squared += other.steps_squared
        self.reward_by_steps += other.reward_by_steps + extra_by_steps
        self.reward_squared += (
            other.reward_squared
            + each * (2 * other.reward + extra)
            + per_step * (2 * other.reward_by_steps + extra_by_steps)
        )

    @property
    def mean(self) -> float:
        """Reward per step. The mean of the stretches' own means would be biased."""
        return self.reward / self.steps

    @property
    def scatter(self) -> float:
        """Σ(R - mean τ)². Its expectation is σ² times `freedom`."""
        mean = self.reward / self.steps
        squares = self.reward_squared - mean * (
            2 * self.reward_by_steps - mean * self.steps_squared
        )
        return squares if squares > 0 and self.count > 1 else 0.0

    @property
    def freedom(self) -> float:
        """The steps that are left to measure noise with, once the mean is fitted."""
        return self.steps - self.steps_squared / self.steps if self.count > 1 else 0.0
