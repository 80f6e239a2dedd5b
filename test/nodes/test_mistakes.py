"""A mistake never looks healthy, and a warning goes when its cause does."""

import math
import os

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from robot_rig import BASE, experts, last_speed, pay_for_b, twist
from std_msgs.msg import Float64

OK, ERROR = 0, 2


def healthy(ros):
    ros.until(lambda: ros.health().get("level") == OK)


def test_an_output_that_is_unheard_or_shared_is_an_error_while_it_lasts(ros):
    experts(ros)
    pay_for_b(ros)
    ros.start("selector_node", BASE)
    assert ros.diagnosed("nothing listens to the output")["level"] == ERROR
    strict = QoSProfile(depth=1, deadline=Duration(seconds=1))
    deaf = ros.node.create_subscription(Twist, "action", print, strict)
    assert ros.diagnosed("probe cannot hear the output")["level"] == ERROR
    ros.node.destroy_subscription(deaf)
    ros.listen(Twist, "action")
    healthy(ros)
    rival = ros.publisher(Twist, "action")
    assert ros.diagnosed("probe also publishes on the output")["level"] == ERROR
    ros.node.destroy_publisher(rival)
    healthy(ros)


def test_a_listener_of_the_other_twist_is_named_and_nothing_is_learned(ros):
    ros.listen(TwistStamped, "action")
    experts(ros)
    pay_for_b(ros)
    ros.start("selector_node", BASE)
    health = ros.diagnosed("it takes geometry_msgs/msg/TwistStamped, but action.type is")
    assert (health["level"], health["learning"]) == (ERROR, "False")


def test_refused_commands_have_their_reason_named(ros):
    old, speed = TwistStamped(twist=twist(2.0)), [math.nan]
    old.header.stamp.sec = 5
    sent = ros.listen(Twist, "action")
    ros.keep_publishing(Twist, "a/action", lambda: twist(speed[0]))
    ros.keep_publishing(TwistStamped, "b/action", lambda: old)
    pay_for_b(ros)
    ros.start("selector_node", {**BASE, "expert.b.type": "geometry_msgs/msg/TwistStamped"})
    assert ros.diagnosed("commands of a are refused: they hold NaN")["level"] == ERROR
    ros.diagnosed("commands of b are refused: their stamps are older")
    assert sent == []
    speed[0], old.header.stamp.sec = 1.0, 0
    healthy(ros)


def test_warnings_of_bad_rewards_clear(ros):
    sent, _, reward = ros.listen(Twist, "action"), experts(ros), [math.nan]
    ros.keep_publishing(Float64, "reward", lambda: Float64(data=reward[0]))
    ros.start("selector_node", {**BASE, "strategy": "ucb"})
    ros.diagnosed("were dropped")
    reward[0] = 7.0
    ros.diagnosed("were clipped")
    reward[0] = 0.5
    healthy(ros)
    assert int(ros.health()["clipped rewards"]) > 0
    last_speed(ros, sent, 2)


def test_names_meant_for_other_nodes_are_logged_once(ros):
    strangers = {"clock": "gps", "pins": [4, 17], "stratgy": "ucb"}
    selector = ros.start("selector_node", {**BASE, **strangers})
    ros.diagnosed("not live")
    assert [selector.output.count(repr(name)) for name in strangers] == [1, 1, 1]
    assert "Did you mean 'strategy'" in selector.output


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"locks": {"pause": {"topic": "pause", "priority": 100}}}, "Write 'locks: [pause]'"),
        ({"reward.topik": "x"}, "Did you mean 'reward.topic'"),
        ({"use_sim_time": "true"}, "use_sim_time"),
        pytest.param(
            {"start_type_description_service": 1},
            "start_type_description_service",
            marks=pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="is newer"),
        ),
    ],
)
def test_a_wrong_name_or_type_gets_one_line_and_status_2(ros, parameters, message):
    selector = ros.start("selector_node", {**BASE, **parameters})
    status, lines = ros.ended(selector), selector.output.splitlines()
    assert (status, len(lines), message in lines[0]) == (2, 1, True)
