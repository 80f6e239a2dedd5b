"""What all our nodes share: checked parameters, steady chores, and tolerant inputs."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.topic_endpoint_info import TopicEndpointInfo

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.unknown_names import check_names_given
from mdp_expert_selector.validation.declarations import Declarations
from mdp_expert_selector.validation.settings import Setting

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

Config = TypeVar("Config")
IsGoodTime = Callable[[], bool] | None
LONGEST_WAIT = POLL_PERIOD = 0.05  # seconds


def qos(depth: int, reliable: bool = False, latched: bool = False) -> QoSProfile:
    """Left best-effort and volatile, a subscription hears every publisher, and no history."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def parameters_given(node: Any) -> dict[str, Any]:
    """All that ROS matched to a node at start-up, whether the node knows the names or not."""
    return {
        name: () if parameter.value in (None, [], b"") else parameter.value
        for name, parameter in node._parameter_overrides.items()
    }


class Chore:
    """Periodic work. The spinning loop does it between callbacks, so no queue can delay it.

    Args:
        is_good_time: If given, the work waits a little for this to hold.
    """

    def __init__(
        self, period: float, work: Callable[[], None], is_good_time: IsGoodTime = None
    ) -> None:
        self.due = time.monotonic() + period
        self._period, self._work, self._is_good_time = period, work, is_good_time

    def do_if_due(self, now: float) -> None:
        waits = self._is_good_time and now < self.due + LONGEST_WAIT and not self._is_good_time()
        if now >= self.due and not waits:
            self.due += self._period * (1 + (now - self.due) // self._period)
            self._work()


class BaseNode(Node):
    LINGER = 0.0
    """Seconds to keep spinning after `wind_down`."""

    def __init__(self, name: str, node_name: str = "", **options: Any) -> None:
        super().__init__(node_name or name, **options)
        self.finished = False
        self.is_ending = False
        """True from the call of `wind_down` on."""
        self.chores: list[Chore] = []
        self.values: dict[str, Any] = {}
        """The node's parameters, by their ROS names."""
        self._born = time.monotonic()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)

    def declare(self, read: Callable[[Declarations], Config]) -> Config:
        """Declare all of the node's parameters, and return them as its config."""
        declared = Declarations(parameters_given(self))
        config = read(declared)
        if strangers := check_names_given(declared.given, declared.settings):
            self.get_logger().warning(f"ignoring unknown parameters: {', '.join(strangers)}")
        for name, value in declared.values.items():
            initial = list(value) if isinstance(value, tuple) else value
            descriptor = _describe(declared.settings[name])
            self.declare_parameter(name, initial, descriptor, ignore_override=True)
        self.values, self._read_config = declared.values, read
        self.add_on_set_parameters_callback(self._on_set_parameters)
        return config

    def reconfigure(self, config: Any, changes: Mapping[str, Any]) -> None:
        """Take a config in which live parameters differ, or raise InputError and keep the old."""

    def wind_down(self) -> None:
        """The process is about to end."""

    def close(self) -> None:
        """Spinning is over: finish with files and the like."""

    def every(
        self, seconds: float, work: Callable[[], None], is_good_time: IsGoodTime = None
    ) -> None:
        """Run `work` periodically, whatever the ROS or system clock and the message load do."""
        self.chores.append(Chore(seconds, work, is_good_time))
        self.create_timer(seconds, lambda: None, clock=self._steady_clock)  # wakes the loop

    def when_awake(
        self, seconds: float, work: Callable[[], None], is_good_time: IsGoodTime = None
    ) -> None:
        """Like `every`, but without a timer, so the work may be late by `longest_sleep`."""
        self.chores.append(Chore(seconds, work, is_good_time))

    def longest_sleep(self) -> float:
        """The most seconds that the loop waits for a message. The value should seldom change."""
        return POLL_PERIOD

    def uptime(self) -> float:
        return time.monotonic() - self._born

    def listen(
        self,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        profile: Any,
        raw: bool = False,
    ) -> Any:
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            kind, topic, callback, profile, event_callbacks=events, raw=raw
        )

    def advertise(self, kind: Any, topic: str, depth: int = 10, latched: bool = False) -> Any:
        events = PublisherEventCallbacks(use_default_callbacks=False)
        profile = qos(depth, reliable=True, latched=latched)
        return self.create_publisher(kind, topic, profile, event_callbacks=events)

    def full_topic(self, topic: str) -> str:
        """A topic's name in our namespace, remapped."""
        try:
            return str(self.resolve_topic_name(topic))
        except RuntimeError:
            raise InputError(f"{topic!r} is not a valid topic name") from None

    def publishers_on(self, topic: str) -> list[Any]:
        """The publishers on a `full_topic`. rclpy's own methods would remap that name again."""
        return self._endpoints(rclpy_implementation.rclpy_get_publishers_info_by_topic, topic)

    def subscribers_on(self, topic: str) -> list[Any]:
        return self._endpoints(rclpy_implementation.rclpy_get_subscriptions_info_by_topic, topic)

    def own_topic(self, topic: str) -> str:
        """Like `full_topic`, but without our namespace, and so equal on all robots of a fleet."""
        return self.full_topic(topic).removeprefix(self.get_namespace().rstrip("/") + "/")

    def seconds(self) -> float:
        """ROS time."""
        return float(self.get_clock().now().nanoseconds) / 1e9

    def _endpoints(self, ask: Callable[..., Any], topic: str) -> list[Any]:
        with self.handle:
            return [TopicEndpointInfo(**each) for each in ask(self.handle, topic, False)]

    def _on_set_parameters(self, parameters: Sequence[Any]) -> Any:
        try:
            given = {parameter.name: parameter.value for parameter in parameters}
            for name in given.keys() - self.values.keys():
                raise InputError(f"{name} cannot change while the node runs")
            declared = Declarations({**self.values, **given})
            config = self._read_config(declared)
            self.reconfigure(config, {name: declared.values[name] for name in given})
            self.values = declared.values
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _describe(setting: Setting) -> Any:
    # Typing is dynamic so that an integer is accepted for a real. `Setting.check` keeps order.
    descriptor = ParameterDescriptor(
        description=setting.description,
        additional_constraints=setting.allowed,
        read_only=not setting.live,
        dynamic_typing=True,
    )
    low, high = setting.limits
    if type(setting.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    elif type(setting.default) is float:
        limits = FloatingPointRange(from_value=float(low), to_value=float(high))
        descriptor.floating_point_range = [limits]
    return descriptor
