"""Hearing one feature of the situation, from a field of a topic or from TF."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from mdp_expert_selector.control.config import TF_MESSAGE, FeatureConfig, SelectorConfig
from mdp_expert_selector.control.copies import Echoes
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.nodes.common.messages import has_header
from mdp_expert_selector.nodes.common.serialized import frame_of
from mdp_expert_selector.nodes.selector.frames import Frames
from mdp_expert_selector.nodes.selector.inputs import Inputs, type_of
from mdp_expert_selector.nodes.selector.readers import feature_reader
from mdp_expert_selector.nodes.selector.source import (
    Channel,
    Receiver,
    Source,
    every_channel,
    one_for_each,
)
from mdp_expert_selector.problems import Problem

QUEUE, TF_QUEUE = 10, 100


class FieldFeature:
    def __init__(
        self,
        inputs: Inputs,
        feature: FeatureConfig,
        on_reading: Callable[[Reading], None],
        decides_bans: bool,
    ) -> None:
        self._fixed_frame, self._stamped = feature.fixed_frame, b""

        def prepare(kind: str) -> Receiver:
            read, echoes = feature_reader(feature, kind), Echoes()
            is_stamped = has_header(type_of(feature.label, kind))

            def receive(channel: Channel, data: bytes) -> None:
                if echoes.is_new(data, channel, time.monotonic()):
                    on_reading(reading := read(data))
                    if is_stamped and reading is not None:
                        self._stamped = data

            return lambda channel: partial(receive, channel)

        where = (feature.label, feature.topic, feature.type)
        channels = every_channel if decides_bans else one_for_each
        self.sources = [Source(inputs, *where, prepare, channels, QUEUE, is_urgent=decides_bans)]

    @property
    def frame(self) -> str:
        """That in which its position is measured."""
        return (frame_of(self._stamped) if self._stamped else "") or self._fixed_frame

    def problems(self) -> list[Problem]:
        return []


class FrameFeature:
    def __init__(
        self,
        inputs: Inputs,
        feature: FeatureConfig,
        on_reading: Callable[[Reading], None],
        now: Callable[[], float],
    ) -> None:
        if feature.type == TF_MESSAGE and not find_spec("tf2_msgs"):
            raise InputError(f"{feature.label}.frame needs the ROS package tf2_msgs. Install it")
        type_of(feature.label, feature.type)
        self._feature, self._on_reading, self._now = feature, on_reading, now
        self.frame = feature.fixed_frame
        self._frames = Frames(feature.frame, feature.fixed_frame, feature.timeout)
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
            )
            for suffix in ("", "_static")
        ]

    def problems(self) -> list[Problem]:
        feature, known = self._feature, self._frames.names()
        return [
            Problem(f"{feature.label}.{key}: {unknown('frame', name, known)}")
            for key, name in (("frame", feature.frame), ("fixed_frame", feature.fixed_frame))
            if known and name.lstrip("/") not in known
        ]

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
    if feature.frame:
        return FrameFeature(inputs, feature, on_reading, now)
    return FieldFeature(inputs, feature, on_reading, feature.is_label and config.has_not_in)
