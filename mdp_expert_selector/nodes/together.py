"""Running a plan in one process, where it cannot reach a robot."""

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

from rclpy.parameter import Parameter

from mdp_expert_selector.nodes.plan import Start
from mdp_expert_selector.nodes.process import StopRequest, keep_traffic_local
from mdp_expert_selector.nodes.runtime import node_class, run


def run_together(
    plan: Sequence[Start],
    namespace: str,
    others: Sequence[Callable[[], Any]] = (),
    watch: Callable[[dict[str, Any]], None] = lambda nodes: None,
) -> dict[str, Any]:
    """Spin our nodes, and any other rclpy nodes, until the run ends or a signal comes.

    `watch` is shown the nodes by name, many times a second. They are returned in the same way.
    """
    stop_requested = StopRequest()
    keep_traffic_local()
    factories: list[Any] = [*others, *(partial(_make, node) for node in plan)]
    named: dict[str, Any] = {}

    def show(nodes: list[Any]) -> None:
        named.update({node.get_name(): node for node in nodes})
        watch(named)

    # A simulated clock is kept in the namespace too, where it cannot set a real robot's.
    remaps = ["-r", f"__ns:={namespace}", "-r", f"/clock:={namespace}/clock"]
    arguments = ["--ros-args", *remaps, "--log-level", "warn"]
    run(factories, stop_requested, arguments, show)
    return named


def _make(node: Start) -> Any:
    return node_class(node.executable)(
        node_name=node.name,
        cli_args=["--ros-args", "--params-file", str(node.config)] if node.config else None,
        parameter_overrides=[Parameter(name, value=v) for name, v in node.parameters.items()],
    )


@contextmanager
def own_namespace() -> Iterator[str]:
    """/demo, or /demo2 and so on while other runs on this machine hold those."""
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
