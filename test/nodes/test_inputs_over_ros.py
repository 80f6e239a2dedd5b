"""Inputs that die, disagree or have a meaning of their own, over real DDS."""

import math
import sys

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, Twist
from robot_rig import BASE, experts, last_speed, pay_for_b
from sensor_msgs.msg import BatteryState, JoyFeedback, JoyFeedbackArray
from std_msgs.msg import Bool, Int32, String
from test_a_whole_robot import sums_of
from visualization_msgs.msg import MarkerArray

BUTTON = """
import sys, rclpy; from sensor_msgs.msg import BatteryState
rclpy.init(); node = rclpy.create_node("base", namespace=sys.argv[1])
out = node.create_publisher(BatteryState, "status", 10)
node.create_timer(0.05, lambda: out.publish(BatteryState(present=False))); rclpy.spin(node)
"""
BANNED = {**BASE, "situations": ["zone"], "expert.b.not_in": ["aisle"], "pin": "b"}


def test_a_lock_reads_a_field_and_engages_when_its_node_is_killed(ros):
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    lock = {"locks": ["lifted"], "lock.lifted.topic": "status", "lock.lifted.field": "present"}
    ros.start("selector_node", {**BASE, **lock, "pin": "a"})
    ros.diagnosed("nobody publishes it")
    base = ros.run([sys.executable, "-c", BUTTON, ros.namespace])
    last_speed(ros, sent, 1)
    ros.more(ros.listen(BatteryState, "status"), 100)
    rival = ros.keep_publishing(BatteryState, "status", lambda: BatteryState(present=True), 0.3)
    ros.diagnosed("lock.lifted has publishers that disagree")
    last_speed(ros, sent, 0)
    rival.cancel()
    last_speed(ros, sent, 1)
    base.kill()
    ros.diagnosed("lock.lifted spoke steadily, and has fallen silent")
    last_speed(ros, sent, 0)


def test_a_ban_holds_while_its_label_is_disputed_or_has_no_publisher(ros):
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    (first := ros.publisher(String, "zone", latched=True)).publish(String(data="hall"))
    ros.start("selector_node", BANNED)
    last_speed(ros, sent, 2)
    (second := ros.publisher(String, "zone", latched=True)).publish(String(data="yard"))
    ros.diagnosed("situation.zone has publishers that disagree")
    last_speed(ros, sent, 0)
    ros.node.destroy_publisher(second)
    ros.until(lambda: ros.health()["situation"] == "hall")
    last_speed(ros, sent, 2)
    ros.node.destroy_publisher(first)
    last_speed(ros, sent, 0)


def test_hazards_count_once_and_what_a_counter_did_while_it_was_missing_is_nobodys(ros):
    events, _ = ros.record(), (experts(ros), ros.listen(Twist, "action"))
    hit = {"field": "array[*].type", "equals": "TYPE_RUMBLE", "mode": "edges"}
    terms = {"rewards": ["hit", "jobs"], "reward": {"hit": hit, "jobs": {"mode": "changes"}}}
    hazards, counter = ros.publisher(JoyFeedbackArray, "hit"), ros.publisher(Int32, "jobs")
    ros.start("selector_node", {**BASE, **terms})
    for first in (5, 5000):
        ros.until(lambda: ros.health().get("learning") == "True")
        ros.until(lambda: counter.get_subscription_count() and hazards.get_subscription_count() > 1)  # noqa: B023
        before = sums_of(events)
        for kinds in ([], [0], [0, 1], [1], []):
            hazards.publish(JoyFeedbackArray(array=[JoyFeedback(type=n) for n in kinds]))
        for count in (first, first + 2):
            counter.publish(Int32(data=count))
        ros.until(lambda before=before: sums_of(events) - before == {"hit": 1, "jobs": 2})
        ros.node.destroy_publisher(counter)
        ros.until(lambda: ros.health()["learning"] == "False")
        counter = ros.publisher(Int32, "jobs")


def test_a_battery_without_a_figure_or_in_percent_is_named(ros):
    level, _ = [math.nan], (experts(ros), ros.listen(Twist, "action"))
    ros.keep_publishing(BatteryState, "battery", lambda: BatteryState(percentage=level[0]))
    term = {"rewards": ["battery"], "reward.battery": {"field": "percentage", "mode": "changes"}}
    ros.start("selector_node", {**BASE, **term})
    ros.diagnosed("reward.battery has no usable value: percentage is NaN")
    ros.until(lambda: ros.health()["learning"] == "False")
    level[0] = 104.0
    ros.diagnosed("reward.battery: percentage is 104, but is meant to run from 0 to 1")
    ros.until(lambda: ros.health()["learning"] == "True")


def test_areas_are_labels_that_bans_go_by_and_are_on_the_map(ros):
    point, sent, _ = PointStamped(), ros.listen(Twist, "action"), (experts(ros), pay_for_b(ros))
    point.header.frame_id, point.point.x = "odom", 3.0
    ros.keep_publishing(PointStamped, "zone", lambda: point)
    area = {"aisle": [0.0, -1.0, 2.0, -1.0, 1.0, 1.0], "hall": [2, -1, 9, -1, 9, 1, 2, 1]}
    zone = {"field": "point", "areas": list(area), "area": area}
    ros.start("selector_node", {**BANNED, "pin": "", "situation.zone": zone})
    messages = ros.listen(MarkerArray, "selector/map")
    ros.until(lambda: any(marker.text == "hall:b" for m in messages for marker in m.markers))
    outline = messages[0].markers[0]
    assert (outline.header.frame_id, [p.x for p in outline.points]) == ("odom", [0, 2, 1, 0])
    point.point.x = 1.0
    ros.until(lambda: ros.health()["situation"] == "aisle")
    assert {message.linear.x for message in ros.more(sent, 20)[5:]} == {1}


def test_a_bool_that_is_sent_only_while_pressed_counts_at_each_press(ros):
    events, _ = ros.record(), (experts(ros), ros.listen(Twist, "action"))
    bumper = ros.publisher(Bool, "bump")
    ros.start("selector_node", {**BASE, "rewards": ["bump"], "reward.bump.mode": "edges"})
    for presses in (1, 2):
        steps = int(ros.health()["steps"])
        ros.until(lambda steps=steps: int(ros.health()["steps"]) > steps + 125)
        for _ in range(10):
            bumper.publish(Bool(data=True))
        ros.until(lambda presses=presses: sums_of(events)["bump"] == presses)


def test_two_bumpers_on_one_topic_each_count(ros):
    events, _ = ros.record(), (experts(ros), ros.listen(Twist, "action"))
    bumpers = [ros.publisher(Bool, "bump") for _ in range(2)]
    ros.start("selector_node", {**BASE, "rewards": ["bump"], "reward.bump.mode": "edges"})
    for presses in (1, 2, 3):
        steps = int(ros.health()["steps"])
        ros.until(lambda steps=steps: int(ros.health()["steps"]) > steps + 175)
        for is_pressed in (False, True, False):
            bumpers[presses % 2].publish(Bool(data=is_pressed))
        ros.until(lambda presses=presses: sums_of(events)["bump"] == presses)
