"""`~/map`: each cell and area in the colour of its best expert, as markers for RViz.

A map may have thousands of cells, and no command must wait for it. So it is drawn a millisecond at
a time, and a large one is sent in several messages, called sheets.
"""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.record.legend import Cell, Legend
from mdp_expert_selector.record.palette import COLOURS, SURE_SIZE, UNSURE_SIZE, badges
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.strategy import Verdict

SLICE = 0.001  # seconds of work at a time
PAUSE = 0.5  # seconds between two drawings
SHEET = 400  # cells in a message
QUEUE = 100
THICKNESS, TEXT_SIZE = 0.02, 0.4  # of a cell
LINE, NOT_MET = 0.08, "#9ca3af"  # metres; and the colour of an area that nothing is known of
LEGEND, AREAS = "legend", "areas"


class MapTopic:
    """`frame_of` gives the frame in which a feature's position is measured."""

    def __init__(
        self,
        node: BaseNode,
        selector: Selector,
        frame_of: Callable[[str], str],
    ) -> None:
        self._selector, self._frame_of = selector, frame_of
        self._node = node
        self._colours = {n: _colour(badge.colour) for n, badge in badges(selector.experts).items()}
        self._publisher = node.advertise(MarkerArray, "~/map", QUEUE, latched=True)
        self._drawing: Iterator[bool] = iter(())
        self._next_drawing, self.is_busy = 0.0, False
        self._frame, self._size = "", 1.0
        self._shown: dict[int, set[tuple[str, int]]] = {}
        """By sheet, the markers that a viewer holds."""

    def work(self) -> None:
        now = time.monotonic()
        self.is_busy = now >= self._next_drawing and self._publisher.get_subscription_count() > 0
        if not self.is_busy:
            return
        while time.monotonic() < now + SLICE:
            if not next(self._drawing, False):
                self._drawing, self._next_drawing = self._draw(), now + PAUSE
                return

    def _draw(self) -> Iterator[bool]:
        """Yields after each small job."""
        selector, legend = self._selector, Legend(self._node.values)
        here = legend.anywhere(selector.situation)
        votes: dict[tuple[str, str], Counter[str]] = {key: Counter() for key in legend.areas}
        shown: dict[Cell, tuple[bool, int, Verdict]] = {}
        for situation in selector.situations():  # In this order it answers fastest.
            if allowed := legend.permitted(selector.experts, situation):
                verdict = selector.verdict(situation, available=allowed)
                for key in legend.areas_of(situation):
                    votes[key][verdict.expert] += verdict.steps + 1
                if position := legend.position(situation):
                    feature, cell = position
                    self._frame, self._size = self._frame_of(feature.name), feature.resolution
                    # Prefer the robot's present floor or other label, and then the most driven.
                    ranked = (legend.anywhere(situation) == here, verdict.steps, verdict)
                    shown[cell] = max(ranked, shown.get(cell, ranked))
            yield True
        for number, (key, own) in enumerate(votes.items()):
            best = max(own, key=own.__getitem__, default="")
            self._send_area(number, key, legend.areas[key], best)
            yield True
        cells = sorted(shown)
        for sheet in range(max(len(self._shown), -(-len(cells) // SHEET))):
            markers: dict[tuple[str, bool], Any] = {}
            for cell in cells[sheet * SHEET : (sheet + 1) * SHEET]:
                expert, is_sure, _ = shown[cell][2]
                if (expert, is_sure) not in markers:
                    markers[expert, is_sure] = self._squares(expert, is_sure, sheet)
                markers[expert, is_sure].points.append(self._centre(*cell))
                yield True
            names = self._names(cells[0]) if cells and not sheet else []
            self._send(sheet, [*markers.values(), *names])

    def _send(self, sheet: int, markers: list[Any]) -> None:
        before = self._shown.get(sheet, set())
        self._shown[sheet] = {(marker.ns, marker.id) for marker in markers}
        gone = [Marker(ns=ns, id=n, action=Marker.DELETE) for ns, n in before - self._shown[sheet]]
        for marker in (*markers, *gone):
            marker.header.frame_id = self._frame
        if markers or gone:
            self._publisher.publish(MarkerArray(markers=markers + gone))

    def _send_area(
        self, number: int, key: tuple[str, str], corners: list[tuple[float, float]], best: str
    ) -> None:
        """Publish an area's outline and name. They replace the markers of the last drawing."""
        outline = Marker(ns=AREAS, id=-1 - 2 * number, type=Marker.LINE_STRIP)
        outline.points = [Point(x=x, y=y, z=2 * LINE) for x, y in (*corners, corners[0])]
        name = Marker(ns=AREAS, id=-2 - 2 * number, type=Marker.TEXT_VIEW_FACING)
        name.text = f"{key[1]}:{best}" if best else key[1]
        x, y = map(statistics.fmean, zip(*corners, strict=True))
        name.pose.position = Point(x=x, y=y, z=2 * LINE)
        outline.scale.x, name.scale.z = LINE, TEXT_SIZE
        for marker in (outline, name):
            marker.header.frame_id = self._frame_of(key[0])
            marker.color = self._colours.get(best) or _colour(NOT_MET)
        self._publisher.publish(MarkerArray(markers=[outline, name]))

    def _squares(self, expert: str, is_sure: bool, sheet: int) -> Any:
        marker = Marker(ns=expert, id=2 * sheet + is_sure, type=Marker.CUBE_LIST)
        marker.scale.x = marker.scale.y = self._size * (SURE_SIZE if is_sure else UNSURE_SIZE)
        marker.scale.z, marker.color = self._size * THICKNESS, self._colours[expert]
        return marker

    def _names(self, leftmost: Cell) -> list[Any]:
        """The first few experts in their colours, to the left of the map."""
        markers, (x, y) = [], leftmost
        for row, (name, colour) in enumerate(list(self._colours.items())[: len(COLOURS)]):
            marker = Marker(ns=LEGEND, id=-1 - row, type=Marker.TEXT_VIEW_FACING, text=name)
            marker.pose.position = self._centre(x - 2, y + row * 1.5 * TEXT_SIZE)
            marker.scale.z, marker.color = self._size * TEXT_SIZE, colour
            markers.append(marker)
        return markers

    def _centre(self, x: float, y: float) -> Any:
        return Point(x=(x + 0.5) * self._size, y=(y + 0.5) * self._size, z=THICKNESS * self._size)


def _colour(code: str) -> Any:
    red, green, blue = (part / 255 for part in bytes.fromhex(code[1:]))
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
