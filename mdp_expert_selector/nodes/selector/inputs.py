"""The selector's subscriptions, and what the ROS graph says of their publishers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.messages import message_type
from mdp_expert_selector.nodes.selector.postponed import Postponed

COMMANDS = qos(10)
REWARD_QUEUE = 1000
# Fast DDS learns of every endpoint on a healthy network well within this.
DISCOVERY_SECONDS = 3.0


class Inputs:
    """Each input has a label, which is its group of parameters, such as `expert.fast`."""

    def __init__(self, node: BaseNode) -> None:
        self.postponed = Postponed()
        self._node = node
        self._topics: dict[str, tuple[str, str]] = {}

    def listen(
        self, label: str, topic: str, kind: str, callback: Callable[[Any], None], profile: Any
    ) -> Any:
        """Subscribe to the serialized messages of a topic."""
        self.name(label, topic, kind)
        return self._node.listen(type_of(label, kind), topic, callback, profile, raw=True)

    def name(self, label: str, topic: str, kind: str) -> None:
        """Make an input known before there is a subscription to it. Its type may be empty."""
        with located(f"{label}.topic"):
            topic = self._node.full_topic(topic)
        for other, (its_topic, its_kind) in self._topics.items():
            if its_topic == topic and len({kind, its_kind} - {""}) > 1:  # DDS would refuse it.
                raise InputError(
                    f"{label}.type is {kind}, but {other}.type is {its_kind}, "
                    f"and both are on {topic}"
                )
        self._topics[label] = (topic, kind)

    def drop(self, subscription: Any) -> None:
        self._node.destroy_subscription(subscription)

    def listen_to_experts(
        self, config: SelectorConfig, receiver: Callable[[str], Callable[[bytes], None]]
    ) -> None:
        check_topics_differ(self._node, config)
        for name, expert in config.expert.items():
            self.listen(f"expert.{name}", expert.topic, expert.type, receiver(name), COMMANDS)

    def topic(self, label: str) -> str:
        return self._topics[label][0]

    def published_types(self, label: str) -> list[str]:
        publishers = self._node.publishers_on(self.topic(label))
        return sorted({publisher.topic_type for publisher in publishers})

    def publishers(self, label: str) -> list[Any]:
        """The publishers on the input's topic that have the expected type."""
        topic, kind = self._topics[label]
        return [p for p in self._node.publishers_on(topic) if p.topic_type == kind]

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
            if expected and types.get(topic, [expected]) != [expected]
            for publisher in self._node.publishers_on(topic)
            if publisher.topic_type != expected
        }


def type_of(label: str, name: str) -> Any:
    with located(f"{label}.type"):
        return message_type(name)


def check_topics_differ(node: BaseNode, config: SelectorConfig) -> None:
    users = {node.full_topic(config.action.topic): "action"}
    for label, source in config.command_sources.items():
        if users.setdefault(topic := node.full_topic(source.topic), label) != label:
            raise InputError(f"{label}.topic and {users[topic]}.topic are both {topic}")
    for each in config.measured:
        if config.action.either_twist and users.get(node.full_topic(each.topic)) == "action":
            raise InputError(
                f"{each.label}.topic is the output, so action.either_twist must be false"
            )
