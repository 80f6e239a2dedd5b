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

    def poll(self) -> None:
        now, is_there = self._node.uptime(), self._client.service_is_ready()
        if self._answer and self._answer.done():
            values, self._answer = self._answer.result().values, None
            self.value = parameter_value_to_python(values[0]) if values else None
            self._has_answered = True
        if is_there and now >= self._asked_at + ASKING_PERIOD:
            if self._answer:  # An answer is lost if its sender has not yet discovered us.
                self._client.remove_pending_request(self._answer)
            self._answer, self._asked_at = self._client.call_async(self._request), now
        self.is_awaited = not self._has_answered and (is_there or now < DISCOVERY_SECONDS)


class ControllerPlugins(RemoteParameter):
    def __init__(self, node: BaseNode, experts: Collection[str]) -> None:
        super().__init__(node, "controller_server", "controller_plugins")
        self._experts = experts

    @property
    def missing(self) -> list[str]:
        """The experts that must not be named, since that might abort a goal."""
        if not isinstance(self.value, list):
            return list(self._experts) if self.is_awaited else []
        return [name for name in self._experts if name not in self.value]

    def faults(self) -> list[str]:
        if not isinstance(self.value, list):
            if self.is_awaited and self._node.uptime() > DISCOVERY_SECONDS:
                return ["controller_server has not said which plugins it has. Restart it"]
            return []
        return [
            f"experts: {unknown('controller plugin', name, self.value)}. "
            "Add it to the controller_plugins of controller_server, or remove it here"
            for name in self.missing
        ]
