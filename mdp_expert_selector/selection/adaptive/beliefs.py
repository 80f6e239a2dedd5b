"""From a place's own measurements and the others' forecasts, to bounds and a leader."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mdp_expert_selector.selection.adaptive.place import Belief, Place
from mdp_expert_selector.selection.adaptive.pooling import LEVEL, Prior

EXPLORATION = 0.7  # a bound widens with the logarithm of how much less is known of that expert
SHARED_EXPLORATION = 1.0  # more so for what its group lacks, since all of the group gains by it
LEAST_WIDTH = 0.4  # in variances, so that of two equally good experts the less known is tried
PROOF = 1.4  # standard errors; experts are ranked for the lead by their means less this
# Under a budget, a rival must be this many standard errors above the baseline to lead. With rare
# pay a budget buys only a dozen trials an hour, so more doubt would leave their gain unused.
SHOWN, SHOWN_IF_PAY_IS_RARE = 1.0, 0.5
COMEBACK = 0.1  # of how far it was behind; so a fall that levels all experts dethrones nobody
LEAST_FREEDOM = 1e-3  # keeps the effect of a lone expert finite; it has almost no weight

Gaussian = tuple[float, float]
"""A mean and its variance."""
Elect = Callable[[Place, Mapping[str, Belief], Sequence[str]], str]
"""A rule that names the leader of some experts."""


class Fit(NamedTuple):
    beliefs: dict[str, Belief]
    effects: dict[str, Gaussian]
    """What the place's own data say of its level, and of each tried expert's distance from it."""


def fit(measured: Mapping[str, Gaussian], priors: Mapping[str, Prior], level_prior: Prior) -> Fit:
    """Each expert's mean is the place's level plus an effect, all with Gaussian priors."""
    precision = total = 0.0
    for name, (mean, noise) in measured.items():
        effect, variance, _ = priors[name]
        precision += 1 / (noise + variance)
        total += (mean - effect) / (noise + variance)
    expected_level, level_variance, _ = level_prior
    certainty = precision + 1 / level_variance
    level = (total + expected_level / level_variance) / certainty
    effects = {LEVEL: (total / precision, 1 / precision)} if measured else {}
    posteriors = dict(priors)
    for name, (mean, noise) in measured.items():
        effect, variance, shared = priors[name]
        surprise, both = mean - level - effect, noise + variance
        # Its own data are taken out of the level: an expert that set it alone is at no distance.
        free = max(1 - 1 / (both * certainty), LEAST_FREEDOM)
        effects[name] = (effect + surprise / free, (noise + (1 - free) * variance) / free)
        kept = noise / both
        posteriors[name] = (effect + (1 - kept) * surprise, kept * variance, shared)
    return Fit(_bounds(level, posteriors, priors), effects)


def _bounds(
    level: float, posteriors: Mapping[str, Prior], priors: Mapping[str, Prior]
) -> dict[str, Belief]:
    _, least, least_shared = map(min, zip(*posteriors.values()))  # noqa: B905
    beliefs = {}
    for name, (effect, variance, shared) in posteriors.items():
        _, prior_variance, _ = priors[name]
        kept = variance / prior_variance
        square = variance * (EXPLORATION * math.log(variance / least) + LEAST_WIDTH)
        square += kept * kept * shared * SHARED_EXPLORATION * math.log(shared / least_shared)
        mean = level + effect
        beliefs[name] = Belief(mean, math.sqrt(variance), mean + math.sqrt(square))
    return beliefs


def leader_of(place: Place, beliefs: Mapping[str, Belief], available: Sequence[str]) -> str:
    """The expert that has proved most. The leader stays until another is clearly better."""
    best, highest = available[0], -math.inf
    for name in available:
        mean, error, _ = beliefs[name]
        if mean - PROOF * error > highest:
            best, highest = name, mean - PROOF * error
    leader = place.leader
    if best == leader or leader not in available:
        return best
    behind = max(place.past.get(leader, 0.0) - place.past.get(best, 0.0), 0.0)
    if behind and leader not in place.arms:  # It has not been tried since the change.
        return leader
    mean, error, _ = beliefs[leader]
    is_ahead = beliefs[best].mean - mean > COMEBACK * behind and highest > mean - PROOF * error
    return best if is_ahead else leader


def election(has_budget: bool, pay_is_rare: bool) -> Elect:
    if not has_budget:
        return leader_of
    return partial(_proven_leader, SHOWN_IF_PAY_IS_RARE if pay_is_rare else SHOWN)


def _proven_leader(
    doubt: float, place: Place, beliefs: Mapping[str, Belief], available: Sequence[str]
) -> str:
    """The baseline, which is the first available, unless another is shown to be better."""
    baseline = beliefs[available[0]]
    proven = [
        name
        for name in available
        if beliefs[name].mean - baseline.mean
        > doubt * math.hypot(beliefs[name].error, baseline.error)
    ]
    return leader_of(place, beliefs, proven or available[:1])
