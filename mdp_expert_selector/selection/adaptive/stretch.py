"""One expert's driving in one situation, from a choice until it is scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from mdp_expert_selector.selection.adaptive.handover import Recovery
from mdp_expert_selector.selection.adaptive.pace import Pace

GIVE_UP = 4.0  # variances of a shortfall: two standard deviations
LEAST_TO_GIVE_UP = 8  # steps


@dataclass(slots=True)
class Stretch:
    expert: str
    is_rival: bool
    available: Sequence[str]
    pace: Pace
    is_whole: bool
    """Whether it began on entering the situation, and has not been given up."""
    expected: float | None
    """The expert's reward per step here so far."""
    limit: int = 1
    is_capped: bool = False
    """Whether that is an operator's limit, which says nothing of the expert."""
    to_beat: float | None = None
    """The leader's, if this is a rival that may be given up."""
    settling: int = 0
    """The first steps, which are not scored."""
    recovery: Recovery | None = None
    steps: int = 0
    reward: float = 0.0
    scored_steps: int = 0
    scored_reward: float = 0.0
    watched_steps: int = 0
    """The scored steps that the search for changes has seen."""
    watched_reward: float = 0.0

    def cap(self, steps: int) -> None:
        self.is_capped |= steps < self.limit
        self.limit = max(1, min(self.limit, steps))

    def is_hopeless(self, upside: float) -> bool:
        """Whether it is so far behind the leader that good luck would not make up for it."""
        if self.to_beat is None or self.scored_steps < LEAST_TO_GIVE_UP:
            return False
        shortfall = self.to_beat * self.scored_steps - self.scored_reward
        return shortfall > 0 and shortfall * shortfall > GIVE_UP * upside * self.scored_steps

    def drop_score(self) -> None:
        """The world has changed during it, so what it has earned until now is of the past."""
        self.scored_steps = self.watched_steps = 0
        self.scored_reward = self.watched_reward = 0.0
        self.expected, self.is_whole = None, False
