"""Whether reward comes at every step, or in rare lumps such as one per delivery."""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.pace import RARE_WAIT

RARE_GAIN = 1.0  # with rare pay, a better expert may earn this many times what is usual
LEAST_GAIN = 0.2  # of a payment; even a leader near the top may be beaten by this much


@dataclass
class Payments:
    """Sums of d, the amount by which a reward exceeds the mean so far."""

    steps: int = 0
    mean: float = 0.0
    excess: float = 0.0
    excess_squared: float = 0.0

    def add(self, reward: float) -> bool:
        """Take a reward, and say whether it is of at least half a payment's size."""
        self.steps += 1
        excess = reward - self.mean
        self.mean += excess / self.steps
        if excess <= 0:
            return False
        self.excess += excess
        self.excess_squared += excess * excess
        return 2 * excess * self.excess > self.excess_squared

    @property
    def size(self) -> float:
        """How far above the mean a good reward is: Σd²/Σd."""
        return self.excess_squared / self.excess if self.excess else 0.0

    @property
    def wait(self) -> float:
        """The steps from one payment to the next, if all are of one size."""
        excess = self.excess
        return self.steps * (self.excess_squared / excess) / excess if excess else 1.0

    @property
    def upside(self) -> float:
        """The variance per step, if rewards were as calm below their mean as above it."""
        return 2 * self.excess_squared / self.steps

    def gain(self, leader_mean: float | None) -> float:
        """What a better expert might earn per step above the leader: the unit of a trial's cost."""
        size, wait = self.size, self.wait
        if wait > RARE_WAIT:
            return RARE_GAIN * size / wait
        if leader_mean is None:
            return size
        return max(LEAST_GAIN * size, self.mean + size - leader_mean)
