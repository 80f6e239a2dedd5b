"""Learning how like this robot its peers are, from the experts that both have measured.

A *miss* is the variance of the truth about a peer's means, as a part of that by which the experts
differ. It is near 0 for a twin, and 2 for a robot on which they rank at random. A few misses are
held as hypotheses, so that trust is high at once and still ends soon if it is misplaced.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.fleet.consensus import Measured

MISSES = np.array([0.01, 0.08, 0.5, 3.0])  # never 0, so that our own evidence wins in the end
PRIOR = np.array([0.65, 0.12, 0.05, 0.18])  # robots are presumed alike until they differ
TAILS = 6.0  # degrees of freedom of a distance; one bump must not end all trust
KEPT = 50  # comparisons; a miss rests on the latest, since wheels wear and are replaced
OFFSET_PRIOR = 4.0  # places in which all experts were compared
CAUTION = 10_000  # steps; by then a robot is halfway from presuming likeness to wanting proof


def _expected_miss(support: Any) -> Any:
    """The geometric mean over the hypotheses, given their log-likelihoods."""
    chances = PRIOR * np.exp(support - support.max(axis=-1, keepdims=True))
    return np.exp((chances * np.log(MISSES)).sum(axis=-1) / chances.sum(axis=-1))


@dataclass(slots=True)
class Likeness:
    support: list[float] = field(default_factory=lambda: [0.0] * len(MISSES))
    miss: float = field(default_factory=lambda: float(_expected_miss(np.zeros(len(MISSES)))))
    offset: float = 0.0
    """How much more the peer earns, whoever drives."""
    offset_weight: float = 0.0

    def doubt(self, now: int) -> float:
        """The miss to act on. The longer a robot runs, the more it loses if it is the odd one."""
        chances = PRIOR * np.exp(np.array(self.support) - max(self.support))
        caution = now**2 / (now**2 + CAUTION**2)
        return self.miss + caution * (float(chances @ MISSES / chances.sum()) - self.miss)

    def __post_init__(self) -> None:
        if len(self.support) != len(MISSES) or self.miss <= 0 or self.offset_weight < 0:
            raise ValueError("a peer's likeness is damaged")


class Comparison(NamedTuple):
    peers: Sequence[Likeness]
    reported: Measured
    consensus: Measured
    ours: Measured
    scale: float
    usual_part: float
    """Of the variances. The rest is rare bumps, for which the tails allow."""


def offsets(peers: Sequence[Likeness]) -> Any:
    return np.array([[peer.offset] for peer in peers])


def misses(peers: Sequence[Likeness]) -> Any:
    return np.array([[peer.miss] for peer in peers])


def compare(
    fleet: Likeness, comparison: Comparison, novelties: Sequence[float], before: Sequence[float]
) -> list[float]:
    """Learn from our own means in one place, of which these parts are new.

    The fleet's support is a sum over places, so it takes this one's part from `before`, and returns
    the new. That would be too much to keep for each peer, whose support follows what is new.
    """
    peers, reported, consensus, ours, scale, usual_part = comparison
    distances = np.vstack([reported.means - offsets(peers), consensus.means]) - ours.means
    luck = np.vstack([reported.variances, consensus.variances]) + ours.variances
    is_compared = np.isfinite(luck)
    weights = is_compared * np.array([*[novelties] * len(peers), np.ones(len(novelties))])

    variances = np.where(is_compared, usual_part * luck, scale)[..., None] + scale * MISSES
    surprise = np.log(variances) + (TAILS + 1) * np.log1p(
        distances[..., None] ** 2 / variances / TAILS
    )
    gained = -(weights[..., None] * (surprise - surprise[..., :1])).sum(axis=1) / 2
    keep = 1 - sum(novelties) / max(KEPT, 2 * len(novelties))
    support = np.array([each.support for each in (*peers, fleet)])
    support[:-1] *= keep
    support[-1] -= before or 0.0
    support += gained
    for each, own, miss in zip(
        (*peers, fleet), support.tolist(), _expected_miss(support).tolist(), strict=True
    ):
        each.support, each.miss = own, miss

    # A robot that drives only the others' best, and earns less, may well be one that differs. So an
    # offset counts as far as it is shared by all the experts.
    counts = is_compared.sum(axis=1)
    shares = (np.maximum(counts - 1, 0) / max(len(novelties) - 1, 1)) ** 2
    shared = np.where(is_compared, distances, 0.0).sum(axis=1) / np.maximum(counts, 1)
    unsure = scale + np.where(is_compared, luck, 0.0).sum(axis=1) / np.maximum(counts, 1)
    news = shares * weights.sum(axis=1) / np.maximum(counts, 1) / unsure
    for peer, new, distance in zip(peers, news.tolist(), shared.tolist(), strict=False):
        peer.offset_weight = keep * peer.offset_weight + new
        peer.offset += distance * new / (peer.offset_weight + OFFSET_PRIOR / scale)
    return list(gained[-1].tolist())
