"""Going on from a stored run, although the robot is now set up differently."""

from __future__ import annotations

from dataclasses import replace

from mdp_expert_selector.selection.adaptive.converting import (
    Renaming,
    convert,
    renaming_for,
    sum_factor,
)
from mdp_expert_selector.selection.adaptive.experience import SUM, column_for, within_limits
from mdp_expert_selector.selection.adaptive.journal import ConditionStart, Stretch
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.adaptive.memory import Memory
from mdp_expert_selector.selection.adaptive.policy import Policy
from mdp_expert_selector.selection.adaptive.progress import AdaptiveProgress, Standing
from mdp_expert_selector.selection.adaptive.segmenter import Range, Segmenter, SpikeOccasions
from mdp_expert_selector.selection.adaptive.trials import TrialHistory, TrialSchedule
from mdp_expert_selector.selection.adaptive.work import finish
from mdp_expert_selector.selection.conversion import Conversion
from mdp_expert_selector.selection.schema import Schema, Schemas
from mdp_expert_selector.selection.strategy import Terms

Standings = dict[str, Standing]


def resumed(
    run: AdaptiveProgress, standings: Standings, schemas: Schemas, weights: Terms, is_episodic: bool
) -> tuple[AdaptiveProgress, Standings, list[str]]:
    """Convert a stored run to the present schema and terms. Also returns notes on what changed."""
    if not run.schema.is_described and schemas.assumed:
        _describe(run, schemas.assumed)
    conversion = Conversion(run.schema, schemas.present)
    notes, schema = conversion.notes(run.weights or run.schema.sum_weights), conversion.result
    same_terms = all(conversion.shared.get(name) == name for name in run.weights)
    same_terms &= weights.keys() == run.weights.keys()
    if conversion.regroups or conversion.step_ratio != 1 or not same_terms:
        run, standings = _converted(run, standings, conversion, is_episodic)
        run.weights = dict(weights)
    if weights and SUM in run.memory.table.terms:
        schema = replace(schema, sum_weights=schema.sum_weights or dict(weights))
        if not sum_factor(schema.sum_weights, weights):
            notes.append(
                "What was learned as the sum of the terms is not used, since that had other terms "
                "or weights. It is kept for their return."
            )
    run.schema = schema
    return run, standings, notes


def _describe(run: AdaptiveProgress, assumed: Schema) -> None:
    """Set the schema of a run that was stored without one, and of its peers, which had the same."""

    def described(stored: Schema, weights: Terms) -> Schema:
        if not weights:
            return assumed
        terms = {name: assumed.terms.get(name, term) for name, term in stored.terms.items()}
        return replace(stored, period=assumed.period, features=assumed.features, terms=terms)

    run.schema = described(run.schema, run.weights)
    for name, peer in run.peers.evidence.items():
        if not peer.schema.is_described:
            run.peers.evidence[name] = replace(peer, schema=described(peer.schema, peer.weights))


def _converted(
    run: AdaptiveProgress, standings: Standings, conversion: Conversion, is_episodic: bool
) -> tuple[AdaptiveProgress, Standings]:
    """Convert the run, keeping its experience and debts. Any stretch or trial in progress ends."""
    old, ratio = run.segmenter, 1.0 if is_episodic else conversion.step_ratio
    if steps := old.steps:
        run.memory.journal.append(
            Stretch(run.situation, run.turn.expert, steps, False, old.close())
        )
    renaming, condition = renaming_for(conversion, run.weights, is_episodic), run.memory.condition
    table = run.memory.experience(run.request()).without(old.doubted())
    table = within_limits(finish(convert(table, conversion, renaming, is_episodic)), condition)
    segmenter, schedule = _segmenter(old, renaming, ratio), run.policy.schedule
    habits = {
        name: TrialHistory(*(round(each * ratio) for each in vars(own).values()))
        for name, own in schedule.habits.items()
    }
    new = AdaptiveProgress(
        segmenter,
        Memory(table, onsets=[ConditionStart(0, condition)], began=segmenter.now),
        policy=Policy(
            TrialSchedule(habits, round(schedule.since * ratio), schedule.long_trial_cost)
        ),
        turn=Turn(debt=run.turn.debt * ratio),
        peers=run.peers,
        earlier_steps=run.odometer - segmenter.now,
        is_outdated=bool(len(table) or run.peers.evidence),
    )
    new.memory.changes = run.request().changes
    return new, {name: _standing(each, conversion, renaming) for name, each in standings.items()}


def _segmenter(old: Segmenter, renaming: Renaming, step_ratio: float) -> Segmenter:
    """A new segmenter with the old ranges converted, so that usual values do not become spikes."""
    new = Segmenter(now=round(old.now * step_ratio))
    for term, usual in old.ranges.items():
        name, factor = renaming.get(term, ("", 0.0))
        if factor and usual.width and name not in new.ranges:
            low, high = sorted([end * factor / step_ratio for end in (usual.low, usual.high)])
            column = column_for(new.columns, name, 0.0)
            new.ranges[name] = Range(column, low, high, latest=low / 2 + high / 2)
    for column, occasions in old.spikes.items():
        term, size = old.columns[column]
        name, factor = renaming.get(term, ("", 0.0))
        if factor and name in new.ranges:
            new.spikes[column_for(new.columns, name, size * factor)] = SpikeOccasions(
                occasions.count, 0
            )
    new.sums = [0.0] * len(new.columns)
    return new


def _standing(old: Standing, conversion: Conversion, renaming: Renaming) -> Standing:
    owed = {
        renaming[n][0]: amount * renaming[n][1] for n, amount in old.owed.items() if n in renaming
    }
    if old.last_situation is None or not conversion.regroups:
        return replace(old, owed=owed)
    return Standing(conversion.pieces(old.last_situation, 1)[0][0], owed)
