"""The header of a serialized message, and deserializing the rest only where that is needed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message

from mdp_expert_selector.nodes.common.cdr import PREAMBLE, layout_for, text_at

STAMP = slice(PREAMBLE, PREAMBLE + 8)  # A header's frame_id follows it.


def stamp_of(data: bytes, at: int = PREAMBLE) -> tuple[int, ...]:
    """The seconds and nanoseconds of a header, with which most messages start."""
    return layout_for("iI", data).unpack_from(data, at)


def frame_of(data: bytes) -> str:
    return text_at(data, STAMP.stop)[0].decode(errors="replace")


def with_stamp_of(source: bytes, data: bytes) -> bytes:
    """A message with the stamp of another. Both start with a header."""
    stamp = source[STAMP]
    if (source[1] ^ data[1]) & 1:  # They differ in byte order.
        stamp = stamp[3::-1] + stamp[:3:-1]
    return data[: STAMP.start] + stamp + data[STAMP.stop :]


def age_of(data: bytes, now: float) -> float:
    """Seconds since its stamp. A stamp of zero means "not stamped", and is never old."""
    seconds, nanoseconds = stamp_of(data)
    return now - seconds - nanoseconds / 1e9 if seconds or nanoseconds else 0.0


def read_or_none(data: bytes, kind: Any) -> Any:
    try:
        return deserialize_message(data, kind)
    except (RuntimeError, UnicodeError):
        return None


def body_reader(kind: Any, convert: Callable[[Any], Any] = lambda m: m) -> Callable[[bytes], Any]:
    """Reads all but the stamp. In a finite world few bodies differ, so they are cached."""

    @functools.lru_cache(maxsize=64)
    def read(preamble: bytes, body: bytes) -> Any:
        return convert(deserialize_message(preamble + bytes(8) + body, kind))

    return lambda data: read(data[: STAMP.start], data[STAMP.stop :])
