"""A stop is never missed, on either executor."""

import os
import signal
import sys

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from robot_rig import BASE, SimulatedTime, experts, last_speed, quiet, speeds
from ros_rig import AS_ON_HUMBLE
from std_msgs.msg import Bool

LOCKED = {**BASE, "locks": ["stop"], "checkpoint.path": ""}
FLOOD = """
import sys, rclpy
from geometry_msgs.msg import Twist
from rclpy.serialization import serialize_message
rclpy.init(); node = rclpy.create_node("flood", namespace=sys.argv[1]); command = Twist()
command.linear.x = 1.0; data = serialize_message(command)
outs = [node.create_publisher(Twist, f"{name}/action", 10) for name in sys.argv[2:]]
while rclpy.ok():
    try: [out.publish(data) for out in outs]
    except Exception: break
"""


@pytest.fixture(autouse=True, params=["", AS_ON_HUMBLE], ids=["newest executor", "Humble's"])
def _executor(ros, request):
    ros.prelude = request.param


def test_a_flood_of_suggestions_starves_neither_the_lock_nor_the_watchdog(ros):
    names, pressed = [f"e{number}" for number in range(32)], [False]
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    ros.keep_publishing(Bool, "stop", lambda: Bool(data=pressed[0]))
    sent, active = ros.listen(Twist, "action"), ros.active()
    parameters = {"experts": names, "action.type": BASE["action.type"], "locks": ["stop"]}
    ros.start("selector_node", parameters, via=one_core)
    flood = ros.run([*one_core, sys.executable, "-c", FLOOD, ros.namespace, *names])
    ros.until(lambda: len(sent) > 100 and active())
    pressed[0] = True
    ros.diagnosed("lock stop is engaged")
    ros.until(lambda: speeds(sent[-3:]) == [0] * 3)
    assert (quiet(ros, sent), flood.poll()) == (True, None)


def test_a_lock_that_nobody_publishes_holds_unless_it_is_optional(ros):
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    ros.start("selector_node", {**LOCKED, "locks": ["stop", "door"], "lock.door.optional": True})
    ros.diagnosed("nothing publishes lock stop")
    ros.until(lambda: ros.health()["level"] == 2)
    assert sent == []
    publisher = ros.publisher(Bool, "stop", latched=True)
    publisher.publish(Bool(data=False))
    last_speed(ros, sent, 1)
    ros.node.destroy_publisher(publisher)
    last_speed(ros, sent, 0)


def test_a_stop_that_was_sent_once_outlasts_a_kill(ros):
    sent, _, button = ros.listen(Twist, "action"), experts(ros), ros.publisher(Bool, "stop")
    selector = ros.start("selector_node", LOCKED)
    ros.until(lambda: button.publish(Bool(data=False)) or any(speeds(sent)))
    button.publish(Bool(data=True))
    last_speed(ros, sent, 0)
    ros.stop(selector, signal.SIGKILL)
    ros.start("selector_node", LOCKED)
    ros.diagnosed("has not been heard to open")
    assert (quiet(ros, sent), sent[-1].linear.x) == (True, 0)
    ros.until(lambda: button.publish(Bool(data=False)) or sent[-1].linear.x)


def test_a_clock_that_stalls_stops_the_robot(ros):
    sent, _, time = ros.listen(Twist, "action"), experts(ros), SimulatedTime(ros)
    ros.start("selector_node", {**BASE, "use_sim_time": True})
    last_speed(ros, sent, 1)
    time.timer.cancel()
    ros.diagnosed("/clock is silent")
    ros.until(lambda: speeds(sent[-3:]) == [0] * 3)
    assert quiet(ros, sent)
    time.timer.reset()
    last_speed(ros, sent, 1)


def test_silence_and_a_signal_each_end_in_a_stop(ros):
    sent, timers = ros.listen(Twist, "action"), experts(ros)
    timers["b"].cancel()
    selector = ros.start("selector_node", {**BASE, "expert.a.timeout": 1, "expert.b.timeout": 0.1})
    last_speed(ros, sent, 1)
    timers["a"].cancel()
    last_speed(ros, sent, 0)
    timers["a"].reset()
    last_speed(ros, sent, 1)
    assert ros.stop(selector) == 0
    last_speed(ros, sent, 0)
