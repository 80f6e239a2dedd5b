"""Reading one field of a serialized message, without building the rest.

Deserializing an Odometry takes as long as forwarding several commands. In CDR the fields follow
each other after four bytes of preamble, and each number is aligned to its size.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile
from typing import Any

from mdp_expert_selector.nodes.common.messages import (
    EVERY,
    Field,
    FieldPath,
    fields,
    is_text,
    message_type,
)

Move = Callable[[bytes, int], int]
"""From one position in a message to a later one."""
Take = Callable[[bytes, int], Any]
Steps = Sequence[tuple[str, int | None]]

PREAMBLE = 4
SIZES = (struct.Struct(">I"), struct.Struct("<I"))  # of strings, in either byte order
CODES = {"boolean": "?", "octet": "B", "char": "B", "float": "f", "double": "d"}
CODES |= {f"int{8 * 2**n}": code for n, code in enumerate("bhiq")}
CODES |= {f"uint{8 * 2**n}": code for n, code in enumerate("BHIQ")}


class AbsentError(LookupError):
    """An array is too short for the index."""


def field_reader(kind: Any, path: FieldPath, raises: bool = False) -> Callable[[bytes], Any]:
    """Make a function that reads a number, a bool or text, or None from a truncated message.

    With [*] in the path it returns a list of those, with True for an item that is a message.
    If an array is too short it returns None, or else `raises` AbsentError.
    """
    take = _taker(kind, path.steps, path.kind)

    def read(data: bytes) -> Any:
        try:
            return take(data, PREAMBLE)
        except AbsentError:
            if raises:
                raise
        except (struct.error, IndexError, UnicodeError):
            pass
        return None

    return read


def several_fields_reader(
    kind: Any, paths: Sequence[FieldPath]
) -> Callable[[bytes], tuple[Any, ...] | None]:
    """Make a reader for several numbers in one submessage, which it locates only once."""
    levels = zip(*[path.steps[:-1] for path in paths], strict=False)
    shared = len([*takewhile(lambda steps: len(set(steps)) == 1, levels)])
    moves, part = _moves(kind, paths[0].steps[:shared])
    takers = [_taker(part, path.steps[shared:], path.kind) for path in paths]

    def read(data: bytes) -> tuple[Any, ...] | None:
        at = PREAMBLE
        try:
            for move in moves:
                at = move(data, at)
            return tuple([take(data, at) for take in takers])
        except (struct.error, LookupError):
            return None

    return read


def _taker(kind: Any, steps: Steps, end: str) -> Take:
    """Make a function that reads the field, given where a message of that kind starts."""
    every = next((n for n, (_, index) in enumerate(steps) if index == EVERY), None)
    take: Take
    if every is None:
        moves = _moves(kind, steps)[0]
        take = _text if is_text(end) else partial(number_at, CODES[end]) if end in CODES else _there
    else:
        moves, owner = _moves(kind, steps[:every])
        moves += _moves(owner, ((steps[every][0], None),))[0]
        field, rest = fields(owner)[steps[every][0]], steps[every + 1 :]
        item = _taker(message_type(field.kind) if field.is_message else None, rest, end)
        take = partial(_items, field, item)

    def read(data: bytes, at: int) -> Any:
        for move in moves:
            at = move(data, at)
        return take(data, at)

    return read


def _moves(kind: Any, steps: Steps) -> tuple[list[Move], Any]:
    """The moves that lead to the start of a field, and the field's class if it is a message."""
    moves: list[Move] = []
    for name, index in steps:
        members = fields(kind)
        moves += _skips([*members.values()][: [*members].index(name)])
        field = members[name]
        if index is not None:
            moves.append(partial(_enter_array, field, index))
        kind = message_type(field.kind) if field.is_message else None
    return moves, kind


def _items(field: Field, take: Take, data: bytes, at: int) -> list[Any]:
    count, at = _count(field, data, at)
    if count > len(data):
        raise IndexError(count)
    if count and field.kind in CODES:
        code = CODES[field.kind]
        layout = f"{'><'[data[1] & 1]}{count}{code}"
        return list(struct.unpack_from(layout, data, aligned(at, struct.calcsize(code))))
    found = []
    for _ in range(count):
        with suppress(AbsentError):
            item = take(data, at)
            found += item if isinstance(item, list) else [item]
        at = _skip_items(field.kind, 1, data, at)
    return found


def _there(data: bytes, at: int) -> bool:
    return True


def _skips(members: Sequence[Field]) -> list[Move]:
    """The moves that skip these fields. Consecutive numbers are skipped in one move."""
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
    """One move over consecutive numbers. Their padding depends only on the start, modulo 8."""
    lengths = []
    for start in range(8):
        at = start
        for size, count in run:
            at = aligned(at, size) + size * count
        lengths.append(at - start)
    return lambda _, at: at + lengths[at & 7]


def _skip_text(kind: str) -> Move:
    if not kind.startswith("string"):
        return lambda data, _: len(data)  # Middlewares differ in the width of a wstring.
    return lambda data, at: aligned(at, 4) + 4 + number_at("I", data, at)


def _skip_array(field: Field, data: bytes, at: int) -> int:
    count, at = _count(field, data, at)
    return _skip_items(field.kind, count, data, at)


def _enter_array(field: Field, index: int, data: bytes, at: int) -> int:
    count, at = _count(field, data, at)
    if index >= count:
        raise AbsentError(index)
    return _skip_items(field.kind, index, data, at)


def _skip_items(kind: str, count: int, data: bytes, at: int) -> int:
    if count > len(data):
        raise IndexError(count)
    if kind in CODES and count:
        size = struct.calcsize(CODES[kind])
        return aligned(at, size) + size * count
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
    return number_at("I", data, at), aligned(at, 4) + 4


def _fixed_count(field: Field) -> int | None:
    size = field.array[1:-1] if field.array else "1"
    return int(size) if size.isdigit() else None


def aligned(at: int, size: int) -> int:
    return at + (PREAMBLE - at) % size


def number_at(code: str, data: bytes, at: int) -> Any:
    layout = _layouts(code)[data[1] & 1]
    return layout.unpack_from(data, aligned(at, layout.size))[0]


def text_at(data: bytes, at: int) -> tuple[bytes, int]:
    """A string's bytes, and where it ends."""
    at += -at % 4
    if (end := at + 4 + SIZES[data[1] & 1].unpack_from(data, at)[0]) > len(data):
        raise IndexError(end)
    return data[at + 4 : end - 1], end


def layout_for(code: str, data: bytes) -> struct.Struct:
    """The `Struct` for `code` in the message's byte order, which its second byte gives."""
    return _layouts(code)[data[1] & 1]


def _text(data: bytes, at: int) -> str:
    return text_at(data, at)[0].decode()


@cache
def _layouts(code: str) -> tuple[struct.Struct, struct.Struct]:
    return struct.Struct(f">{code}"), struct.Struct(f"<{code}")
