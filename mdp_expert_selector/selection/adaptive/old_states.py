"""Opening what `adaptive_ucb` stored in versions 1 and 2 of the state, with what it had learned."""

from __future__ import annotations

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from mdp_expert_selector.files.forms import (
    COUNT,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    MalformedError,
    by_key,
    by_name,
    list_of,
    optional,
)
from mdp_expert_selector.selection.adaptive.evidence import EVIDENCE
from mdp_expert_selector.selection.adaptive.experience import FIRST_COLUMNS, SUM
from mdp_expert_selector.selection.adaptive.layout import RUN, STANDING
from mdp_expert_selector.selection.adaptive.progress import AdaptiveProgress, Standing
from mdp_expert_selector.selection.adaptive.segmenter import Range
from mdp_expert_selector.selection.adaptive.trials import long_trial_budget
from mdp_expert_selector.selection.adaptive.upgrade import OldRow, table_of
from mdp_expert_selector.selection.situation import BLIND, SITUATION


def _object(**keys: Form[Any]) -> Layout[SimpleNamespace]:
    return Layout(SimpleNamespace, **keys)


def _first_items(*forms: Form[Any]) -> Form[list[Any]]:
    """The first items of a list."""

    def read(data: Any) -> list[Any]:
        if type(data) is not list or len(data) < len(forms):
            raise MalformedError(f"a list of {len(forms)} or more", data)
        return [form.read(item) for form, item in zip(forms, data, strict=False)]

    return Form(read)


_VERSION_1 = _object(
    mode=TEXT,
    experts=by_name(
        _object(
            history=_object(samples=COUNT, total=REAL), noise=_object(variance=REAL), warm_up=REAL
        )
    ),
    progress=_object(
        origin=REAL, samples=COUNT, extremes=_object(lowest=list_of(REAL), highest=list_of(REAL))
    ),
)
_ARM = _first_items(by_key(optional(SITUATION), _first_items(*[REAL] * 6)), *[REAL] * 5)
_PLACES = list_of(_first_items(SITUATION, by_name(_ARM)))
_VERSION_2 = _object(
    experts=by_name(_object(last_scored_in=optional(SITUATION), owed=REAL, warm_up=REAL)),
    progress=_object(
        now=COUNT,
        origin=REAL,
        atlas=_object(places=_object(opened=_PLACES, packed=_PLACES)),
        outliers=_object(low=REAL, high=REAL),
        budget=_object(debt=REAL),
        fleet=_object(peers=by_key(TEXT, _object(evidence=EVIDENCE, heard_at=COUNT))),
    ),
)


def from_version_1(state: Json) -> Json:
    """Version 1 had no situations, and stored each expert's mean over samples of four steps."""
    old = _VERSION_1.read(state)
    size, rows, standings = 1 if old.mode == "episodes" else 4, [], {}
    for name, expert in old.experts.items():
        standings[name] = Standing(BLIND if (count := expert.history.samples) else None)
        if count:
            reward = size * (expert.history.total + count * old.progress.origin)
            scatter = size * (count - 1) * max(expert.noise.variance, 0.0)
            rows.append(OldRow(BLIND, name, count, size * count, 0.0, reward, scatter))
    warm_ups = {name: size * expert.warm_up for name, expert in old.experts.items()}
    run, extremes = _run(rows, size * old.progress.samples, warm_ups), old.progress.extremes
    if ends := [old.progress.origin + each for each in extremes.lowest + extremes.highest]:
        # These are means of samples. A step's own reward may lie that many times as far out.
        middle = sum([row.reward for row in rows]) / max(1, sum([row.steps for row in rows]))
        _keep_range(run, *(middle + size * (end - middle) for end in (min(ends), max(ends))))
    return _stored(run, standings)


def from_version_2(state: Json) -> Json:
    """Version 2 stored sums for each situation and expert, split by where the visits led."""
    old, rows = _VERSION_2.read(state), []
    progress, places = old.progress, old.progress.atlas.places
    for situation, arms in places.opened + places.packed:
        rows += [_row(situation, name, arm, progress.origin) for name, arm in arms.items()]
    run = _run(rows, progress.now, {name: each.warm_up for name, each in old.experts.items()})
    _keep_range(run, progress.outliers.low, progress.outliers.high)
    run.turn.debt = progress.budget.debt
    for name, peer in sorted(progress.fleet.peers.items(), key=lambda item: item[1].heard_at):
        run.peers.add(name, peer.evidence, peer.heard_at)
    standings = {
        name: Standing(each.last_scored_in, {SUM: each.owed} if each.owed else {})
        for name, each in old.experts.items()
    }
    return _stored(run, standings)


def _row(situation: Any, expert: str, arm: list[Any], origin: float) -> OldRow:
    by_exit, steps, reward, _, visits, visit_steps = arm
    if not by_exit or min(steps, *[sums[0] for sums in by_exit.values()]) <= 0:
        raise MalformedError("evidence of at least one step", arm)
    count, _, _, steps_squared, squares, products = map(sum, zip(*by_exit.values(), strict=True))
    mean = reward / steps
    scatter = max(0.0, squares - mean * (2 * products - mean * steps_squared)) * count / steps
    exits = [(to, sums[0]) for to, sums in by_exit.items() if to not in (None, situation)]
    visits = visits * steps / visit_steps if visit_steps else 0.0
    return OldRow(situation, expert, count, steps, visits, reward + origin * steps, scatter, exits)


def _run(rows: list[OldRow], now: int, warm_ups: Mapping[str, float]) -> AdaptiveProgress:
    run = AdaptiveProgress()
    if rows:
        run.memory.table, run.segmenter.now = table_of(rows, run.memory.condition), now
        run.segmenter.columns, run.segmenter.sums = run.memory.table.columns, [0.0] * 3
        # Treat the budget for long trials as spent, so that an upgrade does not start one.
        run.policy.schedule.long_trial_cost = long_trial_budget(len(warm_ups) - 1, now)
    for name, steps in warm_ups.items() if rows else ():
        habits = run.policy.schedule.habits_of(name)
        habits.warm_up, habits.last_trial = max(0, round(steps)), now
    return run


def _keep_range(run: AdaptiveProgress, low: float, high: float) -> None:
    """Keep the old range, so that rewards which were summed as levels do not become spikes."""
    if len(run.memory.table) and low < high:
        run.segmenter.ranges[SUM] = Range(len(FIRST_COLUMNS), low, high, latest=low / 2 + high / 2)


def _stored(run: AdaptiveProgress, standings: dict[str, Standing]) -> Json:
    run.is_outdated = bool(len(run.memory.table) or run.peers.evidence)
    return {
        "experts": by_name(STANDING).write(standings),
        "progress": RUN.write(run),
        "choice": None,
    }
