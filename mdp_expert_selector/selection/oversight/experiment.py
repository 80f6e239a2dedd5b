"""When the baseline drives alone: often while the comparison is open, and seldom once it is won.

standing    the baseline's share of the spells
open        `baseline.share`
ahead       half as much after each of its spells, down to LEAST_SHARE
behind      FALLBACK_SHARE, until the selector's spells from then on have beaten it
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass, field

from mdp_expert_selector.selection.oversight.ledger import LATEST, Ledger, Weights
from mdp_expert_selector.selection.oversight.spell import Spell, SpellRecorder

LEAST_SHARE, FALLBACK_SHARE = 0.03, 0.8
# Standard errors. The test is repeated after each spell, so these are above the usual 2.
CLEARLY_AHEAD, STILL_AHEAD, BEHIND, BACK = 3.2, 2.3, 2.7, 2.0
SPELLS_TO_THIN = 12  # the baseline's share falls only after this many, or its interval stays wide
RECENT = 6  # spells of the selector; if these show no lead any more, the baseline is tried again
MOST_DOUBLINGS = 4


@dataclass
class Experiment:
    baseline: str = ""
    ledger: Ledger = field(default_factory=Ledger)
    recorder: SpellRecorder = field(default_factory=SpellRecorder)
    is_open: bool = False
    """Whether a spell is in progress."""
    is_baseline: bool = False
    has_driven: bool = False
    """`is_baseline` says if the spell is the baseline's, and this if the baseline drove in it."""
    chance: float = 0.0
    drawn: int = 0
    """How many spells have gone to the baseline."""
    due: float = 0.0
    """The sum of all chances so far."""
    halvings: int = 0
    doublings: int = 0
    is_behind: bool = False

    def share(self, usual: float) -> float:
        if self.is_behind:
            return max(usual, FALLBACK_SHARE)
        return max(usual / 2**self.halvings, min(usual, LEAST_SHARE))

    def begin(self, length: int, chance: float, seed: int) -> None:
        """Begin a spell, and draw who gets it by stratified sampling.

        The chances are summed, and each whole unit of the sum holds one random point. The spell
        that passes the point is the baseline's. So with a chance of a quarter, it gets one in every
        four.
        """
        self.due += chance
        self.is_baseline = (
            chance > 0 and self.due > self.drawn + random.Random(f"{seed} {self.drawn}").random()
        )
        self.drawn += self.is_baseline
        self.is_open, self.has_driven, self.chance, self.recorder.length = (
            True,
            False,
            chance,
            length,
        )

    def end(self, weights: Weights, is_one_number: bool) -> Spell:
        is_valid = self.has_driven or not self.is_baseline
        spell = self.recorder.close(
            self.is_baseline, self.chance * is_valid, self.doublings, is_one_number
        )
        self.is_open = self.is_baseline = False
        self.ledger.add(spell)
        self._review(weights, spell.is_baseline)
        return spell

    def _review(self, weights: Weights, was_baseline: bool) -> None:
        ledger = self.ledger
        if ledger.doublings < self.doublings:
            return
        if ledger.is_still_improving(weights) and self.doublings < MOST_DOUBLINGS:
            self.doublings, self.halvings = self.doublings + 1, 0
        lead, lately = ledger.lead(weights), ledger.lead(weights, LATEST)
        if self.is_behind:
            self.is_behind = max(lead, lately) < BACK
        elif min(lead, lately, ledger.lead(weights, RECENT, LATEST)) < -BEHIND:
            self.is_behind, self.halvings, ledger.selector = True, 0, []
        elif ledger.doublings < self.doublings or ledger.lead(weights, RECENT, LATEST) < 0:
            self.halvings = 0
        elif self.halvings and lead > STILL_AHEAD:
            self.halvings = min(self.halvings + was_baseline, round(-math.log2(LEAST_SHARE)) + 1)
        else:
            self.halvings = int(lead > CLEARLY_AHEAD and ledger.spells >= SPELLS_TO_THIN)
