"""What only a simulator knows of its run."""

from __future__ import annotations

import json
from dataclasses import dataclass

from mdp_expert_selector.files.forms import (
    COUNT,
    OBJECT,
    REAL,
    TEXT,
    Json,
    Layout,
    by_name,
    list_of,
    optional,
)

FORMAT = "mdp_expert_selector.truth"
VERSION = 1


@dataclass(frozen=True)
class Truth:
    began: float
    """The time of the first step, which tells one run from another."""
    steps: int
    regret: float | None
    """None if some expert has no steady reward."""
    dynamics: Json
    since: int
    """The step at which the dynamics last changed."""
    steady_rewards: dict[str, float]
    map: list[str]
    cell: int
    visits: list[int]

    def __post_init__(self) -> None:
        if not self.visits or len(self.visits) != len("".join(self.map)):
            raise ValueError("the visits do not fit the map")


TRUTH = Layout(
    Truth,
    began=REAL,
    steps=COUNT,
    regret=optional(REAL),
    dynamics=OBJECT,
    since=COUNT,
    steady_rewards=by_name(REAL),
    map=list_of(TEXT),
    cell=COUNT,
    visits=list_of(COUNT),
)


def write_truth(truth: Truth) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **TRUTH.write(truth)})
