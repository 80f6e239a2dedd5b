"""Running a list of nodes in one process, where they cannot reach a robot."""

from __future__ import annotations

import fcntl
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from mdp_expert_selector.nodes.startup.node_lists import NodeSpec
from mdp_expert_selector.nodes.startup.process import StopRequest, keep_traffic_local
from mdp_expert_selector.nodes.startup.spinning import make_node, run


def run_in_one_process(
    specs: Sequence[NodeSpec],
    namespace: str,
    others: Sequence[Callable[[], Any]] = (),
    watch: Callable[[dict[str, Any]], None] = lambda nodes: None,
) -> dict[str, Any]:
    """Spin our nodes, and any other rclpy nodes, until the run ends or a signal comes.

    Returns the nodes by name. `watch` is called with the same mapping many times a second.
    """
    stop_requested = StopRequest()
    factories: list[Any] = [*others, *(partial(_make, spec) for spec in specs)]
    named: dict[str, Any] = {}

    def show(nodes: list[Any]) -> None:
        named.update({node.get_name(): node for node in nodes})
        watch(named)

    # A simulated clock is kept in the namespace too, where it cannot set a real robot's.
    remaps = ["-r", f"__ns:={namespace}", "-r", f"/clock:={namespace}/clock"]
    arguments = ["--ros-args", *remaps, "--log-level", "warn"]
    run(factories, stop_requested, arguments, show)
    return named


def _make(spec: NodeSpec) -> Any:
    arguments = ["--ros-args", "--params-file", str(spec.config)] if spec.config else None
    return make_node(spec.executable, spec.parameters, node_name=spec.name, cli_args=arguments)


@contextmanager
def private_namespace() -> Iterator[str]:
    """/demo, or /demo2 and so on while other runs on this machine hold those.

    From here on, this process's ROS traffic stays on this machine.
    """
    keep_traffic_local()
    for number in itertools.count(1):
        name = f"demo{number if number > 1 else ''}"
        claim = Path(tempfile.gettempdir(), f"mdp-selector-{name}.lock")
        descriptor = os.open(claim, os.O_RDONLY | (0 if claim.exists() else os.O_CREAT), 0o644)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            continue
        try:
            yield f"/{name}"
        finally:
            os.close(descriptor)
        return
