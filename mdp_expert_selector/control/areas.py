"""Named polygons on the floor, as a label for a position."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from types import MappingProxyType

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record.legend import ELSEWHERE, spelling

MOST_CORNERS = 500
USUAL_CELL = 2.0  # metres; borders have the hysteresis of a cell this size, or less if narrow


class Polygon:
    """Points are complex numbers, x + iy."""

    def __init__(self, numbers: Sequence[float]) -> None:
        if len(numbers) % 2 or not 6 <= len(numbers) <= 2 * MOST_CORNERS:
            raise InputError(
                f"give 3 to {MOST_CORNERS} corners as x, y, x, y and so on, as in "
                f"[0.0, 0.0, 4.0, 0.0, 4.0, 2.0]. It has {len(numbers)} numbers"
            )
        xs, ys = numbers[::2], numbers[1::2]
        corners = list(map(complex, xs, ys))
        pairs = zip(corners, [*corners[1:], corners[0]], strict=True)
        self._edges = [(a, b) for a, b in pairs if a != b]
        self.box = (min(xs), max(xs), min(ys), max(ys))
        for (a, b), (c, d) in combinations(self._edges, 2):
            if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
                raise InputError(
                    f"the edge from ({a.real:.12g}, {a.imag:.12g}) crosses another. "
                    "List the corners in their order around the area"
                )
        area = abs(sum([_side(corners[0], a, b) for a, b in self._edges])) / 2
        perimeter = sum([abs(b - a) for a, b in self._edges])
        if area <= 1e-9 * perimeter**2:
            raise InputError("its corners lie on one line, so it holds nothing")
        self.width = 4 * area / perimeter
        """A typical width of the polygon. For a square it is the length of a side."""

    def holds(self, point: complex) -> bool:
        """Whether the point is inside, by ray casting. As for a cell, lower borders are inside."""
        crossed = [
            (_side(a, b, point) > 0) == (b.imag > a.imag) and _side(a, b, point) != 0
            for a, b in self._edges
            if (a.imag > point.imag) != (b.imag > point.imag)
        ]
        return sum(crossed) % 2 == 1

    def distance_to_border(self, point: complex) -> float:
        return min(self._distances(point))

    def _distances(self, point: complex) -> Iterator[float]:
        for a, b in self._edges:
            along = min(max(((point - a) / (b - a)).real, 0.0), 1.0)
            yield abs(a + along * (b - a) - point)


class Areas:
    """The label is that of the first listed area that holds the position.

    Args:
        margin: The part of a cell by which a position must be past a border to have crossed it.
        leap: The part of a cell from which a move between two readings is no jitter.
        bans: By expert, the labels that it is kept out of. A new ban begins without a margin.
    """

    def __init__(
        self,
        corners: Mapping[str, Sequence[float]],
        margin: float,
        leap: float,
        bans: Mapping[str, Collection[str]] = MappingProxyType({}),
    ) -> None:
        self._polygons = {name: Polygon(numbers) for name, numbers in corners.items()}
        self._boxes = [(*each.box, name) for name, each in self._polygons.items()]
        self._rank = {name: rank for rank, name in enumerate([*corners, ELSEWHERE])}
        self._margin, self._leap = margin, leap * USUAL_CELL
        self._keeps_out = {
            name: {e for e, labels in bans.items() if spelling(name) in map(spelling, labels)}
            for name in self._rank
        }
        self._last = complex(math.inf)

    def label(self, x: float, y: float, before: str | None) -> str:
        point, last, found = complex(x, y), self._last, ELSEWHERE
        self._last = point
        for left, right, bottom, top, name in self._boxes:
            if left <= x <= right and bottom <= y <= top and self._polygons[name].holds(point):
                found = name
                break
        if before in (None, found) or abs(point - last) >= self._leap:
            return found
        assert before is not None
        if self._keeps_out[found] - self._keeps_out[before]:
            return found
        has_left = before != ELSEWHERE and not self._polygons[before].holds(point)
        has_entered = self._rank[found] < self._rank[before]
        is_clear = (has_left and self._is_far(before, point)) or (
            has_entered and self._is_far(found, point)
        )
        return found if is_clear else before

    def _is_far(self, name: str, point: complex) -> bool:
        polygon = self._polygons[name]
        return polygon.distance_to_border(point) >= self._margin * min(USUAL_CELL, polygon.width)


def _side(a: complex, b: complex, point: complex) -> float:
    """Positive if the point lies to the left of the line from a to b."""
    return ((b - a).conjugate() * (point - a)).imag
