"""Adding up the rows of other robots, as far as they measure what we do.

The result joins our own table, and the fit finds out how similar this robot is to the fleet.
"""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence

import numpy as np

from mdp_expert_selector.selection.adaptive.converting import (
    convert,
    renaming_for,
    sum_factor,
    with_sum_as_terms,
)
from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.evidence import Evidence
from mdp_expert_selector.selection.adaptive.experience import (
    STANDSTILL,
    SUM,
    Experience,
    join,
    no_experience,
    within_limits,
)
from mdp_expert_selector.selection.adaptive.odd_peers import sound_peers, summarise
from mdp_expert_selector.selection.adaptive.work import Work
from mdp_expert_selector.selection.conversion import Conversion
from mdp_expert_selector.selection.schema import Schema
from mdp_expert_selector.selection.strategy import Mode

MOST_CONSULTED = 100  # only the peers that were heard last are used; more would add little
MOST_STEPS = 3  # no peer counts for more than this times the median of the peers' steps
ALWAYS_COUNTED = 360_000  # steps, or ten hours; so a veteran still counts among newcomers


def why_useless(peer: Evidence, schema: Schema, weights: Mapping[str, float]) -> str:
    """Why the peer's rows say nothing about our reward. Empty if they are of use."""
    conversion = Conversion(peer.schema, schema)
    if not weights or not peer.schema.terms:
        return ""
    if weights.keys().isdisjoint(conversion.shared.values()):
        ours, theirs = (
            ", ".join(
                [
                    f"{name} ({each.terms[name].sources[0]})" if each.terms[name].sources else name
                    for name in names
                ]
            )
            for each, names in ((schema, weights), (peer.schema, peer.schema.terms))
        )
        return f"it has none of our terms. It has {theirs}, and we have {ours}"
    if not peer.weights and not sum_factor(conversion.result.sum_weights, weights):
        return "it knows only the sum of its terms, and that is of other terms or weights than ours"
    return ""


def pool(
    peers: Sequence[Evidence], own: Experience, schema: Schema, weights: Mapping[str, float]
) -> Work[tuple[Experience, int]]:
    """The trusted peers' rows as one table, and the count of changes from `sound_peers`.

    `peers` must be ordered by when they were last heard, the most recent last.
    """
    heard, values = [], weights or {SUM: 1.0}
    for peer in [each for each in peers if not why_useless(each, schema, weights)][
        -MOST_CONSULTED:
    ]:
        if len(table := (yield from _in_our_terms(peer, schema, weights))):
            heard.append((peer, summarise(table, values)))
    sound, witnessed = sound_peers(heard, summarise(own, values) if len(own) else None)
    most = MOST_STEPS * statistics.median_low([each.steps for _, each in sound] or [0.0])
    most, pooled = max(most, ALWAYS_COUNTED), no_experience()
    for peer, summary in sound:  # Holding all their tables at once would take too much memory.
        table = yield from _in_our_terms(peer, schema, weights)
        table = table.scaled(np.full(len(table), min(1.0, most / summary.steps))).under(FLEET)
        pooled = within_limits((yield from join([pooled, table])), FLEET)
    return pooled, witnessed


def _in_our_terms(peer: Evidence, schema: Schema, weights: Mapping[str, float]) -> Work[Experience]:
    table, conversion = peer.experience(), Conversion(peer.schema, schema)
    yield 50 * len(table)
    is_episodic, used = peer.mode is Mode.EPISODES, {*weights, SUM, STANDSTILL}
    renaming = renaming_for(conversion, peer.weights, is_episodic)
    renaming = {was: now for was, now in renaming.items() if now[0] in used}
    table = yield from convert(table, conversion, renaming, is_episodic)
    return (yield from with_sum_as_terms(table, conversion.result.sum_weights, weights))
