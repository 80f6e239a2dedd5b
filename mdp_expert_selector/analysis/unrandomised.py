"""Comparing a run that has no spells: with the baseline's pinned stretches, or with another bag.

They are cut into minutes, and then go through the same test as spells do. But nobody drew them at
random, so whatever else differed at those times is in the result too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mdp_expert_selector.analysis.baseline import OTHER_BAG, PINNED, has_spells, name_in
from mdp_expert_selector.analysis.recording import Recording
from mdp_expert_selector.analysis.relearning import with_terms
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.record import events
from mdp_expert_selector.record.meaning import ANY_WEIGHT, EQUAL_WEIGHT
from mdp_expert_selector.selection import Reason
from mdp_expert_selector.selection.oversight import Ledger
from mdp_expert_selector.selection.oversight.oversight import ONE_NUMBER
from mdp_expert_selector.selection.oversight.spell import SpellRecorder

SECONDS = 60


def compare_as_they_are(bags: Mapping[Recording, Sequence[Timeline]], baseline: str) -> None:
    """Fills in `unrandomised` of the timelines that need it, and can have it."""
    everyone = [(bag, line) for bag, lines in bags.items() for line in lines if line.rewards]
    for bag, line in everyone:
        name = name_in(line, baseline)
        if has_spells(line, name) or line.drivers == {name}:
            continue
        alone = [
            (other_bag, other)
            for other_bag, other in everyone
            if other_bag is not bag and other.drivers == {name} and _is_comparable(line, other)
        ]
        if alone:
            by_terms = all(map(_has_terms, [line, *(other for _, other in alone)]))
            ledger = _ledger(bag, line, "", by_terms)
            for other_bag, other in alone:
                ledger.baseline += _ledger(other_bag, other, name, by_terms, is_alone=True).baseline
            line.unrandomised = (OTHER_BAG, ledger)
        elif name in line.blocks.pinned():
            line.unrandomised = (PINNED, _ledger(bag, line, name, _has_terms(line)))


def _is_comparable(one: Timeline, other: Timeline) -> bool:
    """Whether both runs have the same reward. If both have terms, their weights may differ."""
    has_terms = _has_terms(one) and _has_terms(other)
    return one.has_reward_of(other, ANY_WEIGHT if has_terms else EQUAL_WEIGHT)


def _has_terms(timeline: Timeline) -> bool:
    return timeline.has_told_terms or (bool(timeline.terms) and not timeline.header.episodic)


def _ledger(
    bag: Recording, timeline: Timeline, name: str, by_terms: bool, is_alone: bool = False
) -> Ledger:
    meaning, is_episodic = timeline.meaning, timeline.header.episodic
    counted = meaning.events(is_episodic) if by_terms else []
    is_one_number = not by_terms or (len(meaning.labels) == 1 and not counted)
    length = 1 if is_episodic else max(1, round(SECONDS / meaning.period))
    ledger, recorder, is_baseline = Ledger(), SpellRecorder(length), is_alone
    runs = {(run.topic, run.header.run) for run in timeline.runs}

    def close() -> None:
        if recorder.done:
            ledger.add(recorder.close(is_baseline, 1.0, 0, is_one_number))

    for run, batch in bag.batches():
        if (run.topic, run.header.run) not in runs:
            continue
        is_summed = by_terms and not timeline.has_told_terms
        for event in with_terms(batch.events, meaning) if is_summed else batch.events:
            if isinstance(event, events.Choose):
                is_pinned = is_alone or (event.expert, event.reason) == (name, Reason.PINNED)
                if is_pinned != is_baseline:
                    close()
                is_baseline = is_pinned
            elif isinstance(event, events.LateReward):
                recorder.add_late(event.terms if by_terms else {ONE_NUMBER: event.reward})
            elif isinstance(event, events.Rewards):
                told = event.terms if by_terms else {ONE_NUMBER: event.rewards}
                for values in zip(*told.values(), strict=True):
                    if recorder.add(dict(zip(told, values, strict=True)), counted):
                        close()
    close()
    return ledger
