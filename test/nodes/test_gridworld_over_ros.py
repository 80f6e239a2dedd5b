import json
import signal
import time
from functools import partial

import pytest
from bag_rig import timelines
from ros_rig import CLI

from mdp_expert_selector import Selector
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.experiments.simulation import Scenario, simulate
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.shipped import find_world

pytest.importorskip("rclpy")

from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes


def assert_same_as_without_ros(bag, strategy, seed, steps):
    world = load_world(find_world("changing_grid"))
    expected = simulate(Scenario.of(world, steps), Selector(world.experts, strategy, seed), seed)
    recording = read_recording(bag)
    (timeline,) = timelines(recording)
    assert timeline.rewards == expected.rewards.tolist()
    assert [block.expert for block in timeline.blocks] == expected.block_experts
    assert [block.at.step for block in timeline.blocks] == expected.block_starts.tolist()
    assert timeline.truth["regret"] == pytest.approx(expected.regrets.sum())
    assert (timeline.gaps, recording.damage) == ([], [])
    assert replay(recording, {})[0].difference is None


def start(ros, node, **more):
    return ros.start(node.executable, node.parameters | more, node.name, config=node.config)


def test_one_process_equals_no_ros(ros, tmp_path):
    demo = ros.run([*CLI, "demo", "--steps", "1500", "--seed", "3", "--out", tmp_path / "run"])
    assert ros.ended(demo) == 0
    assert_same_as_without_ros(tmp_path / "run" / "bag", "adaptive_ucb", 3, 1500)
    assert "True regret" in demo.output
    assert "Visits to each tile" in (tmp_path / "run" / "report.html").read_text()
    again = ros.run([*CLI, "demo", "--out", tmp_path / "run"])
    assert (ros.ended(again), "never overwritten" in again.output) == (2, True)


@pytest.mark.parametrize(("strategy", "order"), [("ucb", 1), ("thompson", -1)])
def test_six_processes_in_any_order_equal_no_ros(ros, tmp_path, strategy, order):
    typed = {"strategy": strategy, "seed": "7", "steps": "400", "record": str(tmp_path / "bag")}
    processes = {}
    for node in gridworld_nodes(typed)[::order]:
        processes[node.name] = start(ros, node)
        if len(processes) <= 2:
            ros.until(
                lambda n=node: (n.name, ros.namespace) in ros.node.get_node_names_and_namespaces()
            )
    assert ros.ended(processes.pop("gridworld")) == 0
    for name in ("e1", "e2", "e3", "e4", "selector", "recorder"):
        assert ros.stop(processes[name]) == 0
    assert_same_as_without_ros(tmp_path / "bag", strategy, 7, 400)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_demo_with_a_whole_bag(ros, tmp_path, number):
    demo = ros.run([*CLI, "demo", "--steps", "0", "--watch", "--out", tmp_path])
    ros.until(lambda: "drives" in demo.output)
    demo.send_signal(number)
    assert ros.stop(demo, number) == 0
    recording = read_recording(tmp_path / "bag")
    assert (recording.damage, timelines(recording)[0].gaps) == ([], [])


def test_each_node_can_be_killed_and_no_step_counts_twice(ros):
    plan = {node.name: node for node in gridworld_nodes({"steps": "0", "rate": "100"})}
    short = {"experts": ["e1", "e2"], "expert.e1.timeout": 2, "reward.timeout": 2}
    more = {"selector": short, "gridworld": {}, "e1": {}, "e2": {}}
    events, truths = ros.record(), ros.listen(String, "gridworld/truth", latched=True)
    processes = {name: start(ros, plan[name], **extra) for name, extra in more.items()}
    ros.until(lambda: truths)

    def credited(since):
        return sum(len(event["rewards"]) for event in events("rewards") if event["time"] >= since)

    for name in ("gridworld", "e1", "selector"):
        ros.stop(processes[name], signal.SIGKILL)
        if name == "e1":
            ros.diagnosed("not live: e1")
            ros.until(partial(credited, time.time()))
            assert events("rewards")[-1]["expert"] == "e2"
        processes[name], restarted = start(ros, plan[name], **more[name]), time.time()
        ros.until(lambda since=restarted: credited(since) > 100)
        ros.until(lambda: ros.health()["expert e1"].startswith("live"))
    assert ros.stop(processes["gridworld"]) == 0
    first, last = json.loads(truths[0].data), lambda: json.loads(truths[-1].data)
    ros.until(
        lambda: last()["began"] > first["began"] and credited(last()["began"]) <= last()["steps"]
    )
    assert credited(last()["began"]) > 200


def test_dynamics_change_live_and_markers_are_drawn(ros):
    plan = {node.name: node for node in gridworld_nodes({"steps": "0", "rate": "50"})}
    for name in ("gridworld", "e1"):
        start(ros, plan[name])
    start(ros, plan["selector"], experts=["e1"])
    truths = ros.listen(String, "gridworld/truth", latched=True)
    tiles, _robot = ros.more(ros.listen(MarkerArray, "gridworld/markers"), 1)[0].markers
    assert len(tiles.points) == len(tiles.colors) == 16
    assert "not a key map" in ros.set("gridworld", dynamics="UUDD").reason
    assert ros.set("gridworld", dynamics="e4").successful
    ros.until(lambda: truths and json.loads(truths[-1].data)["dynamics"]["key_map"] == "DRUL")
    assert json.loads(truths[-1].data)["steady_rewards"]["e4"] == pytest.approx(0.7381, abs=1e-4)
