"""What 10, 100 and 1,000 peers cost a robot, each knowing 1,000 situations."""

import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import rclpy
import yaml
from common import print_table, use_private_domain
from forwarding import RATE, Source, relay, selector_command, started
from geometry_msgs.msg import Point
from std_msgs.msg import Float64, String

from mdp_expert_selector import Selector
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.selector.fleet_topic import BANDWIDTH
from mdp_expert_selector.record.bulletin import Bulletin, write_bulletin
from mdp_expert_selector.validation.declarations import Declarations

EXPERTS, WIDTH, CELLS, SECONDS, ROUNDS = [f"e{n}" for n in range(4)], 40, 1000, 20, 3
PARAMETERS = {"experts": EXPERTS, "situations": ["place"], "situation.place.resolution": 1}
PARAMETERS |= {"fleet.topic": "fleet"}
CONFIG = read_config(Declarations(PARAMETERS))
TOPICS = {"reward": Float64, "place": Point, "fleet": String}


def experience(seed: int) -> dict:
    """Of a robot that has tried every expert in every cell."""
    selector, draw = Selector(EXPERTS), random.Random(seed)
    for step in range(CELLS * 40):
        y, x = divmod(step // 5 % CELLS, WIDTH)
        expert = selector.choose([EXPERTS[step // 5 // CELLS % 4]], situation=(x, y))
        selector.update(draw.gauss(0.5 * (expert == EXPERTS[x // 10]), 0.3))
    return selector.evidence()


class Robot(Source):
    """It crosses two cells a second, and also speaks for the peers, as often as they would."""

    def __init__(self, peers: int, evidence: list[dict]) -> None:
        super().__init__(len(EXPERTS))
        self.peers, self._evidence, self._periods, self._sent = peers, evidence, 0, 0
        self._own = Bulletin("", "run", 0.0, 0, CONFIG.meaning, {})
        self.size = len(self._bulletin())
        self.period = max(CONFIG.fleet.period, peers * self.size / BANDWIDTH)
        self._place = self.node.create_publisher(Point, "place", 10)
        self._fleet = self.node.create_publisher(String, "fleet", qos(peers, reliable=True))

    def introduce(self) -> None:
        """All speak once, as a newcomer would hear them."""
        for _ in range(self.peers):
            self._speak()
            self.play(0.03)
        self.play(3)
        self.delays.clear()

    def sense(self, period: int, slot: int) -> None:
        super().sense(period, slot)
        self._periods += slot == 0
        if slot == self._periods // 7 % len(EXPERTS):
            y, x = divmod(2 * self._periods / RATE % CELLS, WIDTH)
            self._place.publish(Point(x=x, y=y + 0.5))

    def _on_action(self, data: bytes) -> None:
        """Sending takes this process some time, so it is done when no command is on its way."""
        super()._on_action(data)
        if self._random.random() < self.peers / self.period / RATE:
            self._speak()

    def _speak(self) -> None:
        self._sent += 1
        self._fleet.publish(String(data=self._bulletin().decode()))

    def _bulletin(self) -> bytes:
        number, peer = divmod(self._sent, self.peers)
        evidence = {**self._evidence[peer % len(self._evidence)], "steps": 40_000 + number}
        return write_bulletin(
            replace(self._own, robot=f"r{peer}", number=number, evidence=evidence)
        )


def measure(robot: Robot, command: list[str]) -> list[float]:
    with started(command) as process:
        robot.warm_up()
        if "relay" not in command:
            robot.introduce()
        robot.play(SECONDS)
        return [np.percentile(robot.delays, 99) * 1000, process.memory_info().rss / 2**20]


def library_times(peers: int, evidence: list[dict]) -> list[float]:
    """The median milliseconds of a merge, and of the first choice in a cell."""
    selector, merges, choices = Selector(EXPERTS), [], []
    for number in range(2 * peers):
        own, began = {**evidence[number % len(evidence)], "steps": number}, time.perf_counter()
        selector.merge(f"r{number % peers}", own)
        merges.append(time.perf_counter() - began)
    for cell in range(200):
        began = time.perf_counter()
        selector.choose(situation=(cell % WIDTH, cell // WIDTH))
        choices.append(time.perf_counter() - began)
        selector.update(random.random())
    return [1000 * np.median(times) for times in (merges[peers:], choices)]


def main() -> None:
    use_private_domain()
    rclpy.init()
    evidence = [experience(seed) for seed in range(5)]
    rows = [
        ["Peers", "Period", "Received", "Memory", "Merge (ms)", "Choice (ms)", "p99 (ms)", "Ratio"]
    ]
    for peers in (10, 100, 1000):
        robot = Robot(peers, evidence)
        with tempfile.TemporaryDirectory() as folder:
            config, parameters = (
                Path(folder, "robot.yaml"),
                {**PARAMETERS, "checkpoint.path": f"{folder}/c"},
            )
            config.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            ours = selector_command(len(EXPERTS), "--params-file", str(config))
            commands, rounds = (
                ([sys.executable, __file__, "relay"], ours),
                ROUNDS if peers == 100 else 1,
            )
            runs = np.array([[measure(robot, each) for each in commands] for _ in range(rounds)])
        robot.executor.shutdown()
        robot.node.destroy_node()
        (worst, memory), ratio = (
            np.median(runs[:, 1], axis=0),
            np.median(runs[:, 1, 0] / runs[:, 0, 0]),
        )
        load = [f"{robot.period:.0f} s", f"{peers * robot.size / robot.period / 1000:.0f} kB/s"]
        times = [*library_times(peers, evidence), worst, ratio]
        rows.append([f"{peers:,}", *load, f"{memory:.0f} MB", *(f"{each:.2f}" for each in times)])
    print_table(rows)
    print(f"A bulletin has {robot.size / 1000:.0f} kB.")


if __name__ == "__main__":
    relay(len(EXPERTS), TOPICS) if sys.argv[1:] else main()
