"""What a parameter file gives to a node. ROS itself reads the file and matches the names."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.parameter import Parameter

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.common.base import parameters_given
from mdp_expert_selector.nodes.startup.spinning import refusals_as_input_errors

UNRELATED_NAMESPACE = "/mdp_expert_selector_probe"
DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def given_by(file: Path, namespace: str, *nodes: str) -> list[dict[str, Any]]:
    """The parameters of each node. A section that a namespace would put out of force is refused."""
    namespace = "/" + "/".join(filter(None, namespace.split("/")))
    with located(file), refusals_as_input_errors(), ExitStack() as cleanup:
        if not file.is_file():
            raise InputError("there is no such file")
        context = rclpy.Context()
        with _without_discovery():
            context.init(["--ros-args", "--params-file", str(file)], initialize_logging=False)
        cleanup.callback(context.shutdown)
        ask, found = partial(_ask, context, cleanup), []
        for node in nodes:
            found.append(given := ask(namespace, node))
            has_own_section = given != ask(UNRELATED_NAMESPACE, node)
            if not has_own_section and given != ask("/", node):
                raise InputError(
                    f"'{node}:' does not apply to {namespace}/{node}; write '/**/{node}:'"
                )
        return found


@contextmanager
def _without_discovery() -> Iterator[None]:
    """Fast DDS can hang for ever if a context's last node is destroyed while it finds others."""
    before = os.environ.get(DISCOVERY)
    os.environ[DISCOVERY] = "OFF"
    try:
        yield
    finally:
        if before is None:
            del os.environ[DISCOVERY]
        else:
            os.environ[DISCOVERY] = before


def _ask(context: Any, cleanup: ExitStack, namespace: str, name: str) -> dict[str, Any]:
    node = rclpy.create_node(
        name,
        context=context,
        namespace=namespace,
        enable_rosout=False,
        start_parameter_services=False,
        parameter_overrides=[Parameter("start_type_description_service", value=False)],
    )
    cleanup.callback(node.destroy_node)
    return {
        name: value if isinstance(value, (str, int, float)) else tuple(value)
        for name, value in parameters_given(node).items()
    }
