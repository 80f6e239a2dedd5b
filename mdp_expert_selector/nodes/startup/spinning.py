"""Starting nodes, spinning them, and letting them finish cleanly."""

from __future__ import annotations

import gc
import math
import os
import pkgutil
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException, ParameterException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.logging import get_logging_directory
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import POLL_PERIOD, BaseNode

try:  # several times faster, where it exists
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor

NODE_CLASSES = {
    "selector_node": "selector.node:SelectorNode",
    "expert_node": "expert.node:ExpertNode",
    "gridworld_node": "simulators.gridworld_node:GridworldNode",
    "gymnasium_node": "simulators.gymnasium_node:GymnasiumNode",
    "recorder_node": "recorder_node:RecorderNode",
}
ADVICE = {  # by a part of what ROS says
    "Error opening": ". Check that the file exists",
    "same type": ". Quote each item of the list on that line, as in ['3', 'aisle']. In an area, "
    "give each number a decimal point, as in [0.0, 2.5]",
    "params file": ". Save it as UTF-8, indent with spaces, start a title with #, and put "
    "parameters under a node's name and then 'ros__parameters:'",
}
REFUSED_BY_ROS = (
    NameValidationException,
    ParameterException,
    rclpy_implementation.RCLError,
    rclpy_implementation.RCLInvalidROSArgsError,
    rclpy_implementation.UnknownROSArgsError,
)


def make_node(executable: str, overrides: Mapping[str, Any], **options: Any) -> Any:
    """One of our nodes. The overrides beat every parameter file."""
    kind = pkgutil.resolve_name(f"mdp_expert_selector.nodes.{NODE_CLASSES[executable]}")
    parameters = [Parameter(name, value=value) for name, value in overrides.items()]
    return kind(parameter_overrides=parameters, **options)


@contextmanager
def refusals_as_input_errors() -> Iterator[None]:
    """What ROS refuses, in one line and without the places in its source."""
    try:
        yield
    except REFUSED_BY_ROS as error:
        text = " ".join(re.sub(r", at \S+:\d+", "", str(error)).split())
        advice = next((own for part, own in ADVICE.items() if part in text), "")
        raise InputError(text + advice) from None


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
        gc.collect()
        gc.freeze()  # Or a full collection would go through all modules, and delay a command.
        cleanup.callback(gc.unfreeze)
        try:
            while not (stop_requested() or any(getattr(n, "finished", False) for n in nodes)):
                _spin_for(POLL_PERIOD, executor, ours)
                watch(nodes)
        finally:  # after a fault too, so that the robot is stopped
            for node in ours:
                node.is_ending = True
                node.wind_down()
            _spin_for(max(node.LINGER for node in ours), executor, ours)
        watch(nodes)


def _start(
    factories: Sequence[Callable[[], Any]], arguments: Sequence[str], cleanup: ExitStack
) -> list[Any]:
    nodes = []
    if os.environ.get("ROS_DISCOVERY_SERVER"):  # A plain client is told only of topics that it has.
        os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    with refusals_as_input_errors():
        arguments = [*arguments, *_logging_arguments()]
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.shutdown)
        for factory in factories:
            nodes.append(factory())
            cleanup.callback(nodes[-1].destroy_node)
            if isinstance(nodes[-1], BaseNode):
                cleanup.callback(nodes[-1].close)
    return nodes


def _logging_arguments() -> list[str]:
    """ROS refuses to start if it cannot open its log file, as on a read-only disk."""
    folder = Path(get_logging_directory())
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return [] if os.access(folder, os.W_OK) else ["--ros-args", "--disable-external-lib-logs"]


def _spin_for(seconds: float, executor: Any, nodes: Sequence[BaseNode]) -> None:
    # The timeout of EventsExecutor.spin never fires while messages keep coming.
    deadline, due, sleep = time.monotonic() + seconds, -math.inf, POLL_PERIOD
    chores = [chore for node in nodes for chore in node.chores]
    while (now := time.monotonic()) < deadline:
        if now >= due:
            for chore in chores:
                chore.do_if_due(now)
            due = min([chore.due for chore in chores], default=math.inf)
            sleep = min([node.longest_sleep() for node in nodes])
        # With another timeout than last time, SingleThreadedExecutor starts again from its first
        # ready subscription, and under load never reaches the later ones.
        executor.spin_once(sleep)
