"""`mdp-selector check`, against a robot that the test plays."""

import json
import math

import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, Twist, TwistStamped
from robot_rig import BASE, experts, twist
from ros_rig import CLI
from sensor_msgs.msg import BatteryState, JoyFeedback, JoyFeedbackArray, NavSatFix
from std_msgs.msg import Bool, Float32, Float64, String

ROBOT = {
    **BASE,
    "rewards": ["speed", "noise", "bump"],
    "reward": {"noise": {"weight": -0.5}, "bump": {"mode": "edges"}},
    "situations": ["zone", "place"],
    "situation.place.resolution": 2,
    "locks": ["stop"],
}


def check(ros, parameters, *arguments):
    path = ros.folder / "robot.yaml"
    path.write_text(yaml.safe_dump({"/**/selector": {"ros__parameters": parameters}}))
    process = ros.run([*CLI, "check", path, "--namespace", ros.namespace, *arguments])
    return ros.ended(process), process.output


def test_a_feature_with_a_timeout_must_repeat_itself(ros):
    ros.publisher(String, "zone", latched=True).publish(String(data="hall"))
    given = {**BASE, "situations": ["zone"], "situation.zone.timeout": 0.1}
    assert "situation.zone spoke once, so it would time out" in check(ros, given)[1]


def test_the_seconds_count_from_when_the_robot_is_found(ros):
    def appear():
        others = ros.node.get_node_names_and_namespaces()
        if not timers and any(n.startswith("_check") and at == ros.namespace for n, at in others):
            timers.append(ros.node.create_timer(2.5, start))

    def start():
        timers[0].cancel(), ros.listen(Twist, "action"), experts(ros)
        ros.keep_publishing(Float64, "reward", Float64)

    timers = []
    ros.node.create_timer(0.05, appear)
    assert check(ros, BASE, "--seconds", "2")[0] == 0


def test_a_sound_robot_passes_and_gets_no_command(ros):
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    ros.keep_publishing(Float64, "speed", lambda: Float64(data=3.0), period=0.1)
    ros.keep_publishing(Float32, "noise", lambda: Float32(data=2.0), reliable=False)
    ros.keep_publishing(Point, "place", lambda: Point(x=5.0, y=-1.0))
    ros.keep_publishing(Bool, "stop", Bool)
    ros.publisher(Bool, "bump")
    ros.publisher(String, "zone", latched=True).publish(String(data="aisle"))
    status, output = check(ros, {**ROBOT, "expert.b.not_in": ["asile"]}, "--json")
    result = json.loads(output[output.index("{") :])
    assert (status, result["errors"], result["listeners"], sent) == (0, [], ["probe"], [])
    assert result["bans"] == ["b may drive where zone is aisle. It is kept out of asile."]
    rows = {row["name"]: row for row in result["inputs"]}
    assert {name: row["value"] for name, row in rows.items()} == {
        "expert.a": "linear.x 1",
        "expert.b": "linear.x 2",
        "reward.speed": "3",
        "reward.noise": "2",
        "reward.bump": "",
        "situation.zone": "aisle",
        "situation.place": "5, -1: cell 2, -1",
        "lock.stop": "false",
    }
    assert [rows[f"reward.{name}"]["share"] for name in ROBOT["rewards"]] == [0.75, 0.25, 0]
    assert rows["reward.noise"]["type"] == "std_msgs/msg/Float32"
    assert rows["reward.speed"]["rate"] == pytest.approx(10, rel=0.5)


def test_each_fault_is_named_with_its_cure(ros):
    ros.listen(TwistStamped, "action")
    ros.publisher(TwistStamped, "action")
    ros.keep_publishing(Twist, "a/action", lambda: twist(math.nan))
    ros.keep_publishing(Twist, "b/cmd_vel", Twist)
    ros.keep_publishing(Twist, "speed", Twist)
    ros.keep_publishing(Float64, "place", Float64, period=0.5)
    ros.publisher(Float64, "noise")
    ros.publisher(String, "zone")
    ros.publisher(String, "stop")
    faults = {"expert.b.not_in": ["aisle"], "situation.place.timeout": 0.1}
    faults |= {"reward.bump.type": "no/Such", "checkpoint.initial": "absent.json"}
    status, output = check(ros, {**ROBOT, **faults})
    errors = [line for line in output.splitlines() if line.startswith("Error")]
    expected = [
        ("reward.bump.type", "there is no message type"),
        ("expert.a", "NaN"),
        ("correct expert.b.topic", "b/cmd_vel"),
        ("reward.speed.field", "Choose from: linear.x"),
        ("reward.noise sent no sample", "mode to events"),
        ("situation.zone is silent", "latched"),
        ("situation.place comes every", "situation.place.timeout"),
        ("publishes std_msgs/msg/String", "lock.stop.type"),
        ("cannot hear the output", "action.type"),
        ("also publishes on the output", "effect forward"),
        ("checkpoint.initial", "No such file"),
    ]
    assert (status, len(errors)) == (1, len(expected))
    for error, (fault, cure) in zip(errors, expected, strict=True):
        assert fault in error and cure in error


def test_a_bad_config_is_bad_input(ros):
    status, output = check(ros, {**ROBOT, "reward.speed.mode": "level"})
    assert (status, "reward.speed.mode must be samples or events" in output) == (2, True)


def test_it_shows_each_test_and_the_cure_for_what_would_be_misread(ros):
    ros.listen(Twist, "action"), experts(ros)
    hazards = JoyFeedbackArray(array=[JoyFeedback(type=0), JoyFeedback(type=2)])
    ros.keep_publishing(JoyFeedbackArray, "hazards", lambda: hazards)
    ros.keep_publishing(BatteryState, "battery", lambda: BatteryState(percentage=80.0))
    ros.keep_publishing(NavSatFix, "place", NavSatFix)
    ros.keep_publishing(Bool, "bump", Bool)
    for zone in ("hall", "yard"):
        ros.keep_publishing(String, "zone", lambda zone=zone: String(data=zone))
    terms = {
        "hit": {"topic": "hazards", "field": "array[*].type", "equals": 1, "mode": "edges"},
        "first": {"topic": "hazards", "field": "array[0].type", "mode": "edges"},
        "battery": {"field": "percentage", "mode": "changes"},
        "bump": {"mode": "events"},
    }
    locks = {
        "low": {"topic": "battery", "field": "percentage", "below": 20},
        "status": {"topic": "battery", "type": "sensor_msgs/BatteryState"},
    }
    given = {**ROBOT, "rewards": [*terms], "reward": terms, "locks": [*locks], "lock": locks}
    output = check(ros, given, "--json")[1]
    result = json.loads(output[output.index("{") :])
    values = {row["name"]: row["value"] for row in result["inputs"]}
    assert values["reward.hit"] == "[0, 2] equals 1: false"
    assert values["lock.low"] == "80 below 20: false"
    said = result["errors"] + result["warnings"]
    for fault, cure in [
        ("situation.zone has publishers that disagree", "a topic of its own"),
        ("situation.place has no usable value: the GPS has no fix", "Check its sensor"),
        ("reward.first.field reads one item", "array[*].type"),
        ("reward.battery: percentage is 80", "Scale its weight"),
        ("reward.bump is repeated", "mode to edges"),
        ("lock.status is engaged now", "lock.status.field"),
    ]:
        assert any(fault in text and cure in text for text in said), fault
