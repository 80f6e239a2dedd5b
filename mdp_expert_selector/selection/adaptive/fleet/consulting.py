"""Between a place and the fleet: asking for advice, and keeping what it has shown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from mdp_expert_selector.selection.adaptive.fleet.advice import Advice, Own, advise
from mdp_expert_selector.selection.adaptive.fleet.likeness import compare
from mdp_expert_selector.selection.adaptive.pace import Terms
from mdp_expert_selector.selection.adaptive.place import Advised, Place
from mdp_expert_selector.selection.adaptive.run import Run


def consult(
    run: Run, place: Place, experts: Sequence[str], terms: Terms, usual_credit: float, noise: float
) -> Advice | None:
    """This changes nothing."""
    if not run.fleet.peers or not (reports := run.fleet.reports(place.situation, len(experts))):
        return None
    means, table = run.own_means(place, terms.pay_is_rare), np.zeros((3, len(experts)))
    for column, name in enumerate(experts):
        if arm := place.arms.get(name):
            table[:, column] = arm.steps, means[name], arm.pace
    scales = run.atlas.noise
    own = Own(
        steps=table[0],
        means=table[1],
        paces=table[2],
        usual_credit=usual_credit,
        origin=run.origin,
        level=scales.mean,
        spread=scales.spread * scales.has_scale,
        noise=noise * scales.has_scale,
        changes=place.changes,
        changes_heard=place.advised.changes_heard,
        now=run.now,
    )
    return advise(run.fleet, reports, own)


def take_advice(
    run: Run, place: Place, advice: Advice | None, experts: Sequence[str], new: Mapping[str, float]
) -> float:
    """Given the part of each of our means that is new, returns that of all the place's evidence."""
    before = place.advised
    if advice is None:
        place.advised = before._replace(news=run.fleet.news, steps=0.0, company=1.0)
        return 0.0
    changes_heard = before.changes_heard
    if advice.is_overtaken:
        run.atlas.forget(place, list(place.arms))
        place.past, changes_heard = {}, advice.changes
    novelties = [new.get(name, 0.0) for name in experts]
    support = compare(run.fleet.likeness, advice.comparison, novelties, before.support)
    steps = advice.steps + sum([arm.steps for arm in place.arms.values()])
    place.advised = Advised(run.fleet.news, steps, advice.company, changes_heard, support)
    return max(0.0, 1 - before.steps / steps)
