"""The terms of a reward and their weights, as the caller gives them."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.files.typed import describe
from mdp_expert_selector.selection.strategy import LARGEST_REWARD
from mdp_expert_selector.validation.settings import as_python


def as_number(given: Any, what: str = "a reward") -> Any:
    given = as_python(given)
    if not isinstance(given, numbers.Real):
        raise InputError(f"{what} is one number, not {describe(given)}")
    return given


def checked_weights(given: Any) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise InputError(f"weights are by term, as in {{'speed': 1.0}}, unlike {describe(given)}")
    weights = {}
    for term, weight in given.items():
        if not isinstance(term, str) or not term or term != term.strip():
            raise InputError(f"a term's name is text with no space around it, not {describe(term)}")
        if not abs(weight := as_number(weight, f"the weight of {term}")) <= LARGEST_REWARD:
            raise InputError(f"the weight of {term} is {weight}, which is not a finite number")
        weights[str(term)] = float(weight)
    return weights


def checked_events(given: Any, weights: Mapping[str, float]) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"events is a list of terms, as in ['bump'], unlike {describe(given)}")
    events = [str(term) for term in given]
    for term in events:
        if term not in weights:
            raise InputError(f"the event {term!r} has no weight. Add it to weights")
    return tuple(dict.fromkeys(events))


def checked_caps(given: Any, events: Collection[str]) -> dict[str, float]:
    """Validate the caps, and return those that are not None. None means no cap."""
    if not isinstance(given, Mapping):
        raise InputError(f"at_most is by term, as in {{'bump': 0.001}}, unlike {describe(given)}")
    for term, cap in given.items():
        if term not in events:
            raise unknown("event to cap:", term, events)
        if cap is not None and not 0 <= as_number(cap, f"the cap on {term}") <= LARGEST_REWARD:
            raise InputError(f"the cap on {term} is {cap}, but must be a rate of 0 or more")
    return {term: float(cap) for term, cap in given.items() if cap is not None}


def weigh(given: Any, weights: Mapping[str, float]) -> tuple[float, dict[str, float]]:
    """The reward, and the terms as plain floats in the order of the weights."""
    if type(given) is not dict and not isinstance(given, Mapping):
        example = dict.fromkeys(weights, 0)
        raise InputError(f"with weights, give the terms, as in {example}, not {describe(given)}")
    reward, terms = 0.0, {}
    for term, weight in weights.items():
        if (value := given.get(term, given)) is given:
            continue
        if type(value) is not float:
            value = as_number(value, f"the term {term}")
        if not (abs(value) <= LARGEST_REWARD and abs(weight * value) <= LARGEST_REWARD):
            raise InputError(f"the term {term} is {value}, which gives no finite reward")
        terms[term] = value = float(value)
        reward += weight * value
    if len(terms) < len(given):
        raise unknown("term", str(next(term for term in given if term not in weights)), weights)
    return reward, terms
