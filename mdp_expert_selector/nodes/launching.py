"""Running a plan with `ros2 launch`, one process per node."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from launch.actions import OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mdp_expert_selector.nodes.plan import Start
from mdp_expert_selector.nodes.process import LAUNCHER


def launch_plan(make_plan: Callable[[Mapping[str, str], str], list[Start]]) -> Any:
    """An action that starts the plan for the launch arguments."""

    def start(context: Any) -> list[Any]:
        arguments = context.launch_configurations
        namespace = arguments["namespace"]
        pushed = "" if namespace.startswith("/") else arguments.get("ros_namespace", "")
        plan = make_plan(arguments, f"{pushed}/{namespace}")
        return [_node(node, namespace) for node in plan]

    return OpaqueFunction(function=start)


def _node(node: Start, namespace: str) -> Any:
    # Left to itself, launch would read a folder named 2024 as a number.
    parameters = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in node.parameters.items()
    }
    return Node(
        package="mdp_expert_selector",
        executable=node.executable,
        name=node.name,
        namespace=namespace or None,
        parameters=[str(node.config), parameters] if node.config else [parameters],
        additional_env={LAUNCHER: str(os.getpid())},
        output="screen",
        on_exit=Shutdown(reason=f"{node.name} ended") if node.essential else None,
    )
