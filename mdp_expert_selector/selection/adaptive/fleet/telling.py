"""What a robot tells its peers: its own stretches, and nothing that it has heard."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from mdp_expert_selector.selection.adaptive.fleet.evidence import (
    MAX_EXPERTS,
    MAX_LABEL_BYTES,
    MAX_ROWS,
    Evidence,
    key_of,
    pack,
)
from mdp_expert_selector.selection.adaptive.place import Place
from mdp_expert_selector.selection.adaptive.run import Run
from mdp_expert_selector.selection.situation import BLIND
from mdp_expert_selector.selection.strategy import Mode

Row = tuple[float, ...]
"""As `evidence.ROW`."""
MAX_PLACES = 4000
OVERALL_WEIGHT = 0.1  # of its steps; what holds on the whole says little of any one place


def own_evidence(run: Run, tried: Sequence[str], mode: Mode) -> Evidence:
    """Past the limits of the format, the places that were driven least are left out."""
    noise, shelf, names = run.atlas.noise, run.atlas.places, tried[:MAX_EXPERTS]
    unit = math.sqrt(noise.between_all) if noise.has_scale else 1.0
    # A robot holds its first payment back as a glitch, but a fleet has several.
    held = sum([each.reward - each.counted for each in run.outliers.likely()])
    level = run.payments.mean + (held / run.payments.steps if held else 0.0)
    steering = run.atlas.worth.trust(run.pay_is_rare or held > 0)
    by_key = {
        key_of(place.situation): rows
        for place in chain(shelf.opened.values(), shelf.packed)
        if (rows := _rows(run, place, names, mode, level, unit))
    }
    ranked = sorted(by_key, key=lambda key: -sum([row[2] ** 2 for row in by_key[key]]))
    blind = key_of(BLIND)
    told = {blind: by_key.get(blind) or _overall(list(by_key.values()))} if by_key else {}
    rows_left, bytes_left = MAX_ROWS - MAX_EXPERTS, MAX_LABEL_BYTES - len(blind) - 1
    for key in ranked[:MAX_PLACES]:
        rows_left, bytes_left = rows_left - len(by_key[key]), bytes_left - len(key) - 1
        if rows_left >= 0 and bytes_left >= 0:
            told[key] = by_key[key]
    spread = math.sqrt(noise.spread) / unit if noise.has_scale else 0.0
    table = pack(dict(sorted(told.items())))
    return Evidence(mode, list(names), run.now, run.origin + level, unit, spread, steering, table)


def _rows(
    run: Run, place: Place, experts: Sequence[str], mode: Mode, level: float, unit: float
) -> list[Row]:
    """The credit for finishing a visit is told apart, since each robot has its own idea of it."""
    terms, atlas = run.terms(place, mode is Mode.EPISODES), run.atlas
    sums = atlas.worth.measure(place, terms.pay_is_rare).sums
    noise = math.sqrt(atlas.noise.local(sums.values(), terms.length).variance) / unit
    means, rows = run.own_means(place, terms.pay_is_rare), list[Row]()
    for number, name in enumerate(experts):
        if arm := place.arms.get(name):
            mean, changes = (means[name] - level) / unit, min(place.changes, 255)
            rows.append((number, changes, math.sqrt(arm.steps), mean, noise, arm.pace))
    return rows


def _overall(places: Sequence[Sequence[Row]]) -> list[Row]:
    """Each expert's distance from the others in the same places, above those places' mean."""
    totals: defaultdict[float, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    centres = [statistics.fmean([row[3] for row in rows]) for rows in places]
    level = statistics.fmean(centres)
    for rows, centre in zip(places, centres, strict=True):
        least = min([row[2] ** 2 for row in rows]) * (1.0 if len(rows) > 1 else 1e-3)
        for row in rows:
            for place, value in enumerate((1.0, row[3] - centre + level, row[4] ** 2)):
                totals[row[0]][place] += least * value
    return [
        (number, 0, math.sqrt(OVERALL_WEIGHT * steps), total / steps, math.sqrt(noise / steps), 0)
        for number, (steps, total, noise) in sorted(totals.items())
    ]
