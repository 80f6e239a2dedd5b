"""Reading messages as raw bytes, which is far quicker than deserializing them."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message

# CDR has four bytes of preamble, of which the second says whether the rest is little-endian.
HEADER = (struct.Struct(">iII"), struct.Struct("<iII"))  # seconds, nanoseconds, size of frame_id
STAMP = slice(4, 12)
FRAME_ID = 16  # where its text starts


def stamp_of(data: bytes) -> tuple[int, ...]:
    """The seconds and nanoseconds of a message that starts with a header."""
    return HEADER[data[1] & 1].unpack_from(data, 4)[:2]


def frame_of(data: bytes) -> str:
    size = HEADER[data[1] & 1].unpack_from(data, 4)[2]
    return data[FRAME_ID : FRAME_ID + size].rstrip(b"\0").decode(errors="replace")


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
