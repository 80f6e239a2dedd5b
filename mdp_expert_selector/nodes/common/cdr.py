"""Reading one field of a serialized message, without building the rest.

Deserializing an Odometry takes as long as forwarding several commands. In CDR the fields follow
each other after four bytes of preamble, and each number is aligned to its size.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from mdp_expert_selector.nodes.common.messages import Field, FieldPath, fields, message_type

Move = Callable[[bytes, int], int]
"""From one position in a message to a later one."""

PREAMBLE = 4
CODES = {"boolean": "?", "octet": "B", "char": "B", "float": "f", "double": "d"}
CODES |= {f"int{8 * 2**n}": code for n, code in enumerate("bhiq")}
CODES |= {f"uint{8 * 2**n}": code for n, code in enumerate("BHIQ")}


def field_reader(kind: Any, path: FieldPath) -> Callable[[bytes], Any]:
    """It returns a number, a bool or text; None if an array is too short, or the message."""
    moves: list[Move] = []
    for name, index in path.steps:
        members = fields(kind)
        moves += _skips([*members.values()][: [*members].index(name)])
        field = members[name]
        if index is not None:
            moves.append(partial(_enter_array, field, index))
        kind = message_type(field.kind) if field.is_message else None
    take = _text if path.kind.startswith("string") else partial(_number, CODES[path.kind])

    def read(data: bytes) -> Any:
        at = PREAMBLE
        try:
            for move in moves:
                at = move(data, at)
            return take(data, at)
        except (struct.error, IndexError, UnicodeError):
            return None

    return read


def _skips(members: Sequence[Field]) -> list[Move]:
    """Numbers in a row are passed in one move."""
    moves: list[Move] = []
    run: list[tuple[int, int]] = []
    for field in [*_flattened(members), None]:
        count = field and _fixed_count(field)
        if field and count and field.kind in CODES:
            run.append((struct.calcsize(CODES[field.kind]), count))
            continue
        if run:
            moves.append(_skip_numbers(run))
        run = []
        if field:
            moves.append(partial(_skip_array, field) if field.array else _skip_text(field.kind))
    return moves


def _flattened(members: Sequence[Field]) -> list[Field]:
    flat = []
    for field in members:
        if field.is_message and not field.array:
            inner = [*fields(message_type(field.kind)).values()]
            flat += _flattened(inner) or [Field("uint8", "")]  # An empty message has one byte.
        else:
            flat.append(field)
    return flat


def _skip_numbers(run: Sequence[tuple[int, int]]) -> Move:
    """Their padding depends only on where they start, modulo 8."""
    lengths = []
    for start in range(8):
        at = start
        for size, count in run:
            at = _aligned(at, size) + size * count
        lengths.append(at - start)
    return lambda _, at: at + lengths[at & 7]


def _skip_text(kind: str) -> Move:
    if not kind.startswith("string"):
        return lambda data, _: len(data)  # Middlewares differ in the width of a wstring.
    return lambda data, at: _aligned(at, 4) + 4 + _number("I", data, at)


def _skip_array(field: Field, data: bytes, at: int) -> int:
    count, at = _count(field, data, at)
    return _skip_items(field.kind, count, data, at)


def _enter_array(field: Field, index: int, data: bytes, at: int) -> int:
    count, at = _count(field, data, at)
    if index >= count:
        raise IndexError(index)
    return _skip_items(field.kind, index, data, at)


def _skip_items(kind: str, count: int, data: bytes, at: int) -> int:
    if count > len(data):
        raise IndexError(count)
    if kind in CODES and count:
        size = struct.calcsize(CODES[kind])
        return _aligned(at, size) + size * count
    for move in _item_skips(kind) * count:
        at = move(data, at)
    return at


@cache
def _item_skips(kind: str) -> list[Move]:
    return _skips([Field(kind, "")])


def _count(field: Field, data: bytes, at: int) -> tuple[int, int]:
    """An array's length, and where its items start."""
    if count := _fixed_count(field):
        return count, at
    return _number("I", data, at), _aligned(at, 4) + 4


def _fixed_count(field: Field) -> int | None:
    size = field.array[1:-1] if field.array else "1"
    return int(size) if size.isdigit() else None


def _aligned(at: int, size: int) -> int:
    return at + (PREAMBLE - at) % size


def _number(code: str, data: bytes, at: int) -> Any:
    layout = _layouts(code)[data[1] & 1]
    return layout.unpack_from(data, _aligned(at, layout.size))[0]


def _text(data: bytes, at: int) -> str:
    size, start = _number("I", data, at), _aligned(at, 4) + 4
    if start + size > len(data):
        raise IndexError(size)
    return data[start : start + size - 1].decode()


@cache
def _layouts(code: str) -> tuple[struct.Struct, struct.Struct]:
    return struct.Struct(f">{code}"), struct.Struct(f"<{code}")
