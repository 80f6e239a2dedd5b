"""A table under another schema: other steps, other terms, other situations."""

from __future__ import annotations

import statistics
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mdp_expert_selector.selection.adaptive.experience import (
    FIRST_COLUMNS,
    GAP,
    STANDSTILL,
    SUM,
    TIMED_STEPS,
    VISITS,
    Column,
    Experience,
    join,
)
from mdp_expert_selector.selection.adaptive.regrouping import regroup
from mdp_expert_selector.selection.adaptive.work import Work
from mdp_expert_selector.selection.conversion import Conversion
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

SAME_BALANCE = 1.25  # a sum still counts while its weights are in proportion within this factor

Renaming = Mapping[str, tuple[str, float]]
"""By a term's old name: its new one, and the factor on its sums."""


def renaming_for(
    conversion: Conversion, weights: Mapping[str, float], is_episodic: bool
) -> Renaming:
    """Map old terms to new. If the new reward is one number, the old `weights` add up the terms."""
    names = {**conversion.names, SUM: SUM}
    found = {was: (now, conversion.scale_of(was)) for was, now in names.items()}
    if not conversion.new.terms:
        found = {
            SUM: found[SUM],
            **{n: (SUM, w * conversion.scale_of(n)) for n, w in weights.items()},
        }
    return {**found, STANDSTILL: (STANDSTILL, 1.0 if is_episodic else conversion.step_ratio)}


def convert(
    table: Experience, conversion: Conversion, renaming: Renaming, is_episodic: bool
) -> Work[Experience]:
    step_ratio = 1.0 if is_episodic else conversion.step_ratio
    names = {*table.terms, *[column.term for column in table.columns[len(FIRST_COLUMNS) :]]}
    is_same = all(renaming.get(n) == (n, 1.0) for n in names if not n.startswith(GAP))
    if step_ratio != 1 or not is_same:
        table = yield from join([_renamed(table, renaming, step_ratio)])
    return (yield from regroup(table, conversion)) if conversion.regroups else table


def _renamed(table: Experience, renaming: Renaming, step_ratio: float) -> Experience:
    """Rename and scale the columns, and drop unlisted terms. Call `join` to add up equal ones."""
    kept = [(VISITS, FIRST_COLUMNS[VISITS], 1.0)]
    kept.append((TIMED_STEPS, FIRST_COLUMNS[TIMED_STEPS], step_ratio))
    for number, (term, size) in enumerate(table.columns):
        name, factor = renaming.get(term.removeprefix(GAP), (SUM, 0.0))
        if term.startswith(GAP) and factor and (name != SUM or term == GAP + SUM):
            kept.append((number, Column(GAP + name), step_ratio))
        elif factor and not term.startswith(GAP):
            kept.append((number, Column(name, size * factor), factor))
    numbers, columns, scales = map(list, zip(*kept, strict=True))
    rows, factors = table.rows, np.array(scales)
    rows = rows._replace(
        steps=rows.steps * step_ratio,
        sums=rows.sums[:, numbers] * factors,
        scatter=rows.scatter[:, numbers] * (factors * factors / step_ratio),
        steps_after=rows.steps_after * step_ratio,
        sums_after=rows.sums_after[:, numbers] * factors,
    )
    terms = list(dict.fromkeys([renaming[term][0] for term in table.terms if term in renaming]))
    links = table.links._replace(steps=table.links.steps * step_ratio)
    converted = replace(table, terms=terms, columns=columns, rows=rows, links=links)
    return converted.with_gaps({SUM: (0.0, 0.0)}) if terms == [SUM] != table.terms else converted


def sum_factor(sum_weights: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """The factor from a sum under `sum_weights` to one under `weights`. 0 if there is none."""
    if any(weights.get(term) for term, weight in sum_weights.items() if not weight):
        return 0.0
    ratios = [weights.get(term, 0.0) / weight for term, weight in sum_weights.items() if weight]
    if not (middle := statistics.median_low(ratios or [0.0])) or abs(middle) > LARGEST_REWARD:
        return 0.0
    return middle if all(1 / SAME_BALANCE <= r / middle <= SAME_BALANCE for r in ratios) else 0.0


def with_sum_as_terms(
    table: Experience, sum_weights: Mapping[str, float], weights: Mapping[str, float]
) -> Work[Experience]:
    """Prepare old rewards that are known only as a sum for a fit: credit them all to one term.

    If the weights are no longer in proportion to `sum_weights`, those steps count as unmeasured.
    """
    if not weights or SUM not in table.terms:
        return table
    sum_weights = sum_weights or weights
    renaming = {column.term: (column.term, 1.0) for column in table.columns[len(FIRST_COLUMNS) :]}
    renaming.update({term: (term, 1.0) for term in table.terms})
    del renaming[SUM]
    if factor := sum_factor(sum_weights, weights):
        rows, summed = table.rows, table.measured(SUM)
        gaps = {
            term: (
                np.maximum(rows.steps - (own := table.measured(term))[0] - summed[0], 0),
                np.maximum(rows.steps_after - own[1] - summed[1], 0),
            )
            for term in sum_weights
        }
        holder = next(term for term, weight in sum_weights.items() if weight)
        table = table.with_gaps({**gaps, SUM: (0.0, 0.0)})
        renaming.update({term: (term, 1.0) for term in gaps})
        renaming[SUM] = (holder, factor / weights[holder])
    return (yield from join([_renamed(table, renaming, 1.0)]))
