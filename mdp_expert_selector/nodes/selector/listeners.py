"""Whether anybody can hear an output, and whether another node speaks there too."""

from __future__ import annotations

import re
from typing import Any

from rclpy.qos import QoSCompatibility, qos_check_compatible

from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.selector.inputs import DISCOVERY_SECONDS

# `ros2 topic echo` has a hidden name. A base that is no ROS node gets one in capitals.
ONLOOKERS = re.compile(r"(?!_[A-Z_]+_$)_.*|(rosbag2_)?recorder.*")
# DDS lists a killed publisher for 20 s, so a node with our name may be our own last run.
NAMESAKE_SECONDS = 30.0


class Listeners:
    """The nodes that subscribe to one of our topics in order to act on it, as of now.

    Args:
        stand_in: For a node that does not publish there: a topic on which it has the same QoS.
    """

    def __init__(self, node: BaseNode, topic: str, kind: str, stand_in: str = "") -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._publishers = node.publishers_on(self._topic)
        ours = node.publishers_on(stand_in) if stand_in else self._publishers
        self._ours = list(filter(self._is_namesake, ours))
        self._all = [
            listener
            for listener in node.subscribers_on(self._topic)
            if not (self._is_namesake(listener) or ONLOOKERS.fullmatch(listener.node_name))
        ]
        self._complaints = [text for text in map(self._complaint, self._all) if text]

    @property
    def types(self) -> set[str]:
        return {listener.topic_type for listener in self._all}

    @property
    def hearing(self) -> list[str]:
        return sorted({each.node_name for each in self._all if not self._complaint(each)})

    @property
    def are_all_deaf(self) -> bool:
        return 0 < len(self._complaints) == len(self._all)

    def problems(self) -> list[Problem]:
        if not self._all and self._node.uptime() > DISCOVERY_SECONDS:
            return [Problem(f"nothing listens to the output {self._topic}", is_error=True)]
        return [Problem(text, is_error=True) for text in sorted(set(self._complaints))]

    def rivals(self, but: str = "") -> list[Problem]:
        """Other publishers, whose commands the robot would follow under our experts' names."""
        names = {each.node_name for each in self._publishers if not self._is_namesake(each)}
        if len(self._ours) > 1 and self._node.uptime() > NAMESAKE_SECONDS:
            names.add(f"another {self._node.get_name()}")
        text = "{} also publishes on the output {}; move it to a lock with the effect forward"
        return [Problem(text.format(name, self._topic), True) for name in sorted(names - {but})]

    def _complaint(self, listener: Any) -> str:
        opening = f"{listener.node_name} cannot hear the output {self._topic}"
        if listener.topic_type != self._kind:
            return f"{opening}: it takes {listener.topic_type}, but action.type is {self._kind}"
        # Both profiles must come from the graph, which spells "no deadline" in a way of its own.
        for ours in self._ours[:1]:
            verdict, reason = qos_check_compatible(ours.qos_profile, listener.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                return (
                    f"{opening}: {reason.removeprefix('ERROR: ').partition(';')[0]}. Relax its QoS"
                )
        return ""

    def _is_namesake(self, endpoint: Any) -> bool:
        ours = (self._node.get_namespace(), self._node.get_name())
        return (endpoint.node_namespace, endpoint.node_name) == ours
