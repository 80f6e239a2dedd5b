"""From a simulator's topics to `Lockstep`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from mdp_expert_selector.control.config import ONLY_TERM, SelectorConfig
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.messages import has_header
from mdp_expert_selector.nodes.common.serialized import FRAME_ID, body_reader, stamp_of
from mdp_expert_selector.nodes.selector.inputs import (
    COMMANDS,
    REWARD_QUEUE,
    Inputs,
    type_of,
)
from mdp_expert_selector.nodes.selector.outputs import CommandOutput
from mdp_expert_selector.nodes.selector.readers import ends_episode, feature_reader, term_reader
from mdp_expert_selector.problems import Problem
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Selector

RESET_FRAME = b"reset\0"


class LockstepTopics:
    def __init__(
        self, node: BaseNode, config: SelectorConfig, selector: Selector, record: RecordWriter
    ) -> None:
        observation, reward = config.observation, config.reward.terms[ONLY_TERM]
        types = {
            "observation": observation.type,
            "action": config.action.type,
            "reward": reward.type,
        }
        for label, kind in types.items():
            if not has_header(type_of(label, kind)):
                raise InputError(f"{label}.type must start with a header: lockstep matches stamps")
        self._inputs, self._output = Inputs(node), CommandOutput(node, config)
        self._read_reward = body_reader(type_of("reward", reward.type), _reward_reader(config))
        self._read_features = _features_reader(config)
        self.control = Lockstep(config, selector, record, self._output)
        self._inputs.listen_to_experts(config, self._receiver)
        self._inputs.listen(
            "observation", observation.topic, observation.type, self._on_observation, COMMANDS
        )
        self._inputs.listen("reward", reward.topic, reward.type, self._on_reward, qos(REWARD_QUEUE))

    def tick(self) -> None:
        self.control.tick(time.monotonic())

    def inspect(self) -> list[Problem]:
        problems = list(self._inputs.wrong_types().values())
        if self._inputs.publishers("observation"):  # the simulator may start long after us
            problems += self._output.inspect()
        if not self._inputs.publishers("reward"):
            problems.append(self._inputs.unpublished("reward", "the reward"))
        return problems

    def _receiver(self, expert: str) -> Callable[[bytes], None]:
        suggestion, translate = self.control.suggestion, self._output.translate[f"expert.{expert}"]
        return lambda data: suggestion(expert, stamp_of(data), translate(data))

    def _on_observation(self, data: bytes) -> None:
        begins_episode = data.startswith(RESET_FRAME, FRAME_ID)
        self.control.observation(stamp_of(data), begins_episode, self._read_features(data))

    def _on_reward(self, data: bytes) -> None:
        self.control.reward(stamp_of(data), *self._read_reward(data))


def _reward_reader(config: SelectorConfig) -> Callable[[Any], tuple[float, bool]]:
    """From a message to its reward, and whether it ends an episode."""
    term, has_flags = config.reward.terms[ONLY_TERM], config.reward.ends_episodes
    read = term_reader(term, term.type).read
    return lambda message: (term.weight * read(message), has_flags and ends_episode(message))


def _features_reader(config: SelectorConfig) -> Callable[[bytes], list[tuple[str, Reading]]]:
    readers = {name: feature_reader(each, each.type) for name, each in config.situation.items()}
    if not readers:
        return lambda _: []
    kind = type_of("observation", config.observation.type)
    return body_reader(kind, lambda m: [(name, read(m)) for name, read in readers.items()])
