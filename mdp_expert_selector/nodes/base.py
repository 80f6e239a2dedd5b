"""What all our nodes share: checked parameters, steady timers, tolerant inputs, diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from mdp_expert_selector.control.supervisor import Problem
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.parameters import check_spelling
from mdp_expert_selector.settings import Setting, by_name, resolve

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

REPORTS_UNTIL_LOGGED = 4


def qos(depth: int, reliable: bool = False, latched: bool = False) -> QoSProfile:
    """Left best-effort and volatile, a subscription hears every publisher, and no history."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class BaseNode(Node):
    LINGER = 0.0
    """Seconds to keep spinning after `wind_down`."""

    def __init__(self, name: str, node_name: str = "", **options: Any) -> None:
        super().__init__(node_name or name, **options)
        self.finished = False
        self.given: dict[str, Any] = {
            name: () if parameter.value in (None, [], b"") else parameter.value
            for name, parameter in self._parameter_overrides.items()
        }
        """The parameters given at start-up, ours or not."""
        self._settings: dict[str, Setting] = {}
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = None
        self._lasting: dict[Problem, int] = {}

    def declare(self, settings: Iterable[Setting]) -> dict[str, Any]:
        """Declare all of the node's parameters, and return their values."""
        self._settings = by_name(settings)
        check_spelling(self.given, [*self._settings, "use_sim_time"])
        ours = {name: value for name, value in self.given.items() if name in self._settings}
        values = resolve(self._settings.values(), ours)
        for name, value in values.items():
            initial = list(value) if isinstance(value, tuple) else value
            descriptor = _describe(self._settings[name])
            self.declare_parameter(name, initial, descriptor, ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        return values

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        """Apply live parameters, or raise InputError and change nothing."""

    def wind_down(self) -> None:
        """The process is about to end."""

    def close(self) -> None:
        """Spinning is over: finish with files and the like."""

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer that neither simulated time nor a change of the system clock can stall."""
        return self.create_timer(seconds, callback, clock=self._steady_clock)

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

    def seconds(self) -> float:
        """ROS time."""
        return float(self.get_clock().now().nanoseconds) / 1e9

    def diagnose(
        self, problems: Sequence[Problem], summary: str, values: Mapping[str, Any]
    ) -> None:
        """Publish the node's health. A problem is logged once: a warning when it has lasted."""
        for problem, reports in self._lasting.items():
            if problem not in problems and (problem.is_error or reports >= REPORTS_UNTIL_LOGGED):
                self.get_logger().info(f"no longer so: {problem.text}")
        self._lasting = {problem: self._lasting.get(problem, 0) + 1 for problem in problems}
        for problem, reports in self._lasting.items():
            if problem.is_error and reports == 1:
                self.get_logger().error(problem.text)
            elif not problem.is_error and reports == REPORTS_UNTIL_LOGGED:
                self.get_logger().warning(problem.text)
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if any(p.is_error for p in problems) else level,
            name=self.get_fully_qualified_name(),
            message="; ".join(problem.text for problem in problems) or summary,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        diagnostics = self._diagnostics or self.advertise(DiagnosticArray, "/diagnostics")
        self._diagnostics = diagnostics
        diagnostics.publish(report)

    def _on_set_parameters(self, parameters: Sequence[Any]) -> Any:
        try:
            changes = {}
            for parameter in parameters:
                if parameter.name not in self._settings:
                    raise InputError(f"{parameter.name} cannot change while the node runs")
                changes[parameter.name] = self._settings[parameter.name].check(parameter.value)
            self.reconfigure(changes)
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
