"""Forwarding delay and CPU against a bare rclpy relay, and memory over a million messages."""

import statistics
import struct
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import rclpy
from common import print_table, use_private_domain
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64

from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.startup.process import StopRequest
from mdp_expert_selector.nodes.startup.spinning import Executor

RATE, SECONDS, ROUNDS = 100, 2, 7


def relay(experts: int, others: Mapping[str, type]) -> None:
    """The same subscriptions and executor as the selector's, always forwarding the first expert."""
    stop_requested = StopRequest()
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node, executor = Node("relay"), Executor()
    out = node.create_publisher(TwistStamped, "action", 10)
    for number in range(experts):
        receive = (lambda _: None) if number else (lambda data: out.publish(data))
        node.create_subscription(TwistStamped, f"e{number}/action", receive, qos(10), raw=True)
    for topic, kind in others.items():
        node.create_subscription(kind, topic, lambda _: None, qos(1000), raw=True)
    executor.add_node(node)
    while not stop_requested():
        executor.spin_once(timeout_sec=0.05)
    executor.shutdown()
    rclpy.shutdown()


def selector_command(experts: int, *arguments: str) -> list[str]:
    names = ", ".join(f"e{number}" for number in range(experts))
    command = [str(Path(sys.executable).with_name("selector_node")), "--ros-args"]
    return [*command, "-p", f"experts:=[{names}]", "--log-level", "error", *arguments]


def command_of(kind: str, experts: int) -> list[str]:
    ours = selector_command(experts, "-p", "checkpoint.path:=''")
    return ours if kind == "ours" else [sys.executable, __file__, str(experts)]


@contextmanager
def started(command: list[str]) -> Iterator[psutil.Process]:
    process = psutil.Popen(command)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


class Source:
    """All the experts, and the sink. Each command carries the time at which it was sent."""

    def __init__(self, experts: int, kind: type = TwistStamped) -> None:
        self.node, self.executor = Node("source"), Executor()
        topics = [f"e{number}/action" for number in range(experts)]
        self.experts = [self.node.create_publisher(kind, topic, 10) for topic in topics]
        self.reward = self.node.create_publisher(Float64, "reward", 10)
        self.delays: list[float] = []
        self.driver = 0
        self._prefix = serialize_message(kind())[: 52 if kind is TwistStamped else 36]
        self._random = np.random.default_rng(0)
        self.node.create_subscription(kind, "action", self._on_action, qos(10), raw=True)
        self.executor.add_node(self.node)

    def send(self, expert: int) -> None:
        self.experts[expert].publish(self._prefix + struct.pack("<2d", expert, time.perf_counter()))

    def sense(self, period: int, slot: int) -> None:
        """What the robot publishes just before the expert in one slot of a period."""
        if period % 10 == slot == 0:
            self.reward.publish(Float64(data=self._random.random()))

    def play(self, seconds: float, rate: float = RATE) -> None:
        """The experts are spread evenly over each period, as independent nodes would be."""
        due, gap = time.perf_counter(), 1 / rate / len(self.experts)
        for period in range(round(seconds * rate)):
            for expert in range(len(self.experts)):
                self.sense(period, expert)
                self.send(expert)
                due += gap
                self.executor.spin_once(timeout_sec=1e-5)
                while (left := due - time.perf_counter()) > 0:
                    self.executor.spin_once(timeout_sec=left)

    def warm_up(self) -> None:
        self.delays.clear()
        while len(self.delays) < RATE:
            self.play(0.5)
        self.delays.clear()

    def _on_action(self, data: bytes) -> None:
        driver, sent = struct.unpack_from("<2d", data, len(self._prefix))
        if sent:  # a stop is zero
            self.delays.append(time.perf_counter() - sent)
            self.driver = int(driver)


def delay(source: Source, kind: str) -> tuple[float, float, float]:
    with started(command_of(kind, len(source.experts))) as process:
        source.warm_up()
        process.cpu_percent()
        source.play(SECONDS)
        cpu = process.cpu_percent()
    return *(1000 * np.percentile(source.delays, [50, 99])), cpu


def memory(source: Source) -> list[str]:
    sizes = []
    with started(command_of("ours", len(source.experts))) as process:
        source.warm_up()
        for _ in range(10):
            source.play(100_000 / 32 / 250, rate=250)
            sizes.append(process.memory_info().rss / 2**20)
    return [f"{sizes[place]:.1f} MB" for place in (0, 4, 9)]


def main() -> None:
    use_private_domain()
    rclpy.init()
    rows = [["Experts", "Node", "Median (ms)", "p99 (ms)", "CPU", "Ratio of medians"]]
    for experts in (4, 32):
        source = Source(experts)
        rounds = [[delay(source, kind) for kind in ("bare", "ours")] for _ in range(ROUNDS)]
        bare, ours = np.median(rounds, axis=0)
        ratio = statistics.median(mine[0] / theirs[0] for theirs, mine in rounds)
        for name, (median, worst, cpu) in (("bare relay", bare), ("selector", ours)):
            shown = f"{ratio:.2f}" if name == "selector" else ""
            rows.append([experts, name, f"{median:.3f}", f"{worst:.3f}", f"{cpu:.0f}%", shown])
        if experts == 32:
            sizes = memory(source)
        source.executor.shutdown()
        source.node.destroy_node()
    print_table(rows)
    print_table([["Messages", "100,000", "500,000", "1,000,000"], ["Resident memory", *sizes]])


if __name__ == "__main__":
    relay(int(sys.argv[1]), {"reward": Float64}) if sys.argv[1:] else main()
