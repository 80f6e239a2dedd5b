"""The parameters that give the reward and the situation their meaning, and what follows from them.

The node, its checkpoints and the tools that read its record all get the terms' weights from here.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from mdp_expert_selector.errors import printable
from mdp_expert_selector.files.forms import OBJECT, REAL, TEXT, Json, Layout, list_of
from mdp_expert_selector.record.legend import is_point
from mdp_expert_selector.record.terms import HOUR
from mdp_expert_selector.selection.schema import Feature, Schema, Term

ONLY_TERM = "reward"
"""The name of the term that `reward.topic` and its siblings give."""
DRIFT = "/drift"
"""The suffix for a gauge's changes, which are learned as a level. A counter's are events."""
GOAL = "goal/return"
"""The term for what the outcome of a goal is worth."""
SAME_WEIGHT = 1.25  # a strategy that knows only the sum keeps it if no weight changes by more

EQUAL_WEIGHT, ANY_WEIGHT = 1.0, math.inf
TESTS = ("equals", "above", "below")

_OF_REWARD = {"reward.period": 0.1, "episode.action": "", "episode.time_scale": 60.0}
_OF_TERM = {"topic": "", "field": "data", "mode": "samples", "weight": 1.0, "absolute": False}
_OF_FEATURE = {"topic": "", "field": "data", "resolution": 0.0, "frame": "", "fixed_frame": "map"}


@dataclass(frozen=True)
class Meaning:
    """The reward and situation parameters, by ROS name. Methods raise ValueError on bad values."""

    reward: Json
    situation: Json

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Meaning:
        """Pick the meaning out of the node's parameters, with defaults for older releases."""
        terms, features = (
            list(map(str, names)) if isinstance(names := parameters.get(key), (list, tuple)) else []
            for key in ("rewards", "situations")
        )

        def picked(groups: list[str], defaults: Json) -> Json:
            names = [(f"{group}.{key}", defaults[key]) for group in groups for key in defaults]
            tests = [f"{group}.{key}" for group in groups for key in TESTS]
            names += [(name, "") for name in tests if parameters.get(name, "") != ""]
            return {name: parameters.get(name, default) for name, default in names}

        reward = {name: parameters.get(name, default) for name, default in _OF_REWARD.items()}
        reward.update(picked([f"reward.{name}" for name in terms] or ["reward"], _OF_TERM))
        situation = picked([f"situation.{name}" for name in features], _OF_FEATURE)
        for name, value in parameters.items():
            if value and re.fullmatch(r"situation\.\w+\.(areas|area\.\w+)", name):
                situation[name] = list(value) if isinstance(value, tuple) else value
        return cls(reward, {"situations": features, **situation} if features else {})

    def with_topics(self, own_topic: Callable[[str], str]) -> Meaning:
        """`own_topic` resolves a name, and takes the robot's namespace off it."""
        reward, situation = (
            {name: own_topic(v) if name.endswith(".topic") else v for name, v in group.items()}
            for group in (self.reward, self.situation)
        )
        return Meaning(reward, situation)

    @property
    def labels(self) -> dict[str, str]:
        """By the name of each term, its group of parameters."""
        groups = [name.removesuffix(".topic") for name in self.reward if name.endswith(".topic")]
        return {group.partition(".")[2] or ONLY_TERM: group for group in groups}

    @property
    def period(self) -> float:
        return REAL.read(self.reward.get("reward.period", 0.0))

    @property
    def is_per_second(self) -> bool:
        """Whether `rewards` lists the terms."""
        return "reward.topic" not in self.reward

    def weights(self, is_episodic: bool) -> dict[str, float]:
        """What one unit of each term adds to a step's reward, or to an episode's return."""
        weights, seconds = {}, (self.period or 1.0) if self.is_per_second else 1.0
        for name, label in self.labels.items():
            weight, mode = REAL.read(self._get(label, "weight")), self._get(label, "mode")
            if is_episodic:
                weights[name] = weight * seconds if mode == "samples" else weight
            else:
                weights[name] = weight if mode == "samples" else weight * (1 / seconds)
            if mode == "changes":
                weights[name + DRIFT] = weights[name]
        return (
            {**weights, GOAL: 1.0} if is_episodic and self.reward.get("episode.action") else weights
        )

    def events(self, is_episodic: bool) -> list[str]:
        """The terms that are learned as events.

        With episodes, only penalties are. A positive term comes about once in each episode, so it
        is learned as a level.
        """
        counted = [n for n, label in self.labels.items() if self._get(label, "mode") != "samples"]
        weights = self.weights(is_episodic)
        return [name for name in counted if weights[name] < 0 or not is_episodic]

    def units(self, is_episodic: bool) -> dict[str, tuple[str, dict[str, float]]]:
        """By term: the unit that users read it in, and the factors that give that from a step."""
        units, period = {}, self.period or 1.0
        for name, label in self.labels.items():
            if self._get(label, "mode") != "samples":
                unit, factor = ("per episode", 1.0) if is_episodic else ("per hour", HOUR / period)
            elif is_episodic:
                unit, factor = "per episode", period if self.is_per_second else 1.0
            else:
                unit, factor = "mean", 1.0
            units[name] = (unit, {name: factor, name + DRIFT: factor})
        has_goals = GOAL in self.weights(is_episodic)
        return {**units, GOAL: ("per episode", {GOAL: 1.0})} if has_goals else units

    def schema(self, is_episodic: bool, *robot: str) -> Schema:
        """`robot` holds the robot's name and namespace, to remove from topics and frames."""
        names = [part for name in robot for part in name.split("/") if part]
        terms = {}
        for name, label in self.labels.items():
            topic, field, mode = (
                TEXT.read(self._get(label, k)) for k in ("topic", "field", "mode")
            )
            how = f"{field}, {mode}" + (", absolute" if self._get(label, "absolute") else "")
            how += _tests_of(self.reward, label)
            sources = [f"{each} {how}" for each in _spellings(topic, names, "/")]
            terms[name] = Term(mode == "samples", tuple(sources))
            if mode == "changes":
                terms[name + DRIFT] = Term(False, tuple([each + DRIFT for each in sources]))
        if GOAL in (weights := self.weights(is_episodic)):
            actions = _spellings(TEXT.read(self.reward["episode.action"]), names, "/")
            scale = REAL.read(self.reward.get("episode.time_scale"))
            terms[GOAL] = Term(False, tuple([f"{action}, in {scale:g} s" for action in actions]))
        listed = list_of(TEXT).read(self.situation.get("situations", []))
        features = [self._feature(name, names) for name in listed]
        return Schema(self.period, features if self.reward else None, terms, weights)

    def difference_from(self, other: Meaning, factor: float = SAME_WEIGHT) -> str:
        """How the other's reward differs from ours, or "". Weights may differ by `factor`."""
        ours, theirs = self.reward, other.reward
        for name in {**theirs, **ours}:
            was, now = theirs.get(name), ours.get(name)
            if was != now and not (name.endswith(".weight") and _are_close(was, now, factor)):
                was, now = (ascii(e[name]) if name in e else "not set" for e in (theirs, ours))
                return f"{printable(name)} was {was}, and here is {now}"
        return ""

    def _get(self, label: str, key: str) -> Any:
        return self.reward.get(f"{label}.{key}", _OF_TERM[key])

    def _feature(self, name: str, robot: list[str]) -> Feature:
        own = {
            key: self.situation.get(f"situation.{name}.{key}", v) for key, v in _OF_FEATURE.items()
        }
        topic, field, frame, fixed = (
            TEXT.read(own[key]) for key in ("topic", "field", "frame", "fixed_frame")
        )
        if frame:  # Whatever stands before a frame on the robot is the robot's name.
            frames = _spellings(frame.rpartition("/")[2], robot, "_")
            sources = [
                " in ".join(each) for each in product(frames, _spellings(fixed, robot, "/_"))
            ]
        else:
            sources = [f"{each} {field}" for each in _spellings(topic, robot, "/")]
        how = _tests_of(self.situation, f"situation.{name}")
        how += ", by areas" if self.situation.get(f"situation.{name}.areas") else ""
        size, sources = REAL.read(own["resolution"]), [each + how for each in sources]
        return Feature(name, size, 1 + bool(size and is_point(field, frame)), tuple(sources))


MEANING = Layout(Meaning, reward=OBJECT, situation=OBJECT)


def _tests_of(parameters: Json, label: str) -> str:
    """An input's tests, as text for the description of its source. 1 and 1.0 give equal text."""
    limits = {key: parameters[name] for key in TESTS if (name := f"{label}.{key}") in parameters}
    return "".join([f", {key} {str(limit).removesuffix('.0')}" for key, limit in limits.items()])


def _spellings(name: str, robot: list[str], separators: str) -> list[str]:
    """A topic or a frame as it is, and without the robot's names before it."""
    name, prefix = name.lstrip("/"), "|".join(map(re.escape, robot))
    return list(dict.fromkeys([name, re.sub(f"^(({prefix})[{separators}])+", "", name)]))


def _are_close(was: Any, now: Any, factor: float) -> bool:
    are_numbers = all(isinstance(each, (int, float)) and each for each in (was, now))
    return factor == ANY_WEIGHT or (are_numbers and 1 / factor <= now / was <= factor)
