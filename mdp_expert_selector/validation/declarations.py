"""Parameters as frozen dataclasses: one field gives the value, the descriptor and the docs."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from mdp_expert_selector.validation.settings import Setting

T = TypeVar("T")
SECONDS = (0.001, 86400)
TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
TWISTS = {TWIST, TWIST_STAMPED}


def parameter(default: Any, description: str, *details: Any, **more: Any) -> Any:
    """Makes a field a parameter. The arguments are those of `Setting`, less the name."""
    return dataclasses.field(
        metadata={Setting: Setting("", default, description, *details, **more)}
    )


def full_type(name: str) -> str:
    """`geometry_msgs/Twist` is how ROS 1 and many people write `geometry_msgs/msg/Twist`."""
    return re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", name)


class Declarations:
    """Reads a node's given values into dataclasses, and keeps each parameter that it has met."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        self.settings: dict[str, Setting] = {}
        self.values: dict[str, Any] = {}

    def read(self, kind: type[T], prefix: str = "", **others: Any) -> T:
        """Read one group of parameters. `others` gives the other fields, and changed defaults."""
        for name, setting in _settings_of(kind).items():
            default = others.get(name, setting.default)
            others[name] = self.add(replace(setting, name=prefix + name, default=default))
        return kind(**others)

    def peek(self, kind: type, name: str, prefix: str = "", default: Any = None) -> Any:
        """Read one value before its group is read, because other parameters depend on it."""
        setting = replace(_settings_of(kind)[name], name=prefix + name)
        return self._value(setting if default is None else replace(setting, default=default))

    def add(self, setting: Setting) -> Any:
        self.settings[setting.name] = setting
        self.values[setting.name] = self._value(setting)
        return self.values[setting.name]

    def _value(self, setting: Setting) -> Any:
        value = setting.check(self.given.get(setting.name, setting.default))
        return full_type(value) if setting.name.endswith(".type") else value


def _settings_of(kind: Any) -> dict[str, Setting]:
    return {f.name: f.metadata[Setting] for f in dataclasses.fields(kind) if Setting in f.metadata}
