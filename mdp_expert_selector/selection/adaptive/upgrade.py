"""Turning the sums that earlier releases stored into rows of the table.

Those releases knew only the whole reward, so it becomes the term `SUM`, with a weight of 1.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mdp_expert_selector.files.forms import COUNT, REAL, TEXT, Json, Layout, MalformedError, list_of
from mdp_expert_selector.selection.adaptive.experience import (
    FIRST_COLUMNS,
    SUM,
    Column,
    Experience,
    Links,
    Rows,
    number,
)
from mdp_expert_selector.selection.adaptive.packing import pack_briefly
from mdp_expert_selector.selection.schema import SCHEMA, Schema
from mdp_expert_selector.selection.situation import BLIND, SITUATION, Situation
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

MAX_BYTES = 350_000  # of an unpacked table of version 1
SAMPLE_STEPS = 16  # such a table does not say how many samples it rests on
_ROW = np.dtype(
    [("expert", "u1"), ("changes", "u1")]
    + [(name, "<f2") for name in ("root_steps", "mean", "noise", "pace")]
)
_EVIDENCE = Layout(
    SimpleNamespace, experts=list_of(TEXT), steps=COUNT, level=REAL, unit=REAL, table=TEXT
)


class OldRow(NamedTuple):
    situation: Situation
    expert: str
    samples: float
    steps: float
    visits: float
    reward: float
    scatter: float
    exits: Sequence[tuple[Situation, float]] = ()


def table_of(old: Sequence[OldRow], condition: int) -> Experience:
    situations: dict[Situation, int] = {}
    experts: dict[str, int] = {}
    samples, steps, visits, reward, scatter = np.reshape([row[2:7] for row in old], (-1, 5)).T
    rows = Rows(
        np.full(len(old), condition),
        number([row.situation for row in old], situations),
        number([row.expert for row in old], experts),
        samples,
        steps,
        np.column_stack([visits, steps * (visits > 0), reward]),
        # A visit's length is taken to vary by a third.
        np.column_stack([np.maximum(samples - 1, 0) * visits / steps / 9, 0 * steps, scatter]),
        0 * steps,
        np.zeros((len(old), 3)),
    )
    row_in = {row.situation: n for n, row in enumerate(old)}
    exits = [
        (n, row_in[to], times)
        for n, row in enumerate(old)
        for to, times in row.exits
        if to in row_in
    ]
    source, target, times = np.reshape(exits, (-1, 3)).T
    links = Links(source.astype(int), target.astype(int), 1.0 * times, 0.0 * times)
    return Experience(
        list(situations), list(experts), [SUM], [*FIRST_COLUMNS, Column(SUM)], rows, links
    )


def evidence_from_version_1(data: Json) -> Json:
    """Convert evidence of version 1. Its table has a line of JSON for each situation, an empty
    line, each situation's number of rows, and then the rows."""
    old = _EVIDENCE.read(data)
    try:
        unpacker = zlib.decompressobj()
        labels, _, numbers = unpacker.decompress(base64.b64decode(old.table), MAX_BYTES).partition(
            b"\n\n"
        )
        situations = [SITUATION.read(json.loads(line)) for line in labels.splitlines()]
        counts = np.frombuffer(numbers[: len(situations)], "u1").astype(int) + 1
        rows = np.frombuffer(numbers, _ROW, offset=len(situations)).tolist()
        where = [situations[n] for n in np.repeat(np.arange(len(situations)), counts)]
        if (
            not unpacker.eof
            or not np.isfinite(rows).all()
            or max(abs(old.level), abs(old.unit)) > 2 * LARGEST_REWARD
        ):
            raise ValueError
        found = []
        for situation, (expert, _, root, mean, noise, pace) in zip(where, rows, strict=True):
            # Beside other situations, the blind one was only their average.
            if root and (situation != BLIND or len(situations) == 1):
                steps, samples = root * root, 1 + root * root / SAMPLE_STEPS
                reward, scatter = steps * (old.level + old.unit * mean), (old.unit * noise) ** 2
                figures = (samples, steps, steps * pace, reward, (samples - 1) * scatter)
                found.append(OldRow(situation, old.experts[expert], *figures))
    except (zlib.error, ValueError, IndexError, RecursionError):
        raise MalformedError("a table", old.table) from None
    changes = max([row[1] for row in rows], default=0)
    added = {"changes": changes, "odometer": old.steps, "weights": {}}
    table = pack_briefly(table_of(found, 0))
    return {"schema": SCHEMA.write(Schema()), **data, **added, "table": table}
