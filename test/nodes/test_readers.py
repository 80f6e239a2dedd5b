"""Fields of real messages as terms and features."""

import pytest

pytest.importorskip("rclpy")

from control_rig import config_of, named
from geometry_msgs.msg import Point, PoseStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, Byte, Empty, Float32, Float64MultiArray, Int16, String

from mdp_expert_selector import InputError
from mdp_expert_selector.control.situation import as_reading
from mdp_expert_selector.nodes.selector.readers import feature_reader, lock_reader, term_reader

MOVING = Odometry()
MOVING.twist.twist.linear = Vector3(x=-3.0, y=4.0)
MOVING.pose.pose.position = Point(x=1.0, y=2.0, z=3.0)


def read(group, message, given):
    own = {f"{group}.x.{key}": value for key, value in given.items()}
    config = config_of(named({"experts": ["a"], f"{group}s": ["x"], **own}))[0]
    kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
    if group == "reward":
        return term_reader(config.reward.terms["x"], kind).read(serialize_message(message))
    if group == "lock":
        return lock_reader(config.lock["x"], kind).read(serialize_message(message))
    feature = config.situation["x"]
    return as_reading(feature_reader(feature, kind).read(serialize_message(message)), feature)


@pytest.mark.parametrize(
    ("message", "given", "value"),
    [
        (Empty(), {"mode": "events"}, 1),
        (String(data="done"), {"mode": "events"}, 1),
        (MOVING, {"mode": "events"}, 1),
        (Bool(data=False), {"mode": "events"}, 0),
        (Int16(data=-4), {"mode": "events"}, -4),
        (Byte(data=b"\7"), {}, 7),
        (MOVING, {"field": "twist.twist.linear.x", "absolute": True}, 3),
        (MOVING, {"field": "twist.twist.linear", "absolute": True}, 5),
        (Vector3(x=3.0, z=4.0), {"absolute": True}, 5),
        (Joy(), {"field": "axes[2]"}, None),
    ],
)
def test_terms(message, given, value):
    assert read("reward", message, given) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("message", "given", "reading"),
    [
        (String(data="aisle"), {}, "aisle"),
        (Bool(data=True), {}, True),
        (Int16(data=3), {}, 3),
        (Int16(data=3), {"resolution": 10}, (3.0,)),
        (Joy(buttons=[0, 1]), {"field": "buttons[1]"}, 1),
        (Joy(), {"field": "buttons[1]"}, None),
        (MOVING, {"field": "header.frame_id"}, ""),
        (MOVING, {"field": "pose.pose.position", "resolution": 1}, (1.0, 2.0)),
        (Point(x=1.0), {"resolution": 1}, (1.0, 0.0)),
    ],
)
def test_features(message, given, reading):
    found = read("situation", message, given)
    assert (found, type(found)) == (reading, type(reading))


@pytest.mark.parametrize(
    ("group", "message", "given", "error"),
    [
        ("reward", MOVING, {}, "reward.x.field of nav_msgs.*Choose from: .*twist.twist.linear.x"),
        ("reward", MOVING, {"field": "twist.twist.linaer.x"}, "Did you mean 'linear'"),
        ("reward", MOVING, {"field": "twist.twist.linear"}, "is a geometry_msgs/Vector3. Choose"),
        ("reward", Empty(), {}, "set reward.x.mode to events"),
        ("reward", Float64MultiArray(), {"mode": "events"}, r"needs an index.*data\[0\]"),
        ("situation", Float32(), {}, "situation.x.resolution must be above 0"),
        ("situation", String(), {"resolution": 1}, "situation.x.resolution must be 0"),
        ("situation", PoseStamped(), {"field": "pose"}, "Choose from: pose.position, "),
    ],
)
def test_a_bad_field_names_its_parameter_and_the_choices(group, message, given, error):
    with pytest.raises(InputError, match=error):
        read(group, message, given)
