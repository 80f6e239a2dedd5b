"""Learning how like this robot its peers are, from the experts that both have measured.

A *miss* is the variance of the truth about a peer's means, as a part of that by which the experts
differ. It is near 0 for a twin, and 2 for a robot on which they rank at random.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.consensus import Measured

PRIOR_MISS, PRIOR_WEIGHT = 0.02, 6.0  # robots are presumed alike until they differ
LEAST_MISS = 0.01  # so that our own evidence always wins in the end
SURPRISE = 25.0  # times what was expected; one bump must not end all trust
SHARPEST = 0.5  # the least variance by which a comparison is weighed, so that none outweighs all
KEPT = 50  # comparisons; a miss rests on the latest, since wheels wear and are replaced


@dataclass(slots=True)
class Likeness:
    """Weighted sums of the distances from our means, and of what luck leaves of their squares."""

    weight: float = 0.0
    distance: float = 0.0
    excess: float = 0.0

    @property
    def offset(self) -> float:
        return self.distance / (self.weight + 2 * PRIOR_WEIGHT)

    @property
    def miss(self) -> float:
        total = self.excess + PRIOR_WEIGHT * PRIOR_MISS
        return max(total / (self.weight + PRIOR_WEIGHT), LEAST_MISS)


class Comparison(NamedTuple):
    peers: Sequence[Likeness]
    reported: Measured
    consensus: Measured
    ours: Measured
    scale: float


def offsets(peers: Sequence[Likeness]) -> Any:
    return np.array([[peer.offset] for peer in peers])


def misses(peers: Sequence[Likeness]) -> Any:
    return np.array([[peer.miss] for peer in peers])


def compare(fleet: Likeness, comparison: Comparison, novelties: Sequence[float]) -> None:
    """Learn from our own means, of which these parts are new."""
    peers, reported, consensus, ours, scale = comparison
    everyone = [*peers, fleet]
    shifts = np.vstack([offsets(peers), [0.0]])
    distances = np.vstack([reported.means, consensus.means]) - ours.means - shifts
    luck = (np.vstack([reported.variances, consensus.variances]) + ours.variances) / scale
    expected = luck + misses(everyone)
    weights = np.array(novelties) / np.maximum(expected, SHARPEST) ** 2 * SHARPEST**2 * GAIN
    most = np.sqrt(SURPRISE * scale * expected)
    distances = np.clip(distances, -most, most)
    excess = np.where(weights > 0, distances**2 / scale - luck, 0.0)
    sums = np.array([weights, weights * (distances + shifts), weights * excess]).sum(axis=2)
    keep = 1 - sum(novelties) / max(KEPT, 2 * len(novelties))
    for each, (weight, distance, more) in zip(everyone, sums.T.tolist(), strict=True):
        each.weight = keep * each.weight + weight
        each.distance = keep * each.distance + distance
        each.excess = keep * each.excess + more


GAIN = 4.0
