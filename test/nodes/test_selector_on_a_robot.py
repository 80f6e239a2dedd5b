"""The free-running selector, over real DDS."""

import json
import math
import signal
import time

import psutil
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rclpy.serialization import serialize_message
from robot_rig import BASE, SimulatedTime, experts, last_speed, pay_for_b, quiet, speeds, twist
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float32, Float64, String
from std_srvs.srv import Trigger

from mdp_expert_selector.shipped import config_folder


@pytest.mark.parametrize(
    ("profile", "number"),
    [({"reliable": False}, signal.SIGTERM), ({"latched": True}, signal.SIGTSTP)],
)
def test_it_learns_from_any_kind_of_publisher_and_stops_at_shutdown(ros, profile, number):
    sent, _ = ros.listen(Twist, "action"), experts(ros, **profile)
    pay_for_b(ros, **profile)
    selector = ros.start("selector_node", BASE)
    ros.until(lambda: speeds(sent[-40:]) == [2] * 40)
    assert ros.stop(selector, number) == 0
    last_speed(ros, sent, 0)


def test_any_type_passes_byte_for_byte_once_and_nan_does_not(ros):
    parameters = {"experts": ["a"], "action.type": "sensor_msgs/msg/JointState"}
    parameters |= {"action.stop": "{name: [x], velocity: [0]}", "expert.a.timeout": 60}
    raw, decoded = ros.listen(JointState, "action", raw=True), ros.listen(JointState, "action")
    expert = ros.publisher(JointState, "a/action", latched=True)
    expert.publish(JointState(name=["latched"]))
    ros.start("selector_node", parameters)
    ros.diagnosed("not live: a")
    assert raw == []
    ros.until(lambda: expert.publish(JointState()) or raw)
    ros.until(lambda: quiet(ros, raw))
    for number in range(5):
        message = serialize_message(JointState(name=["elbow"], position=[float(number)]))
        count = len(raw)
        expert.publish(message)
        assert ros.more(raw, 1) == [message]
        assert len(raw) == count + 1
    expert.publish(JointState(position=[math.nan]))
    ros.until(lambda: list(decoded[-1].velocity) == [0])
    assert decoded[-1].header.stamp.sec > 0
    assert not any(m.name == ["latched"] or math.isnan(sum(m.position)) for m in decoded)


@pytest.mark.parametrize("output", [Twist, TwistStamped])
def test_twists_mix_and_an_old_one_is_not_made_fresh(ros, output):
    stamp = [1]

    def stamped():
        message = TwistStamped(twist=twist(2.0))
        message.header.frame_id, message.header.stamp.sec = "base_link", stamp[0]
        return message

    sent = ros.listen(output, "action")
    ros.keep_publishing(Twist, "a/action", lambda: twist(1.0))
    ros.keep_publishing(TwistStamped, "b/action", stamped)
    types = {"expert.a.type": "geometry_msgs/Twist", "expert.b.type": "geometry_msgs/TwistStamped"}
    ros.start("selector_node", {**BASE, **types, "action.type": f"geometry_msgs/{output.__name__}"})
    speed = lambda: getattr(sent[-1], "twist", sent[-1]).linear.x if sent else None  # noqa: E731
    ros.until(lambda: speed() == 1)
    if output is TwistStamped:
        assert sent[-1].header.stamp.sec == pytest.approx(time.time(), abs=60)
        ros.set("selector", pin="b")
        ros.until(lambda: speed() == 2)
        assert sent[-1] == stamped()
    else:
        ros.set("selector", pin="b")
        ros.diagnosed("not live: b")
        assert 2 not in speeds(sent)
        stamp[0] = int(time.time()) + 1000
        ros.until(lambda: speed() == 2)


def test_a_killed_expert_is_replaced_and_then_silence_ends_in_a_brief_stop(ros, tmp_path):
    table = tmp_path / "table.yaml"
    table.write_text("observation: data\nactions: {go: {linear.x: 1}}\nrows: {0: go}")
    own = {
        "table": str(table),
        "observation.type": "std_msgs/Float64",
        "action.type": BASE["action.type"],
    }
    a = ros.start("expert_node", own, name="a")
    ros.keep_publishing(Float64, "observation", Float64)
    b = ros.keep_publishing(Twist, "b/action", lambda: twist(2.0))
    sent, active = ros.listen(Twist, "action"), ros.active()
    ros.start("selector_node", BASE)
    last_speed(ros, sent, 1)
    a.kill()
    last_speed(ros, sent, 2)
    b.cancel()
    ros.until(lambda: active() == "" and speeds(sent[-3:]) == [0] * 3)
    assert quiet(ros, sent)
    assert speeds(sent[-4:]) == [2, 0, 0, 0]
    ros.start("expert_node", own, name="a")
    last_speed(ros, sent, 1)


@pytest.mark.parametrize("reliable", [True, False])
def test_an_emergency_stop_latched_before_we_start_holds(ros, reliable):
    latched = ros.publisher(Bool, "stop", reliable=reliable, latched=True)
    for pressed in (False, True):
        latched.publish(Bool(data=pressed))
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    ros.start("selector_node", {**BASE, "locks": ["stop"]})
    ros.diagnosed("lock stop is engaged" if reliable else "lock.stop cannot be read")
    assert quiet(ros, sent)
    assert sent == []
    pressed = [False]
    ros.keep_publishing(Bool, "stop", lambda: Bool(data=pressed[0]), reliable=False)
    last_speed(ros, sent, 1)
    pressed[0] = True
    last_speed(ros, sent, 0)


def test_mistakes_in_the_wiring_are_named_and_an_unreadable_lock_holds(ros):
    sent = ros.listen(Twist, "action")
    ros.keep_publishing(Twist, "a/action", lambda: twist(1.0))
    ros.keep_publishing(TwistStamped, "b/action", TwistStamped)
    ros.keep_publishing(Float32, "stop", Float32)
    selector = ros.start("selector_node", {**BASE, "locks": ["stop", "typo"]})
    for text in (
        "nothing publishes lock typo",
        "publishes geometry_msgs/msg/TwistStamped",
        "nothing publishes the reward",
    ):
        ros.diagnosed(text)
        ros.until(lambda text=text: text in selector.output)
    assert ros.diagnosed("lock.stop cannot be read")["level"] == 2
    assert sent == []


def test_simulated_time_missing_running_and_looping(ros):
    sent, _, events = ros.listen(Twist, "action"), experts(ros), ros.record()
    pay_for_b(ros)
    home = ros.folder / "home"
    parameters = {**BASE, "use_sim_time": True}
    selector = ros.start("selector_node", parameters, via=["env", f"ROS_HOME={home}"])
    ros.diagnosed("/clock is silent")
    assert sent == []
    clock = SimulatedTime(ros, start=1000.0)
    ros.until(lambda: int(ros.health()["steps"]) > 20)
    clock.now = 10.0
    ros.until(lambda: "time jump" in [note["what"] for note in events("note")])
    ros.until(lambda: events("rewards")[-1]["time"] < 1000)
    assert ros.stop(selector) == 0
    assert not list(home.rglob("*.json*"))


def test_live_parameters_and_reset(ros):
    experts(ros)
    active = pay_for_b(ros)
    ros.start("selector_node", {**BASE, "strategy": "ucb", "ucb.horizon_growth": 0})
    ros.until(lambda: "mean" in ros.health().get("expert b", ""))
    assert ros.set("selector", ucb__horizon_growth=1, ucb__initial_horizon=8).successful
    for changes, reason in [
        ({"pin": "c", "learning": False}, "Choose from: a, b"),
        ({"ucb__initial_horizon": 0}, "out of range"),
        ({"learning": "no"}, "true or false"),
        ({"strategy": "thompson"}, "read-only"),
        ({"use_sim_time": True}, "cannot change"),
    ]:
        result = ros.set("selector", **changes)
        assert (result.successful, reason in result.reason) == (False, True), result.reason
    request = GetParameters.Request(names=["learning"])
    assert ros.call(GetParameters, "selector/get_parameters", request).values[0].bool_value
    names = ros.call(
        ListParameters, "selector/list_parameters", ListParameters.Request()
    ).result.names
    request = DescribeParameters.Request(names=[n for n in names if "." in n or n == "experts"])
    for descriptor in ros.call(
        DescribeParameters, "selector/describe_parameters", request
    ).descriptors:
        assert descriptor.description
        assert descriptor.additional_constraints

    assert ros.set("selector", expert__b__enabled=False).successful
    assert ros.call(Trigger, "selector/reset/b", Trigger.Request()).success
    ros.until(lambda: "untried" in ros.health()["expert b"] and active() == "a")
    assert "mean" in ros.health()["expert a"]
    ros.set("selector", learning=False)
    ros.call(Trigger, "selector/reset", Trigger.Request())
    ros.until(lambda: "untried" in ros.health()["expert a"])


def test_it_remembers_after_kill_9_in_mid_checkpoint(ros, tmp_path):
    path, record = tmp_path / "checkpoint.json", ros.listen(String, "selector/record", latched=True)
    parameters = {**BASE, "checkpoint.path": str(path), "checkpoint.period": 0.01}
    experts(ros)
    pay_for_b(ros)
    selector = ros.start("selector_node", parameters)
    ros.until(lambda: int(ros.health()["steps"]) > 100)
    draft = tmp_path / "checkpoint.json.draft"

    def caught_writing():
        selector.send_signal(signal.SIGSTOP)
        ros.until(lambda: psutil.Process(selector.pid).status() == "stopped")
        return draft.exists() or selector.send_signal(signal.SIGCONT)

    ros.until(caught_writing)
    ros.stop(selector, signal.SIGKILL)
    saved = json.loads(path.read_text())["state"]["experts"]
    ros.start("selector_node", {**parameters, "experts": ["b", "new", "a"]})
    batches = lambda: [json.loads(message.data) for message in record]  # noqa: E731
    first = ros.until(lambda: [batch for batch in batches() if batch["resumed"]])[0]
    assert {name: first["snapshot"]["state"]["experts"][name] for name in "ab"} == saved
    assert saved["b"]["last_situation"] is not None


def test_a_damaged_checkpoint_and_a_full_disk_do_not_stop_the_robot(ros, tmp_path):
    (tmp_path / "c.json").write_text("{")
    (tmp_path / "c.json.draft").symlink_to("/dev/full")
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    ros.start(
        "selector_node", {**BASE, "checkpoint.path": f"{tmp_path}/c.json", "checkpoint.period": 1}
    )
    assert "set aside" in ros.diagnosed("No space left")["message"]
    assert any(speeds(ros.more(sent, 10)))


def test_robots_share_the_shipped_file_under_namespaces(ros):
    home, selectors = ros.folder / "home", []
    for robot, speed in (("one", 1.0), ("two", 2.0)):
        sent = ros.listen(TwistStamped, f"{robot}/cmd_vel_selected")
        ros.keep_publishing(Twist, f"{robot}/fast/cmd_vel", lambda s=speed: twist(s))
        ros.keep_publishing(Bool, f"{robot}/e_stop", Bool)
        options = {"namespace": f"{ros.namespace}/{robot}", "via": ["env", f"ROS_HOME={home}"]}
        selectors.append(
            ros.start("selector_node", {}, config=config_folder() / "robot.yaml", **options)
        )
        assert ros.more(sent, 1)[0].twist.linear.x in (speed, 0)
    assert [ros.stop(selector) for selector in selectors] == [0, 0]
    assert sorted(path.parent.name for path in home.rglob("selector.json")) == ["one", "two"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "no experts"),
        ({**BASE, "Strategy": "ucb"}, "Did you mean 'strategy'"),
        ({**BASE, "reward.field": "value"}, "unknown field 'value'"),
        ({**BASE, "action.type": "std_msgs/msg/Float64"}, "action.stop is needed"),
        ({**BASE, "expert.a.topic": "action"}, "are both"),
        ({**BASE, "expert.a.topic": "no good"}, "no good"),
    ],
)
def test_a_mistake_stops_start_up(ros, parameters, message):
    selector = ros.start("selector_node", {**parameters, "max_speed": 1})
    assert ros.ended(selector) == 2
    assert message in selector.output


def test_a_mistake_at_start_up_leaves_the_checkpoint_alone(ros, tmp_path):
    (path := tmp_path / "c.json").write_text("{}")
    parameters = {**BASE, "checkpoint.path": str(path), "reward.field": "dta"}
    assert (ros.ended(ros.start("selector_node", parameters)), path.exists()) == (2, True)


def test_on_a_read_only_disk_it_resumes_and_drives(ros):
    home, sent, _ = ros.folder / "home", ros.listen(Twist, "action"), experts(ros)
    pay_for_b(ros)
    in_home = ["env", f"ROS_HOME={home}"]
    selector = ros.start("selector_node", BASE, via=in_home)
    ros.until(lambda: "mean" in ros.health().get("expert b", ""))
    ros.stop(selector)
    read_only = ["unshare", "-rm", "sh", "-c", f'mount -o bind,ro {home} {home} && exec "$@"', "-"]
    if ros.ended(ros.run([*read_only, "true"])):
        pytest.skip("needs the privilege to make a mount namespace")
    selector = ros.start("selector_node", BASE, via=[*read_only, *in_home])
    ros.diagnosed("Read-only file system")
    assert "resumes from" in selector.output
    assert 2 in speeds(ros.more(sent, 100))
