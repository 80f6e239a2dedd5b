"""Adding up what the reward's terms came to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

HOUR = 3600


def add_terms(sums: dict[str, float], values: Mapping[str, float]) -> None:
    for term, value in values.items():
        sums[term] = sums.get(term, 0.0) + value


@dataclass
class TermSums:
    steps: int = 0
    sums: dict[str, float] = field(default_factory=dict)

    def add(self, values: Mapping[str, float], steps: int) -> None:
        self.steps += steps
        add_terms(self.sums, values)

    def __add__(self, other: TermSums) -> TermSums:
        both = TermSums(self.steps, dict(self.sums))
        both.add(other.sums, other.steps)
        return both

    def figure(self, term: str, is_level: bool, period: float) -> float | None:
        """A level's mean, or any other term's amount per hour of driving."""
        if not self.steps:
            return None
        return self.sums.get(term, 0.0) / self.steps * (1 if is_level else HOUR / period)
