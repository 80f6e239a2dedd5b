"""Forwarding and the record's size with 32 experts, five terms, 50 areas and 10,000 places."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
import yaml
from common import print_table, use_private_domain
from forwarding import RATE, Source, relay, selector_command, started
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState, JoyFeedback, JoyFeedbackArray
from std_msgs.msg import Bool, Float64, String

from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.record.checkpoint import Checkpoint, write_checkpoint
from mdp_expert_selector.validation.declarations import Declarations

EXPERTS, SIDE, AREAS, SECONDS, ROUNDS = 32, 100, 50, 12, 3
PHASES = ["drifting", "one just before", "all just before"]
SPEED = 2.0  # cells per second
TOPICS = {"odom": Odometry, "bumper": Bool, "battery": BatteryState, "jerk": Float64}
TOPICS |= {"hazards": JoyFeedbackArray, "pose": PoseWithCovarianceStamped}
PARAMETERS = {
    "experts": [f"e{number}" for number in range(EXPERTS)],
    "rewards": ["odom", "bumper", "battery", "jerk", "hazards"],
    "reward.odom.field": "twist.twist.linear.x",
    "reward.bumper.mode": "edges",
    "reward.bumper.weight": -5,
    "reward.battery.field": "percentage",
    "reward.battery.mode": "changes",
    "reward.battery.weight": 200,
    "reward.jerk.weight": -0.1,
    "reward.hazards.field": "array[*].type",
    "reward.hazards.equals": 1,
    "reward.hazards.mode": "edges",
    "reward.hazards.weight": -5,
    "situations": ["zone", "pose"],
    "situation.zone.topic": "pose",
    "situation.zone.field": "pose.pose.position",
    "situation.zone.areas": [f"zone{n}" for n in range(AREAS)],
    **{
        f"situation.zone.area.zone{n}": [2 * n, 0, 2 * n + 2, 0, 2 * n + 2, SIDE, 2 * n, SIDE]
        for n in range(AREAS)
    },
    "situation.pose.field": "pose.pose.position",
    "situation.pose.resolution": 1,
}


def trained_checkpoint() -> str:
    """From two tours of all the cells."""
    config, draw = read_config(Declarations(PARAMETERS)), random.Random(0)
    selector = config.make_selector()
    for step in range(2 * SIDE * SIDE * 5):
        y, x = divmod(step // 5 % (SIDE * SIDE), SIDE)
        selector.choose(situation=(f"zone{x // 2}", x, y))
        terms = {
            "odom": draw.gauss(0.5, 0.3),
            "bumper": draw.random() < 0.01,
            "jerk": draw.random(),
        }
        selector.update({**terms, "battery/drift": -1e-5 * draw.random()})
    return write_checkpoint(Checkpoint(config.meaning, selector.state()))


class Robot(Source):
    """Its six topics come in each period, at a `phase` against the driver's command."""

    def __init__(self) -> None:
        self.phase = PHASES[0]
        super().__init__(EXPERTS)
        self.record_bytes, self._periods = 0, 0
        self._publishers = [self.node.create_publisher(k, topic, 10) for topic, k in TOPICS.items()]
        self._messages = [self._messages_at(period) for period in range(SECONDS * RATE * 2)]
        self.node.create_subscription(
            String, "selector/record", self._count, qos(100, True), raw=True
        )

    def sense(self, period: int, slot: int) -> None:
        self._periods += slot == 0
        messages = self._messages[self._periods % len(self._messages)]
        if self.phase == PHASES[2]:
            sensors = range(len(TOPICS) if slot == self.driver else 0)
        else:  # They are spread over the period. If they are locked, the pose comes last.
            shift = self._periods // 7 if self.phase == PHASES[0] else 27 - self.driver
            sensor, rest = divmod((slot + shift) % EXPERTS, 5)
            sensors = [sensor] if rest == 2 else []
        for sensor in sensors:
            self._publishers[sensor].publish(messages[sensor])

    def _messages_at(self, period: int) -> list[bytes]:
        odometry, pose, draw = Odometry(), PoseWithCovarianceStamped(), self._random
        odometry.twist.twist.linear.x = draw.normal(0.5, 0.3)
        y, x = divmod(SPEED * period / RATE, SIDE)
        pose.pose.pose.position.x, pose.pose.pose.position.y = x, y + 0.5
        bumper, battery = Bool(data=draw.random() < 1e-3), BatteryState(percentage=1 - period / 1e6)
        kinds = [0, 2, 1][: 2 + (draw.random() < 1e-3)]
        hazards = JoyFeedbackArray(array=[JoyFeedback(type=kind) for kind in kinds])
        messages = [odometry, bumper, battery, Float64(data=draw.random())]
        return list(map(serialize_message, [*messages, hazards, pose]))

    def _count(self, batch: bytes) -> None:
        self.record_bytes += len(batch)


def measure(robot: Robot, command: list[str]) -> list[float]:
    with started(command) as process:
        robot.warm_up()
        process.cpu_percent()
        robot.record_bytes, began = 0, time.monotonic()
        robot.play(SECONDS)
        rate = robot.record_bytes / 1000 / (time.monotonic() - began)
        load = [process.cpu_percent(), process.memory_info().rss / 2**20, rate]
    return [*(1000 * np.percentile(robot.delays, [50, 99, 100])), *load]


def figures_of(rounds: list[list[list[float]]]) -> list[list[str]]:
    rows = []
    for name, figures in zip(("bare relay", "selector"), np.median(rounds, axis=0), strict=True):
        *delays, cpu, memory, record = figures
        load = [f"{cpu:.0f}%", f"{memory:.0f} MB", f"{record:.1f} kB/s" if record else ""]
        rows.append([name, *(f"{delay:.3f}" for delay in delays), *load])
    ratios = [statistics.median(mine[i] / bare[i] for bare, mine in rounds) for i in (0, 1)]
    return [*rows, ["ratio", *(f"{ratio:.2f}" for ratio in ratios), "", "", "", ""]]


def main() -> None:
    use_private_domain()
    rclpy.init()
    robot = Robot()
    with tempfile.TemporaryDirectory() as folder:
        config, checkpoint = Path(folder, "robot.yaml"), Path(folder, "checkpoint.json")
        size = checkpoint.write_text(trained_checkpoint())
        parameters = {
            **PARAMETERS,
            "checkpoint.path": str(checkpoint),
            "checkpoint.period": SECONDS,
        }
        config.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        ours = selector_command(EXPERTS, "--params-file", str(config))
        commands = ([sys.executable, __file__, "relay"], ours)
        rows = [
            [
                "Sensors",
                "Node",
                "Median (ms)",
                "p99 (ms)",
                "Longest (ms)",
                "CPU",
                "Memory",
                "Record",
            ]
        ]
        for robot.phase in PHASES:
            rounds = [[measure(robot, command) for command in commands] for _ in range(ROUNDS)]
            rows += [[robot.phase * (not n), *row] for n, row in enumerate(figures_of(rounds))]
    print_table(rows)
    print(f"The checkpoint has {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    relay(EXPERTS, TOPICS) if sys.argv[1:] else main()
