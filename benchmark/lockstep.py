"""Steps per second in lockstep: our nodes against bare rclpy nodes with the same topics."""

import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from common import print_table, use_private_domain
from geometry_msgs.msg import PointStamped, TwistStamped, Vector3Stamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.experimental import EventsExecutor
from rclpy.node import Node

from mdp_expert_selector.nodes.common.base import qos
from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes
from mdp_expert_selector.nodes.startup.process import StopRequest
from mdp_expert_selector.nodes.startup.spinning import make_node, run

EXPERTS = ["e1", "e2", "e3", "e4"]
NODES = ["selector", *EXPERTS, "gridworld"]
WARM_UP, SECONDS, ROUNDS = 200, 3.0, 3


class Bare(Node):
    """The least that moves the same messages: no policy, world, learning or record."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.steps = 0
        {"selector": self._relay, "gridworld": self._world}.get(name, self._expert)()

    def _expert(self) -> None:
        out, answer = self.create_publisher(TwistStamped, "~/action", 10), TwistStamped()

        def reply(observation: PointStamped) -> None:
            answer.header.stamp = observation.header.stamp
            out.publish(answer)

        self.create_subscription(PointStamped, "observation", reply, qos(1))

    def _relay(self) -> None:
        out, answers = self.create_publisher(TwistStamped, "action", 10), {}

        def collect(name: str, data: bytes) -> None:
            answers[name] = data[4:12]
            if list(answers.values()).count(data[4:12]) == len(EXPERTS):
                out.publish(data)

        for name in EXPERTS:
            receive = lambda data, name=name: collect(name, data)  # noqa: E731
            self.create_subscription(TwistStamped, f"{name}/action", receive, qos(10), raw=True)
        self.create_subscription(PointStamped, "observation", lambda _: None, qos(10), raw=True)
        self.create_subscription(Vector3Stamped, "reward", lambda _: None, qos(10), raw=True)

    def _world(self) -> None:
        observations = self.create_publisher(PointStamped, "observation", 10)
        rewards = self.create_publisher(Vector3Stamped, "reward", 10)
        observation, reward = PointStamped(), Vector3Stamped()

        def step(action: TwistStamped) -> None:
            if action.header.stamp.sec == self.steps:
                rewards.publish(reward)
                observation.header.stamp.sec = self.steps = self.steps + 1
                observations.publish(observation)

        self.create_subscription(TwistStamped, "action", step, qos(10))
        self.create_timer(0.2, lambda: self.steps or observations.publish(observation))


class Stopwatch:
    """Prints the world's rate once, after a warm-up."""

    def __init__(self) -> None:
        self._start: tuple[float, int] | None = None
        self._printed = False

    def __call__(self, nodes: list[Any]) -> None:
        steps, now = getattr(nodes[-1], "steps", 0), time.monotonic()
        if self._start is None and steps > WARM_UP:
            self._start = (now, steps)
        if self._start and now > self._start[0] + SECONDS and not self._printed:
            print((steps - self._start[1]) / (now - self._start[0]), flush=True)
            self._printed = True


def serve(kind: str, names: list[str]) -> None:
    stop_requested, watch = StopRequest(), Stopwatch()
    if kind == "ours":
        specs = {spec.name: spec for spec in gridworld_nodes({})}
        factories = [
            partial(make_node, specs[name].executable, specs[name].parameters, node_name=name)
            for name in names
        ]
        run(factories, stop_requested, ["--ros-args", "--log-level", "error"], watch)
        return
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    nodes = [Bare(name) for name in names]
    executor = EventsExecutor() if kind == "events" else SingleThreadedExecutor()
    for node in nodes:
        executor.add_node(node)
    while not stop_requested():
        for _ in range(20):
            executor.spin_once(timeout_sec=0.01)
        watch(nodes)
    executor.shutdown()
    for node in nodes:
        node.destroy_node()
    rclpy.shutdown()


def rate(kind: str, groups: list[list[str]]) -> float:
    command = [sys.executable, str(Path(__file__)), kind]
    processes = [subprocess.Popen([*command, *names], stdout=subprocess.PIPE) for names in groups]
    try:
        return float(processes[-1].stdout.readline())
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.communicate()


def main() -> None:
    use_private_domain()
    rows = [["Processes", "Bare, SingleThreadedExecutor", "Bare, EventsExecutor", "Ours", "Ratio"]]
    for groups in ([NODES], [[name] for name in NODES]):
        rounds = [
            [rate(kind, groups) for kind in ("single", "events", "ours")] for _ in range(ROUNDS)
        ]
        *bare, ours = map(statistics.median, zip(*rounds, strict=True))
        rows.append([len(groups), *(f"{r:,.0f}" for r in (*bare, ours)), f"{ours / max(bare):.2f}"])
    print_table(rows)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2:]) if sys.argv[1:] else main()
