"""What one robot tells the others: its own rows, rounded. docs/formats.md describes the format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_expert_selector.files.forms import (
    COUNT,
    OBJECT,
    REAL,
    TEXT,
    Form,
    Json,
    Layout,
    MalformedError,
    by_name,
    by_value,
    list_of,
)
from mdp_expert_selector.selection.adaptive.design import FLEET
from mdp_expert_selector.selection.adaptive.experience import Experience, join, largest
from mdp_expert_selector.selection.adaptive.packing import pack_briefly, unpack_table
from mdp_expert_selector.selection.adaptive.upgrade import evidence_from_version_1
from mdp_expert_selector.selection.adaptive.work import finish
from mdp_expert_selector.selection.schema import SCHEMA, Schema
from mdp_expert_selector.selection.strategy import LARGEST_REWARD, Mode

VERSION = 2
MAX_ROWS, MAX_CHARACTERS, MAX_BYTES = 16_000, 450_000, 2**24  # the last is of the unpacked table
MAX_COLUMNS = 256
PAST_WEIGHT = 0.1  # what was learned under earlier conditions counts this much for others


@dataclass(frozen=True)
class Evidence:
    mode: Mode
    experts: list[str]
    """The experts that the sender has tried."""
    steps: int
    odometer: int
    """All steps that the sender ever learned from. Neither a reset nor a new period lowers this."""
    changes: int
    """How often the robot has seen the world change."""
    weights: dict[str, float]
    """The sender's weights. A receiver whose reward is one number adds up the terms with them."""
    schema: Schema
    table: str
    history: str = ""
    """The history ID of the sender's checkpoint, or empty if it is not known."""

    def __deepcopy__(self, _: Any) -> Evidence:
        return self

    def experience(self) -> Experience:
        """Raises ValueError if the table is damaged."""
        table = unpack_table(self.table, MAX_BYTES)
        if len(table) > MAX_ROWS or max(len(table.columns), len(table.terms)) > MAX_COLUMNS:
            raise MalformedError("fewer rows and columns", (len(table), len(table.columns)))
        return table


def shared_table(own: Experience, condition: int, doubted: list[int]) -> str:
    """Pack our table for the peers. If it is too large, the least driven rows are left out."""
    factors = np.where(own.rows.condition == condition, 1.0, PAST_WEIGHT)
    table = finish(join([own.without(doubted).scaled(factors).under(FLEET)]))
    count = min(MAX_ROWS, MAX_BYTES // (30 * len(table.columns) + 500))
    while len(text := pack_briefly(table.only(largest(table.rows.steps, count)))) > MAX_CHARACTERS:
        count = min(count, len(table)) * 3 // 4
    return text


_LAYOUT = Layout(
    Evidence,
    mode=by_value(Mode),
    experts=list_of(TEXT),
    steps=COUNT,
    odometer=COUNT,
    changes=COUNT,
    weights=by_name(REAL),
    schema=SCHEMA,
    table=TEXT,
    history=TEXT,
)


def _read(data: Any) -> Evidence:
    """Read evidence of any version. The table is checked later, when it is unpacked."""
    if OBJECT.read(data).get("version") == 1:
        data = evidence_from_version_1(data)
    elif data.get("version") != VERSION:
        raise MalformedError(f"version 1 to {VERSION}", data.get("version"))
    evidence = _LAYOUT.read(data)
    if len(evidence.table + evidence.history + ascii(data["schema"])) > 2 * MAX_CHARACTERS:
        raise MalformedError("less", evidence.table)
    if any(abs(weight) > LARGEST_REWARD for weight in evidence.weights.values()):
        raise MalformedError("weights that rewards can have", evidence.weights)
    return evidence


def _write(evidence: Evidence) -> Json:
    return {"version": VERSION, **_LAYOUT.write(evidence)}


EVIDENCE = Form(_read, _write)
