"""What the fleet says of one place, and how far to believe it.

The peers' consensus counts as one more measurement of each expert. Its variance includes the
fleet's *miss*, which is how far this robot has so far been from what its peers said.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdp_expert_selector.selection.adaptive.fleet.consensus import (
    OUTLIER,
    Measured,
    conflict,
    consensus,
    fused,
    in_conflict,
    median,
)
from mdp_expert_selector.selection.adaptive.fleet.likeness import Comparison, misses, offsets
from mdp_expert_selector.selection.adaptive.fleet.peers import Fleet, Reports

ABSURD = 30.0  # standard deviations; a peer that far from us is not listened to at all
LOUDEST, MOST_STEPS = 10.0, 20.0  # times the median peer's noise, which has no bump, and steps
NOISE_PRIOR = 2.0  # measurements; the noise that peers report counts as much as this many
RARE_STEPS = 10_000  # and far more while the steps are too few to hold a rare bump
MEDIAN_TO_MEAN = 2.5  # of a squared Gaussian, and a little more for the fitted centres
QUIETEST = 0.03  # of the noise; a few peers may agree by luck
NARROWEST, WIDEST = 0.01, 4.0  # times the robots' spread: how far one place's experts may differ
AGEING = 1e-6  # what each step without news of a peer adds to its miss
COMPANY = 0.18  # peers that we doubt by this much take no trials off us
LEAST_SPREAD = 1e-100  # below this, variances would underflow
PACE_RANGE = 5.0  # a peer that gets through a place this much quicker or slower is not believed
SEASONED = 500  # steps in a place, from which our own idea of the noise will do for our own means
SEVERAL = 2  # peers that must have seen a change
TRUSTED = 0.1  # a fleet that misses by more says nothing of our changes


class Own(NamedTuple):
    """What this robot has measured in the place. The arrays are by expert."""

    steps: Any
    means: Any
    """Without the credit for finishing visits, and above `origin`."""
    paces: Any
    usual_credit: float
    origin: float
    level: float
    """Its mean anywhere."""
    spread: float
    """This and `noise` are 0 while all its stretches have earned the same."""
    noise: float
    changes: int
    changes_heard: int
    now: int


class Advice(NamedTuple):
    measured: Measured
    """Ours and the fleet's together."""
    spread: float
    steps: float
    company: float
    changes: int
    """Those that the peers have seen there, in all."""
    is_overtaken: bool
    """Whether our own evidence is from before one of those, and was left out."""
    comparison: Comparison


def advise(fleet: Fleet, reports: Reports, own: Own) -> Advice | None:
    # A young robot has seen little of how its experts differ, but a lone peer may be broken.
    spread = min(max(fleet.spread, own.spread), ABSURD * own.spread) or fleet.spread
    reports = _plausible(reports, own, spread)
    if spread < LEAST_SPREAD or not reports.steps.any():
        return None
    miss = fleet.likeness.doubt(own.now)
    reported, my_means = _with_credit(fleet, reports, own)
    means = reported - offsets(reports.peers)
    noise, usual_part = _noise(means, reports, own)
    noise += 1e-12 * spread
    my_noise = min(noise, own.noise) if own.noise and own.steps.sum() >= SEASONED else noise
    luck, mine = _over(noise, reports.steps), Measured(my_means, _over(my_noise, own.steps))
    scale = _scale(consensus(Measured(means, luck)), spread)
    silence = own.now - reports.heard_at
    peers = Measured(means, luck + scale * (misses(reports.peers) + AGEING * silence))

    peers, is_overtaken = _since_changes(peers, mine, reports, own, scale, fleet.likeness.miss)
    if is_overtaken:
        mine = Measured(my_means, np.full(len(my_means), np.inf))
    theirs = consensus(peers)
    doubt = miss * scale + conflict(theirs, mine, 0.0)
    comparison = Comparison(
        reports.peers, Measured(reported, luck), theirs, mine, scale, usual_part
    )
    company = 1 + len(reports.peers) * max(0.0, 1 - doubt / scale / COMPANY)
    measured = fused(Measured(theirs.means, theirs.variances + doubt), mine)
    steps, changes = float(reports.steps.sum()), int(reports.changes.sum())
    return Advice(measured, spread, steps, company, changes, is_overtaken, comparison)


def _since_changes(
    peers: Measured, mine: Measured, reports: Reports, own: Own, scale: float, miss: float
) -> tuple[Measured, bool]:
    """Leave out the peers that a change has overtaken, and say whether it has overtaken us.

    Alarms may be false. So several must have had one, and each must now measure something else
    than the rest.
    """
    least = reports.changes.min()
    has_alarmed = reports.changes > (least if reports.changes.max() > least else 0)
    if not has_alarmed.any():
        return peers, False
    rest = mine if has_alarmed.all() else consensus(peers.only(~has_alarmed))
    witnesses = has_alarmed & in_conflict(peers, rest)
    if witnesses.sum() + bool(own.changes and conflict(mine, rest, 0.0)) < SEVERAL:
        return peers, False
    peers = peers.only(witnesses)
    is_news = witnesses.sum() >= SEVERAL and reports.changes.sum() > own.changes_heard
    return peers, bool(
        is_news and miss < TRUSTED and conflict(consensus(peers), mine, miss * scale)
    )


def _plausible(reports: Reports, own: Own, spread: float) -> Reports:
    """No peer may claim far more steps or noise than the others, or means far from our own."""
    is_tried = reports.steps > 0
    steps = np.minimum(reports.steps, MOST_STEPS * median(reports.steps[is_tried]))
    others = steps.sum(axis=0) - steps
    steps = np.where(is_tried.sum(axis=0) > 2, np.minimum(steps, others), steps)
    usual_noise = median(reports.noises[is_tried])
    means = reports.means - own.origin
    if own.spread:
        usual_noise = min(usual_noise, ABSURD**2 * own.noise)
        centre = median(own.means[own.steps > 0]) if own.steps.any() else own.level
        reach = ABSURD**2 * (spread + _over(usual_noise, steps))
        steps = np.where((means - centre) ** 2 > reach, 0.0, steps)
    if len(means) > 2:  # One may be far from all the others, with experts that they have not tried.
        totals = steps.sum(axis=1)
        levels = (steps * means).sum(axis=1) / np.maximum(totals, 1e-9)
        far = (levels - median(levels)) ** 2 > OUTLIER**2 * (
            spread + _over(LOUDEST * usual_noise, totals)
        )
        steps = np.where(far[:, None], 0.0, steps)
    noises = np.minimum(reports.noises, LOUDEST * usual_noise)
    return reports._replace(steps=steps, means=np.where(steps > 0, means, 0.0), noises=noises)


def _with_credit(fleet: Fleet, reports: Reports, own: Own) -> tuple[Any, Any]:
    """The peers' means and ours, with what it is worth to get through the place sooner.

    A visit of τ steps with reward R leads on to ρτ - R. The fleet knows that long before we do.
    """
    steps, means = np.vstack([reports.steps, own.steps]), np.vstack([reports.means, own.means])
    paces = np.vstack([reports.paces, own.paces])
    weights = steps * (paces > 0)
    if fleet.steering and weights.any():
        likely = median(own.paces[own.paces > 0] if own.paces.any() else paces[weights > 0])
        is_likely = (paces > likely / PACE_RANGE) & (paces < likely * PACE_RANGE)
        is_likely[-1] = own.paces > 0
        paces, weights = paces * is_likely, weights * is_likely
        pace, usual = ((weights * each).sum() / weights.sum() for each in (paces, means))
        pace = min(max(pace, likely / 2), likely * 2)
        rate = fleet.rate - own.origin
        if own.spread and (rate - own.level) ** 2 > ABSURD**2 * own.spread:
            rate = own.level
        worth = fleet.steering * (rate - usual)
        means = means + worth * np.where(paces > 0, paces / pace - 1, 0.0)
    means = means + own.usual_credit
    return means[:-1], means[-1]


def _noise(means: Any, reports: Reports, own: Own) -> tuple[float, float]:
    """σ², from how the peers differ in their means of one expert, and from what they report.

    Also the part of it that is left on a usual day, without the rare bumps.
    """
    steps, is_tried = reports.steps, reports.steps > 0
    reported = max(float(reports.noises[is_tried].mean()), own.noise)
    centres = consensus(Measured(means, _over(reported + 1e-300, steps))).means
    squares = np.minimum(steps * (means - centres) ** 2, LOUDEST**2 * reported)
    freedom = is_tried.sum() - is_tried.any(axis=0).sum()
    prior = NOISE_PRIOR + RARE_STEPS / steps.sum()
    noise = float((squares.sum() + prior * reported) / (freedom + prior))
    if freedom < 2 or not noise:
        return noise, 1.0
    usual = MEDIAN_TO_MEAN * median(squares[is_tried & (is_tried.sum(axis=0) > 1)])
    return noise, min(1.0, max(QUIETEST, usual / noise))


def _scale(theirs: Measured, spread: float) -> float:
    """The variance by which the experts differ in this place. Misses are in this unit."""
    is_known = np.isfinite(theirs.variances)
    if is_known.sum() < 2:
        return spread
    found = float(theirs.means[is_known].var(ddof=1) + theirs.variances[is_known].mean())
    return min(max(found, NARROWEST * spread), WIDEST * spread)


def _over(noise: float, steps: Any) -> Any:
    return np.divide(noise, steps, out=np.full(steps.shape, np.inf), where=steps > 0)
