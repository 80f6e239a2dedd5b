"""Seconds from a signal until every node has ended."""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from common import print_table, use_private_domain

from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes

PROGRAMS = Path(sys.executable).parent


def commands(way: str, folder: Path) -> list[list]:
    if way == "demo, with its report":
        return [[PROGRAMS / "mdp-selector", "demo", "--steps", "0", "--out", folder]]
    found = []
    for node in gridworld_nodes({"steps": "0", "record": str(folder / "bag")}):
        file = folder / f"{node.name}.yaml"
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": node.parameters}}))
        arguments = ["--ros-args", "-r", f"__node:={node.name}", "--params-file", file]
        found.append([PROGRAMS / node.executable, *arguments])
    return found


def seconds_to_end(way: str, number: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes = [subprocess.Popen(command, **quiet) for command in commands(way, Path(folder))]
        file = Path(folder, "bag", "bag_0.mcap")
        while not (file.exists() and file.stat().st_size > 10**6):
            time.sleep(0.1)
        start = time.monotonic()
        for process in processes:
            process.send_signal(number)
        assert not any([process.wait() for process in processes])  # noqa: C419
        elapsed = time.monotonic() - start
        assert not read_recording(file).damage
        return elapsed


if __name__ == "__main__":
    use_private_domain()
    rows = [["Run", "SIGINT (s)", "SIGTERM (s)"]]
    for way in ("demo, with its report", "seven processes"):
        signals = (signal.SIGINT, signal.SIGTERM)
        rows.append(
            [way, *(f"{max(seconds_to_end(way, n) for _ in range(3)):.2f}" for n in signals)]
        )
    print_table(rows)
