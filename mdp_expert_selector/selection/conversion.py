"""What two schemas have in common, and so what experience under one says under the other.

Terms and features are matched by their sources, so they may be renamed and reordered.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from itertools import product

from mdp_expert_selector.selection.schema import Feature, Schema, Term, split
from mdp_expert_selector.selection.situation import (
    BLIND,
    LARGEST_LABEL,
    MAX_FEATURES,
    Label,
    Situation,
    typed,
)

SLIVER = 0.02  # of a cell; a new cell that overlaps less of it gets nothing

Pieces = list[tuple[Situation, float]]
"""New situations, each with its share of an old one."""


class NothingInCommonError(ValueError):
    """The evidence is valid, but says nothing about our reward."""


class Conversion:
    def __init__(self, old: Schema, new: Schema) -> None:
        self.old, self.new = old, new
        self.step_ratio = old.period / new.period if old.period and new.period else 1.0
        """How many new steps make one old step."""
        self.shared = _matches(old.terms, new.terms)
        """The old name of each term that both have, and its new name."""
        unused = [name for name in old.terms if name not in self.shared and name not in new.terms]
        self.names = {**self.shared, **{name: name for name in unused}}
        """`shared`, plus the old terms that are unused now, which are kept for a later return."""
        before = {each.name: each for each in old.features or ()}
        after = {each.name: each for each in new.features or ()}
        self._features = {
            now: before[was]
            for was, now in _matches(before, after).items()
            if bool(before[was].resolution) == bool(after[now].resolution)
        }
        """The old feature for each new feature's name."""

    @property
    def result(self) -> Schema:
        """The schema of the experience after the conversion."""
        old, new = self.old, self.new
        kept = {now: old.terms[was] for was, now in self.names.items()}
        described = {name: term for name, term in new.terms.items() if term.sources}
        # The sum is a level. A forgotten term in it gets a leading space, so it matches no term.
        sum_weights = {
            self.names.get(name, f" {name}"): weight * self.step_ratio / self.scale_of(name)
            for name, weight in old.sum_weights.items()
        }
        features = old.features if new.features is None else new.features
        terms = {**new.terms, **kept, **described}
        return Schema(new.period or old.period, features, terms, sum_weights)

    @property
    def regroups(self) -> bool:
        """Whether any situation gets other labels."""
        old, new = self.old.features, self.new.features
        if old is None or new is None:
            return False
        return [each[:3] for each in old] != [
            (was.name, each.resolution, was.width) if (was := self._features.get(each.name)) else ()
            for each in new
        ]

    @property
    def refinement(self) -> float:
        """How many of the finest new cells lie along an old one, or 1 if none is finer."""
        pairs = [(self._features.get(each.name), each) for each in self.new.features or ()]
        ratios = [was.resolution / now.resolution for was, now in pairs if was and was.resolution]
        return min(max([1.0, *ratios]), 1e6)

    def scale_of(self, term: str) -> float:
        """The factor by which an old term's sum changes, for the same driving in new steps."""
        return self.step_ratio if self.old.terms.get(term, Term(True)).is_level else 1.0

    def pieces(self, situation: Situation, most: int) -> Pieces:
        """Cut an old situation into about `most` new ones or fewer. Added features are None."""
        labels = {was.name: own for was, own in split(self.old.features or (), situation)}
        if situation and not labels:  # The old schema does not describe it.
            return [(situation, 1.0)]
        pairs = [(self._features.get(each.name), each) for each in self.new.features or ()]
        cut = sum([was.width for was, now in pairs if was and was.resolution != now.resolution])
        room = int(most ** (1 / max(cut, 1)) + 1e-9)
        axes: list[list[tuple[Label, float]]] = []
        for was, feature in pairs:
            for label in labels[was.name] if was and labels else (None,) * feature.width:
                if was and was.resolution != feature.resolution and isinstance(label, int):
                    axes.append(_cells(label, was.resolution / feature.resolution, room))
                else:
                    axes.append([(label, 1.0)])
        found = []
        for choice in product(*axes):
            new = tuple([label for label, _ in choice])
            is_blind = new.count(None) == len(new) or len(new) > MAX_FEATURES
            found.append(
                (BLIND if is_blind else typed(new), math.prod([share for _, share in choice]))
            )
        return found

    def notes(self, measured: Collection[str]) -> list[str]:
        """What becomes of the experience, in sentences. `measured` are the old terms in use."""
        notes = self._notes_on_terms(measured) + self._notes_on_features()
        if self.step_ratio != 1:
            notes.append(f"Steps of {self.old.period:g} s become steps of {self.new.period:g} s.")
        return list(dict.fromkeys(notes))

    def _notes_on_terms(self, measured: Collection[str]) -> list[str]:
        was_called, notes = {now: was for was, now in self.shared.items()}, []
        for name in self.new.terms:
            term, was = f"The term {_stem(name)}", was_called.get(name)
            if was is None and name in self.old.terms and name not in self.shared:
                notes.append(f"{term} has another source, so it is forgotten and starts unknown.")
            elif was is None and self.old.terms:
                notes.append(f"{term} is new, and starts unknown.")
            elif was and was != name:
                notes.append(f"{term} keeps what was learned of it as {_stem(was)}.")
            elif was and was not in measured:
                notes.append(f"{term} is back, with what was learned of it.")
        for name in measured if self.new.terms else ():
            if name not in self.shared and name in self.names:
                notes.append(f"The term {_stem(name)} is not used, and is kept for its return.")
        return notes

    def _notes_on_features(self) -> list[str]:
        if not self.regroups:
            return []
        notes = [
            f"The feature {was.name} is dropped, so situations that differed only in it are joined."
            for was in self.old.features or ()
            if was not in self._features.values()
        ]
        for now in self.new.features or ():
            if (was := self._features.get(now.name)) is None:
                notes.append(f"The feature {now.name} is new, and starts from what the rest say.")
            elif was.resolution != now.resolution:
                how = "are joined" if now.resolution > was.resolution else "start from the old ones"
                sizes = f"from {was.resolution:g} to {now.resolution:g}"
                notes.append(f"The cells of {now.name} change {sizes}, and {how}.")
        return notes


def _matches(
    old: Mapping[str, Term | Feature], new: Mapping[str, Term | Feature]
) -> dict[str, str]:
    """Map old names to new ones by source. If several share a source, equal names match first."""
    found = {}
    for name in [name for name in new if name in old]:
        ours, theirs = new[name].sources, old[name].sources
        if not (ours and theirs) or not set(ours).isdisjoint(theirs):
            found[name] = name
    free = {source: name for name in old if name not in found for source in old[name].sources}
    for name in [name for name in new if name not in found]:
        candidates = [free[source] for source in new[name].sources if source in free]
        if was := next((each for each in candidates if each not in found), None):
            found[was] = name
    return found


def _cells(cell: int, ratio: float, most: int) -> list[tuple[Label, float]]:
    """The new cells that an old one overlaps, with their shares. Over `most`, an even sample."""
    low, high = cell * ratio, (cell + 1) * ratio
    if not max(abs(low), abs(high)) < LARGEST_LABEL:
        return [(None, 1.0)]
    numbers = range(math.floor(low), math.ceil(high))
    overlaps = {n: min(high, n + 1) - max(low, n) for n in numbers[: most + 2]}
    overlaps = {n: overlap for n, overlap in overlaps.items() if overlap > SLIVER * min(1, ratio)}
    if not 0 < len(overlaps) <= most:
        overlaps = {math.floor(low + (n + 0.5) / most * ratio): 1.0 for n in range(most)}
    whole = sum(overlaps.values())
    return [(number, overlap / whole) for number, overlap in overlaps.items()]


def _stem(term: str) -> str:
    """The term's name without its part: "battery" for "battery/drift"."""
    return term.partition("/")[0]
