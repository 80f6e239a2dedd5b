"""What a term, a feature and a lock each need of their field."""

from __future__ import annotations

from collections.abc import Callable

from mdp_expert_selector.control.config import (
    DEFAULT_FIELD,
    SIMULATOR_REWARD,
    FeatureConfig,
    LockConfig,
    TermConfig,
)
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.cdr import several_fields_reader
from mdp_expert_selector.nodes.common.messages import (
    REALS,
    field_path,
    fields,
    is_number,
    is_text,
    message_type,
)
from mdp_expert_selector.nodes.selector.inputs import type_of
from mdp_expert_selector.nodes.selector.value_reader import GPS, ValueReader, axes_of


class EachMessage(ValueReader):
    """For events that have no number, such as an `Empty`."""

    def __init__(self) -> None:
        self.fault = self.warning = ""
        self.kind, self.untested = "boolean", True

    def read(self, data: bytes) -> bool:
        return True


def term_reader(term: TermConfig, kind: str) -> ValueReader:
    def is_vector(each: str) -> bool:
        return term.absolute and each != GPS and bool(axes_of(each))

    data = fields(type_of(term.label, kind)).get(DEFAULT_FIELD)
    has_no_value = term.field == DEFAULT_FIELD and (data is None or is_text(data.kind))
    if has_no_value and term.mode == "events" and not (term.has_test or is_vector(kind)):
        return EachMessage()
    is_switch = term.mode == "edges" or (term.mode == "events" and "[" in term.field)
    fits = lambda each: is_number(each) or is_vector(each)  # noqa: E731
    return ValueReader(term, kind, fits, is_switch, term.absolute)


def feature_reader(feature: FeatureConfig, kind: str) -> ValueReader:
    def fits(each: str) -> bool:
        return bool(axes_of(each)) or (not feature.areas and (is_number(each) or is_text(each)))

    reader = ValueReader(feature, kind, fits)
    subject = f"{feature.label}.resolution must be {{}}, because {feature.field} is a {reader.kind}"
    if feature.is_label and not feature.areas and (axes_of(reader.kind) or reader.kind in REALS):
        raise InputError(subject.format("above 0, such as 2.0 for cells of that size"))
    if not feature.is_label and (is_text(reader.kind) or reader.kind == "boolean"):
        raise InputError(subject.format("0"))
    return reader


def lock_reader(lock: LockConfig, kind: str) -> ValueReader:
    """A number other than 0 engages the lock. An index past the end of a list does not."""
    return ValueReader(lock, kind, lambda each: is_number(each) and each not in REALS, True)


def episode_end_reader() -> Callable[[bytes], bool]:
    """Whether a simulator's reward has the flag terminated or truncated."""
    message = message_type(SIMULATOR_REWARD)
    flags = several_fields_reader(message, [field_path(message, f"vector.{n}") for n in "yz"])
    return lambda data: any(abs(flag) > 0 for flag in flags(data) or ())
