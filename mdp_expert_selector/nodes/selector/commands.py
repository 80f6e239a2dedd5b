"""Suggestions as raw bytes: checking them, converting between the two twists, and the stop."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Any

from mdp_expert_selector.control.output import Command
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.files.typed import parse_yaml
from mdp_expert_selector.nodes.common.cdr import PREAMBLE, aligned, text_at
from mdp_expert_selector.nodes.common.messages import build, is_finite, message_type
from mdp_expert_selector.nodes.common.serialized import STAMP, age_of, read_or_none
from mdp_expert_selector.nodes.selector.stop import FieldAddress, StopPattern
from mdp_expert_selector.record.events import Cause
from mdp_expert_selector.validation.declarations import TWIST_STAMPED, TWISTS

Translate = Callable[[bytes], "Command | Cause"]
"""What to forward for a suggestion, or why it is refused."""

LITTLE_ENDIAN = b"\0\1\0\0"
HEADER_WITHOUT_FRAME = struct.Struct("<iII4x")  # a stamp, and an empty string with its padding
VELOCITIES = (struct.Struct(">6d"), struct.Struct("<6d"))
AXES: list[FieldAddress] = [(part, axis) for part in ("linear", "angular") for axis in "xyz"]
CREEP = 1e-3  # m/s or rad/s; a controller that holds a pose never sends exactly zero


def velocities_start(twist: bytes, is_stamped: bool) -> int:
    return aligned(text_at(twist, STAMP.stop)[1], 8) if is_stamped else PREAMBLE


def translator(
    source: str,
    output: str,
    timeout: float,
    now: Callable[[], float],
    stop: Any = None,
    typed: str = "",
) -> Translate:
    """How to turn one source's messages into the output. Equal types pass byte for byte.

    Args:
        stop: The output's stop message, if it has one.
        typed: The text of `action.stop`. Only the fields that it names decide what is a stop.
    """
    kind = message_type(source)
    is_stamped = source == TWIST_STAMPED
    pattern = None if stop is None else StopPattern(stop, typed)
    named = pattern.values if pattern and typed and source in TWISTS else {}
    wanted = {AXES.index(place[-2:]): value for place, value in named.items()}

    def check_any(data: bytes) -> Command | Cause:
        if (message := read_or_none(data, kind)) is None:
            return Cause.UNREADABLE
        if not (is_finite(message) or (pattern and pattern.allows(message))):
            return Cause.NOT_FINITE
        return data, pattern is not None and pattern.matches(message)

    def check_twist(data: bytes) -> Command | Cause:
        try:
            twist = VELOCITIES[data[1] & 1].unpack_from(data, velocities_start(data, is_stamped))
        except (struct.error, IndexError):
            return Cause.UNREADABLE
        size = math.hypot(*twist)
        if not math.isfinite(size):
            return Cause.NOT_FINITE
        if wanted:
            size = math.hypot(*[twist[axis] - value for axis, value in wanted.items()])
        if source == output:
            return data, size < CREEP
        header = b""
        if not is_stamped:
            header = HEADER_WITHOUT_FRAME.pack(*divmod(int(now() * 1e9), 10**9), 1)
        elif age_of(data, now()) > timeout:  # Without its stamp the base could not tell.
            return Cause.OLD_STAMP
        return LITTLE_ENDIAN + header + VELOCITIES[1].pack(*twist), size < CREEP

    return check_twist if source in TWISTS else check_any


def stop_message(output: str, typed: str) -> Any:
    """The message that stops the robot, or None if the user wants none sent."""
    if typed.lower() == "none":
        return None
    if not typed and output not in TWISTS:
        raise InputError(
            f"action.stop is needed, because a zero {output} may be a position. Give the message "
            "that stops the robot, such as '{data: 0.0}', or none"
        )
    with located("action.stop"):
        return build(message_type(output), parse_yaml(typed), allows_nan=output not in TWISTS)
