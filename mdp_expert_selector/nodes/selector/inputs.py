"""The selector's subscriptions, and what the ROS graph says of their publishers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.messages import message_type, number_reader
from mdp_expert_selector.problems import Problem

COMMANDS = qos(10)
REWARD_QUEUE = 1000
# Fast DDS learns of every endpoint on a healthy network well within this.
DISCOVERY_SECONDS = 3.0


class Inputs:
    """Each input has a label, which is its group of parameters, such as `expert.fast`."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._topics: dict[str, tuple[str, str]] = {}

    def listen(
        self, label: str, topic: str, kind: str, callback: Callable[[Any], None], profile: Any
    ) -> Any:
        """Subscribe to the serialized messages of a topic."""
        subscription = self._node.listen(type_of(label, kind), topic, callback, profile, raw=True)
        self._topics[label] = (subscription.topic_name, kind)
        return subscription

    def listen_to_experts(
        self, config: SelectorConfig, receiver: Callable[[str], Callable[[bytes], None]]
    ) -> None:
        users = {self._node.full_topic(config.action.topic): "action"}
        for name, expert in config.expert.items():
            label, topic = f"expert.{name}", self._node.full_topic(expert.topic)
            if users.setdefault(topic, label) != label:
                raise InputError(f"{label}.topic and {users[topic]}.topic are both {topic}")
            self.listen(label, expert.topic, expert.type, receiver(name), COMMANDS)

    def publishers(self, label: str) -> list[Any]:
        """Those of the right type."""
        topic, kind = self._topics[label]
        return [p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type == kind]

    def unpublished(self, label: str, what: str, is_error: bool = False) -> Problem:
        text = f"nothing publishes {what} on {self._topics[label][0]}"
        return Problem(text, is_error and self._node.uptime() > DISCOVERY_SECONDS)

    def wrong_types(self) -> dict[str, Problem]:
        """Mistakes that would otherwise look like silence, by label."""
        types = dict(self._node.get_topic_names_and_types())
        return {
            label: Problem(
                f"{label}: {publisher.node_name} publishes {publisher.topic_type} on {topic}, "
                f"but {label}.type is {expected}",
                is_error=True,
            )
            for label, (topic, expected) in self._topics.items()
            if len(types.get(topic, ())) > 1
            for publisher in self._node.get_publishers_info_by_topic(topic)
            if publisher.topic_type != expected
        }


def type_of(label: str, name: str) -> Any:
    with located(f"{label}.type"):
        return message_type(name)


def reward_reader(config: SelectorConfig) -> Callable[[Any], tuple[float, bool]]:
    """From a message to its reward, and whether it ends an episode."""
    kind, has_flags = type_of("reward", config.reward.type), config.reward.ends_episodes
    with located(f"reward.field of {config.reward.type}"):
        read = number_reader(kind, config.reward.field)
    return lambda message: (read(message), has_flags and bool(message.vector.y or message.vector.z))
