"""What is stored of `adaptive_ucb`. Caches too, so that a restored run goes on exactly."""

from __future__ import annotations

from typing import Any

from mdp_expert_selector.selection.adaptive.atlas import Atlas
from mdp_expert_selector.selection.adaptive.changes import Changes, Tick
from mdp_expert_selector.selection.adaptive.cusum import Batches, Excursion, LongRunVariance
from mdp_expert_selector.selection.adaptive.fleet.evidence import read_evidence, write_evidence
from mdp_expert_selector.selection.adaptive.fleet.likeness import Likeness
from mdp_expert_selector.selection.adaptive.fleet.peers import Fleet, Peer
from mdp_expert_selector.selection.adaptive.flicker import Flicker
from mdp_expert_selector.selection.adaptive.handover import Jolts, Recovery
from mdp_expert_selector.selection.adaptive.limits import Budget, Hold
from mdp_expert_selector.selection.adaptive.noise import Noise
from mdp_expert_selector.selection.adaptive.outliers import Edge, Held, Outliers
from mdp_expert_selector.selection.adaptive.overall import Overall, Total
from mdp_expert_selector.selection.adaptive.pace import Pace
from mdp_expert_selector.selection.adaptive.payments import Payments
from mdp_expert_selector.selection.adaptive.place import Advised, Arm, Belief, Place, Share, Visits
from mdp_expert_selector.selection.adaptive.pooling import Miss, Pool
from mdp_expert_selector.selection.adaptive.run import Run, Standing, Turn, Visit
from mdp_expert_selector.selection.adaptive.shelf import Shelf
from mdp_expert_selector.selection.adaptive.slump import Slump
from mdp_expert_selector.selection.adaptive.stretch import Stretch
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.adaptive.worth import Worth
from mdp_expert_selector.selection.situation import SITUATION
from mdp_expert_selector.selection.strategy import REASON
from mdp_expert_selector.stored import (
    COUNT,
    FLAG,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    MalformedError,
    Row,
    by_key,
    by_name,
    by_value,
    list_of,
    optional,
    pair,
)


def _reals(*names: str) -> dict[str, Form[Any]]:
    return dict.fromkeys(names, REAL)


def _counts(*names: str) -> dict[str, Form[Any]]:
    return dict.fromkeys(names, COUNT)


def _arm(**fields: Any) -> Arm:
    arm = Arm(**fields)
    sizes = [size for sums in arm.by_exit.values() for size in (sums.count, sums.steps)]
    if not sizes or min(arm.steps, *sizes) <= 0:
        raise MalformedError("evidence of at least one step", arm)
    return arm


def _run(**fields: Any) -> Run:
    run = Run(**fields)
    if run.visit.situation not in run.atlas.places.opened if run.visit else run.stretch:
        raise MalformedError("a visit to a known situation", run.visit)
    return run


_SUMS = Row(
    Sums, **_reals("count", "steps", "reward", "steps_squared", "reward_squared", "reward_by_steps")
)
_ARM = Row(
    _arm,
    by_exit=by_key(optional(SITUATION), _SUMS),
    **_reals("steps", "reward", "fresh_steps", "visits", "visit_steps"),
    **_counts("last_driven", "long_trials"),
)
_VISITS = Row(Visits, **_reals("count", "steps", "reward"), exits=by_key(SITUATION, REAL))
_EFFECTS = by_name(pair(REAL, REAL))
_PLACE = Row(
    Place,
    situation=SITUATION,
    arms=by_name(_ARM),
    visits=_VISITS,
    beliefs=by_name(Row(Belief, **_reals("mean", "error", "bound"))),
    share=Row(
        Share,
        effects=_EFFECTS,
        **_reals("scatter", "freedom", "steering", "steering_freedom", "steps", "highest"),
    ),
    leader=TEXT,
    past=by_name(REAL),
    to_retry=list_of(TEXT),
    is_outdated=FLAG,
    has_fallen=FLAG,
    advised=Row(
        Advised, news=COUNT, steps=REAL, company=REAL, changes_heard=COUNT, support=list_of(REAL)
    ),
    **_counts("age", "entries_left", "changes"),
    **_reals("next_trial", "long_trial_spending"),
)
_PLACES = list_of(_PLACE)
_SHELF = Layout(Shelf, opened=_PLACES, packed=_PLACES)


def _write_shelf(shelf: Shelf) -> Json:
    return {
        "opened": _PLACES.write([*shelf.opened.values()]),
        "packed": _PLACES.write([*shelf.packed]),
    }


_VIEW = Form(lambda data: tuple(list_of(COUNT).read(data)), list)
_BY_GROUP = by_key(pair(_VIEW, SITUATION), by_name(REAL))
_MISSES = by_key(_VIEW, Row(Miss, **_reals("weight", "total")))
_TOTAL = Row(Total, **_reals("steps", "means", "bounds"))
_ATLAS = Layout(
    Atlas,
    places=Form(_SHELF.read, _write_shelf),
    visits=_VISITS,
    noise=Layout(
        Noise,
        **_reals(
            "steps",
            "mean",
            "between_all",
            "steps_within",
            "within",
            "surprise",
            "scatter",
            "freedom",
        ),
    ),
    pool=Layout(
        Pool,
        weights=_BY_GROUP,
        totals=_BY_GROUP,
        expert_misses=_MISSES,
        level_misses=_MISSES,
    ),
    worth=Layout(Worth, values=by_key(SITUATION, REAL), **_reals("steering", "steering_freedom")),
    overall=Layout(Overall, highest=_TOTAL, totals=by_name(_TOTAL)),
)
_PARTS = by_key(pair(SITUATION, TEXT), REAL)
_TICK = Layout(Tick, parts=_PARTS, steps=COUNT)
_EXCURSION = Layout(Excursion, **_reals("total", "allowed", "largest"), steps=COUNT, parts=_PARTS)
_VARIANCE = Layout(
    LongRunVariance, scales=list_of(Row(Batches, last=REAL, count=COUNT, variance=REAL))
)
_CHANGES = Layout(
    Changes,
    **dict.fromkeys(["of_leaders", "of_rivals", "of_exits"], _TICK),
    **dict.fromkeys(["leader_fall", "leader_rise", "rival_rise", "exit_fall"], _EXCURSION),
    **dict.fromkeys(["noise", "exit_noise"], _VARIANCE),
)
_EDGE = Layout(Edge, **_reals("record", "repeated"), occasion=COUNT)
_HELD = Row(Held, occasion=COUNT, situation=SITUATION, expert=TEXT, **_reals("reward", "counted"))
_LIKENESS = Row(Likeness, support=list_of(REAL), **_reals("miss", "offset", "offset_weight"))
_PEER = Layout(
    Peer, evidence=Form(read_evidence, write_evidence), heard_at=COUNT, likeness=_LIKENESS
)
_STRETCH = Layout(
    Stretch,
    expert=TEXT,
    is_rival=FLAG,
    available=list_of(TEXT),
    pace=by_value(Pace),
    is_whole=FLAG,
    is_capped=FLAG,
    expected=optional(REAL),
    to_beat=optional(REAL),
    recovery=optional(Layout(Recovery, **_reals("recent", "level"))),
    **_counts("limit", "settling", "steps", "scored_steps", "watched_steps"),
    **_reals("reward", "scored_reward", "watched_reward"),
)

STANDING = Layout(Standing, last_scored_in=optional(SITUATION), **_reals("owed", "warm_up"))
RUN = Layout(
    _run,
    **_counts("now", "no_rivals_until", "refreshes_paid_until"),
    **_reals("origin", "wait"),
    atlas=_ATLAS,
    payments=Layout(Payments, steps=COUNT, **_reals("mean", "excess", "excess_squared")),
    outliers=Layout(
        Outliers, top=_EDGE, bottom=_EDGE, held=list_of(_HELD), **_reals("low", "high")
    ),
    changes=_CHANGES,
    slump=Layout(
        Slump, latest=by_name(pair(REAL, COUNT)), **_reals("ticks", "products", "squares")
    ),
    flicker=Layout(
        Flicker,
        seen=SITUATION,
        home=SITUATION,
        **_counts("seen_since", "left_home"),
        **_reals("earned_until_then", "changes", "steps", "blips", "blip_steps"),
        **_reals("like_home"),
    ),
    jolts=Layout(Jolts, **_counts("switches", "steps_left"), **_reals("lost", "expected")),
    fleet=Layout(Fleet, peers=by_key(TEXT, _PEER), news=COUNT, likeness=_LIKENESS),
    budget=Layout(Budget, debt=REAL),
    hold=Layout(Hold, expert=TEXT, steps_left=COUNT),
    turn=Layout(
        Turn,
        expert=TEXT,
        trial=optional(REASON),
        lead=REAL,
        **_counts("steps", "losing_steps", "long_trial_steps"),
    ),
    visit=optional(
        Layout(
            Visit,
            situation=SITUATION,
            is_new=FLAG,
            steps=COUNT,
            reward=REAL,
            drivers=by_key(TEXT, COUNT),
        )
    ),
    stretch=optional(_STRETCH),
)
