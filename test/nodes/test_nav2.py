"""Nav2's servers as the selector and `check` meet them, and the real ones if they are installed."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytest.importorskip("test_msgs")

import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray
from std_msgs.msg import String
from test_a_whole_robot import sums_of
from test_check import check
from test_msgs.action import Fibonacci

from mdp_expert_selector.nodes.check.behaviour_tree import fault_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "nav2" / "run.py"
WAY = {"topic": "go/_action/feedback", "field": "feedback.sequence[0]"}
NAV2 = {"experts": ["Absent", "FollowPath"], "action.type": "none", "rewards": ["way"]}
NAV2 |= {"reward": {"during": "go", "way": WAY}}
SELECTOR = '<ControllerSelector selected_controller="{chosen}"/>'


def tree(folder, *nodes):
    (path := folder / "tree.xml").write_text(
        f"<root><BehaviorTree>{''.join(nodes)}</BehaviorTree></root>"
    )
    return str(path)


def serve(ros, name, **parameters):
    node = rclpy.create_node(name, namespace=ros.namespace, context=ros.context)
    node.declare_parameters("", list(parameters.items()))
    ros.executor.add_node(node)
    return node


def end(ros, server):
    ros.executor.remove_node(server)
    server.destroy_node()


def feedback():
    message = Fibonacci.Impl.FeedbackMessage()
    message.feedback.sequence = [3]
    return message


def test_only_plugins_are_named_and_feedback_is_a_term_once_somebody_obeys(ros):
    serve(ros, "controller_server", controller_plugins=["FollowPath"])
    events, status = ros.record(), ros.publisher(GoalStatusArray, "go/_action/status", latched=True)
    status.publish(GoalStatusArray(status_list=[GoalStatus(status=GoalStatus.STATUS_EXECUTING)]))
    ros.keep_publishing(Fibonacci.Impl.FeedbackMessage, WAY["topic"], feedback)
    ros.start("selector_node", NAV2)
    ros.diagnosed("unknown controller plugin 'Absent'. Choose from: FollowPath")
    assert ros.diagnosed("nothing listens to the output")["steps"] == "0"
    names = ros.listen(String, "controller_selector", latched=True)
    ros.until(lambda: sums_of(events)["way"] > 30)
    assert {name.data for name in names} | {e["expert"] for e in events("choose")} == {"FollowPath"}


def test_a_nav2_that_starts_after_the_selector_finds_no_unknown_name(ros):
    events = ros.record()
    ros.start("selector_node", NAV2)
    ros.diagnosed("nothing listens to the output")  # By now it has stopped waiting for discovery.
    serve(ros, "controller_server", controller_plugins=["FollowPath"])
    names = ros.listen(String, "controller_selector", latched=True)
    ros.until(lambda: names and events("choose"))
    assert {name.data for name in names} | {e["expert"] for e in events("choose")} == {"FollowPath"}


def test_a_nav2_that_returns_with_other_plugins_finds_no_old_name(ros):
    server = serve(ros, "controller_server", controller_plugins=["Absent", "FollowPath"])
    driver = ros.active()
    ros.start("selector_node", NAV2)
    ros.until(lambda: driver() == "Absent")
    end(ros, server)
    ros.until(lambda: driver() == "")
    serve(ros, "controller_server", controller_plugins=["FollowPath"])
    names = ros.listen(String, "controller_selector", latched=True)
    health = ros.diagnosed("unknown controller plugin 'Absent'")
    assert {name.data for name in ros.until(lambda: names)} == {"FollowPath"}
    assert " 0 dropouts" in health["expert Absent"]


def test_check_finds_an_unknown_plugin_and_a_tree_that_would_not_obey(ros, tmp_path):
    serve(ros, "controller_server", controller_plugins=["FollowPath"])
    deaf = tree(tmp_path, '<FollowPath controller_id="FollowPath"/>')
    serve(ros, "bt_navigator", default_nav_to_pose_bt_xml=deaf)
    ros.listen(String, "controller_selector", latched=True)
    ros.publisher(GoalStatusArray, "go/_action/status", latched=True)
    ros.publisher(Fibonacci.Impl.FeedbackMessage, WAY["topic"])
    status, output = check(ros, NAV2, "--json")
    result = json.loads(output[output.index("{\n") :])
    (plugin, obeys), (warning,) = result["errors"], result["warnings"]
    assert (status, "'Absent'" in plugin, "only while a goal runs" in warning) == (1, True, True)
    assert "no ControllerSelector" in obeys and "Humble" in obeys


@pytest.mark.parametrize(
    ("nodes", "obeys"),
    [
        ([SELECTOR, '<FollowPath controller_id="{chosen}"/>'], True),
        ([SELECTOR, '<Action ID="FollowPath" controller_id="{chosen}"/>'], True),
        ([SELECTOR, '<FollowPath controller_id="FollowPath"/>'], False),
    ],
)
def test_a_selector_in_the_tree_must_be_wired(tmp_path, nodes, obeys):
    assert (not fault_in(tree(tmp_path, *nodes))) is obeys


@pytest.mark.skipif(not find_spec("nav2_msgs"), reason="needs Nav2")
@pytest.mark.parametrize("name", ["w_replanning_time", "w_replanning_only_if_goal_is_updated"])
def test_the_real_nav2_loses_no_goal(ros, tmp_path, name):
    arguments = ["--minutes", "2", "--tree", f"navigate_{name}.xml", "--out", tmp_path / "run"]
    process = ros.run([sys.executable, EXAMPLE, *arguments])
    assert ros.ended(process) == 0
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert (result["reached"] > 1, result["lost"]) == (True, 0)
