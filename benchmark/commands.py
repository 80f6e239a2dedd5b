"""Seconds that each command and interface takes, on a small, a usual and a large site."""

import math
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

import numpy as np
import rclpy
import yaml
from common import print_table, use_private_domain
from diagnostic_msgs.msg import DiagnosticArray
from forwarding import Source, selector_command, started
from geometry_msgs.msg import Point, Pose
from long_runs import bag_writer
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Empty
from visualization_msgs.msg import MarkerArray

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.record.checkpoint import Checkpoint, write_checkpoint
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.validation.declarations import Declarations

EXPERTS, STEPS_PER_CELL = [f"e{number}" for number in range(4)], 12
CLI = Path(sys.executable).with_name("mdp-selector")
PARAMETERS = {
    "experts": EXPERTS,
    "rewards": ["speed", "bump"],
    "reward.speed.topic": "reward",
    "reward.bump.mode": "events",
    "reward.bump.weight": -5.0,
    "situations": ["place"],
    "situation.place.topic": "place",
    "situation.place.field": "position",
    "situation.place.resolution": 1.0,
}


class Site(NamedTuple):
    side: int
    hours: float
    robots: int
    """For `merge`."""


SITES = [Site(4, 1 / 6, 2), Site(32, 1, 10), Site(99, 10, 100)]


def drive(site: Site, folder: Path) -> None:
    """Writes the bag of a robot that goes over the site row by row, and its checkpoint."""
    draw, now = random.Random(site.side), [1.8e9]
    config, everyone = read_config(declared := Declarations(PARAMETERS)), frozenset(EXPERTS)
    selector = config.make_selector()
    with bag_writer(folder / "bag", lambda: now[0]) as publish:
        writer = RecordWriter(selector, declared.values, publish, lambda: now[0])
        writer.open(False, "robot0", "history")
        learner = Learner(config, selector, writer, Clock([1]))
        for step in range(round(site.hours * 36_000)):
            now[0] += 0.1
            y, x = divmod(step // STEPS_PER_CELL % site.side**2, site.side)
            learner.situation = (x if y % 2 else site.side - 1 - x, y)
            haste = EXPERTS.index(learner.choose(everyone).expert)
            risk = 0.01 * haste * (math.sin(x / 3) * math.cos(y / 4) > 0.3)
            terms = {
                "speed": draw.gauss(0.4 + 0.1 * haste, 0.1),
                "bump": float(draw.random() < risk),
            }
            learner.credit(terms["speed"] - 50 * terms["bump"], learner.told.of_step(terms))
            if step % 5 == 4:
                writer.flush()
        writer.close()
    state = selector.state()
    for name in [f"robot{number}" for number in range(site.robots)]:
        text = write_checkpoint(Checkpoint(config.meaning, state, name, "history"))
        (folder / f"{name}.json").write_text(text)


def seconds_of(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([CLI, *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - began


def without_ros(site: Site, folder: Path) -> dict[str, float]:
    bag, checkpoint, what_if = folder / "bag", folder / "robot0.json", "reward.bump.weight=-1"
    steps = round(site.hours * 36_000)
    return {
        "`show` a checkpoint": seconds_of("show", checkpoint),
        "`show --set` a weight": seconds_of("show", checkpoint, "--set", what_if),
        "`show` a bag": seconds_of("show", bag),
        "`merge`": seconds_of("merge", *folder.glob("robot*.json"), "--out", folder / "all.json"),
        "`report`": seconds_of("report", bag, "--out", folder / "page.html"),
        "`replay`": seconds_of("replay", bag),
        "`simulate` as many steps, twice": seconds_of(
            "simulate",
            "--strategy",
            "adaptive_ucb",
            "--steps",
            steps,
            "--seeds",
            2,
            "--out",
            folder,
        ),
    }


class Robot(Source):
    """It stands in one cell, and hears the selector's status and, if asked to, its map."""

    def __init__(self) -> None:
        super().__init__(len(EXPERTS))
        self.estimate, self.cells = 0.0, dict[tuple[str, int], int]()
        self._place = self.node.create_publisher(Pose, "place", 10)
        self._bump = self.node.create_publisher(Empty, "bump", 10)
        self.node.create_subscription(DiagnosticArray, "selector/status", self._on_status, 1)
        self.setter = self.node.create_client(SetParameters, "selector/set_parameters")

    def sense(self, period: int, slot: int) -> None:
        super().sense(period, slot)
        if period % 10 == slot == 0:
            self._place.publish(Pose(position=Point(x=0.5, y=0.5)))

    def until(self, condition: Callable[[], object]) -> float:
        """The seconds that it takes. `delays` then has those of the commands meanwhile."""
        began = time.perf_counter()
        self.delays.clear()
        while not condition():
            self.play(0.1)
        return time.perf_counter() - began

    def run(self, *arguments: object) -> float:
        process = subprocess.Popen(
            [CLI, *map(str, arguments), "--json"], stdout=DEVNULL, stderr=DEVNULL
        )
        return self.until(lambda: process.poll() is not None)

    def on_map(self, markers: MarkerArray) -> None:
        self.cells.update({(each.ns, each.id): len(each.points) for each in markers.markers})

    def _on_status(self, status: DiagnosticArray) -> None:
        values = {pair.key: pair.value for pair in status.status[0].values}
        self.estimate = float(values.get("overall/e0", 0))


def with_ros(site: Site, folder: Path, robot: Robot) -> dict[str, float]:
    config, times = folder / "robot.yaml", {}
    given = {"checkpoint.path": str(folder / "robot0.json")}
    config.write_text(yaml.safe_dump({"/**": {"ros__parameters": {**PARAMETERS, **given}}}))
    with started(selector_command(len(EXPERTS), "--params-file", str(config))):
        times["Start, until the first command"] = robot.until(lambda: robot.delays)
        times["`check`, which listens for 4 s"] = robot.run("check", config)
        times["`watch --json`, which listens for 3 s"] = robot.run("watch")

        robot.cells.clear()
        viewer = robot.node.create_subscription(
            MarkerArray, "selector/map", robot.on_map, qos(100, True)
        )
        times["`~/map`, until it is whole"] = robot.until(
            lambda: sum(robot.cells.values()) >= site.side**2
        )
        robot.node.destroy_subscription(viewer)
        viewer = robot.node.create_subscription(
            MarkerArray, "selector/map", lambda _: None, qos(100, True), raw=True
        )
        robot.until(lambda: len(robot.delays) > 500)
        times["Forwarding while it is drawn, p99 (ms)"] = 1000 * np.percentile(robot.delays, 99)
        robot.node.destroy_subscription(viewer)

        weight = Parameter("reward.speed.weight", value=-100.0).to_parameter_msg()
        robot.setter.call_async(SetParameters.Request(parameters=[weight]))
        times["A new weight, until `~/status` shows it"] = robot.until(lambda: robot.estimate < -10)
        times["Forwarding meanwhile, longest (ms)"] = 1000 * max(robot.delays)
    robot.estimate = 0.0
    robot.play(1)
    return times


def main() -> None:
    use_private_domain()
    rclpy.init()
    robot, columns = Robot(), []
    for site in SITES:
        with tempfile.TemporaryDirectory() as name:
            drive(site, folder := Path(name))
            columns.append({**without_ros(site, folder), **with_ros(site, folder, robot)})
    headings = [f"{s.side**2:,} cells, {s.hours * 60:.0f} min, {s.robots} robots" for s in SITES]
    rows = [[name, *(f"{own[name]:.1f}" for own in columns)] for name in columns[0]]
    print_table([["Seconds", *headings], *rows])


if __name__ == "__main__":
    main()
