"""Hearing one feature of the situation, from a field of a topic or from TF."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

from mdp_expert_selector.control.areas import USUAL_CELL
from mdp_expert_selector.control.config import TF_MESSAGE, FeatureConfig, SelectorConfig
from mdp_expert_selector.control.situation import LEAP, Reading, as_reading
from mdp_expert_selector.control.trust import Trust
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.nodes.common.messages import has_header
from mdp_expert_selector.nodes.common.serialized import frame_of
from mdp_expert_selector.nodes.selector.frames import Frames
from mdp_expert_selector.nodes.selector.input_topic import InputTopic, ListenOptions
from mdp_expert_selector.nodes.selector.inputs import Inputs, type_of
from mdp_expert_selector.nodes.selector.readers import feature_reader
from mdp_expert_selector.nodes.selector.source import (
    Channel,
    Receiver,
    Source,
    every_channel,
    one_for_each,
)
from mdp_expert_selector.nodes.selector.value_reader import GPS, ValueReader

QUEUE, TF_QUEUE = 10, 100


class FieldFeature(InputTopic):
    def __init__(
        self,
        inputs: Inputs,
        feature: FeatureConfig,
        on_reading: Callable[[Reading], None],
        now: Callable[[], float],
        decides_bans: bool,
    ) -> None:
        self._feature, self._on_reading = feature, on_reading
        self._is_stamped, self._stamped = False, b""
        size = USUAL_CELL if feature.areas else feature.resolution
        same = partial(_are_near, LEAP * size) if size else operator.eq
        trust = Trust(is_state=True, has_timeout=bool(feature.timeout), grace=0.0, same=same)
        channels = every_channel if decides_bans else one_for_each
        options = ListenOptions(channels=channels, depth=QUEUE, trust=trust, is_urgent=decides_bans)
        super().__init__(inputs, feature, options, now)

    @property
    def frame(self) -> str:
        """The frame in which the feature's position is measured."""
        if self.reader and self.reader.kind == GPS:
            return "utm"
        return (frame_of(self._stamped) if self._stamped else "") or self._feature.fixed_frame

    def _make_reader(self, kind: str) -> ValueReader:
        self._is_stamped = has_header(type_of(self._feature.label, kind))
        return feature_reader(self._feature, kind)

    def _on_message(self, value: Any, channel: Channel, data: bytes, is_new: bool) -> None:
        if is_new:
            self._on_doubt()
            if self._is_stamped and value is not None:
                self._stamped = data

    def _on_doubt(self) -> None:
        self._on_reading(None if self.doubt else as_reading(self.trust.value, self._feature))


class FrameFeature:
    def __init__(
        self,
        inputs: Inputs,
        feature: FeatureConfig,
        on_reading: Callable[[Reading], None],
        now: Callable[[], float],
        decides_bans: bool,
    ) -> None:
        if feature.type == TF_MESSAGE and not find_spec("tf2_msgs"):
            raise InputError(f"{feature.label}.frame needs the ROS package tf2_msgs. Install it")
        type_of(feature.label, feature.type)
        self._feature, self._on_reading, self._now = feature, on_reading, now
        self.frame = feature.fixed_frame
        self._frames = Frames(feature.frame, feature.fixed_frame, feature.timeout)
        self._publishers = {False: 0, True: 0}
        self.sources = [
            Source(
                inputs,
                feature.label + suffix,
                feature.topic + suffix,
                feature.type,
                partial(self._prepare, bool(suffix)),
                one_for_each,
                TF_QUEUE,
                is_optional=bool(suffix),
                is_urgent=decides_bans,
                on_publishers=partial(self._published_by, bool(suffix)),
            )
            for suffix in ("", "_static")
        ]

    def tick(self) -> None:
        if (now := self._now()) >= self._frames.due:
            self._on_reading(self._frames.position(now))

    def faults(self) -> list[str]:
        feature, known = self._feature, self._frames.names()
        texts = [
            f"{feature.label}.{key}: {unknown('frame', name, known)}"
            for key, name in (("frame", feature.frame), ("fixed_frame", feature.fixed_frame))
            if known and name.lstrip("/") not in known
        ]
        return texts + [f"{feature.label}: {text}" for text in self._frames.faults(self._now())]

    def warnings(self) -> list[str]:
        return []

    def _published_by(self, is_static: bool, publishers: Sequence[Any], _: int) -> bool:
        """Once a static publisher has gone, the others are asked again what they say."""
        before, self._publishers[is_static] = self._publishers[is_static], len(publishers)
        if has_lost := len(publishers) < before and (is_static or not publishers):
            self._frames.lose(is_static)
            self._on_reading(self._frames.position(self._now()))
        return has_lost

    def _prepare(self, is_static: bool, _: str) -> Receiver:
        return lambda _: partial(self._hear, is_static)

    def _hear(self, is_static: bool, data: bytes) -> None:
        now = self._now()
        if self._frames.take(data, None if is_static else now):
            self._on_reading(self._frames.position(now))


def feature_topic(
    inputs: Inputs,
    config: SelectorConfig,
    name: str,
    on_reading: Callable[[Reading], None],
    now: Callable[[], float],
) -> FieldFeature | FrameFeature:
    feature = config.situation[name]
    kind = FrameFeature if feature.frame else FieldFeature
    return kind(inputs, feature, on_reading, now, feature.is_label and config.has_not_in)


def _are_near(most: float, one: Any, other: Any) -> bool:
    return bool((math.dist(one, other) if type(one) is tuple else abs(one - other)) < most)
