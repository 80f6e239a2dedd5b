"""The entry points of the nodes."""

from __future__ import annotations

import sys
from functools import partial

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.process import StopRequest, require_ros


def main(executable: str) -> int:
    stop_requested = StopRequest()  # before the slow imports, which Ctrl-C would leave in a trace
    if sys.argv[1:2] not in ([], ["--ros-args"]):
        print(f"usage: {executable} --ros-args [--params-file FILE] [-p NAME:=VALUE ...]")
        print("The parameters are in docs/parameters.md.")
        return 0 if sys.argv[1] in ("-h", "--help") else 2
    try:
        require_ros()
        from mdp_expert_selector.nodes.runtime import node_class, run

        run([node_class(executable)], stop_requested, sys.argv)
    except InputError as error:
        print(f"{executable}: error: {error}", file=sys.stderr)
        return 2
    return 0


selector = partial(main, "selector_node")
expert = partial(main, "expert_node")
gridworld = partial(main, "gridworld_node")
gymnasium = partial(main, "gymnasium_node")
recorder = partial(main, "recorder_node")
