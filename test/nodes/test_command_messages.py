"""Which commands are stops, and which are refused, for types that are no twists."""

import math

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point32, Polygon, Twist, Vector3
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32

from mdp_expert_selector import InputError
from mdp_expert_selector.nodes.selector.commands import stop_message, translator
from mdp_expert_selector.record.events import Cause

NAN, HOVER = math.nan, "{position: [.nan], velocity: [0]}"


@pytest.mark.parametrize(
    ("typed", "command", "is_stop"),
    [
        ("{data: 0.15}", Float32(data=0.15), True),
        ("{data: 0.15}", Float32(data=0.16), False),
        ("{x: 0}", Vector3(y=0.2), True),
        ("{x: 0}", Vector3(x=0.1), False),
        ("{}", Vector3(y=0.2), False),
        ("{x: 0}", Vector3(y=NAN), Cause.NOT_FINITE),
        (HOVER, JointState(position=[NAN], velocity=[0.0], name=["a"]), True),
        (HOVER, JointState(position=[NAN], velocity=[1.0]), False),
        (HOVER, JointState(position=[NAN], velocity=[0.0, 1.0]), False),
        (HOVER, JointState(position=[2.0], velocity=[0.0]), False),
        (HOVER, JointState(position=[NAN], velocity=[NAN]), Cause.NOT_FINITE),
        (HOVER, JointState(position=[math.inf], velocity=[0.0]), Cause.NOT_FINITE),
        ("{points: [{x: 0.1, z: NaN}]}", Polygon(points=[Point32(x=0.1, y=3.0, z=NAN)]), True),
        ("{points: [{x: 0.1}]}", Polygon(points=[Point32(x=0.1), Point32(x=5.0)]), False),
        ("{points: []}", Polygon(), True),
        ("{points: []}", Polygon(points=[Point32()]), False),
        ("", Twist(angular=Vector3(z=0.2)), False),
        ("{linear.x: 0}", Twist(linear=Vector3(x=1e-4), angular=Vector3(z=0.2)), True),
    ],
)
def test_a_command_is_judged_by_the_fields_that_the_stop_names(typed, command, is_stop):
    kind = f"{type(command).__module__.partition('.')[0]}/msg/{type(command).__name__}"
    translate = translator(kind, kind, 1.0, float, stop_message(kind, typed), typed)
    found = translate(data := serialize_message(command))
    assert found == (is_stop if isinstance(is_stop, Cause) else (data, is_stop))


def test_a_twist_stops_by_numbers():
    with pytest.raises(InputError, match="not a finite number"):
        stop_message("geometry_msgs/msg/Twist", "{linear.x: .nan}")
