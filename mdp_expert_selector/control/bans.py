"""Which experts may not drive here and now, by their `not_in` and by the locks that bar them."""

from __future__ import annotations

import re
from collections.abc import Mapping

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.record.legend import spelling
from mdp_expert_selector.selection.situation import Label


class Bans:
    def __init__(self, config: SelectorConfig) -> None:
        self._not_in = {
            name: {spelling(label): label for label in expert.not_in}
            for name, expert in config.expert.items()
            if expert.not_in
        }
        self._bars = {name: lock.experts for name, lock in config.lock.items() if lock.experts}
        self.barrable = frozenset(self._not_in).union(*self._bars.values())
        self._given: tuple[Mapping[str, Label], frozenset[str]] | None = None
        self._reasons: dict[str, str] = {}

    def in_force(self, labels: Mapping[str, Label], locks: frozenset[str]) -> Mapping[str, str]:
        """The reason for each banned expert, given the label features and the locks in effect."""
        if self.barrable and (labels, locks) != self._given:
            self._given, self._reasons = (labels, locks), {}
            for expert, forbidden in self._not_in.items():
                for feature, label in labels.items():
                    if label is None:
                        self._reasons[expert] = f"may not drive while {feature} is unknown"
                    elif (listed := forbidden.get(spelling(label))) is not None:
                        self._reasons[expert] = f"may not drive where {feature} is {listed}"
            for lock in sorted(locks & self._bars.keys()):
                self._reasons.update(dict.fromkeys(self._bars[lock], f"is barred by lock {lock}"))
        return self._reasons


def is_text(listed: str) -> bool:
    """Whether a label of `not_in` can be neither a bool nor an integer."""
    return not re.fullmatch(r"true|false|-?\d+", spelling(listed))
