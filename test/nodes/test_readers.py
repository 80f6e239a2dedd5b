"""Fields of real messages as terms and features."""

import cmath
import math

import pytest

pytest.importorskip("rclpy")

from control_rig import config_of, named
from geometry_msgs.msg import Point, PoseStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from scipy.integrate import quad
from sensor_msgs.msg import (
    Imu,
    Joy,
    JoyFeedback,
    JoyFeedbackArray,
    LaserScan,
    NavSatFix,
    NavSatStatus,
    Range,
)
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


def hazards(*kinds):
    return JoyFeedbackArray(array=[JoyFeedback(type=kind) for kind in kinds])


def sonar(distance, nearest=0.125, furthest=2.0):
    return Range(range=float(distance), min_range=nearest, max_range=furthest)


def scan(*ranges):
    return LaserScan(ranges=ranges, range_min=0.125, range_max=8.0)


@pytest.mark.parametrize("group", ["reward", "situation", "lock"])
@pytest.mark.parametrize(
    ("message", "given", "passes"),
    [
        (hazards(0, 1), {"field": "array[*].type", "equals": 1}, True),
        (hazards(0, 2), {"field": "array[*].type", "equals": "type_rumble"}, False),
        (hazards(), {"field": "array[*].type", "equals": 0}, False),
        (hazards(), {"field": "array[0].type", "equals": 0}, False),
        (hazards(0), {"field": "array[*]"}, True),
        (hazards(), {"field": "array[*]"}, False),
        (String(data="Stopped "), {"equals": "stopped"}, True),
        (String(data="on"), {"equals": True}, True),
        (Bool(data=False), {"equals": False}, True),
        (Int16(data=0), {"equals": 0}, True),
        (Byte(data=b"\2"), {"above": 1}, True),
        (Float32(data=0.15), {"equals": 0.15}, True),
        (Float32(data=0.15), {"above": 0.15}, False),
        (Float32(data=2.0), {"above": 1, "below": "3"}, True),
        (Float32(data=math.nan), {"above": 1}, None),
        (sonar(-math.inf), {"field": "range", "below": 0.1}, True),
        (sonar(math.inf, 0.5, 0.5), {"field": "range", "below": 1}, False),
        (scan(0.0, math.nan, math.inf, 1.0), {"field": "ranges[*]", "below": 0.5}, False),
        (scan(3.0, -math.inf), {"field": "ranges[*]", "below": 0.5}, True),
        (scan(math.nan, 0.0), {"field": "ranges[*]", "below": 0.5}, None),
    ],
)
def test_a_test_reads_alike_for_terms_features_and_locks(group, message, given, passes):
    assert read(group, message, given) is passes


@pytest.mark.parametrize(
    ("message", "distance"),
    [
        (sonar(0.5), 0.5),
        (sonar(math.inf), 2),
        (sonar(3), 2),
        (sonar(-math.inf), 0.125),
        (sonar(-math.inf, 0.5, 0.5), 0),
        (sonar(math.inf, 0.5, 0.5), 0.5),
        (sonar(0), None),
        (sonar(math.nan), None),
        (sonar(math.inf, 0.0, 0.0), None),
        (sonar(5, 0.0, 0.0), 5),
    ],
)
def test_a_range_is_read_as_rep_117_has_it(message, distance):
    assert read("reward", message, {"field": "range"}) == distance


def fix(latitude, longitude, status=0):
    return NavSatFix(latitude=latitude, longitude=longitude, status=NavSatStatus(status=status))


def test_what_is_lost_or_not_measured_has_no_value():
    null, unsure, imu = PoseStamped(), Odometry(), Imu()
    null.pose.orientation.w, imu.orientation_covariance[0] = 0.0, -1
    unsure.pose.covariance[0] = unsure.twist.covariance[0] = 9999
    lost = [(null, "pose.position"), (unsure, "pose.pose.position"), (imu, "orientation.z")]
    lost += [(unsure, "twist.twist.linear.x"), (fix(48.0, 11.0, -1), "data")]
    lost += [(fix(0.0, 0.0), "latitude"), (fix(math.nan, 1.0), "data"), (fix(90.0, 1.0), "data")]
    for message, field in lost:
        assert read("situation", message, {"field": field, "resolution": 1}) is None
    assert read("situation", PoseStamped(), {"field": "pose.position", "resolution": 1}) == (0, 0)
    assert read("reward", imu, {"field": "angular_velocity.z"}) == 0


@pytest.mark.parametrize("place", [(48.1, 11.5), (-33.9, 151.2), (69.6, -148.1), (0.3, -78.5)])
def test_a_gps_position_is_in_metres(place):
    """Against the ellipsoid's radii of curvature, and the integral of one along the meridian."""

    def utm(north, east):
        return complex(*read("situation", fix(north, east), {"resolution": 2}))

    def radii(latitude):
        squeeze = 1 - 0.00669437999 * math.sin(latitude) ** 2
        along = 6378137 * (1 - 0.00669437999) / squeeze**1.5
        return along, 6378137 * math.cos(latitude) / squeeze**0.5

    (north, east), angle = place, math.radians(1e-4)
    up, right = (utm(*to) - utm(*place) for to in ((north + 1e-4, east), (north, east + 1e-4)))
    along, across = radii(math.radians(north))
    assert (abs(up), abs(right)) == pytest.approx((along * angle, across * angle), rel=1e-3)
    assert cmath.phase(up / right) == pytest.approx(math.pi / 2, abs=1e-4)
    arc = 0.9996 * quad(lambda at: radii(at)[0], 0, math.radians(north))[0]
    assert utm(north, east // 6 * 6 + 3) == pytest.approx(5e5 + 1j * (arc % 1e7), abs=0.01)


@pytest.mark.parametrize(
    ("group", "message", "given", "error"),
    [
        ("reward", scan(), {"field": "ranges[*]"}, "needs a test.*reward.x.equals"),
        ("reward", hazards(), {"field": "array[*].type", "equals": "BUMP"}, "one of TYPE_BUZZER"),
        ("reward", hazards(), {"field": "array[*]", "equals": 1}, r"Choose from: array\[0\].type"),
        ("reward", Int16(), {"equals": 0.5}, "must be a whole number"),
        ("reward", Int16(), {"equals": 1, "above": 0}, "either"),
        ("reward", Int16(), {"above": 1, "below": 0}, "nothing could pass"),
        ("reward", Int16(), {"above": 1, "mode": "changes"}, "edges, not changes"),
        ("lock", String(), {"above": 1}, "test it with lock.x.equals"),
        ("lock", Bool(), {"equals": 1}, "must be true or false"),
        ("lock", Float32(), {"field": "data"}, "lock.x.equals, .above or .below"),
        ("lock", Bool(), {"field": "data", "effect": "forward"}, "no field and no test"),
        ("situation", Float32(), {"above": 1, "resolution": 1}, "has a test"),
    ],
)
def test_a_bad_test_is_named(group, message, given, error):
    with pytest.raises(InputError, match=error):
        read(group, message, given)
