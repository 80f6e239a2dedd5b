"""What the benchmarks share. Each prints Markdown, which all.py puts into the docs."""

import os
from collections.abc import Sequence

from mdp_expert_selector.nodes.startup.process import keep_traffic_local


def print_table(rows: Sequence[Sequence[object]]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def use_private_domain() -> None:
    keep_traffic_local()
    os.environ["ROS_DOMAIN_ID"] = "101"
