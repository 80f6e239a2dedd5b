"""The geometry of the report's charts. Each has a bounded number of points, however long the run.

Coordinates run from 0 to 1000 across and 0 to 100 down; the page stretches them to fit.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdp_expert_selector.analysis.columns import Moment
from mdp_expert_selector.analysis.timeline import Mark, Timeline
from mdp_expert_selector.probability import Array
from mdp_expert_selector.stored import Json

WIDTH, HEIGHT = 1000, 100


class Charts:
    """Across is time on a robot, and steps in lockstep or by episodes, where time means little."""

    def __init__(self, timeline: Timeline, points: int) -> None:
        self._timeline = timeline
        self._points = max(10, min(400, points // len(timeline.experts)))
        self._by_time = not (timeline.header.lockstep or timeline.header.episodic)
        self.end = self._along(timeline.end) or 1
        self.unit = "seconds" if self._by_time else "steps"
        if timeline.header.episodic:
            self.unit = "episodes"

    def x(self, at: Moment) -> float:
        return round(WIDTH * self._along(at) / self.end, 1)

    def lanes(self) -> dict[str, str]:
        """For each expert, a path whose height is its share of the driving at each moment."""
        timeline = self._timeline
        starts, owners = timeline.blocks.turns()
        bounds = np.append(starts, len(timeline.rewards))
        columns = max(1, min(self._points, len(timeline.rewards) // (2 if self._by_time else 1)))
        cuts = self._cuts(columns)
        lanes = {}
        for place, name in enumerate(timeline.experts):
            driven = np.append(0, np.cumsum(np.diff(bounds) * (owners == place)))
            share = np.diff(np.interp(cuts, bounds, driven)) / np.diff(cuts).clip(1)
            tops = np.where(share > 0, HEIGHT * (1 - share.clip(0.15)), HEIGHT).round()
            edges = np.flatnonzero(np.diff(tops, prepend=HEIGHT))
            steps = "".join(f"H{WIDTH * i / columns:.1f}V{tops[i]:.0f}" for i in edges)
            lanes[name] = f"M0 {HEIGHT}{steps}H{WIDTH}V{HEIGHT}Z"
        return lanes

    def reward(self) -> Json:
        rewards = np.asarray(self._timeline.rewards)
        columns = max(1, min(200, len(rewards)))
        pieces = np.split(rewards, self._cuts(columns)[1:-1])
        means = np.array([piece.mean() if len(piece) else np.nan for piece in pieces])
        low, high = _range(means)
        xs = WIDTH * (np.arange(columns) + 0.5) / columns
        return {"low": low, "high": high, "path": _line(xs, means, low, high)}

    def estimates(self) -> Json:
        history = self._timeline.estimates.items()
        history = history[::-1][:: -(-len(history) // self._points)][::-1]
        xs, unknown = [self.x(at) for at, _ in history], (np.nan, np.nan)
        series = {
            name: np.array([all_.get(name) or unknown for _, all_ in history])
            for name in self._timeline.experts
        }
        low, high = _range(np.concatenate(list(series.values())).ravel())
        lines = {
            name: [_line(xs, column, low, high) for column in values.T]
            for name, values in series.items()
        }
        return {"low": low, "high": high, "lines": lines}

    def marks(self) -> list[tuple[float, Mark]]:
        """At most one mark of a kind at each place."""
        plain = ("start", "shutdown", "unlock", "learning", "goal")
        marks = (mark for mark in self._timeline.marks if mark.what not in plain)
        spaced = {(self.x(mark.at) // 10, mark.what): mark for mark in marks}
        return [(self.x(mark.at), mark) for mark in spaced.values()]

    def locks(self) -> list[tuple[float, float]]:
        """The stretches under a lock, as start and width."""
        locked = np.zeros(WIDTH + 1, dtype=bool)
        since: dict[str, int] = {}
        for mark in self._timeline.marks:
            x = int(self.x(mark.at))
            if mark.what == "lock":
                since.setdefault(mark.about, x)
            elif mark.what == "unlock":
                locked[since.pop(mark.about, 0) : x + 1] = True
            elif mark.what == "restart":
                locked[min(since.values(), default=x) : x] = True
                since.clear()
        locked[min(since.values(), default=WIDTH + 1) :] = True
        edges = np.flatnonzero(np.diff(locked, prepend=False, append=False))
        return [(start, stop - start) for start, stop in edges.reshape(-1, 2).tolist()]

    def _along(self, at: Moment) -> float:
        return at.seconds if self._by_time else at.step

    def _cuts(self, columns: int) -> Array:
        """The steps at the edges of so many columns of equal width."""
        edges = np.linspace(0, self.end, columns + 1)
        steps = self._timeline.steps_at(edges) if self._by_time else edges
        cuts: Array = np.r_[0, steps[1:-1].round(), len(self._timeline.rewards)].astype(int)
        return cuts


def _range(values: Array) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return (low, high) if high > low else (low - 1 - abs(low), high + 1 + abs(high))


def _line(xs: Sequence[float] | Any, values: Array, low: float, high: float) -> str:
    """A path that lifts the pen over NaN."""
    parts, drawing = [], False
    for x, y in zip(xs, HEIGHT * (high - values) / (high - low), strict=True):
        if not np.isnan(y):
            parts.append(f"L{x:.0f} {y:.1f}" if drawing else f"M{x:.0f} {y:.1f}h0")
        drawing = not np.isnan(y)
    return "".join(parts)
