"""The shipped configs for real bases, on bytes that the rosbags library serializes.

The wheels lack these packages, so each message's fields and constants are listed here.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from control_rig import config_of
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from mdp_expert_selector.control.meters import Edges
from mdp_expert_selector.nodes.selector.readers import lock_reader, term_reader
from mdp_expert_selector.shipped import config_folder
from mdp_expert_selector.validation.settings import flatten

HEADER = "std_msgs/Header header"
TYPES = {
    "irobot_create_msgs/HazardDetection": f"uint8 BUMP=1; uint8 CLIFF=2; {HEADER}; uint8 type",
    "irobot_create_msgs/HazardDetectionVector": (
        f"{HEADER}; irobot_create_msgs/HazardDetection[] detections"
    ),
    "irobot_create_msgs/KidnapStatus": f"{HEADER}; bool is_kidnapped",
    "irobot_create_msgs/DockStatus": f"{HEADER}; bool dock_visible; bool is_docked",
    "turtlebot3_msgs/SensorState": (
        f"{HEADER}; uint8 bumper; float32 cliff; float32 sonar; float32 illumination; uint8 led; "
        "uint8 button; bool torque; int32 left_encoder; int32 right_encoder; float32 battery"
    ),
    "ros_gz_interfaces/Entity": "uint64 id; string name; uint8 type",
    "ros_gz_interfaces/Contact": (
        "ros_gz_interfaces/Entity collision1; ros_gz_interfaces/Entity collision2; "
        "geometry_msgs/Vector3[] positions; geometry_msgs/Vector3[] normals; float64[] depths"
    ),
    "ros_gz_interfaces/Contacts": f"{HEADER}; ros_gz_interfaces/Contact[] contacts",
    "nav2_msgs/CollisionMonitorState": (
        "uint8 STOP=1; uint8 SLOWDOWN=2; uint8 action_type; string polygon_name"
    ),
}
IN_PYTHON = {"bool": "boolean", "float32": "float", "float64": "double"}
STORE = get_typestore(Stores.ROS2_JAZZY)


def full(name):
    return name.replace("/", "/msg/")


@pytest.fixture(autouse=True)
def message_packages(monkeypatch):
    for name, text in TYPES.items():
        STORE.register(get_types_from_msg(text.replace("; ", "\n"), full(name)))
        members, constants = {}, {}
        for kind, member in map(str.split, text.split("; ")):
            item = IN_PYTHON.get(kind.removesuffix("[]"), kind.removesuffix("[]"))
            if "=" in member:
                constants[member[:-2]] = int(member[-1])
            else:
                members[member] = f"sequence<{item}>" if kind.endswith("[]") else item
        package, short = name.split("/")
        if not isinstance(sys.modules.get(package), SimpleNamespace):
            for module in (package, f"{package}.msg"):
                monkeypatch.setitem(sys.modules, module, SimpleNamespace())
        own = {**constants, "get_fields_and_field_types": lambda members=members: members}
        setattr(sys.modules[f"{package}.msg"], short, type(short, (), own))


def make(name, *values):
    has_header = next(iter(STORE.types[full(name)].__dataclass_fields__)) == "header"
    header = (
        [make("std_msgs/Header", make("builtin_interfaces/Time", 1, 2), "bump_left")]
        if has_header
        else []
    )
    return STORE.types[full(name)](*header, *values)


def config(name):
    text = (config_folder() / "bases" / f"{name}.yaml").read_text()
    config, values = config_of(
        given := flatten(yaml.safe_load(text)["/**/selector"]["ros__parameters"])
    )
    assert given.keys() - values.keys() <= {"use_sim_time"}
    return config


def read(make_reader, group, message):
    kind = message.__msgtype__
    return make_reader(group, kind).read(bytes(STORE.serialize_cdr(message, kind)))


def count(term, messages):
    """They come every 20 ms. None stands for two seconds of silence."""
    edges, now, total = Edges(), 0.0, 0
    edges.take_as_released()
    for message in messages:
        now += 0.02 if message else 2
        total += edges.count(float(read(term_reader, term, message)), now) if message else 0
    return total


def test_a_create_3():
    own, lists = config("create3"), [[], [0], [0, 1], [1, 1, 0], [0], [5], [1], [], [2, 4], []]
    hazards = [[make("irobot_create_msgs/HazardDetection", n) for n in each] for each in lists]
    messages = [make("irobot_create_msgs/HazardDetectionVector", each) for each in hazards]
    assert [count(own.reward.terms[name], messages) for name in ("bump", "cliff")] == [2, 1]
    for is_so in (False, True):
        lifted = make("irobot_create_msgs/KidnapStatus", is_so)
        docked = make("irobot_create_msgs/DockStatus", not is_so, is_so)
        assert read(lock_reader, own.lock["lifted"], lifted) is is_so
        assert read(lock_reader, own.lock["docked"], docked) is is_so


def test_a_turtlebot3():
    def state(bumper, torque=True):
        return make("turtlebot3_msgs/SensorState", bumper, 0, 0, 0, 0, 0, torque, 9, 9, 12.0)

    def scan(nearest):
        ranges = np.array([0.0, np.inf, nearest, np.nan], "f")  # Its lidar says 0 for no echo.
        return make("sensor_msgs/LaserScan", 0, 6, 1, 0, 0, 0.12, 3.5, ranges, ranges)

    own = config("turtlebot3")
    assert count(own.reward.terms["bump"], map(state, [0, 1, 3, 2, 0, 0, 2, 0])) == 2
    assert count(own.reward.terms["close_call"], map(scan, [1, 0.15, 0.14, 1, 1])) == 1
    assert [read(lock_reader, own.lock["motors_off"], state(0, on)) for on in (1, 0)] == [0, 1]


@pytest.mark.parametrize("sends_empty_lists", [False, True])
def test_a_contact_sensor_in_gazebo(sends_empty_lists):
    wall, up = (
        make("ros_gz_interfaces/Entity", 7, "wall", 5),
        make("geometry_msgs/Vector3", 0, 0, 1),
    )
    contact = make("ros_gz_interfaces/Contact", wall, wall, [up], [up], np.ones(1))
    hit, clear = (make("ros_gz_interfaces/Contacts", [contact] * n) for n in (2, 0))
    messages = ([clear] * 5 if sends_empty_lists else [None]) + [hit] * 15
    assert count(config("gazebo_contact").reward.terms["bump"], messages * 3) == 3


def test_the_collision_monitor_of_nav2():
    states = [make("nav2_msgs/CollisionMonitorState", n, "Front") for n in (2, 1, 0, 3, 1, 0)]
    terms = config("collision_monitor").reward.terms
    messages = [each for state in states for each in (None, state)]
    assert [count(terms[name], messages) for name in ("stopped", "slowed")] == [2, 1]
