"""The two kinds of `control.output.Output`: commands, or only the name of a controller."""

from __future__ import annotations

import math
import os
import time
from collections import deque
from collections.abc import Callable, Sequence

from std_msgs.msg import String

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.messages import has_header
from mdp_expert_selector.nodes.selector.commands import Translate, stop_message, translator
from mdp_expert_selector.nodes.selector.inputs import type_of
from mdp_expert_selector.nodes.selector.listeners import Listeners
from mdp_expert_selector.nodes.selector.nav2_servers import ControllerPlugins
from mdp_expert_selector.validation.declarations import TWISTS

JUST_NOW = 0.001  # seconds
CONTROLLER_SELECTOR = "controller_selector"  # where Nav2's behaviour tree reads the name


class ActiveTopic:
    """`~/active`, which always holds the name of the driver."""

    def __init__(self, node: BaseNode) -> None:
        self._publisher = node.advertise(String, "~/active", depth=1, latched=True)
        self.publish("")

    def publish(self, driver: str) -> None:
        self._publisher.publish(String(data=driver))


class CommandOutput:
    def __init__(self, node: BaseNode, config: SelectorConfig) -> None:
        self.is_obeyed = True
        self.translate: dict[str, Translate] = {}
        """By the label of an expert or a lock: from its message to one of the present type."""
        self._node, self._config, self._active = node, config, ActiveTopic(node)
        self._forwarded_at = -math.inf
        self._advertise(config.action.type)

    def forward(self, command: bytes, source: str) -> None:
        self._publisher.publish(command)
        self._forwarded_at = time.monotonic()
        if not self._config.lockstep:
            os.sched_yield()  # A listener that was woken on this core goes before our learning.

    def is_between_commands(self) -> bool:
        """Whether a command has just gone out, so that slow work now would delay no command."""
        return time.monotonic() - self._forwarded_at < JUST_NOW

    def stop(self) -> None:
        if self._stop is not None:
            if has_header(type(self._stop)):
                self._stop.header.stamp = self._node.get_clock().now().to_msg()
            self._publisher.publish(self._stop)

    def announce(self, driver: str) -> None:
        self._active.publish(driver)

    def inspect(self) -> list[Problem]:
        listeners = Listeners(self._node, self._publisher.topic_name, self.type)
        other_twist = TWISTS - {self.type}
        if self._config.action.either_twist and listeners.types == other_twist:
            self._node.destroy_publisher(self._publisher)
            self._advertise(other_twist.pop())
            self._node.get_logger().info(f"sending {self.type}, which the listeners take")
            return self.inspect()
        self.is_obeyed = not listeners.are_all_deaf
        return listeners.problems() + listeners.rivals()

    def _advertise(self, kind: str) -> None:
        config, node, self.type = self._config, self._node, kind
        self._publisher = node.advertise(type_of("action", kind), config.action.topic)
        self._stop = None if config.lockstep else stop_message(kind, config.action.stop)
        for label, source in config.command_sources.items():
            self.translate[label] = translator(
                source.type, kind, source.timeout, node.seconds, self._stop, config.action.stop
            )


class NameOutput:
    """Names the controller that Nav2 should use, and hears if another node names another.

    Args:
        on_name_heard: Is called when `is_obeyed` may have changed.
    """

    def __init__(
        self, node: BaseNode, experts: Sequence[str], on_name_heard: Callable[[], None]
    ) -> None:
        self.plugins = ControllerPlugins(node, experts)
        self._node, self._on_name_heard, self._active = node, on_name_heard, ActiveTopic(node)
        self._unechoed: deque[str] = deque(maxlen=100)
        self._in_force, self._is_heard = "", False
        self._advertise()
        node.listen(String, CONTROLLER_SELECTOR, self._hear, qos(100, reliable=True, latched=True))

    @property
    def is_obeyed(self) -> bool:
        return self._is_heard and not self._is_overruled()

    def forward(self, command: bytes, source: str) -> None:
        """There are no commands."""

    def stop(self) -> None:
        """Do nothing, because a controller's name cannot stop the robot."""

    def announce(self, driver: str) -> None:
        if driver:  # an empty name would abort Nav2's goal
            self._ours = driver
            self._unechoed.append(driver)
            self._publisher.publish(String(data=driver))
        self._active.publish(driver)

    def inspect(self) -> list[Problem]:
        listeners = Listeners(self._node, self._publisher.topic_name, "std_msgs/msg/String")
        self._is_heard = bool(listeners.hearing)
        self.plugins.update(self._is_heard)
        if self._ours in self.plugins.missing:  # A Nav2 that starts later must not find it latched.
            self._node.destroy_publisher(self._publisher)
            self._advertise()
        texts = [problem.text for problem in listeners.problems()] + self.plugins.faults()
        problems = [Problem(text, is_error=True) for text in texts]
        if self._is_overruled():
            text = f"another node chose {self._in_force[:100]!r} on {CONTROLLER_SELECTOR}"
            problems.append(Problem(f"{text}, so nothing is scored"))
        return problems

    def _advertise(self) -> None:
        self._publisher = self._node.advertise(String, CONTROLLER_SELECTOR, depth=1, latched=True)
        self._ours = ""
        self._unechoed.clear()

    def _hear(self, name: String) -> None:
        """We hear our own names too, and so know in which order Nav2 got them."""
        self._in_force = name.data
        while name.data in self._unechoed and self._unechoed.popleft() != name.data:
            pass  # names from before the subscription was connected have no echo
        self._on_name_heard()

    def _is_overruled(self) -> bool:
        return bool(self._ours) and not self._unechoed and self._in_force != self._ours
