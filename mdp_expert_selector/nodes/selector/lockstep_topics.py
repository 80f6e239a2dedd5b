"""From a simulator's topics to `Lockstep`."""

from __future__ import annotations

import time
from collections.abc import Callable

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.situation import as_reading
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.messages import as_number, has_header
from mdp_expert_selector.nodes.common.serialized import frame_of, stamp_of
from mdp_expert_selector.nodes.selector.inputs import (
    COMMANDS,
    REWARD_QUEUE,
    Inputs,
    type_of,
)
from mdp_expert_selector.nodes.selector.outputs import CommandOutput
from mdp_expert_selector.nodes.selector.readers import (
    episode_end_reader,
    feature_reader,
    term_reader,
)
from mdp_expert_selector.record.meaning import ONLY_TERM
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Selector

RESET_FRAME = "reset"


class LockstepTopics:
    is_good_time = None  # Any time is good for slow work, since the simulator waits.
    is_calm = False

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
        self._read_reward = term_reader(reward, reward.type).read
        self._ends_episode = episode_end_reader() if config.episodic else lambda _: False
        self._features = {
            n: (feature_reader(each, each.type).read, each) for n, each in config.situation.items()
        }
        self._frames = {name: each.fixed_frame for name, each in config.situation.items()}
        self.control = Lockstep(config, selector, record, self._output)
        self._inputs.listen_to_experts(config, self._receiver)
        self._inputs.listen(
            "observation", observation.topic, observation.type, self._on_observation, COMMANDS
        )
        self._inputs.listen("reward", reward.topic, reward.type, self._on_reward, qos(REWARD_QUEUE))

    def tick(self) -> None:
        self.control.tick(time.monotonic())

    def frame_of(self, feature: str) -> str:
        return self._frames[feature]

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
        begins_episode = frame_of(data) == RESET_FRAME
        features = [(n, as_reading(read(data), own)) for n, (read, own) in self._features.items()]
        self.control.observation(stamp_of(data), begins_episode, features)

    def _on_reward(self, data: bytes) -> None:
        reward = as_number(self._read_reward(data))
        self.control.reward(stamp_of(data), reward, self._ends_episode(data))
