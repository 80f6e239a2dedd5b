"""`~/status`, `~/map`, `watch` and the patchwork demo, over real DDS."""

import json
import re
import signal

import pytest
import yaml
from ros_rig import CLI

from mdp_expert_selector import Selector
from mdp_expert_selector.record.checkpoint import Checkpoint, write_checkpoint
from mdp_expert_selector.shipped import config_folder

pytest.importorskip("rclpy")

from control_rig import config_of
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Twist
from robot_rig import BASE, experts, pay_for_b
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

PLACE = {
    "situations": ["place"],
    "situation.place.field": "point",
    "situation.place.resolution": 2.0,
}


def figures(reports):
    return {pair.key: pair.value for pair in reports[-1].status[0].values} if reports else {}


def cells_in(messages):
    """What a viewer shows after these messages: by centre, the expert and whether it is sure."""
    held = {(marker.ns, marker.id): marker for each in messages for marker in each.markers}
    drawn = [m for m in held.values() if m.action == Marker.ADD and m.type == Marker.CUBE_LIST]
    return {(p.x, p.y): (m.ns, m.scale.x > 1.5) for m in drawn for p in m.points}


def test_the_status_has_plain_numbers_by_expert(ros):
    ros.listen(Twist, "action")
    experts(ros)
    active, reports = ros.active(), ros.listen(DiagnosticArray, "selector/status")
    ros.keep_publishing(Float64, "speed", lambda: Float64(data=1.0 + (active() == "b")))
    ros.keep_publishing(Float64, "bump", lambda: Float64(data=0.0))
    ros.keep_publishing(String, "zone", lambda: String(data="aisle"))
    given = {"rewards": ["speed", "bump"], "reward.bump.mode": "events", "situations": ["zone"]}
    ros.start("selector_node", BASE | given | {"adaptive_ucb.trial_share": 0.25})
    ros.until(
        lambda: figures(reports).get("leader") == "b" and float(figures(reports)["share/b"]) > 0.6
    )
    now = figures(reports)
    words = {key: now.pop(key) for key in ("situation", "leader", "driver", "reason", "baseline")}
    numbers = {key: float(value) for key, value in now.items()}
    assert (words["situation"], bool(words["reason"])) == ("aisle", True)
    assert 1 <= numbers["estimate/a"] < numbers["estimate/b"] <= numbers["bound/b"]
    assert numbers["share/a"] + numbers["share/b"] == pytest.approx(1)
    assert numbers["mean/speed/a"] < numbers["mean/speed"] < numbers["mean/speed/b"] <= 2
    assert (numbers["per_hour/bump/b"], numbers["trials/budget"]) == (0, 0.25)
    assert 0 < numbers["trials/share"] < 1


def test_the_map_colours_each_cell_and_follows_a_reset(ros, tmp_path):
    selector, cells = Selector([*"ab"]), [(x, y) for x in range(-5, 25) for y in range(15)]
    for x, y in cells * 3:
        for _ in range(4):
            selector.update(float((selector.choose(situation=(x, y)) == "a") == (x < 8)))
    selector.interrupt()
    given = BASE | PLACE | {"checkpoint.path": str(tmp_path / "learned.json")}
    checkpoint = Checkpoint(config_of(given)[0].meaning, selector.state())
    (tmp_path / "learned.json").write_text(write_checkpoint(checkpoint))
    point = PointStamped()
    point.header.frame_id = "odom"
    ros.keep_publishing(PointStamped, "place", lambda: point)
    ros.start("selector_node", given)
    ros.until(lambda: ros.health().get("situation") == "0, 0")
    messages = ros.listen(MarkerArray, "selector/map")
    ros.until(lambda: len(cells_in(messages)) == len(cells))
    verdicts = {(2 * x + 1, 2 * y + 1): selector.verdict((x, y))[:2] for x, y in cells}
    assert cells_in(messages) == verdicts
    assert (verdicts[-9, 1][0], verdicts[49, 29][0]) == ("a", "b")
    markers = [marker for each in messages for marker in each.markers]
    assert {marker.header.frame_id for marker in markers} == {"odom"}
    assert len({(m.color.r, m.color.g) for m in markers if m.ns in "ab"}) == 2
    assert ros.call(Trigger, "selector/reset", Trigger.Request()).success
    ros.until(lambda: not cells_in(messages))


def test_nothing_is_worked_out_while_nobody_listens(ros):
    ros.prelude = (
        "import mdp_expert_selector.nodes.selector.status_topic as s; s.status_of = None; "
        "import mdp_expert_selector as m; m.Selector.situations = None; "
    )
    ros.listen(Twist, "action")
    experts(ros)
    pay_for_b(ros)
    ros.keep_publishing(PointStamped, "place", PointStamped)
    selector = ros.start("selector_node", BASE | PLACE)
    ros.until(lambda: int(ros.health()["steps"]) > 100)
    assert ros.stop(selector) == 0


def test_watch_shows_one_robot_or_all(ros):
    ros.listen(Twist, "action")
    experts(ros)
    pay_for_b(ros)
    ros.start("selector_node", BASE)
    idle = ros.start("selector_node", BASE, namespace=f"{ros.namespace}/other")
    ours, other = f"{ros.namespace}/selector", f"{ros.namespace}/other/selector"
    everyone = ros.run([*CLI, "watch", ros.namespace])
    ros.until(
        lambda: f"{other}: nobody drives" in everyone.output and "Leader: b" in everyone.output
    )
    assert "not live: a, b" in everyone.output
    assert re.search(r"^b +\d+\.\d% +[\d.]+ +[\d.]+", everyone.output, re.MULTILINE)
    assert ros.stop(idle) == 0
    ros.until(lambda: "silent for" in everyone.output)
    assert ros.stop(everyone) == 0
    one = ros.run([*CLI, "watch", ours, "--json", "--seconds", "3600"])
    ros.until(lambda: ros.node.count_subscribers("selector/status") and "Looking" in one.output)
    ros.more(ros.listen(DiagnosticArray, "selector/status"), 4)
    assert ros.stop(one, signal.SIGINT) == 0
    ((name, status),) = json.loads(one.output[one.output.index("{") :])["selectors"].items()
    assert (name, status["leader"], list(status["experts"])) == (ours, "b", ["a", "b"])


def test_watch_says_when_it_finds_nobody(ros):
    ros.keep_publishing(DiagnosticArray, "stranger/status", DiagnosticArray)
    watch = ros.run([*CLI, "watch", ros.namespace, "--seconds", "1"])
    assert (ros.ended(watch), "no selector was heard" in watch.output) == (2, True)


def test_the_patchwork_demo_learns_to_hand_the_robot_on(ros, tmp_path):
    arguments = ["--world", "patchwork", "--steps", "5000", "--watch", "--out", tmp_path / "run"]
    demo = ros.run([*CLI, "demo", *arguments, "--json"])
    assert ros.ended(demo) == 0
    result = json.loads(demo.output[demo.output.index("{") :])
    low, high = result["baseline"]["interval"]
    assert 0.04 < low < result["baseline"]["exact"] < high
    cells = result["selectors"][0]["where"]["map"]["cells"]
    assert (len(cells), {cell["best"] for cell in cells}) == (
        28,
        set(result["experts"]),
    )
    assert not any(cell["poor"] for cell in cells)
    assert re.search(r" G +( [ABGP][ ?]){7}\n", demo.output), "the map stands beside the grid"


@pytest.mark.parametrize("name", ["map.rviz", "gridworld.rviz"])
def test_the_rviz_configs_show_the_map(name):
    displays = yaml.safe_load((config_folder() / name).read_text())["Visualization Manager"][
        "Displays"
    ]
    assert (displays[-1]["Class"], displays[-1]["Topic"]["Value"]) == (
        "rviz_default_plugins/MarkerArray",
        "selector/map",
    )
