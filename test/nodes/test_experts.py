import re
import struct
from collections import Counter

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, Twist
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64

from mdp_expert_selector import InputError
from mdp_expert_selector.nodes.common.configs import read_policy
from mdp_expert_selector.nodes.common.serialized import with_stamp_of
from mdp_expert_selector.nodes.expert.policies import make_policy
from mdp_expert_selector.nodes.simulators import grid_messages
from mdp_expert_selector.validation.declarations import Declarations

TABLE = """
observation: [point.x, point.y]
actions: {left: {angular: {z: 1}}, ahead: {linear.x: 0.5}}
rows:
  0 0: left
  1, 0: {left: 25%, ahead: 3/4}
"""
MODULE = """
from geometry_msgs.msg import Twist

def inverse(observation):
    command = Twist()
    command.linear.x = 1 / observation.data
    return command

def whole(observation):
    command = Twist()
    command.linear._x = 1  # what a plain assignment does where rclpy's checks are off
    return command

def wrong(observation):
    return 1.0

def needy(observation, gain): ...
"""


@pytest.fixture
def policy(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)

    def make(text=None, **given):
        if text:
            (tmp_path / "table.yaml").write_text(text)
            given["table"] = str(tmp_path / "table.yaml")
        given["action.type"] = "geometry_msgs/Twist"
        return make_policy(read_policy(Declarations(given)), "expert")

    return make


def at(x):
    message = PointStamped()
    message.point.x = x
    return message


def test_a_table_is_deterministic_or_random(policy):
    table = policy(TABLE)
    assert table(at(0.0)).angular.z == 1
    assert Counter(table(at(1.0)).linear.x for _ in range(4000))[0.5] == pytest.approx(
        3000, abs=100
    )
    with pytest.raises(InputError, match="no row"):
        table(at(2.0))
    assert policy(TABLE + "default: ahead")(at(2.0)).linear.x == 0.5


def test_a_callables_answer_is_checked(policy):
    assert type(policy(callable="mine:whole")(None).linear.x) is float
    with pytest.raises(InputError, match="returned a float"):
        policy(callable="mine:wrong")(None)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "one policy"),
        ({"callable": "mine.inverse"}, "module:name"),
        ({"callable": "nowhere:f"}, "PYTHONPATH"),
        ({"callable": "mine:nothing"}, "no attribute 'nothing'"),
        ({"callable": "mine:needy"}, "one argument"),
        ({"text": TABLE.replace("3/4", "1/4")}, "row '1, 0': probabilities: row 1 sums to 0.5"),
        ({"text": TABLE.replace("0: left", "0: lift")}, "unknown action 'lift'"),
        ({"text": TABLE.replace("0 0", "0")}, "point.x, point.y"),
        ({"text": TABLE.replace("point.y", "point.w")}, "unknown field 'w'"),
        ({"text": TABLE.replace("linear.x", "speed")}, "action ahead: unknown field 'speed'"),
    ],
)
def test_mistakes_are_named_at_start_up(policy, given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        policy(**given)


def test_an_expert_that_raises_is_silent_says_why_and_recovers(ros, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    parameters = {"callable": "mine:inverse", "observation.type": "std_msgs/Float64"}
    seen, answers = [0.0], ros.listen(Twist, "expert/action")
    ros.keep_publishing(Float64, "observation", lambda: Float64(data=seen[0]))
    expert = ros.start(
        "expert_node", parameters | {"action.type": "geometry_msgs/Twist"}, cwd=tmp_path
    )
    assert "mine.py, line 6" in ros.diagnosed("ZeroDivisionError", "expert")["message"]
    assert (answers, "ZeroDivisionError" in expert.output) == ([], True)
    seen[0] = 4.0
    assert ros.more(answers, 1)[0].linear.x == 0.25
    ros.diagnosed("no failure", "expert")


@pytest.mark.parametrize("order", "<>")
def test_a_stamp_is_copied_in_either_byte_order(order):
    source = bytes([0, order == "<", 0, 0]) + struct.pack(f"{order}iII", 1_800_000_000, 7, 0)
    answer = with_stamp_of(source, serialize_message(grid_messages.command(1)))
    expected = grid_messages.command(1)
    expected.header.stamp.sec, expected.header.stamp.nanosec = 1_800_000_000, 7
    assert deserialize_message(answer, type(expected)) == expected
