"""What the numbers in a table stand for: its step, its terms and its features.

Experience is stored and shared with its schema. So it can still be used after the config changes,
or by a robot with another config. `conversion.py` finds what two schemas have in common.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import (
    COUNT,
    FLAG,
    REAL,
    TEXT,
    Form,
    Layout,
    Row,
    by_name,
    list_of,
    optional,
)
from mdp_expert_selector.selection.situation import MAX_FEATURES, Situation
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

SHORTEST_PERIOD, LONGEST_PERIOD = 1e-6, 1e6  # seconds


class Term(NamedTuple):
    is_level: bool
    """Whether each step has a sample of it, so that its sum depends on the length of a step."""
    sources: Sequence[str] = ()
    """Where the term is read from, in all spellings. If this is empty, its name identifies it."""


class Feature(NamedTuple):
    name: str
    resolution: float = 0.0
    """The size of its cells, or 0 for a label."""
    width: int = 1
    """How many labels this feature takes up in a situation: 2 for a position."""
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class Schema:
    period: float = 0.0
    """The seconds of a step, or 0 if that is not known."""
    features: Sequence[Feature] | None = None
    """In the order of a situation's labels. None if they are not known."""
    terms: Mapping[str, Term] = field(default_factory=dict)
    """All terms that were ever measured. The selector adds any term that has a weight."""
    sum_weights: Mapping[str, float] = field(default_factory=dict)
    """If some rewards are known only as the sum of their terms: the weights in that sum."""

    def __post_init__(self) -> None:
        features = self.features or ()
        if self.period and not SHORTEST_PERIOD <= self.period <= LONGEST_PERIOD:
            raise InputError(f"a step cannot last {self.period} seconds")
        if len(features) > MAX_FEATURES or len({each.name for each in features}) < len(features):
            raise InputError(f"a schema has up to {MAX_FEATURES} features, with different names")
        for name, resolution, width, _ in features:
            if not (0 <= resolution <= LARGEST_REWARD and width in (1, 1 + bool(resolution))):
                raise InputError(f"the feature {name!r} must be a label, a number or a position")
        if any(abs(weight) > LARGEST_REWARD for weight in self.sum_weights.values()):
            raise InputError("a schema's sum_weights must be finite")

    @property
    def is_described(self) -> bool:
        """Whether it says more than the names of the terms."""
        return bool(self.period) or self.features is not None

    def with_terms(self, names: Collection[str], events: Collection[str]) -> Schema:
        """A copy of the schema with only these terms."""
        terms = {name: self.terms.get(name) or Term(name not in events) for name in names}
        return replace(self, terms=terms, sum_weights={})


class Schemas(NamedTuple):
    """The schemas with which a stored state is restored."""

    present: Schema
    assumed: Schema | None
    """The schema to assume if the state was stored without one."""


def split(features: Sequence[Feature], situation: Situation) -> list[tuple[Feature, Situation]]:
    """Each feature with its own labels. Empty if the situation is not of these features."""
    extra, labels, parts = len(situation) - sum([f.width for f in features]), list(situation), []
    for feature in features:  # What was taken for a number may have proved to be a position.
        if extra > 0 and feature.resolution and feature.width == 1:
            feature, extra = feature._replace(width=2), extra - 1
        parts.append((feature, tuple(labels[: feature.width])))
        del labels[: feature.width]
    return [] if extra else parts


_SOURCES: Form[Sequence[str]] = Form(lambda data: tuple(list_of(TEXT).read(data)), list)
SCHEMA = Layout(
    Schema,
    period=REAL,
    features=optional(
        list_of(Row(Feature, name=TEXT, resolution=REAL, width=COUNT, sources=_SOURCES))
    ),
    terms=by_name(Row(Term, is_level=FLAG, sources=_SOURCES)),
    sum_weights=by_name(REAL),
)
