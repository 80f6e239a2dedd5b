"""A day of simulated time for a selector with terms, situations and two peers, over ROS.

Each hour a lock stops it and it docks. Every few hours one expert's process is killed.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import rclpy
import yaml
from common import print_table, use_private_domain
from geometry_msgs.msg import PointStamped, Twist
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, Empty, Float64, String

from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.startup.spinning import Executor

HOURS, TICK, TICKS_PER_HOUR = int(sys.argv[1]) if sys.argv[1:] else 24, 0.5, 7200
ROBOTS, SPEEDS = ["robot", "peer1", "peer2"], {"careful": 0.5, "fast": 1.2, "social": 0.8}
BUMPS = {"hall": (0, 0.002, 0.002), "aisle": (0, 0.2, 0.1), "packing": (0.01, 0.2, 0.005)}
PATIENCE = 0.02  # seconds for which a tick waits for the robot's command
SELECTOR = {
    "use_sim_time": True,
    "experts": list(SPEEDS),
    "expert": {name: {"topic": f"/{name}/action", "timeout": 5.0} for name in SPEEDS},
    "action": {"topic": "cmd_vel", "type": "geometry_msgs/msg/Twist"},
    "rewards": ["speed", "bump"],
    "reward": {"period": TICK, "timeout": 10.0, "bump": {"mode": "events", "weight": -5.0}},
    "situations": ["zone", "place"],
    "situation": {
        "zone": {"topic": "/zone"},
        "place": {"topic": "/observation", "field": "point", "resolution": 4.0},
    },
    "locks": ["e_stop", "docked"],
    "lock": {
        "e_stop": {"topic": "/e_stop"},
        "docked": {"topic": "/docked", "effect": "no_learning"},
    },
    "adaptive_ucb": {"trial_share": 0.05},
    "fleet": {"topic": "/fleet", "period": 2.0},
}
EXPERTS = """from geometry_msgs.msg import Twist, Vector3
""" + "".join(f"{n} = lambda _: Twist(linear=Vector3(x={v}))\n" for n, v in SPEEDS.items())


def start(folder: Path, executable: str, name: str, parameters: dict) -> subprocess.Popen:
    namespace, _, node = name.rpartition("/")
    file = folder / f"{name.replace('/', '_')}.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    arguments = ["-r", f"__ns:=/{namespace}", "-r", f"__node:={node}", "--params-file", file]
    command = [Path(sys.executable).with_name(executable), "--ros-args", *arguments]
    paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": paths, "ROS_HOME": str(folder)}
    return subprocess.Popen([*command, "--log-level", "error"], env=environment)


def start_expert(folder: Path, name: str) -> subprocess.Popen:
    parameters = {"callable": f"experts:{name}", "action.type": "geometry_msgs/msg/Twist"}
    return start(folder, "expert_node", name, parameters)


class Site:
    """All three robots go round together. Each earns by the command that it was last sent."""

    def __init__(self) -> None:
        self.node, self.executor = rclpy.create_node("site"), Executor()
        self.executor.add_node(self.node)
        self.commands, self._answered = dict.fromkeys(ROBOTS, 0.0), set()
        self._draw, self._publishers, self._latched = random.Random(0), {}, {}
        for robot in ROBOTS:
            hear = lambda twist, robot=robot: self._hear(robot, twist)  # noqa: E731
            self.node.create_subscription(Twist, f"/{robot}/cmd_vel", hear, 10)
            self._publishers[f"/{robot}/bump"] = self.node.create_publisher(
                Empty, f"/{robot}/bump", 10
            )

    def tick(self, number: int) -> None:
        minute, angle = number % TICKS_PER_HOUR // 120, number / 60
        zone, is_stopped = list(BUMPS)[int(angle / math.tau * 3) % 3], minute == 20
        self._send("/clock", Clock(clock=Time(seconds=1000 + number * TICK).to_msg()))
        self._latch("/zone", String(data=zone))
        self._latch("/e_stop", Bool(data=is_stopped))
        self._latch("/docked", Bool(data=minute in (40, 41)))
        for robot, speed in self.commands.items():
            self._send(f"/{robot}/speed", Float64(data=speed * self._draw.gauss(1, 0.1)))
            if speed and self._draw.random() < BUMPS[zone][list(SPEEDS.values()).index(speed)]:
                self._send(f"/{robot}/bump", Empty())
        place, radius = PointStamped(), 24 + 8 * math.sin(number / 700)
        place.point.x, place.point.y = radius * math.cos(angle), radius * math.sin(angle)
        self._answered.clear()
        self._send("/observation", place)
        until = time.monotonic() + PATIENCE / (4 if is_stopped else 1)
        while len(self._answered) < len(ROBOTS) and time.monotonic() < until:
            self.executor.spin_once(timeout_sec=0.002)

    def _hear(self, robot: str, twist: Twist) -> None:
        self.commands[robot] = twist.linear.x
        self._answered.add(robot)

    def _send(self, topic: str, message: object, latched: bool = False) -> None:
        if topic not in self._publishers:
            profile = qos(10, reliable=True, latched=latched)
            self._publishers[topic] = self.node.create_publisher(type(message), topic, profile)
        self._publishers[topic].publish(message)

    def _latch(self, topic: str, message: object) -> None:
        if self._latched.get(topic) != message:
            self._latched[topic] = message
            self._send(topic, message, latched=True)


def soak(folder: Path) -> dict[int, float]:
    """Returns the selector's memory by the hour."""
    (folder / "experts.py").write_text(EXPERTS)
    recorder = {"bag": str(folder / "bag"), "topics": ["/robot/selector/record"]}
    running = {"recorder": start(folder, "recorder_node", "recorder", recorder)}
    for robot in ROBOTS:
        checkpoint = {"checkpoint": {"path": str(folder / f"{robot}.json"), "period": 5.0}}
        running[robot] = start(folder, "selector_node", f"{robot}/selector", SELECTOR | checkpoint)
    running.update({name: start_expert(folder, name) for name in SPEEDS})
    site, memory = Site(), {}
    try:
        while any(site.node.count_publishers(f"/{name}/cmd_vel") == 0 for name in ROBOTS):
            time.sleep(0.1)
        for number in range(1, HOURS * TICKS_PER_HOUR + 1):
            site.tick(number)
            hour, rest = divmod(number, TICKS_PER_HOUR)
            if not rest:
                memory[hour] = psutil.Process(running["robot"].pid).memory_info().rss / 1e6
                print(f"hour {hour}: {memory[hour]:.1f} MB", file=sys.stderr)
            if rest == TICKS_PER_HOUR // 2 and hour % 2:
                name = list(SPEEDS)[hour // 2 % 3]
                running[name].kill()
                running[name].wait()
                running[name] = start_expert(folder, name)
    finally:
        for process in reversed(running.values()):
            process.terminate()
            process.wait()
    return memory


def result_of(*arguments: object) -> dict:
    command = [Path(sys.executable).with_name("mdp-selector"), *arguments, "--json"]
    return json.loads(subprocess.check_output(command))


if __name__ == "__main__":
    use_private_domain()
    rclpy.init()
    with tempfile.TemporaryDirectory() as name:
        memory, bag, page = soak(Path(name)), Path(name, "bag"), Path(name, "page.html")
        summary = result_of("report", bag, "--out", page)["selectors"][0]
        replay, peers = (
            result_of("replay", bag),
            result_of("show", Path(name, "robot.json"))["peers"],
        )
        size = page.stat().st_size
    hours = [hour for hour in memory if hour in (1, 3) or hour % 6 == 0]
    print_table([["Hour", *hours], ["Memory (MB)", *(f"{memory[hour]:.1f}" for hour in hours)]])
    events, (run,), baseline = summary["events"], replay["runs"], summary["baseline"]
    print(
        f"The bag has {summary['steps']:,} steps, {len(summary['where']['map']['cells'])} cells,",
        f"{len(peers)} peers, {events['lock']} locks and {events.get('dropout', 0)} dropouts.",
        f"The report's page has {size / 1000:.0f} kB, and its gain is {baseline['gain']:.2f}.",
        f"`replay` {'confirms' if replay['confirmed'] else 'does NOT confirm'}",
        f"{run['decisions']:,} decisions, with {run['unchecked_steps']:,} steps unchecked.",
    )
