"""Suggestions as raw bytes: checking them, converting between the two twists, and the stop."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Callable, Mapping
from typing import Any

from rclpy.serialization import deserialize_message

from mdp_expert_selector.control.parameters import TWIST, TWIST_STAMPED
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.messages import build, has_header, is_finite, message_type
from mdp_expert_selector.user_files import parse_yaml

Translate = Callable[[bytes], "bytes | None"]
"""The bytes to forward for a suggestion, or None if it is unusable."""

# CDR has four bytes of preamble, of which the second says whether the rest is little-endian.
PREAMBLE = b"\0\1\0\0"
VELOCITIES = (struct.Struct(">6d"), struct.Struct("<6d"))
HEADER = (struct.Struct(">iII"), struct.Struct("<iII"))  # seconds, nanoseconds, size of frame_id


def stamp_of(data: bytes) -> tuple[int, ...]:
    """The seconds and nanoseconds of a serialized message that starts with a header."""
    return HEADER[data[1] & 1].unpack_from(data, 4)[:2]


def body_reader(kind: Any) -> Callable[[bytes], Any]:
    """Deserializes all but the stamp. In a finite world few bodies differ, so they are cached."""
    read = functools.lru_cache(maxsize=64)(lambda data: deserialize_message(data, kind))
    return lambda data: read(data[:4] + bytes(8) + data[12:])


def translator(source: str, output: str, timeout: float, now: Callable[[], float]) -> Translate:
    """How to turn one expert's suggestions into the output. Equal types pass byte for byte."""
    kind = message_type(source)
    is_stamped = source == TWIST_STAMPED

    def check_any(data: bytes) -> bytes | None:
        try:
            return data if is_finite(deserialize_message(data, kind)) else None
        except (RuntimeError, UnicodeError):
            return None

    def check_twist(data: bytes) -> bytes | None:
        return data if _velocities(data, is_stamped) else None

    def add_stamp(data: bytes) -> bytes | None:
        if not (velocities := _velocities(data, is_stamped)):
            return None
        header = HEADER[1].pack(*divmod(int(now() * 1e9), 10**9), 1) + bytes(4)
        return PREAMBLE + header + VELOCITIES[1].pack(*velocities)

    def drop_stamp(data: bytes) -> bytes | None:
        if not (velocities := _velocities(data, is_stamped)):
            return None
        seconds, nanoseconds = stamp_of(data)
        # Without its stamp the base could not tell that it is old. Zero means "not stamped".
        if (seconds or nanoseconds) and now() - seconds - nanoseconds / 1e9 > timeout:
            return None
        return PREAMBLE + VELOCITIES[1].pack(*velocities)

    if source == output:
        return check_twist if source in (TWIST, TWIST_STAMPED) else check_any
    return drop_stamp if is_stamped else add_stamp


def stop_maker(parameters: Mapping[str, Any], stamp: Callable[[], Any]) -> Callable[[], Any] | None:
    """A function that returns the stop, freshly stamped; None if the user wants no stop."""
    output, typed = parameters["action.type"], parameters["action.stop"]
    if typed.lower() == "none":
        return None
    if not typed and output not in (TWIST, TWIST_STAMPED):
        raise InputError(
            f"action.stop is needed, because a zero {output} may be a position. Give the message "
            "that stops the robot, such as '{data: 0.0}', or none"
        )
    with located("action.stop"):
        message = build(message_type(output), parse_yaml(typed))

    def stop() -> Any:
        if has_header(type(message)):
            message.header.stamp = stamp()
        return message

    return stop


def _velocities(data: bytes, is_stamped: bool) -> tuple[float, ...] | None:
    """A twist's six numbers, if they are finite. This is far quicker than deserializing."""
    try:
        order, start = data[1] & 1, 4
        if is_stamped:
            start += (12 + HEADER[order].unpack_from(data, 4)[2] + 7) // 8 * 8
        velocities = VELOCITIES[order].unpack_from(data, start)
    except (struct.error, IndexError):
        return None
    return velocities if math.isfinite(sum(velocities)) else None
