"""Suggestions as raw bytes: checking them, converting between the two twists, and the stop."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message

from mdp_expert_selector.declarations import TWIST, TWIST_STAMPED
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.common.messages import build, is_finite, message_type
from mdp_expert_selector.nodes.common.serialized import HEADER, age_of
from mdp_expert_selector.record.events import Cause
from mdp_expert_selector.user_files import parse_yaml

Translate = Callable[[bytes], "bytes | Cause"]
"""The bytes to forward for a suggestion, or why it is refused."""

LITTLE_ENDIAN = b"\0\1\0\0"
VELOCITIES = (struct.Struct(">6d"), struct.Struct("<6d"))


def translator(source: str, output: str, timeout: float, now: Callable[[], float]) -> Translate:
    """How to turn one expert's suggestions into the output. Equal types pass byte for byte."""
    kind = message_type(source)
    is_stamped = source == TWIST_STAMPED

    def check_any(data: bytes) -> bytes | Cause:
        try:
            return data if is_finite(deserialize_message(data, kind)) else Cause.NOT_FINITE
        except (RuntimeError, UnicodeError):
            return Cause.UNREADABLE

    def check_twist(data: bytes) -> bytes | Cause:
        try:
            order, start = data[1] & 1, 4
            if is_stamped:
                start += (12 + HEADER[order].unpack_from(data, 4)[2] + 7) // 8 * 8
            velocities = VELOCITIES[order].unpack_from(data, start)
        except (struct.error, IndexError):
            return Cause.UNREADABLE
        if not math.isfinite(sum(velocities)):
            return Cause.NOT_FINITE
        return data if source == output else convert(data, VELOCITIES[1].pack(*velocities))

    def convert(data: bytes, velocities: bytes) -> bytes | Cause:
        if not is_stamped:
            header = HEADER[1].pack(*divmod(int(now() * 1e9), 10**9), 1) + bytes(4)
            return LITTLE_ENDIAN + header + velocities
        # Without its stamp the base could not tell that it is old.
        return Cause.OLD_STAMP if age_of(data, now()) > timeout else LITTLE_ENDIAN + velocities

    return check_twist if source in (TWIST, TWIST_STAMPED) else check_any


def stop_message(output: str, typed: str) -> Any:
    """The message that stops the robot, or None if the user wants none sent."""
    if typed.lower() == "none":
        return None
    if not typed and output not in (TWIST, TWIST_STAMPED):
        raise InputError(
            f"action.stop is needed, because a zero {output} may be a position. Give the message "
            "that stops the robot, such as '{data: 0.0}', or none"
        )
    with located("action.stop"):
        return build(message_type(output), parse_yaml(typed))
