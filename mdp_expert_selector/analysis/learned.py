"""Which expert a selector holds to be best where: a table for labels, and a map for positions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection

from mdp_expert_selector.analysis.maps import SituationVerdict, Units, maps_of
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.situation import BLIND, Situation, as_situation

NEARLY_ALL = 0.95  # an expert that is best for this share of the steps counts as best everywhere
NEVER_MET: Json = {"best": None, "sure": False, "steps": 0, "estimates": {}}
CLEAR_SHARE = 2 / 3  # of a label's steps must be in cells that are sure of its best expert


def learned(selector: Selector, legend: Legend, penalties: Units | None = None) -> Json:
    """`penalties` are the terms that the cells are to have figures for."""
    found, steps_where_best = [], Counter[str]()
    areas: dict[tuple[str, str], list[SituationVerdict]] = {key: [] for key in legend.areas}
    labels: defaultdict[Situation, list[SituationVerdict]] = defaultdict(list)
    for situation in selector.situations():
        if among := legend.permitted(selector.experts, situation):
            found.append(
                SituationVerdict(situation, selector.verdict(situation, available=among), among)
            )
            steps_where_best[found[-1].verdict.expert] += found[-1].verdict.steps + 1
            for key in legend.areas_of(situation):
                areas[key].append(found[-1])
            if rest := as_situation(legend.anywhere(situation)):
                labels[rest].append(found[-1])
    rows = [
        {"situation": legend.words(situation, with_position=False), **_joined(selector, own)}
        for situation, own in labels.items()
    ]
    most = NEARLY_ALL * steps_where_best.total()
    return {
        "everywhere": next((n for n, steps in steps_where_best.items() if steps > most), None),
        "labels": sorted(rows, key=lambda row: -row["steps"]),
        "areas": [
            {"feature": key[0], "name": key[1], "corners": [*map(list, legend.areas[key])]}
            | (_joined(selector, own) if own else NEVER_MET)
            for key, own in areas.items()
        ],
        **maps_of(selector, legend, found, penalties or {}),
    }


def penalties_of(meaning: Meaning, selector: Selector, is_episodic: bool) -> Units:
    return {
        n: own for n, own in meaning.units(is_episodic).items() if selector.weights.get(n, 0) < 0
    }


def best_of(selector: Selector, among: Collection[str], where: Json | None) -> str | None:
    """The one expert that is clearly best, if any. With situations it must be so nearly everywhere.

    A strategy that cannot say how sure it is names the expert with the highest mean.
    """
    if not among or not all(selector.estimates()[name] for name in among):
        return None
    best, is_sure, _ = selector.verdict(BLIND, available=among)
    is_everywhere = where is None or where["everywhere"] == best
    return best if (is_sure or not selector.can_share) and is_everywhere else None


def _joined(selector: Selector, found: list[SituationVerdict]) -> Json:
    """One verdict for all cells of a label or an area, each weighted by its steps."""
    votes, sure, weights, sums = (defaultdict[str, float](float) for _ in range(4))
    for situation, (expert, is_sure, steps), among in found:
        votes[expert] += steps + 1
        sure[expert] += (steps + 1) * is_sure
        for name, estimate in selector.estimates(situation).items():
            if estimate and name in among:
                weights[name] += steps + 1
                sums[name] += (steps + 1) * estimate.mean
    best, steps = max(votes, key=votes.__getitem__), sum([each.verdict.steps for each in found])
    is_sure = sure[best] >= CLEAR_SHARE * sum(votes.values())
    estimates = {name: sums[name] / weights[name] for name in sums}
    return {"best": best, "sure": is_sure, "steps": steps, "estimates": estimates}
