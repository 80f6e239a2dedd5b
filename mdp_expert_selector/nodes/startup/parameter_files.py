"""What a parameter file gives to a node. ROS itself reads the file and matches the names.

That takes a node, which must not be discovered. Cyclone DDS refuses such a node in a process that
has others, as a launch may. So this module runs as a process of its own.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from mdp_expert_selector.errors import InputError, located

UNRELATED_NAMESPACE = "/mdp_expert_selector_probe"


def given_by(file: Path, namespace: str, *nodes: str) -> list[dict[str, Any]]:
    """The parameters of each node. A section that a namespace would put out of force is refused."""
    namespace = "/" + "/".join(filter(None, namespace.split("/")))
    unseen = {name: own for name, own in os.environ.items() if name != "ROS_DISCOVERY_SERVER"}
    unseen["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"
    with located(file):
        if not file.is_file():
            raise InputError("there is no such file")
        command = [sys.executable, "-m", __name__, str(file), namespace, *nodes]
        result = subprocess.run(command, env=unseen, capture_output=True, text=True, check=False)
        if result.returncode:
            raise InputError(f"ROS could not read it: {result.stderr.strip()[-300:]}")
        if isinstance(found := json.loads(result.stdout.splitlines()[-1]), str):
            raise InputError(found)
    return [{n: tuple(v) if isinstance(v, list) else v for n, v in own.items()} for own in found]


def _read(file: str, namespace: str, *nodes: str) -> list[dict[str, Any]]:
    import rclpy

    from mdp_expert_selector.nodes.startup.spinning import refusals_as_input_errors

    with refusals_as_input_errors(), ExitStack() as cleanup:
        context = rclpy.Context()
        context.init(["--ros-args", "--params-file", file], initialize_logging=False)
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


def _ask(context: Any, cleanup: ExitStack, namespace: str, name: str) -> dict[str, Any]:
    import rclpy
    from rclpy.parameter import Parameter

    from mdp_expert_selector.nodes.common.base import parameters_given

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


if __name__ == "__main__":
    try:
        print(json.dumps(_read(*sys.argv[1:]), default=str))
    except InputError as error:
        print(json.dumps(str(error)))
