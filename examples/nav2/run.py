"""The real Nav2 patrols a simulated site, and the selector picks its controller by place."""

import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path

from mdp_expert_selector.nodes.startup.process import keep_traffic_local

keep_traffic_local()

import rclpy  # noqa: E402
import servers  # noqa: E402
import yaml  # noqa: E402
from corridors import CELL, Robot, walls  # noqa: E402
from PIL import Image  # noqa: E402
from simulator import Patrol, Simulator  # noqa: E402

from mdp_expert_selector.cli import main  # noqa: E402
from mdp_expert_selector.cli.terminal import progress_bar  # noqa: E402
from mdp_expert_selector.nodes.startup.spinning import Executor  # noqa: E402

CONFIG = Path(__file__).with_name("selector.yaml")
GIVEN = yaml.safe_load(CONFIG.read_text())["/**/selector"]["ros__parameters"]
OURS = "import sys, mdp_expert_selector.nodes.startup.executables as e; sys.exit(e.{}())"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--minutes", type=float, default=20, help="simulated ones")
parser.add_argument("--pin", choices=GIVEN["experts"], help="let this one drive alone")
parser.add_argument("--tree", default=servers.STOCK_TREE, help="one of those that Nav2 ships")
parser.add_argument("--speedup", type=float, default=4, help="times faster than life")
parser.add_argument("--out", type=Path, default=Path("runs", time.strftime("nav2-%Y%m%d-%H%M%S")))
arguments = parser.parse_args()
out, namespace = arguments.out.resolve(), f"/patrol_{os.getpid()}"
out.mkdir(parents=True)


def ours(node: str, *parameters: str) -> list[str]:
    settings = [word for each in parameters for word in ("-p", each)]
    return [sys.executable, "-c", OURS.format(node), "--ros-args", *settings]


def wait(condition, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        executor.spin_once(0.05)
    return bool(condition())


commands = servers.commands(out, namespace, arguments.tree, arguments.speedup)
commands["selector"] = ours("selector", f"seed:={arguments.seed}", f"pin:='{arguments.pin or ''}'")
commands["selector"] += ["--params-file", str(CONFIG)]
commands["recorder"] = ours("recorder", f"bag:={out / 'bag'}", "topics:=[selector/record]")
rclpy.init()
simulator, executor = (
    Simulator(namespace, robot := Robot(arguments.seed), arguments.speedup),
    Executor(),
)
executor.add_node(simulator)
processes = [servers.start(own, namespace, out / f"{name}.log") for name, own in commands.items()]
try:
    servers.activate(simulator, wait)
    wait(lambda: simulator.count_publishers(f"{namespace}/controller_selector"), 30)
    patrol, began, seconds = Patrol(simulator), simulator.seconds, 60 * arguments.minutes
    with progress_bar("Patrolling") as progress:
        while (done := (simulator.seconds - began) / seconds) < 1:
            patrol.update()
            wait(lambda: False, 0.05)
            progress(done)
finally:
    for process in reversed(processes):
        process.send_signal(signal.SIGINT if process in processes[-2:] else signal.SIGKILL)
    for process in processes:
        process.wait()
    executor.shutdown()
    rclpy.try_shutdown()

reward = (robot.metres + GIVEN["reward"]["bump"]["weight"] * robot.bumps) / seconds
result = {"metres": round(robot.metres, 1), "bumps": robot.bumps, "reward": round(reward, 3)}
result |= {outcome: patrol.goals[outcome] for outcome in ("reached", "lost")}
(out / "result.json").write_text(json.dumps(result))
print("By the simulator:", ", ".join(f"{name} {value}" for name, value in result.items()))
Image.fromarray(~walls()[::-1]).save(out / "site.png")
(out / "site.yaml").write_text(f"image: site.png\nresolution: {CELL}\norigin: [0, 0, 0]\n")
sys.exit(
    main(
        [
            "report",
            str(out / "bag"),
            "--map",
            str(out / "site.yaml"),
            "--out",
            str(out / "report.html"),
        ]
    )
)
