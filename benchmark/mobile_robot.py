"""The ir-sim example over ROS: the selector against each controller alone."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from common import print_table

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "mobile_robot"
CONFIG = yaml.safe_load((EXAMPLE / "selector.yaml").read_text())["/**/selector"]["ros__parameters"]
SEEDS = range(3)


def patrol(pin: str, seed: int) -> tuple[float, float, float]:
    """Speed, bumps per hour and reward per second, by the simulator's own count."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, EXAMPLE / "run.py", "--seed", str(seed), "--out", out]
        printed = subprocess.check_output([*command, *["--pin", pin] * bool(pin)], text=True)
    found = re.search(r"(\S+) m and (\d+) bumps in (\d+) s", printed)
    metres, bumps, seconds = map(float, found.groups())
    earned = metres + CONFIG["reward"]["bump"]["weight"] * bumps
    return metres / seconds, 3600 * bumps / seconds, earned / seconds


if __name__ == "__main__":
    runs = {
        pin: np.array([patrol(pin, seed) for seed in SEEDS]) for pin in ["", *CONFIG["experts"]]
    }
    best = max(runs[pin][:, 2].mean() for pin in CONFIG["experts"])
    rows = [["Driver", "m/s", "Bumps per hour", "Reward per second", "By seed", "Against the best"]]
    for pin, own in runs.items():
        (speed, bumps, reward), each = own.mean(axis=0), ", ".join(f"{r:.2f}" for r in own[:, 2])
        figures = [f"{speed:.2f}", f"{bumps:.0f}", f"{reward:.2f}", each, f"{reward / best:.2f}"]
        rows.append([pin or "the selector", *figures])
    print_table(rows)
