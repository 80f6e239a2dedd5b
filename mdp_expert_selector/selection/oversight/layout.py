"""What is stored of the experiment and the caps, key by key."""

from __future__ import annotations

from typing import Any

from mdp_expert_selector.files.forms import (
    COUNT,
    FLAG,
    REAL,
    TEXT,
    Form,
    Layout,
    MalformedError,
    Row,
    by_name,
    list_of,
)
from mdp_expert_selector.selection.adaptive.layout import RANGE
from mdp_expert_selector.selection.oversight.caps import Allowance
from mdp_expert_selector.selection.oversight.experiment import MOST_DOUBLINGS, Experiment
from mdp_expert_selector.selection.oversight.ledger import Glitches, Ledger, SpellGroup
from mdp_expert_selector.selection.oversight.oversight import OversightState
from mdp_expert_selector.selection.oversight.spell import (
    PARTS,
    Glitch,
    Spell,
    SpellRecorder,
    Suspect,
)

LARGEST_SUM = 1e140  # so that its square is finite


def _within(form: Form[Any], low: float, high: float) -> Form[Any]:
    def read(data: Any) -> Any:
        if not low <= (value := form.read(data)) <= high:
            raise MalformedError(f"a number from {low:g} to {high:g}", data)
        return value

    return Form(read)


def _by_part(form: Form[float]) -> Form[list[float]]:
    def read(data: Any) -> list[float]:
        if len(values := list_of(form).read(data)) != PARTS:
            raise MalformedError(f"{PARTS} parts", data)
        return values

    return Form(read, list)


_SUM, _SIZE = _within(REAL, -LARGEST_SUM, LARGEST_SUM), _within(REAL, 0, 1e30)
_PARTS: dict[str, Form[Any]] = {"steps": _by_part(_SIZE), "sums": by_name(_by_part(_SUM))}
_CHANCE, _DOUBLINGS = _within(REAL, 0, 1), _within(COUNT, 0, MOST_DOUBLINGS)
_PART = _within(COUNT, 0, PARTS - 1)
SPELL = Layout(
    Spell,
    is_baseline=FLAG,
    chance=_CHANCE,
    doublings=_DOUBLINGS,
    glitches=list_of(Row(Glitch, term=TEXT, value=REAL)),
    **_PARTS,
)
_BATCHES = list_of(Row(SpellGroup, spells=COUNT, squares=_within(REAL, 1e-9, 1e60), **_PARTS))
_LEDGER = Layout(
    Ledger,
    steps=_SIZE,
    sums=by_name(_SUM),
    baseline=_BATCHES,
    selector=_BATCHES,
    doublings=_DOUBLINGS,
    glitches=by_name(Row(Glitches, count=COUNT, largest=REAL)),
)
_RECORDER = Layout(
    SpellRecorder,
    length=COUNT,
    part=_PART,
    done=COUNT,
    suspects=list_of(Row(Suspect, term=TEXT, value=_SUM, usual=_SUM, part=_PART)),
    now=COUNT,
    ranges=by_name(RANGE),
    has_crashed=FLAG,
    **_PARTS,
)
_EXPERIMENT = Layout(
    Experiment,
    baseline=TEXT,
    ledger=_LEDGER,
    recorder=_RECORDER,
    is_open=FLAG,
    is_baseline=FLAG,
    has_driven=FLAG,
    chance=_CHANCE,
    drawn=COUNT,
    due=_SIZE,
    halvings=_within(COUNT, 0, 99),
    doublings=_DOUBLINGS,
    is_behind=FLAG,
)
_ALLOWANCE = Layout(
    Allowance,
    spent=_SUM,
    price=_within(REAL, 0, 1e50),
    pressure=REAL,
    reward=_SUM,
    is_used_up=FLAG,
    worst=_SUM,
    events_since=COUNT,
    inherited=COUNT,
)
WATCH = Layout(OversightState, experiment=_EXPERIMENT, allowances=by_name(_ALLOWANCE))
