"""Opening what `adaptive_ucb` stored in version 1. It was blind, with *samples* of four steps."""

from __future__ import annotations

import statistics
from types import SimpleNamespace

from mdp_expert_selector.selection.adaptive.layout import RUN, STANDING
from mdp_expert_selector.selection.adaptive.outliers import Edge, Outliers
from mdp_expert_selector.selection.adaptive.payments import Payments
from mdp_expert_selector.selection.adaptive.place import Arm
from mdp_expert_selector.selection.adaptive.run import Run, Standing
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.situation import BLIND
from mdp_expert_selector.stored import COUNT, REAL, TEXT, Json, Layout, by_name, list_of

_OLD = Layout(
    SimpleNamespace,
    mode=TEXT,
    experts=by_name(
        Layout(
            SimpleNamespace,
            history=Layout(SimpleNamespace, samples=COUNT, total=REAL),
            noise=Layout(SimpleNamespace, variance=REAL),
            warm_up=REAL,
            long_trials=COUNT,
            last_driven=COUNT,
        )
    ),
    progress=Layout(
        SimpleNamespace,
        origin=REAL,
        extremes=Layout(SimpleNamespace, lowest=list_of(REAL), highest=list_of(REAL)),
        samples=COUNT,
        age=COUNT,
        long_trial_spending=COUNT,
        leader=TEXT,
    ),
)


def upgrade(state: Json) -> Json:
    """The `experts` and `progress` of version 2, with each expert's mean, weight and noise."""
    old = _OLD.read(state)
    size = 1 if old.mode == "episodes" else 4
    standings = {name: Standing(warm_up=size * each.warm_up) for name, each in old.experts.items()}
    tried = {name: each for name, each in old.experts.items() if each.history.samples}
    for name in tried:
        standings[name].last_scored_in = BLIND
    return {
        "experts": by_name(STANDING).write(standings),
        "progress": RUN.write(_run(old.progress, tried, size) if tried else Run()),
    }


def _run(old: SimpleNamespace, experts: dict[str, SimpleNamespace], size: int) -> Run:
    run = Run(now=size * old.samples, origin=old.origin)
    place, noise = run.atlas.enter(BLIND), run.atlas.noise
    place.leader, place.age = old.leader, size * old.age
    place.long_trial_spending = float(size * old.long_trial_spending)
    for name, expert in experts.items():
        count, total = expert.history.samples, expert.history.total
        squares = total * total / count + (count - 1) * expert.noise.variance
        steps, area = float(size * count), size * size
        sums = Sums(count, steps, size * total, area * count, area * squares, area * total)
        last_driven = max(0, place.age - size * (old.samples - expert.last_driven))
        place.arms[name] = Arm(
            {None: sums}, steps, sums.reward, steps, last_driven, expert.long_trials
        )
        noise.add(sums.mean, size * count, sums.mean, None)
    noise.surprise = statistics.fmean(expert.noise.variance for expert in experts.values())
    noise.between_all += noise.surprise
    run.payments = Payments(steps=1, mean=noise.mean)
    if old.extremes.lowest and old.extremes.highest:
        low, high = old.origin + old.extremes.lowest[-1], old.origin + old.extremes.highest[0]
        if low < high:
            run.outliers = Outliers(Edge(high, high), Edge(-low, -low), [], low, high)
    return run
