"""Where one TF frame is in another, by the latest transform of each link between them.

It reads TF's messages as bytes. tf2_ros would turn every joint of the robot into Python objects,
in the thread that forwards commands.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mdp_expert_selector.control.trust import Agreement, Rhythm
from mdp_expert_selector.nodes.common.cdr import PREAMBLE, aligned, layout_for, number_at, text_at
from mdp_expert_selector.nodes.common.serialized import stamp_of

Vector = tuple[float, float, float]
MAX_FRAMES = 10_000  # a detector may name a new frame for each thing that it sees
UNIT = 0.01  # tf2's tolerance for the squared length of a quaternion
APART = 0.25  # metres; two sources of a transform that differ by less are not told apart
OTHER_CLOCK = 2.0  # seconds for which only older stamps come, if their clock has been set back


@dataclass(slots=True)
class Link:
    parent: bytes
    pose: tuple[float, ...]
    """A translation and a quaternion: x, y, z, x, y, z, w."""
    stamp: tuple[int, ...]
    heard: float | None
    """When the transform last arrived, or None if it is static."""
    older_since: float = math.inf
    rhythm: Rhythm = field(default_factory=lambda: Rhythm(steady_seconds=0.0))
    """Transforms are a stream by convention, so a few in a row are enough to show that."""
    agreement: Agreement = field(default_factory=lambda: Agreement(_are_alike))


class Frames:
    """A link that is not static is lost after `timeout` seconds or, if that is 0, by its rhythm."""

    def __init__(self, frame: str, fixed_frame: str, timeout: float) -> None:
        self.due = math.inf
        """When the position may become unknown or known, if nothing more is heard."""
        self._frame, self._fixed = frame.lstrip("/").encode(), fixed_frame.lstrip("/").encode()
        self._timeout = timeout
        self._links: dict[bytes, Link] = {}
        self._needed = {self._frame, self._fixed}
        self._used: list[bytes] = []
        self._ignored: set[bytes] = set()
        self._static: set[bytes] = set()

    def take(self, message: bytes, now: float | None) -> bool:
        """Read a TFMessage, skipping what tf2 would. Returns whether the position may differ."""
        matters = False
        with suppress(struct.error, IndexError):
            for parent, child, stamp, pose in _transforms(message):
                is_unit = abs(math.hypot(*pose[3:]) ** 2 - 1) < UNIT
                if parent and child and parent != child and is_unit and math.isfinite(sum(pose)):
                    self._ignored.discard(child)
                    self._update(child, parent, pose, stamp, now)
                    matters |= child in self._needed
                elif child in self._needed:
                    self._ignored.add(child)
        return matters

    def lose(self, is_static: bool) -> None:
        """The static or dynamic publishers have gone. Static links stay valid, as in tf2."""
        if is_static:
            self._static.clear()
        else:
            self._links = {name: link for name, link in self._links.items() if link.heard is None}

    def faults(self, now: float) -> list[str]:
        """Why the position is unknown, and the cures."""
        texts = []
        for child in sorted(self._needed):
            link, name = self._links.get(child), child.decode(errors="replace")
            static = link and link.heard is not None and child in self._static
            if link and (now < link.agreement.disputed_until or static):
                texts.append(f"the transform to {name} has two sources. Turn one of them off")
            elif link and child in self._used and now >= self._lost_at(link):
                texts.append(f"the transform to {name} has fallen silent. Restart its node")
            elif not link and child in self._ignored:
                why = (
                    "NaN, no other frame as its parent, or a quaternion that is not of unit length"
                )
                texts.append(f"the transform to {name} has {why}. Correct its node")
        return texts

    def names(self) -> list[str]:
        names = {*self._links, *(link.parent for link in self._links.values())}
        return sorted(name.decode(errors="replace") for name in names)

    def position(self, now: float) -> tuple[float, float] | None:
        up, down = self._ancestry(self._frame), self._ancestry(self._fixed)
        self._needed, self._used, self.due = {*up, *down}, [], math.inf
        shared = next((name for name in up if name in down), None)
        if shared is None:
            return None
        up, down = up[: up.index(shared)], down[: down.index(shared)]
        self._used = [*up, *down]
        links = [self._links[name] for name in self._needed if name in self._links]
        lost_at = min([self._lost_at(self._links[name]) for name in self._used], default=math.inf)
        agreed_at = max([link.agreement.disputed_until for link in links], default=-math.inf)
        if not agreed_at <= now < lost_at:
            self.due = agreed_at if now < agreed_at else math.inf
            return None
        self.due = lost_at
        point = (0.0, 0.0, 0.0)
        for name in up:
            x, y, z, *rotation = self._links[name].pose
            a, b, c = _rotated(point, *rotation)
            point = (a + x, b + y, c + z)
        for name in reversed(down):
            x, y, z, i, j, k, w = self._links[name].pose
            point = _rotated((point[0] - x, point[1] - y, point[2] - z), -i, -j, -k, w)
        return point[:2]

    def _update(
        self,
        child: bytes,
        parent: bytes,
        pose: tuple[float, ...],
        stamp: tuple[int, ...],
        now: float | None,
    ) -> None:
        if (link := self._links.get(child)) is None:
            if len(self._links) >= MAX_FRAMES:
                self._links = {n: k for n, k in self._links.items() if n in self._needed}
            link = self._links[child] = Link(parent, pose, stamp, now)
        if now is None and len(self._static) < MAX_FRAMES:
            self._static.add(child)
        if now is not None and child in self._needed:
            link.agreement.heard((parent, pose), now, publishers=2)
        if now is not None and link.heard is not None and stamp < link.stamp:
            link.older_since = min(link.older_since, now)
            if now < link.older_since + OTHER_CLOCK:
                return
        link.parent, link.pose, link.stamp, link.heard = parent, pose, stamp, now
        link.older_since = math.inf
        if now is not None and child in self._needed:
            link.rhythm.heard(now, is_beat=True)

    def _lost_at(self, link: Link) -> float:
        if link.heard is None:
            return math.inf
        return link.heard + (self._timeout or link.rhythm.patience)

    def _ancestry(self, frame: bytes) -> list[bytes]:
        line = [frame]
        while (link := self._links.get(line[-1])) and link.parent not in line:
            line.append(link.parent)
        return line


def _are_alike(one: tuple[bytes, Any], other: tuple[bytes, Any]) -> bool:
    """Whether two parents and poses put the child in much the same place, and the same way."""
    (parent, pose), (other_parent, other_pose) = one, other
    if pose == other_pose or parent != other_parent:
        return parent == other_parent
    turn = abs(sum([a * b for a, b in zip(pose[3:], other_pose[3:], strict=True)]))
    return math.dist(pose[:3], other_pose[:3]) < APART and turn > math.cos(APART / 2)


def _rotated(vector: Vector, i: float, j: float, k: float, w: float) -> Vector:
    """v + 2w(q × v) + 2q × (q × v), for a unit quaternion (q, w)."""
    x, y, z = vector
    a, b, c = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return x + w * a + j * c - k * b, y + w * b + k * a - i * c, z + w * c + i * b - j * a


def _transforms(
    message: bytes,
) -> Iterator[tuple[bytes, bytes, tuple[int, ...], tuple[float, ...]]]:
    """The parent, child, stamp and pose of each transform in a serialized TFMessage."""
    pose, at = layout_for("7d", message), PREAMBLE + 4
    for _ in range(number_at("I", message, PREAMBLE)):
        stamp = stamp_of(message, at)
        parent, at = text_at(message, at + 8)
        child, at = text_at(message, at)
        at = aligned(at, 8)
        yield parent.lstrip(b"/"), child.lstrip(b"/"), stamp, pose.unpack_from(message, at)
        at += pose.size
