"""Asking Nav2's servers what they have loaded, without waiting for them."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from mdp_expert_selector.errors import unknown
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.selector.inputs import DISCOVERY_SECONDS

ASKING_PERIOD = 2.0  # seconds; a server may start late, or restart with other plugins
ANSWER_SECONDS = 5.0  # within which a server that works has answered
SERVER_LAG = 1.0  # seconds; Nav2 starts its controller server before its tree, so this can be short


class RemoteParameter:
    def __init__(self, node: BaseNode, owner: str, name: str) -> None:
        self.value: Any = None
        """None until the owner has answered, and if the owner has no such parameter."""
        self.is_awaited = True
        """Whether its owner may be there, and has yet to answer."""
        self._node, self._request = node, GetParameters.Request(names=[name])
        self._client = node.create_client(GetParameters, f"{owner}/get_parameters")
        self._answer: Any = None
        self._asked_at, self._has_answered = -math.inf, False
        self._there_since = math.inf

    def poll(self) -> None:
        now, is_there = self._node.uptime(), self._client.service_is_ready()
        self._there_since = min(self._there_since, now) if is_there else math.inf
        if self._answer and self._answer.done():
            values, self._answer = self._answer.result().values, None
            self.value = parameter_value_to_python(values[0]) if values else None
            self._has_answered = True
        # A lifecycle node may declare the parameter only when it is configured.
        is_undeclared = self.value is None and not self._answer
        if is_there and (is_undeclared or now >= self._asked_at + ASKING_PERIOD):
            if self._answer:  # An answer is lost if its sender has not yet discovered us.
                self._client.remove_pending_request(self._answer)
            self._answer, self._asked_at = self._client.call_async(self._request), now
        self.is_awaited = not self._has_answered and (is_there or now < DISCOVERY_SECONDS)


class ControllerPlugins(RemoteParameter):
    def __init__(self, node: BaseNode, experts: Collection[str]) -> None:
        super().__init__(node, "controller_server", "controller_plugins")
        self.missing = list(experts)
        """The experts that must not be named, since that might abort a goal."""
        self._experts, self._heard_since = experts, math.inf

    def update(self, is_heard: bool) -> None:
        """Work out `missing`. Names go unchecked only to a listener that has no server to ask.

        Args:
            is_heard: Whether anybody listens to our names.
        """
        self.poll()
        now = self._node.uptime()
        self._heard_since = min(self._heard_since, now) if is_heard else math.inf
        if self._heard_since == self._there_since == math.inf:
            self.value, self._has_answered = None, False  # Nav2 may return with other plugins.
        if isinstance(self.value, list):
            self.missing = self._unknown()
        elif self.is_awaited or now < self._heard_since + SERVER_LAG:
            self.missing = list(self._experts)
        else:
            self.missing = []

    def faults(self) -> list[str]:
        if self.is_awaited and self._node.uptime() >= self._there_since + ANSWER_SECONDS:
            return ["controller_server has not said which plugins it has. Restart it"]
        return [
            f"experts: {unknown('controller plugin', name, self.value)}. "
            "Add it to the controller_plugins of controller_server, or remove it here"
            for name in self._unknown()
        ]

    def _unknown(self) -> list[str]:
        if not isinstance(self.value, list):
            return []
        return [name for name in self._experts if name not in self.value]
