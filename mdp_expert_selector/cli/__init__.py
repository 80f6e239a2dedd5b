"""`mdp-selector`: arguments in, text out.

Each command's module has `add_arguments(parser)`, `run(arguments)`, which returns plain data, and
`show(result)`. They import the heavy libraries in `run`, so that `--help` is quick.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence

from mdp_expert_selector import __version__
from mdp_expert_selector.cli import (
    check,
    demo,
    gittins,
    merge,
    replay,
    report,
    reproduce,
    show,
    simulate,
    watch,
)
from mdp_expert_selector.cli.terminal import printable_data
from mdp_expert_selector.errors import InputError, printable


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mdp-selector", description="A multiplexer that learns which expert to listen to."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, check, watch, show, report, replay, merge, simulate, reproduce, gittins):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.set_defaults(command=module)
    arguments = parser.parse_args(argv)
    try:
        result = arguments.command.run(arguments)
        if arguments.json:
            print(json.dumps(result, indent=2, allow_nan=False))
        else:
            arguments.command.show(printable_data(result))
    except (InputError, OSError) as error:
        lines = map(printable, f"mdp-selector: error: {error}".split("\n"))
        print(*lines, sep="\n", file=sys.stderr)
        if arguments.json:
            print(json.dumps({"error": str(error), **vars(error)}))
        return 2
    except KeyboardInterrupt:
        return 130
    return 1 if result.get("confirmed") is False or result.get("ok") is False else 0
