"""The entry points of the nodes."""

from __future__ import annotations

import json
import sys
from functools import partial

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.startup.process import OVERRIDES, StopRequest, require_ros


def main(executable: str) -> int:
    stop_requested = StopRequest()  # before the slow imports, which Ctrl-C would leave in a trace
    arguments, overrides = sys.argv[1:], {}
    if arguments[:1] == [OVERRIDES]:
        arguments, overrides = arguments[2:], json.loads(arguments[1])
    if arguments[:1] not in ([], ["--ros-args"]):
        print(f"usage: {executable} --ros-args [--params-file FILE] [-p NAME:=VALUE ...]")
        print("The parameters are in docs/parameters.md.")
        return 0 if arguments[0] in ("-h", "--help") else 2
    try:
        require_ros()
        from mdp_expert_selector.nodes.startup.spinning import make_node, run

        run([partial(make_node, executable, overrides)], stop_requested, arguments)
    except InputError as error:
        print(f"{executable}: error: {error}", file=sys.stderr)
        return 2
    return 0


selector = partial(main, "selector_node")
expert = partial(main, "expert_node")
gridworld = partial(main, "gridworld_node")
gymnasium = partial(main, "gymnasium_node")
recorder = partial(main, "recorder_node")
