"""Starting a list of nodes with `ros2 launch`, as a guest in a larger launch if need be."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import launch.logging
from launch.actions import EmitEvent, GroupAction, OpaqueFunction
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.startup.node_lists import NodeSpec
from mdp_expert_selector.nodes.startup.process import LAUNCHER, OVERRIDES

ListNodes = Callable[[Mapping[str, str], str], list[NodeSpec]]
Extras = Callable[[Mapping[str, str], "str | None"], list[Any]]


def launch_nodes(
    arguments: Sequence[Any], list_nodes: ListNodes, extras: Extras = lambda *_: []
) -> Any:
    """An action that declares the arguments and starts the nodes.

    When an essential node ends, so do the others, but nothing else in the launch. The defaults of
    the arguments stay inside the action.
    """

    def start(context: Any) -> list[Any]:
        given = context.launch_configurations
        pushed = given.get("ros_namespace", "")
        own = _own_namespace(given["namespace"], pushed)
        try:
            specs = list_nodes(given, own if own.startswith("/") else f"{pushed}/{own}")
            processes = extras(given, own or None)
        except InputError as error:  # raising it would shut down the launch that includes us
            launch.logging.get_logger("mdp_expert_selector").error(str(error))
            return []
        end_all = EmitEvent(event=ShutdownProcess(process_matcher=processes.__contains__))
        processes += [_node(spec, own, [end_all] if spec.essential else None) for spec in specs]
        return processes

    return GroupAction([*arguments, OpaqueFunction(function=start)])


def _own_namespace(argument: str, pushed: str) -> str:
    """A parent's `namespace` argument leaks into ours, although the parent has pushed it."""
    return "" if f"/{argument.strip('/')}/" in f"/{pushed.strip('/')}/" else argument


def _node(spec: NodeSpec, namespace: str, on_exit: list[Any] | None) -> Any:
    return Node(
        package="mdp_expert_selector",
        executable=spec.executable,
        name=spec.name,
        namespace=namespace or None,
        parameters=[str(spec.config)] if spec.config else None,
        arguments=[OVERRIDES, json.dumps(spec.parameters)],
        additional_env={LAUNCHER: str(os.getpid())},
        output="screen",
        on_exit=on_exit,
    )
