"""Hearing the features of the situation, from fields of topics or from TF."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mdp_expert_selector.control.config import FeatureConfig
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.nodes.common.serialized import read_or_none
from mdp_expert_selector.nodes.selector.frames import Frames
from mdp_expert_selector.nodes.selector.inputs import Inputs, type_of
from mdp_expert_selector.nodes.selector.readers import feature_reader
from mdp_expert_selector.nodes.selector.source import Receiver, Source, one_for_each

QUEUE, TF_QUEUE = 10, 100


def feature_sources(
    inputs: Inputs,
    feature: FeatureConfig,
    on_reading: Callable[[Reading], None],
    now: Callable[[], float],
) -> list[Source]:
    if feature.frame:
        return _from_tf(inputs, feature, on_reading, now)

    def prepare(kind: str) -> Receiver:
        read, message_type = feature_reader(feature, kind), type_of(feature.label, kind)

        def receive(data: bytes) -> None:
            message = read_or_none(data, message_type)
            on_reading(None if message is None else read(message))

        return lambda _: receive

    source = (feature.label, feature.topic, feature.type)
    return [Source(inputs, *source, prepare, one_for_each, QUEUE)]


def _from_tf(
    inputs: Inputs,
    feature: FeatureConfig,
    on_reading: Callable[[Reading], None],
    now: Callable[[], float],
) -> list[Source]:
    frames, label = Frames(feature.frame, feature.fixed_frame, feature.timeout), feature.label
    type_of(label, feature.type)

    def receive(is_static: bool, data: bytes) -> None:
        if frames.take(data, None if is_static else now()):
            on_reading(frames.position(now()))

    def source(label: str, topic: str, is_static: bool) -> Source:
        def prepare(_: str) -> Receiver:
            return lambda _: partial(receive, is_static)

        return Source(
            inputs, label, topic, feature.type, prepare, one_for_each, TF_QUEUE, is_static
        )

    return [
        source(label, feature.topic, is_static=False),
        source(f"{label} (static)", f"{feature.topic}_static", is_static=True),
    ]
