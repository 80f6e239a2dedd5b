"""The Nav2 example: the selector against each controller alone. Nav2 must be installed."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import print_table, use_private_domain

RUN = Path(__file__).parents[1] / "examples" / "nav2" / "run.py"
RUNS = [(pin, seed) for pin in ("", "FollowPath", "Brisk", "Fast") for seed in (1, 2, 3)]


def patrol(pin: str, seed: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        command = [sys.executable, RUN, "--seed", str(seed), "--out", out]
        said = subprocess.check_output([*command, *["--pin", pin] * bool(pin)], text=True)
        result = json.loads((out / "result.json").read_text())
    verdict = said.partition("By the simulator")[2].splitlines()[1]
    return [f"{pin or 'the selector'}, seed {seed}", *result.values(), "" if pin else verdict]


if __name__ == "__main__":
    use_private_domain()
    heading = ["Driver", "Metres", "Bumps", "Reward per second", "Goals reached", "Lost", "Report"]
    with ThreadPoolExecutor(3) as pool:
        print_table([heading, *pool.map(lambda run: patrol(*run), RUNS)])
