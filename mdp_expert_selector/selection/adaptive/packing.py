"""Tables and journals as short text: a line of JSON and then arrays, as zlib in base64.

Everything that is read is validated. docs/formats.md describes the layout.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mdp_expert_selector.files.forms import (
    COUNT,
    OBJECT,
    REAL,
    TEXT,
    Form,
    Json,
    MalformedError,
    Row,
    list_of,
)
from mdp_expert_selector.selection.adaptive.experience import (
    FIRST_COLUMNS,
    GAP,
    TIMED_STEPS,
    VISITS,
    Column,
    Experience,
    Links,
    Rows,
)
from mdp_expert_selector.selection.adaptive.journal import Journal, Stretch, as_arrays
from mdp_expert_selector.selection.adaptive.work import Array, finish
from mdp_expert_selector.selection.situation import SITUATION
from mdp_expert_selector.selection.strategy import LARGEST_REWARD

MAX_BYTES = 2**30  # unpacked; 256 experts in 10,000 situations need less
MOST_STEPS, MOST_PER_STEP = 1e12, 1e6  # the most steps in a row, and the most events per step
MOST_CONDITIONS, MOST_EXPERTS = 2**20, 2**20  # what fits into a row's key
BRIEF_BITS = 8  # mantissa bits of a shared number; the rounding is far below the noise

COLUMNS = list_of(Row(Column, term=TEXT, size=REAL))
_SITUATIONS, _NAMES = list_of(SITUATION), list_of(TEXT)


def _pack(head: Json, arrays: Sequence[Array], effort: int = 3) -> str:
    """Pack arrays as text. The floats' bytes are grouped by position, to compress far better."""
    head = {**head, "shapes": [array.shape for array in arrays]}
    numbers = [np.ascontiguousarray(array.T, "<f8").view("u1").reshape(-1, 8) for array in arrays]
    parts = [json.dumps(head).encode(), b"\n", *[each.T.tobytes() for each in numbers]]
    return base64.b64encode(zlib.compress(b"".join(parts), effort)).decode()


def _unpack(text: Any, most_bytes: int) -> tuple[Json, list[Array]]:
    try:
        unpacker, arrays = zlib.decompressobj(), []
        line, _, data = unpacker.decompress(
            base64.b64decode(TEXT.read(text)), most_bytes
        ).partition(b"\n")
        head, rest = OBJECT.read(json.loads(line)), np.frombuffer(data, "u1")
        for shape in list_of(list_of(COUNT)).read(head["shapes"]):
            own, rest = np.split(rest, [8 * int(np.prod(shape))])
            arrays.append(own.reshape(8, -1).T.copy().view("<f8").reshape(shape[::-1]).T)
    except (zlib.error, ValueError, KeyError, RecursionError, OverflowError):
        raise MalformedError("a table", text) from None
    _require(unpacker.eof and not len(rest) and all(np.isfinite(a).all() for a in arrays))
    return head, arrays


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("the table's numbers do not fit together")


def _indices(array: Array, count: int) -> Array:
    _require(((array >= 0) & (array < count)).all())
    return array.astype(int)


def _head(table: Experience, origin: Array) -> Json:
    names = {"situations": table.situations, "experts": table.experts, "terms": table.terms}
    return {**names, "columns": table.columns, "origin": origin.tolist()}


@lru_cache(maxsize=1)
def pack_table(table: Experience) -> str:
    return _pack(_head(table, np.zeros(len(table.columns))), [*table.rows, *table.links])


def pack_briefly(table: Experience) -> str:
    """Pack with rounding. Levels are stored relative to their means, so an offset costs no digits.

    Gaps are stored relative to the steps, so a few measured steps among many are not rounded away.
    """
    rows, links, columns = table.rows, table.links, table.columns
    is_whole = [
        not size and t in table.terms and (GAP + t, 0) not in columns for t, size in columns
    ]
    origin = is_whole * rows.sums.sum(axis=0) / max(rows.steps.sum(), 1.0)
    origin += [column.term.startswith(GAP) for column in columns]
    rows = rows._replace(
        sums=rows.sums - np.outer(rows.steps, origin),
        sums_after=rows.sums_after - np.outer(rows.steps_after, origin),
    )
    arrays = [*rows[:3], *map(_rounded, rows[3:]), *links[:2], *map(_rounded, links[2:])]
    return _pack(_head(table, origin), arrays, effort=7)


def _rounded(array: Array) -> Array:
    fraction, exponent = np.frexp(array)
    rounded: Array = np.ldexp(np.round(fraction * 2**BRIEF_BITS), exponent - BRIEF_BITS)
    return rounded


def unpack_table(text: Any, most_bytes: int = MAX_BYTES) -> Experience:
    """Raises ValueError if the text is not a valid table."""
    head, arrays = _unpack(text, most_bytes)
    _require(len(arrays) == len(Rows._fields) + len(Links._fields))
    situations, experts = _SITUATIONS.read(head.get("situations")), _NAMES.read(head.get("experts"))
    columns, origin = COLUMNS.read(head.get("columns")), list_of(REAL).read(head.get("origin"))
    rows, links = Rows(*arrays[: len(Rows._fields)]), Links(*arrays[len(Rows._fields) :])
    vector, matrix = (rows.steps.size,), (rows.steps.size, len(columns))
    _require([field.shape for field in rows] == [vector] * 5 + [matrix, matrix, vector, matrix])
    _require({field.shape for field in links} == {(links.steps.size,)})
    _require(
        tuple(columns[:2]) == FIRST_COLUMNS
        and len(origin) == len(columns)
        and len(experts) < MOST_EXPERTS
    )
    _require(max(map(abs, origin)) <= 2 * LARGEST_REWARD)
    for counted in (
        rows.samples,
        rows.steps,
        rows.steps_after,
        rows.sums[:, [VISITS, TIMED_STEPS]],
        *links[2:],
    ):
        _require(((counted >= 0) & (counted < MOST_STEPS)).all())
    rows = rows._replace(
        condition=_indices(rows.condition, MOST_CONDITIONS),
        situation=_indices(rows.situation, len(situations)),
        expert=_indices(rows.expert, len(experts)),
    )
    sizes = np.array([1.0, 1.0] + [abs(size) or LARGEST_REWARD for _, size in columns[2:]])
    _require((sizes <= 2 * LARGEST_REWARD).all() and (rows.steps > 1 / MOST_PER_STEP).all())
    most = MOST_PER_STEP * np.outer(rows.steps + rows.steps_after + 1, sizes)
    _require((abs(rows.sums) <= most).all() and (abs(rows.sums_after) <= most).all())
    _require(((rows.scatter >= 0) & (rows.scatter <= most * most)).all())
    if any(origin):
        rows.sums[:] += np.outer(rows.steps, origin)
        rows.sums_after[:] += np.outer(rows.steps_after, origin)
    source, target = (_indices(field, len(rows.steps)) for field in links[:2])
    table = Experience(situations, experts, _NAMES.read(head.get("terms")), columns, rows, links)
    return replace(table, links=links._replace(source=source, target=target))


def _pack_journal(journal: Journal) -> str:
    width = max([len(stretch.sums) for stretch in journal], default=0)
    situations, experts, *arrays = finish(as_arrays(journal, width))
    return _pack({"situations": situations, "experts": experts}, arrays)


def _unpack_journal(text: Any) -> Journal:
    head, arrays = _unpack(text, MAX_BYTES)
    situations, experts = _SITUATIONS.read(head.get("situations")), _NAMES.read(head.get("experts"))
    _require([array.ndim for array in arrays] == [1, 1, 1, 1, 2])
    where, who, steps, goes_on, sums = arrays
    fields = (
        [situations[each] for each in _indices(where, len(situations)).tolist()],
        [experts[each] for each in _indices(who, len(experts)).tolist()],
        _indices(steps, int(MOST_STEPS)).tolist(),
        (goes_on > 0).tolist(),
        sums.tolist(),
    )
    return Journal(map(Stretch._make, zip(*fields, strict=True)))


TABLE: Form[Experience] = Form(unpack_table, pack_table)
JOURNAL: Form[Journal] = Form(_unpack_journal, _pack_journal)
