"""Forwarding delay and CPU beside the real twist_mux, with four inputs. It must be installed."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
import yaml
from ament_index_python import get_package_prefix
from common import print_table, use_private_domain
from forwarding import Source, selector_command, started
from geometry_msgs.msg import Twist

EXPERTS, SECONDS, ROUNDS, RATES = 4, 8, 3, (0, 20, 100)
TWIST = "geometry_msgs/msg/Twist"


def twist_mux_command(folder: Path) -> list[str]:
    topics = {
        f"e{n}": {"topic": f"e{n}/action", "timeout": 0.5, "priority": 10 - n}
        for n in range(EXPERTS)
    }
    file = folder / "twist_mux.yaml"
    parameters = {"topics": topics, "use_stamped": False}
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    executable = f"{get_package_prefix('twist_mux')}/lib/twist_mux/twist_mux"
    return [executable, "--ros-args", "--params-file", str(file), "-r", "cmd_vel_out:=action"]


def busy_seconds(process: psutil.Process) -> float:
    """Of all its threads. The usual counters tick too coarsely for an idle node."""
    files = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum([int(file.read_text().split()[0]) for file in files]) / 1e9


def measure(source: Source, command: list[str]) -> list[list[float]]:
    """At each rate: the median delay in ms, and the CPU in percent."""
    figures = []
    with started(command) as process:
        source.warm_up()
        for rate in RATES:
            source.play(3, rate) if rate else time.sleep(3)
            source.delays.clear()
            before, began = busy_seconds(process), time.monotonic()
            source.play(SECONDS, rate) if rate else time.sleep(SECONDS)
            cpu = 100 * (busy_seconds(process) - before) / (time.monotonic() - began)
            figures.append([1000 * statistics.median(source.delays or [np.nan]), cpu])
    return figures


if __name__ == "__main__":
    use_private_domain()
    rclpy.init()
    source = Source(EXPERTS, Twist)
    ours = selector_command(EXPERTS, "-p", "checkpoint.path:=''", "-p", f"action.type:={TWIST}")
    with tempfile.TemporaryDirectory() as folder:
        commands = (twist_mux_command(Path(folder)), ours)
        rounds = [
            [measure(source, each) for each in commands]
            for _ in range(int((sys.argv[1:] or [ROUNDS])[0]))
        ]
    rows = [
        [
            "Rate",
            "twist_mux (ms)",
            "Selector (ms)",
            "Ratio",
            "twist_mux, CPU",
            "Selector, CPU",
            "Ratio",
        ]
    ]
    for rate, theirs, mine in zip(RATES, *np.median(rounds, axis=0), strict=True):
        delays = [f"{x:.2f}" if rate else "" for x in (theirs[0], mine[0], mine[0] / theirs[0])]
        loads = [f"{theirs[1]:.2f}%", f"{mine[1]:.2f}%", f"{mine[1] / theirs[1]:.1f}"]
        rows.append([f"{rate} Hz" if rate else "idle", *delays, *loads])
    print_table(rows)
