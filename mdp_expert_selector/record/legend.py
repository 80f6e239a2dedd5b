"""What the labels of a situation stand for, by the parameters that a record or checkpoint keeps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from mdp_expert_selector.files.forms import REAL, list_of
from mdp_expert_selector.selection.schema import Feature, split
from mdp_expert_selector.selection.situation import Label, Situation

POINTS = ("position", "point", "translation", "pose")
UNKNOWN = "unknown"
ELSEWHERE = "elsewhere"
"""The label outside all areas."""
# ROS reads these words as booleans. `not_in: [on]` must still bar the label "on".
BOOLEANS = {"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}
Cell = tuple[int, int]


def is_point(field: str, frame: str) -> bool:
    """Whether a feature with a resolution is likely to have an x and a y."""
    return bool(frame) or field.rpartition(".")[2] in POINTS


def spelling(label: Label) -> str:
    """A ban must not fail on letter case or a stray space."""
    text = str(label).strip().casefold()
    return BOOLEANS.get(text, text)


class Legend:
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.not_in = {
            name.split(".")[1]: set(map(spelling, labels))
            for name, labels in parameters.items()
            if re.fullmatch(r"expert\..+\.not_in", name)
            and labels
            and isinstance(labels, (list, tuple))
        }
        self.disabled = {
            name.split(".")[1]
            for name, is_enabled in parameters.items()
            if re.fullmatch(r"expert\..+\.enabled", name) and is_enabled is False
        }
        self.areas: dict[tuple[str, str], list[tuple[float, float]]] = {}
        """The corners of each area, by feature and label."""
        for key, numbers in parameters.items():
            if match := re.fullmatch(r"situation\.(\w+)\.area\.(\w+)", key):
                with suppress(ValueError, TypeError):
                    numbers = list_of(REAL).read(list(numbers))
                    self.areas[match[1], match[2]] = [
                        *zip(numbers[::2], numbers[1::2], strict=True)
                    ]
        self._listed = []
        names = parameters.get("situations")
        for name in map(str, names if isinstance(names, (list, tuple)) else ()):
            size, field, frame = (
                parameters.get(f"situation.{name}.{key}") or ""
                for key in ("resolution", "field", "frame")
            )
            size = float(size) if isinstance(size, (int, float)) else 0.0
            self._listed.append(Feature(name, size, 1 + bool(size and is_point(str(field), frame))))

    def split(self, situation: Situation) -> dict[Feature, Situation]:
        """Each feature's own labels."""
        unnamed = [(Feature(f"feature {n + 1}"), (label,)) for n, label in enumerate(situation)]
        return dict(split(self._listed, situation) or unnamed)

    def position(self, situation: Situation) -> tuple[Feature, Cell] | None:
        """The first feature that is a point, and its cell, if that is known."""
        parts = self.split(situation)
        if (point := _first_point(parts)) is None:
            return None
        x, y = parts[point]
        return (point, (x, y)) if isinstance(x, int) and isinstance(y, int) else None

    def anywhere(self, situation: Situation) -> Situation:
        """The situation with its position set to unknown."""
        parts = self.split(situation)
        point = _first_point(parts)
        return sum([(None, None) if f is point else labels for f, labels in parts.items()], ())

    def labels(self, situation: Situation) -> set[str | None]:
        """The values of the features that are labels, not cells, as `not_in` spells them."""
        labels = (
            own[0] for feature, own in self.split(situation).items() if not feature.resolution
        )
        return {None if label is None else spelling(label) for label in labels}

    def areas_of(self, situation: Situation) -> list[tuple[str, str]]:
        """The keys of the `areas` that the situation lies in."""
        if not self.areas:
            return []
        found = [(feature.name, str(own[0])) for feature, own in self.split(situation).items()]
        return [key for key in found if key in self.areas]

    def permitted(self, experts: Iterable[str], situation: Situation) -> list[str]:
        """The enabled experts that are not banned. An unknown label bans all with a `not_in`."""
        labels = self.labels(situation) if self.not_in else set()
        barred = {name for name, own in self.not_in.items() if None in labels or own & labels}
        return [name for name in experts if name not in barred and name not in self.disabled]

    def words(self, situation: Situation, with_position: bool = True) -> dict[str, str]:
        """Each feature's value as people read it. A point is given by its cell."""
        parts = self.split(situation)
        left_out = None if with_position else _first_point(parts)
        return {f.name: _words(f, labels) for f, labels in parts.items() if f is not left_out}

    def describe(self, situation: Situation) -> str:
        return ", ".join(self.words(situation).values())


def _first_point(features: Iterable[Feature]) -> Feature | None:
    return next((feature for feature in features if feature.width == 2), None)


def _words(feature: Feature, labels: Situation) -> str:
    label = labels[0]
    if label is None:
        return UNKNOWN
    if feature.width == 2:
        return str(labels)
    if feature.resolution and isinstance(label, int):
        return f"{label * feature.resolution:.12g} to {(label + 1) * feature.resolution:.12g}"
    return str(label).lower() if isinstance(label, bool) else str(label)
