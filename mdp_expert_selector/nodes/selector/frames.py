"""Where one TF frame is in another, by the latest transform of each link between them.

It reads TF's messages as bytes. tf2_ros would turn every joint of the robot into Python objects,
in the thread that forwards commands.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

Vector = tuple[float, float, float]
MAX_FRAMES = 10_000  # a detector may name a new frame for each thing that it sees


class Link(NamedTuple):
    parent: bytes
    pose: tuple[float, ...]
    """A translation and a quaternion: x, y, z, x, y, z, w."""
    heard: float | None
    """None if it is static."""


class Frames:
    """A link that is not static is lost after `timeout` seconds, unless that is 0."""

    def __init__(self, frame: str, fixed_frame: str, timeout: float) -> None:
        self._frame, self._fixed = frame.lstrip("/").encode(), fixed_frame.lstrip("/").encode()
        self._timeout = timeout or math.inf
        self._links: dict[bytes, Link] = {}
        self._needed = {self._frame, self._fixed}

    def take(self, message: bytes, now: float | None) -> bool:
        """Says whether the position may have changed."""
        matters = False
        with suppress(struct.error, IndexError):
            for parent, child, pose in _transforms(message):
                if len(self._links) >= MAX_FRAMES and child not in self._links:
                    self._links = {n: k for n, k in self._links.items() if n in self._needed}
                self._links[child] = Link(parent, pose, now)
                matters |= child in self._needed
        return matters

    def names(self) -> list[str]:
        names = {*self._links, *(link.parent for link in self._links.values())}
        return sorted(name.decode(errors="replace") for name in names)

    def position(self, now: float) -> tuple[float, float] | None:
        up, down = self._ancestry(self._frame), self._ancestry(self._fixed)
        self._needed = {*up, *down}
        shared = next((name for name in up if name in down), None)
        if shared is None:
            return None
        up, down = up[: up.index(shared)], down[: down.index(shared)]
        heard = [self._links[name].heard for name in (*up, *down)]
        if any(when is not None and now - when > self._timeout for when in heard):
            return None
        point = (0.0, 0.0, 0.0)
        for name in up:
            x, y, z, *rotation = self._links[name].pose
            a, b, c = _rotated(point, *rotation)
            point = (a + x, b + y, c + z)
        for name in reversed(down):
            x, y, z, i, j, k, w = self._links[name].pose
            point = _rotated((point[0] - x, point[1] - y, point[2] - z), -i, -j, -k, w)
        return point[:2]

    def _ancestry(self, frame: bytes) -> list[bytes]:
        line = [frame]
        while (link := self._links.get(line[-1])) and link.parent not in line:
            line.append(link.parent)
        return line


def _rotated(vector: Vector, i: float, j: float, k: float, w: float) -> Vector:
    """v + 2w(q × v) + 2q × (q × v), for a unit quaternion (q, w)."""
    x, y, z = vector
    a, b, c = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return x + w * a + j * c - k * b, y + w * b + k * a - i * c, z + w * c + i * b - j * a


def _transforms(message: bytes) -> Iterator[tuple[bytes, bytes, tuple[float, ...]]]:
    """A TFMessage in CDR, where each number is aligned to its size, counting from byte 4."""
    order, body = "<" if message[1] & 1 else ">", message[4:]
    (count,), at = struct.unpack_from(f"{order}I", body), 4
    for _ in range(count):
        at += 8  # its stamp
        names = []
        for _ in range(2):
            at += -at % 4
            (size,) = struct.unpack_from(f"{order}I", body, at)
            names.append(body[at + 4 : at + 3 + size].lstrip(b"/"))
            at += 4 + size
        at += -at % 8
        yield names[0], names[1], struct.unpack_from(f"{order}7d", body, at)
        at += 56
