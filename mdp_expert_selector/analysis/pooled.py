"""One verdict on the experts from all robots in a bag, allowing for each robot's mean reward."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.selection.oversight.ledger import Z_95, t_for
from mdp_expert_selector.validation.arrays import Array


def pooled(timelines: Sequence[Timeline], summaries: Sequence[Json]) -> Json | None:
    """The verdict, from the last run of each robot. None if there is only one robot."""
    runs = zip(timelines, summaries, strict=True)
    latest = {own["selector"]: (line, own) for line, own in runs if line.rewards}
    if len(latest) < 2:
        return None
    verdict: Json = {"robots": sorted(latest), "experts": {}, "best": None, "note": ""}
    lines = [line for line, _ in latest.values()]
    if not all(line.has_reward_of(lines[0]) for line in lines):
        return {**verdict, "note": "their rewards differ"}
    known = [own.estimates() if (own := line.last_state.selector) else {} for line in lines]
    names = [name for name in known[0] if all(own.get(name) for own in known)]
    if len(names) < 2:
        return {**verdict, "note": "fewer than two experts are known on all of them"}
    means = np.array([[each.mean for name in names if (each := own[name])] for own in known])
    means += means.mean() - means.mean(axis=1, keepdims=True)
    verdict["experts"] = dict(zip(names, means.mean(axis=0).tolist(), strict=True))
    top = int(means.mean(axis=0).argmax())
    if 2 * sum([own["best"] == names[top] for _, own in latest.values()]) > len(latest):
        return {**verdict, "best": names[top]}
    if any(line.has_situations for line in lines):
        return {**verdict, "note": "that may depend on the situation"}
    return {**verdict, "best": names[top] if _leads(means, top) else None}


def _leads(means: Array, top: int) -> bool:
    """Whether expert `top` beats every other, by a paired t test with one sample per robot."""
    leads = means[:, [top]] - np.delete(means, top, axis=1)
    errors = leads.std(axis=0, ddof=1) / np.sqrt(len(leads))
    return bool((leads.mean(axis=0) > t_for(Z_95, len(leads) - 1) * errors).all())
