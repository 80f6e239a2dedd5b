"""An expert across a bad network. Both hosts are network namespaces that reach nothing else."""

import re
import subprocess
import sys

import pytest
from network_rig import lose, network

pytest.importorskip("rclpy")

# These scripts end at once on a signal: one that went through rclpy's shutdown has hung.
# An expert, which also prints each command that the selector forwards.
PUBLISH = """
import sys, rclpy
from geometry_msgs.msg import Twist
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node(sys.argv[1]); command = Twist()
command.linear.x = float(sys.argv[2])
out = node.create_publisher(Twist, sys.argv[1] + "/action", 10)
node.create_timer(0.02, lambda: out.publish(command))
node.create_subscription(Twist, "action", lambda m: print(m.linear.x, flush=True), 10)
rclpy.spin(node)
"""
# Sends 100 equal events reliably, when it is told to.
EVENTS = """
import rclpy
from std_msgs.msg import Float64
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("bumper")
out = node.create_publisher(Float64, "reward", 200)
while out.get_subscription_count() < 2: rclpy.spin_once(node, timeout_sec=0.1)
print("connected", flush=True); input()
for _ in range(100): out.publish(Float64(data=-1.0)); rclpy.spin_once(node, timeout_sec=0.01)
rclpy.spin(node)
"""
EARNED = """
import json, rclpy
from std_msgs.msg import String
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("reader")
earned = lambda m: print(json.loads(m.data)["experts"]["local"]["earned"], flush=True)
node.create_subscription(String, "selector/record", earned, 10)
rclpy.spin(node)
"""


def numbers_of(process):
    """The whole lines that it has printed, less ROS's own warnings."""
    return [float(line) for line in process.output.split("\n")[:-1] if re.match(r"-?\d", line)]


@pytest.fixture
def hosts():
    with network(2) as found:
        yield found


def test_loss_is_ridden_out_and_a_partition_fails_over(hosts, ros):
    robot, laptop = hosts
    parameters = {"experts": ["remote", "local"], "action.type": "geometry_msgs/Twist"}
    parameters |= {"expert.remote.timeout": 2, "expert.local.timeout": 2}
    ros.start("selector_node", parameters | {"checkpoint.path": ""}, namespace="/", via=robot)
    local = ros.run([*robot, sys.executable, "-c", PUBLISH, "local", "1"])
    ros.run([*laptop, sys.executable, "-c", PUBLISH, "remote", "2"])
    sent = lambda: numbers_of(local)  # noqa: E731

    ros.until(lambda: sent()[-50:] == [2] * 50)
    lose(robot, 30)
    start = len(sent())
    ros.until(lambda: len(sent()) > start + 100)
    assert set(sent()[start:]) == {2}
    lose(robot, 100)
    ros.until(lambda: sent()[-20:] == [1] * 20)
    lose(robot, 0)
    ros.until(lambda: sent()[-20:] == [2] * 20)


def test_reliable_events_all_count_once_on_a_lossy_link(hosts, ros):
    robot, laptop = hosts
    parameters = {"experts": ["local"], "action.type": "geometry_msgs/Twist", "checkpoint.path": ""}
    parameters |= {"expert.local.timeout": 5, "reward.mode": "events"}
    ros.start("selector_node", parameters, namespace="/", via=robot)
    ros.run([*robot, sys.executable, "-c", PUBLISH, "local", "1"])
    reader = ros.run([*robot, sys.executable, "-c", EARNED])
    bumper = ros.run([*laptop, sys.executable, "-c", EVENTS], stdin=subprocess.PIPE)
    earned = lambda: numbers_of(reader)  # noqa: E731
    ros.until(lambda: "connected" in bumper.output and len(earned()) > 2)
    lose(robot, 30)
    bumper.stdin.write(b"\n")
    bumper.stdin.close()
    ros.until(lambda: earned()[-1] <= -100)
    lose(robot, 0)
    count = len(earned())
    ros.until(lambda: len(earned()) > count + 3)
    assert earned()[-1] == -100
