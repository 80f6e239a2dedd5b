"""Terms, situations, bans, lock effects and handovers, over real DDS."""

import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from robot_rig import BASE, SimulatedTime, experts, last_speed, quiet, speeds, twist
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool, Empty, Float64, String, UInt8

from mdp_expert_selector.shipped import config_folder


def sums_of(events):
    sums = Counter()
    for event in events("terms"):
        sums.update(event["sums"])
    return sums


def odometry(speed):
    message = Odometry()
    message.twist.twist.linear.x = speed
    return message


def pose(x, y):
    message = PoseWithCovarianceStamped()
    message.pose.pose.position.x, message.pose.pose.position.y = x, y
    return message


def test_the_shipped_warehouse_robot(ros):
    """No input has a type, and some start late or spoke only before the selector started."""
    sent, events, active = ros.listen(Twist, "cmd_vel"), ros.record(), ros.active()
    zone, place = (
        ros.publisher(String, "zone", latched=True),
        ros.publisher(PoseWithCovarianceStamped, "amcl_pose", latched=True),
    )
    zone.publish(String(data="aisle"))
    place.publish(pose(5.0, -1.0))
    names, flags = (
        ["careful", "fast", "social"],
        dict.fromkeys(["e_stop", "docked", "person_near"], False),
    )
    for speed, name in enumerate(names, 1):
        ros.keep_publishing(Twist, f"{name}/action", lambda speed=speed: twist(float(speed)))
    for topic in flags:
        ros.keep_publishing(Bool, topic, lambda topic=topic: Bool(data=flags[topic]))
    ros.keep_publishing(Odometry, "odom", lambda: odometry(0.5), reliable=False)
    joystick = ros.keep_publishing(Twist, "joy_vel", lambda: twist(9.0))
    patient = {f"expert.{name}.timeout": 5 for name in names} | {"lock.joystick.timeout": 2}
    ros.start("selector_node", patient, config=config_folder() / "warehouse.yaml")
    last_speed(ros, sent, 9)
    ros.until(lambda: active() == "joystick" and ros.health().get("situation") == "aisle, 2, -1")
    joystick.cancel()
    assert ros.diagnosed("nothing publishes reward.bump")["learning"] == "False"

    bumper, battery = ros.publisher(Bool, "bumper"), ros.publisher(BatteryState, "battery_state")
    ros.until(lambda: int(ros.health()["steps"]) > 10 and battery.get_subscription_count())
    for pressed in (False, True, True, False, True, False):
        bumper.publish(Bool(data=pressed))
    for charge in (0.75, 0.625, 0.5):
        battery.publish(BatteryState(percentage=charge))
    ros.until(lambda: (sums_of(events)["bump"], sums_of(events)["battery"]) == (2, -0.25))

    assert 2 not in speeds(sent), "fast is kept out of the aisle"
    ros.set("selector", pin="fast")
    ros.diagnosed("fast may not drive where zone is aisle")
    zone.publish(String(data="hall"))
    last_speed(ros, sent, 2)
    flags["person_near"] = True
    ros.diagnosed("fast is barred by lock people")
    flags["docked"] = True
    ros.until(lambda: ros.health()["learning"] == "False")
    flags["e_stop"] = True
    ros.diagnosed("lock e_stop is engaged")
    joystick.reset()
    assert (quiet(ros, sent), speeds(sent[-1:])) == (True, [0])


def test_empty_events_and_a_latched_counter_that_wraps(ros):
    events, _ = ros.record(), (experts(ros), ros.listen(Twist, "action"))
    counter, beeps = ros.publisher(UInt8, "jobs", latched=True), ros.publisher(Empty, "beep")
    for count in (250, 252, 254):
        counter.publish(UInt8(data=count))
    terms = {
        "rewards": ["jobs", "beep"],
        "reward.jobs.mode": "changes",
        "reward.beep.mode": "events",
    }
    ros.start("selector_node", {**BASE, **terms})
    ros.until(lambda: int(ros.health()["steps"]) > 60 and beeps.get_subscription_count() == 2)
    for count in (255, 1, 2):
        counter.publish(UInt8(data=count))
        beeps.publish(Empty())
    ros.until(lambda: sums_of(events) == {"jobs": 4, "beep": 3})


@pytest.mark.parametrize("profile", [{"reliable": False}, {}, {"latched": True}])
def test_a_label_is_heard_from_any_publisher_and_from_a_second_kind_beside_it(ros, profile):
    ros.start("selector_node", {**BASE, "situations": ["zone"], "expert.b.not_in": ["ramp"]})
    ros.diagnosed("nothing publishes situation.zone")
    first = ros.publisher(String, "zone", **profile)
    ros.until(lambda: first.publish(String(data="hall")) or ros.health()["situation"] == "hall")
    if profile.get("latched"):  # Two latched publishers that differ would make it unknown.
        ros.node.destroy_publisher(first)
    assert quiet(ros, [])
    ros.publisher(String, "zone", latched=True).publish(String(data="aisle"))
    ros.until(lambda: ros.health()["situation"] == "aisle")
    once = ros.publisher(String, "zone")
    ros.until(once.get_subscription_count)
    once.publish(String(data="ramp"))
    ros.until(lambda: ros.health()["situation"] == "ramp")


def test_a_bad_field_of_a_type_that_is_found_late_is_named_with_the_choices(ros):
    terms = {"rewards": ["odom"], "reward.odom.field": "twist.linear.x"}
    ros.start("selector_node", {**BASE, **terms})
    ros.diagnosed("nothing publishes reward.odom")
    ros.publisher(Odometry, "odom")
    health = ros.diagnosed("reward.odom.field of nav_msgs/msg/Odometry: unknown field 'linear'")
    assert (health["level"], "twist.twist.linear.x" in health["message"]) == (2, True)


def test_a_position_from_tf(ros):
    """The wheels lack tf2_msgs, so a TFMessage's bytes travel under the name of another type."""
    from tf_rig import tf_message

    place = {"frame": "base_link", "resolution": 1, "topic": "tf", "type": "nav_msgs/Odometry"}
    fixed = ros.publisher(Odometry, "tf_static", latched=True)
    fixed.publish(tf_message(("map", "odom", (10, 0, 0), (0, 0, math.sqrt(0.5), math.sqrt(0.5)))))
    ros.start("selector_node", {**BASE, "situations": ["place"], "situation": {"place": place}})
    ros.diagnosed("situation.place.frame: unknown frame 'base_link'. Choose from: map, odom")
    moving = tf_message(("odom", "base_link", (3.5, 0.5, 0), (0, 0, 0, 1)))
    ros.keep_publishing(Odometry, "tf", lambda: moving)
    ros.until(lambda: ros.health()["situation"] == "9, 3")


def test_steps_are_not_scored_while_all_suggest_a_stop(ros):
    speed, _ = [0.3], ros.listen(Float64, "action")
    for name in "ab":
        ros.keep_publishing(Float64, f"{name}/action", lambda: Float64(data=speed[0]))
    ros.keep_publishing(Float64, "reward", Float64)
    output = {"action.type": "std_msgs/Float64", "action.stop": "{data: 0.0}"}
    ros.start("selector_node", {**BASE, **output, "reward.standstill": 0.2})
    ros.until(lambda: int(ros.health()["steps"]))
    speed[0] = 0.0

    def steps_stand_still():
        steps = ros.health()["steps"]
        return quiet(ros, []) and ros.health()["steps"] == steps

    ros.until(steps_stand_still)
    assert ros.health()["active"]


def test_a_handover_keeps_to_the_limits_and_a_stop_is_not_ramped(ros):
    """Under simulated time, so that the stamps tell exactly when each was sent."""
    clock, wanted = SimulatedTime(ros), {"a": [1.0, 0.0], "b": [-1.0, 2.0]}
    sent = ros.listen(TwistStamped, "action")

    def command(name):
        message = twist(wanted[name][0])
        message.angular.z = wanted[name][1]
        return message

    def velocities():
        return [[m.twist.linear.x, m.twist.angular.z] for m in sent]

    for name in wanted:
        ros.keep_publishing(Twist, f"{name}/action", lambda name=name: command(name))
    parameters = {**BASE, "action.type": "geometry_msgs/TwistStamped", "use_sim_time": True}
    parameters |= {f"expert.{name}.type": "geometry_msgs/Twist" for name in wanted}
    parameters |= {"handover.linear_acceleration": 2, "handover.angular_acceleration": 4}
    ros.start("selector_node", {**parameters, "pin": "a"})
    ros.until(lambda: velocities()[-1:] == [wanted["a"]])
    ros.set("selector", pin="b")
    ros.until(lambda: velocities()[-1] == wanted["b"])
    times = [m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in sent]
    for (before, after), seconds in zip(pairwise(velocities()), np.diff(times), strict=True):
        assert all(abs(np.subtract(after, before)) <= np.multiply([2, 4], seconds + 0.021))
    for wanted["b"] in ([5.0, 0.0], [0.0, 0.0]):
        before = velocities()[-1]
        ros.until(lambda before=before: velocities()[-1] != before)
        assert next(v for v in velocities()[::-1] if v != wanted["b"]) == before
    assert clock.now > 1001


def test_a_checkpoint_goes_by_the_terms_and_an_initial_one_is_only_read(ros, tmp_path):
    path, _ = tmp_path / "c.json", (experts(ros), ros.listen(Twist, "action"))
    ros.keep_publishing(Float64, "pay", lambda: Float64(data=1.0))
    parameters = {**BASE, "rewards": ["pay"], "checkpoint.path": str(path)}

    def run(**changes):
        selector = ros.start("selector_node", {**parameters, **changes})
        ros.until(lambda: "choosing among" in selector.output and quiet(ros, []))
        ros.stop(selector)
        return selector.output

    run()
    content, initial = path.read_bytes(), path.rename(tmp_path / "initial.json")
    assert "starts from checkpoint.initial" in run(**{"checkpoint.initial": str(initial)})
    assert "reward.pay.weight changes from 1.0 to 2.0" in run(**{"reward.pay.weight": 2})
    assert (initial.read_bytes(), json.loads(path.read_text())["version"]) == (content, 3)
    path.unlink()
    refused = ros.start("selector_node", {**parameters, "checkpoint.initial": str(path) + "x"})
    assert (ros.ended(refused), "checkpoint.initial: cannot" in refused.output) == (2, True)
