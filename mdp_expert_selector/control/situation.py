"""From the latest reading of each feature to the situation that the strategy is told."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

from mdp_expert_selector.control.areas import Areas
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import FeatureConfig, SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.record.legend import is_point
from mdp_expert_selector.selection.situation import (
    LARGEST_LABEL,
    MAX_LABEL_LENGTH,
    Label,
    Situation,
    as_situation,
)

Reading = Label | tuple[float, ...]
"""A label, or the coordinates of a number or a point. None if the message was of no use."""

MARGIN = 0.15  # cells; a position must be this far past a border to have crossed it
LEAP = 0.5  # cells; a move of this size between two readings is no jitter
ROUNDING = 1e-9  # 0.3 / 0.1 is just under 3 in binary


def as_reading(value: Any, config: FeatureConfig) -> Reading:
    """Convert the value of a feature's field to a `Reading`."""
    if isinstance(value, tuple):
        return value[:2]
    reading: Reading = value if config.is_label or value is None else (float(value),)
    return reading


class FeatureTracker:
    """The labels of one feature. They are unknown before the first reading, and after a timeout."""

    def __init__(
        self, config: FeatureConfig, margin: float, bans: Mapping[str, Collection[str]]
    ) -> None:
        # Until a message shows it, the field's name must tell whether it has one cell or two.
        has_two = config.resolution and is_point(config.field, config.frame)
        self.labels: Situation = (None,) * (2 if has_two else 1)
        self.expires = math.inf
        self._resolution, self._timeout = config.resolution, config.timeout or math.inf
        self._margin = margin
        self._last: list[float] = []
        self._areas = Areas(config.area, margin, LEAP, bans) if config.areas else None

    @property
    def is_known(self) -> bool:
        return self.labels[0] is not None

    def heard(self, reading: Reading, now: float) -> None:
        self.expires = now + self._timeout
        if isinstance(reading, tuple) and self._areas:
            before = str(self.labels[0]) if self.is_known else None
            self.labels = (self._areas.label(reading[0], reading[1], before),)
        elif isinstance(reading, tuple):
            self._cut([value / self._resolution for value in reading])
        elif reading is None or (isinstance(reading, str) and len(reading) > MAX_LABEL_LENGTH):
            self.forget()
        else:
            self.labels = (reading,)

    def forget(self) -> None:
        self.labels, self.expires = (None,) * len(self.labels), math.inf

    def _cut(self, scaled: list[float]) -> None:
        if not all(abs(value) < LARGEST_LABEL for value in scaled):  # NaN too
            self.forget()
            return
        cells: list[Label] = [math.floor(value + ROUNDING) for value in scaled]
        for axis, cell in enumerate(self.labels if self.is_known else ()):
            assert isinstance(cell, int)
            is_near = cell - self._margin < scaled[axis] < cell + 1 + self._margin - ROUNDING
            if is_near and abs(scaled[axis] - self._last[axis]) < LEAP:
                cells[axis] = cell
        self.labels, self._last = tuple(cells), scaled


class SituationTracker:
    """The features in their listed order. A point takes two places, for its x and its y.

    Args:
        is_exact: Whether readings are free of jitter, as a simulator's are.
    """

    def __init__(self, selector: SelectorConfig, clock: Clock, is_exact: bool = False) -> None:
        margin, configs = 0.0 if is_exact else MARGIN, selector.situation
        bans = {name: expert.not_in for name, expert in selector.expert.items()}
        self.features = {
            name: FeatureTracker(config, margin, bans) for name, config in configs.items()
        }
        self.due = math.inf
        """When a feature may next become unknown."""
        self._clock = clock
        self._named = [name for name, config in configs.items() if config.is_label]
        self._update()

    def heard(self, name: str, reading: Reading) -> bool:
        """Take a reading. Returns True if the situation has changed."""
        feature = self.features[name]
        before = feature.labels
        feature.heard(reading, self._clock.now)
        self.due = min(self.due, feature.expires)
        if feature.labels != before:
            self._update()
        return feature.labels != before

    def settle(self) -> None:
        if self._clock.now >= self.due:
            self._forget_until(self._clock.now)

    def expire(self) -> None:
        """Time has jumped, so trust nothing that has a timeout until it is heard again."""
        self._forget_until(math.nextafter(math.inf, 0))

    def problems(self) -> list[Problem]:
        unknown = [name for name, feature in self.features.items() if not feature.is_known]
        return [Problem(f"situation.{name} is unknown") for name in unknown]

    def _forget_until(self, time: float) -> None:
        for feature in self.features.values():
            if feature.expires <= time:
                feature.forget()
        self.due = min([feature.expires for feature in self.features.values()], default=math.inf)
        self._update()

    def _update(self) -> None:
        self.now = as_situation(sum([feature.labels for feature in self.features.values()], ()))
        self.labels = {name: self.features[name].labels[0] for name in self._named}
        """The value of each feature that is a label, and not a grid cell."""
