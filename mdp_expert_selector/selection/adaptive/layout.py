"""The stored format of `adaptive_ucb`, key by key. Beliefs are not stored, but fitted again."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mdp_expert_selector.files.forms import (
    COUNT,
    FLAG,
    REAL,
    TEXT,
    WHOLE,
    Form,
    Json,
    Layout,
    MalformedError,
    Row,
    by_key,
    by_name,
    list_of,
    optional,
    pair,
)
from mdp_expert_selector.selection.adaptive import conditions, segmenter, trials
from mdp_expert_selector.selection.adaptive.evidence import EVIDENCE
from mdp_expert_selector.selection.adaptive.flicker import Flicker
from mdp_expert_selector.selection.adaptive.journal import ConditionStart
from mdp_expert_selector.selection.adaptive.limits import Turn
from mdp_expert_selector.selection.adaptive.memory import FitRequest, Memory
from mdp_expert_selector.selection.adaptive.packing import COLUMNS, JOURNAL, TABLE
from mdp_expert_selector.selection.adaptive.policy import Policy
from mdp_expert_selector.selection.adaptive.progress import AdaptiveProgress, Peers, Standing
from mdp_expert_selector.selection.adaptive.slumps import Slumps
from mdp_expert_selector.selection.schema import SCHEMA
from mdp_expert_selector.selection.situation import SITUATION
from mdp_expert_selector.selection.strategy import CHOICE


def _all(form: Form[Any], names: str) -> dict[str, Form[Any]]:
    return dict.fromkeys(names.split(), form)


_REALS, _ONSETS = list_of(REAL), list_of(Row(ConditionStart, first=COUNT, condition=COUNT))
_BY_TERM = by_name(REAL)
_REQUEST = Layout(
    FitRequest,
    stretches=COUNT,
    changes=COUNT,
    robots=COUNT,
    onsets=_ONSETS,
    is_new=FLAG,
    columns=COLUMNS,
    schema=SCHEMA,
    doubted=list_of(COUNT),
    peers=by_key(TEXT, optional(EVIDENCE)),
    **_all(_BY_TERM, "weights widths"),
)
_MEMORY = Layout(
    Memory,
    table=TABLE,
    journal=JOURNAL,
    onsets=_ONSETS,
    **_all(optional(_REQUEST), "fitted fitting"),
    **_all(COUNT, "began changes fitted_at slices"),
    **_all(FLAG, "is_new is_due"),
)
RANGE = Layout(
    segmenter.Range,
    first=_REALS,
    **_all(COUNT, "column last_spike"),
    **_all(REAL, "low high latest recent_spikes"),
)
_SEGMENTER = Layout(
    segmenter.Segmenter,
    columns=COLUMNS,
    ranges=by_key(TEXT, RANGE),
    spikes=by_key(COUNT, Row(segmenter.SpikeOccasions, count=COUNT, began=COUNT)),
    is_spoiled=FLAG,
    **_all(COUNT, "now steps settling"),
    **_all(_REALS, "sums unsettled"),
)
_EXCURSION = Row(
    conditions.Cusum, **_all(REAL, "total allowed largest"), **_all(COUNT, "steps began")
)
_MISSES = Row(
    conditions.ForecastErrors,
    total=REAL,
    steps=COUNT,
    began=COUNT,
    fall=_EXCURSION,
    rise=_EXCURSION,
)
_BATCHES = Row(conditions.Batches, last=REAL, count=COUNT, variance=REAL)
_DETECTOR = Layout(
    conditions.ChangeDetector,
    experts=by_name(_MISSES),
    noise=Layout(conditions.LongRunVariance, scales=list_of(_BATCHES)),
)
_HABITS = Row(trials.TrialHistory, **_all(COUNT, "last_trial longest_turn warm_up"))
_TRIAL = Layout(trials.Trial, choice=CHOICE, steps_left=COUNT, **_all(REAL, "ahead to_beat"))
_POLICY = Layout(
    Policy,
    schedule=Layout(
        trials.TrialSchedule, habits=by_name(_HABITS), since=COUNT, long_trial_cost=REAL
    ),
    slumps=Layout(Slumps, latest=by_name(pair(REAL, COUNT)), **_all(REAL, "products squares")),
    trial=optional(_TRIAL),
    next_look=COUNT,
)
_RUN = Layout(
    AdaptiveProgress,
    segmenter=_SEGMENTER,
    memory=_MEMORY,
    detector=_DETECTOR,
    route_detector=_DETECTOR,
    policy=_POLICY,
    flicker=Layout(
        Flicker,
        **_all(SITUATION, "seen home"),
        **_all(COUNT, "seen_since left_home"),
        **_all(REAL, "earned changes steps blips blip_steps like_home"),
    ),
    turn=Layout(Turn, expert=TEXT, debt=REAL, **_all(COUNT, "steps rival_steps rest held")),
    peers=Layout(Peers, evidence=by_key(TEXT, EVIDENCE), heard_at=by_name(COUNT)),
    weights=_BY_TERM,
    schema=SCHEMA,
    earlier_steps=WHOLE,
    situation=SITUATION,
    **_all(COUNT, "visit_steps length"),
    **_all(FLAG, "is_outdated has_fallen is_rival"),
)


def _write_run(run: AdaptiveProgress) -> Json:
    """Store each peer's latest evidence only once: in a fit request, null stands for it."""

    def without_copies(request: Any) -> Any:
        latest = run.peers.evidence.get
        return request and replace(
            request, peers={n: None if e == latest(n) else e for n, e in request.peers.items()}
        )

    fitted, fitting = map(without_copies, (run.memory.fitted, run.memory.fitting))
    return dict(
        _RUN.write(replace(run, memory=replace(run.memory, fitted=fitted, fitting=fitting)))
    )


def _read_run(data: Any) -> AdaptiveProgress:
    run = _RUN.read(data)
    for request in filter(None, (run.memory.fitted, run.memory.fitting)):
        for name, evidence in request.peers.items():
            if (found := evidence or run.peers.evidence.get(name)) is None:
                raise MalformedError("a known peer", name)
            request.peers[name] = found
    return run


STANDING = Layout(Standing, last_situation=optional(SITUATION), owed=_BY_TERM)
RUN = Form(_read_run, _write_run)
