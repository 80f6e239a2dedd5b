"""A run over time: who drove, what it earned, and what the strategy believed."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from mdp_expert_selector.analysis.columns import Moment
from mdp_expert_selector.analysis.drawing import literal, new_figure
from mdp_expert_selector.analysis.incidents import STOPPED, TAKEN_OVER, explain
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.palette import COLOURS, Badge
from mdp_expert_selector.validation.arrays import Array

LANE_HEIGHT, PLOT_HEIGHT, MARGIN = 0.2, 1.7, 1.2  # inches
FAINTEST = 0.25  # opacity of a lane, so that a brief trial still shows
DASHES = ("-", "--", "-.", ":")
LONGEST_NAME = 14
OTHERS = "(others)"
DAY = 86400


class TimeAxis:
    """The x axis: time on a robot, as the time of day if that is known, and steps in lockstep."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._by_time = (
            timeline,
            not timeline.header.lockstep and timeline.end.seconds > 0,
        )
        self._began = timeline.time_of_day(Moment(0, 0.0)) if self._by_time else None
        self.end = (timeline.end.seconds if self._by_time else timeline.end.step) or 1
        self._length, self._label = 1, "Episodes" if timeline.header.episodic else "Steps"
        if self._began:
            self._length, self._label = (
                DAY,
                f"Time of day ({self._began:%Z}), from {self._began:%Y-%m-%d}",
            )
        elif self._by_time:
            units = [(3600, "Hours"), (60, "Minutes")]
            self._length, unit = next((u for u in units if self.end > 3 * u[0]), (1, "Seconds"))
            self._label = f"{unit} since the start"

    def x(self, along: Any) -> Any:
        return np.divide(along, self._length) + (dates.date2num(self._began) if self._began else 0)

    def at(self, step: int, seconds: float) -> float:
        return float(self.x(seconds if self._by_time else step))

    def columns(self, most: int) -> tuple[Array, Array]:
        """The middles of columns of equal width, and the steps at their edges."""
        steps = len(self._timeline.rewards)
        edges = np.linspace(0, self.end, max(1, min(most, steps // (1 + self._by_time))) + 1)
        cuts = self._timeline.steps_at(edges) if self._by_time else edges
        return self.x((edges[1:] + edges[:-1]) / 2), np.r_[0, cuts[1:-1].round(), steps].astype(int)

    def dress(self, axes: Any, ticks: int) -> None:
        axes.set(xlim=self.x([0, self.end]), xlabel=self._label)
        if self._began:
            zone = self._began.tzinfo
            shape = "%d %b %H:%M" if self.end > DAY else "%H:%M" if self.end > 900 else "%H:%M:%S"
            most = ticks - 2 if self.end > DAY else ticks
            axes.xaxis.set_major_locator(dates.AutoDateLocator(zone, minticks=2, maxticks=most))
            axes.xaxis.set_major_formatter(dates.DateFormatter(shape, zone))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(ticks - 2, integer=not self._by_time))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))


def draw_history(
    timeline: Timeline, summary: Json, badges: dict[str, Badge], width: float, points: int
) -> Any:
    """The experts without a badge share one lane."""
    time_axis, lanes = TimeAxis(timeline), len(badges) + (len(badges) < len(timeline.experts))
    # With situations, the map and the table say what the strategy believes.
    heights = [LANE_HEIGHT * (lanes + 1), *[PLOT_HEIGHT] * (1 if timeline.has_situations else 2)]
    figure = new_figure(width, sum(heights) + 0.45 * len(heights))
    drove, earned, *believed = figure.subplots(
        len(heights), sharex=True, gridspec_kw={"height_ratios": heights}
    )
    _draw_lanes(drove, timeline, time_axis, badges, 2 * points)
    _draw_reward(earned, timeline, summary, time_axis, points)
    for axes in believed:
        _draw_estimates(axes, timeline, time_axis, badges, points)
    for axes in (earned, *believed):
        axes.grid(alpha=0.25)
        axes.ticklabel_format(axis="y", useOffset=False)
    _draw_events(figure.axes, timeline, summary, time_axis, points)
    time_axis.dress(figure.axes[-1], ticks=round(width) + 1)
    return figure


def _draw_lanes(
    axes: Any, timeline: Timeline, time_axis: TimeAxis, badges: dict[str, Badge], columns: int
) -> None:
    starts, owners = timeline.blocks.turns()
    bounds, (_, cuts) = np.append(starts, len(timeline.rewards)), time_axis.columns(columns)
    drivers = np.array(timeline.experts)[owners]
    lanes = {name: (drivers == name, badge.colour) for name, badge in badges.items()}
    if len(badges) < len(timeline.experts):
        lanes[OTHERS] = (~np.isin(drivers, list(badges)), COLOURS[-1])
    image = np.zeros((len(lanes), len(cuts) - 1, 4))
    for row, (drives, colour) in zip(image, lanes.values(), strict=True):
        driven = np.append(0, np.cumsum(np.diff(bounds) * drives))
        share = np.diff(np.interp(cuts, bounds, driven)) / np.diff(cuts).clip(1)
        row[:, :3], row[:, 3] = to_rgb(colour), np.where(share > 0, share.clip(FAINTEST, 1), 0)
    extent = (*time_axis.x([0, time_axis.end]), len(lanes) - 0.5, -0.5)
    axes.imshow(image, aspect="auto", interpolation="none", extent=extent)
    axes.set_yticks(range(len(lanes)), list(map(_short, lanes)))
    axes.set_title("Who drove")


def _draw_reward(
    axes: Any, timeline: Timeline, summary: Json, time_axis: TimeAxis, points: int
) -> None:
    middles, cuts = time_axis.columns(points)
    pieces = np.split(np.asarray(timeline.rewards), cuts[1:-1])
    means = [piece.mean() if len(piece) else np.nan for piece in pieces]
    axes.plot(middles, means, color="black", linewidth=1, marker="." if len(means) < 60 else "")
    axes.set_title(f"Reward per {summary['per']}")
    if (baseline := summary["baseline"])["interval"]:
        alone = baseline["baseline"]
        label = f"{_short(baseline['name'])} alone"
        axes.axhline(alone, color="dimgrey", linestyle=":", label=label)


def _draw_estimates(
    axes: Any, timeline: Timeline, time_axis: TimeAxis, badges: dict[str, Badge], points: int
) -> None:
    history = timeline.totals.items()
    history = history[::-1][:: -(-len(history) // points)][::-1]
    xs, lines = [time_axis.at(*at) for at, _ in history], []
    for number, (name, badge) in enumerate(badges.items()):
        estimates = [totals[name].estimate if name in totals else None for _, totals in history]
        means = [each.mean if each else np.nan for each in estimates]
        style = {"linestyle": DASHES[number % len(DASHES)], "marker": "." if len(xs) < 5 else ""}
        lines += axes.plot(xs, means, color=badge.colour, linewidth=1.6, **style)
    axes.set_title("The strategy's estimates")
    _legend(axes, lines, list(map(_short, badges)))


def _draw_events(
    plots: list[Any], timeline: Timeline, summary: Json, time_axis: TimeAxis, points: int
) -> None:
    """Draw stops, dropouts and changes. Each column shows at most one stop and one dropout."""
    earned, (start, end) = plots[1], time_axis.x([0, time_axis.end])
    stopped, dropouts, edges = np.zeros(points, bool), set(), np.linspace(start, end, points + 1)
    for mark in timeline.marks:
        what, _ = explain(mark, timeline.parameters) or ("", "")
        is_stop, is_dropout = what in (STOPPED, TAKEN_OVER), mark.what == "dropout"
        if not (is_stop or is_dropout):
            continue
        first, last = (
            edges[1:-1].searchsorted(time_axis.at(*m)) for m in (mark.at, mark.until or mark.at)
        )
        stopped[first : last + 1] |= is_stop
        if is_dropout:
            dropouts.add(edges[first : first + 2].mean())
    upright = {"transform": earned.get_xaxis_transform()}
    if stopped.any():
        spans = edges[np.flatnonzero(np.diff(stopped, prepend=False, append=False))].reshape(-1, 2)
        spans[:, 1] -= spans[:, 0]
        earned.broken_barh(spans, (0, 1), color="#d0d0d0", label="stopped", **upright)
    if dropouts:
        top = [0.95] * len(dropouts)
        earned.plot(list(dropouts), top, "v", color=COLOURS[5], label="dropout", **upright)
    if changes := [time_axis.at(*timeline.moment(each["step"])) for each in summary["changes"]]:
        for axes in plots:
            style = {"color": "black", "linestyle": "--", "transform": axes.get_xaxis_transform()}
            limits = axes.get_ylim()
            axes.vlines(changes, 0, 1, label="change", linewidth=1, **style)
            axes.set_ylim(limits)
    _legend(earned, *earned.get_legend_handles_labels())


def _legend(axes: Any, handles: list[Any], labels: list[str]) -> None:
    """Put the legend between the title and the plot, where it hides nothing."""
    if handles:
        columns = max(
            1, int((axes.figure.get_figwidth() - MARGIN) / (0.5 + 0.08 * max(map(len, labels))))
        )
        axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncol=columns)
        axes.set_title(axes.get_title("left"), pad=8 + 13 * -(-len(labels) // columns))


def _short(name: str) -> str:
    return literal(name if len(name) <= LONGEST_NAME else f"{name[:6]}…{name[-7:]}")
