"""Starting nodes, spinning them, and letting them finish cleanly."""

from __future__ import annotations

import importlib
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.base import BaseNode

try:  # several times faster, where it exists
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor

POLL_PERIOD = 0.05
REFUSED_BY_ROS = (
    NameValidationException,
    rclpy_implementation.RCLError,
    rclpy_implementation.RCLInvalidROSArgsError,
    rclpy_implementation.UnknownROSArgsError,
)


def node_class(executable: str) -> Any:
    module = importlib.import_module(f"mdp_expert_selector.nodes.{executable}")
    return getattr(module, executable.title().replace("_", ""))


def run(
    factories: Sequence[Callable[[], Any]],
    stop_requested: Callable[[], bool],
    arguments: Sequence[str] = (),
    watch: Callable[[list[Any]], None] = lambda nodes: None,
) -> None:
    """Spin nodes until one sets `finished`, or a stop is requested."""
    with ExitStack() as cleanup:
        nodes = _start(factories, arguments, cleanup)
        ours = [node for node in nodes if isinstance(node, BaseNode)]
        executor = Executor()
        cleanup.callback(executor.shutdown)
        for node in nodes:
            executor.add_node(node)
        try:
            while not (stop_requested() or any(getattr(n, "finished", False) for n in nodes)):
                _spin_for(executor, POLL_PERIOD)
                watch(nodes)
        finally:  # after a fault too, so that the robot is stopped
            for node in ours:
                node.wind_down()
            _spin_for(executor, max(node.LINGER for node in ours))
        watch(nodes)


def _start(
    factories: Sequence[Callable[[], Any]], arguments: Sequence[str], cleanup: ExitStack
) -> list[Any]:
    nodes = []
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.shutdown)
        for factory in factories:
            nodes.append(factory())
            cleanup.callback(nodes[-1].destroy_node)
            if isinstance(nodes[-1], BaseNode):
                cleanup.callback(nodes[-1].close)
    except REFUSED_BY_ROS as error:
        raise InputError(re.sub(r", at \S+:\d+", "", str(error))) from None
    return nodes


def _spin_for(executor: Any, seconds: float) -> None:
    # The timeout of EventsExecutor.spin never fires while messages keep coming.
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        # With another timeout than last time, SingleThreadedExecutor starts again from its first
        # ready subscription, and under load never reaches the locks.
        executor.spin_once(timeout_sec=POLL_PERIOD)
