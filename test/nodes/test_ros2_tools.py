"""With the real `ros2` command. These skip unless it is there and finds this package."""

import signal

import psutil
import pytest
from bag_rig import timelines
from ros_rig import PACKAGE, needs_ros2

from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.shipped import config_folder

pytestmark = needs_ros2


def launch(ros, file, *arguments):
    return ros.run(["ros2", "launch", PACKAGE, file, f"namespace:={ros.namespace}", *arguments])


def tool(ros, *arguments):
    """Without the daemon the tools give discovery a second, so they may need another try."""
    for _ in range(10):
        process = ros.run(["ros2", *arguments, "--no-daemon"])
        if ros.ended(process) == 0:
            break
    return process.output


def test_the_launch_ends_with_the_run(ros, tmp_path):
    arguments = ["steps:=300", "strategy:=ucb", "seed:=2", f"record:={tmp_path / '2024'}"]
    assert ros.ended(launch(ros, "gridworld.launch.py", *arguments)) == 0
    (timeline,) = timelines(read_recording(tmp_path / "2024"))
    assert (len(timeline.rewards), timeline.header["strategy"], timeline.gaps) == (300, "ucb", [])


def test_the_launch_takes_a_world(ros, tmp_path):
    arguments = ["world:=patchwork", "steps:=300", f"record:={tmp_path / 'bag'}"]
    assert ros.ended(launch(ros, "gridworld.launch.py", *arguments)) == 0
    (timeline,) = timelines(read_recording(tmp_path / "bag"))
    assert (timeline.truth["map"][0], timeline.blocks[0].expert) == ("S.....G", "amber")


@pytest.mark.parametrize("ending", ["interrupt", "terminate", "selector dies"])
def test_no_node_is_left_behind(ros, tmp_path, ending):
    process = launch(ros, "gridworld.launch.py", "steps:=0", "rate:=50", f"record:={tmp_path}/bag")
    ros.until(lambda: int(ros.health()["steps"]) > 20)
    nodes = psutil.Process(process.pid).children()
    assert len(nodes) == 7
    if ending == "selector dies":
        next(node for node in nodes if "__node:=selector" in node.cmdline()).kill()
    else:
        process.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGTERM)
    ros.ended(process)
    ros.until(lambda: not any(n.is_running() and n.status() != "zombie" for n in nodes))
    assert read_recording(tmp_path / "bag").damage == []


def test_run_param_set_and_topic_echo(ros):
    from geometry_msgs.msg import Twist
    from std_msgs.msg import Bool

    node = f"{ros.namespace}/selector"
    ros.keep_publishing(Twist, "fast/cmd_vel", Twist)
    ros.keep_publishing(Bool, "e_stop", Bool)
    launch(ros, "robot.launch.py", f"config:={config_folder() / 'robot.yaml'}")
    ros.until(lambda: ros.health().get("active") == "fast")
    assert "data: fast" in tool(ros, "topic", "echo", "--once", f"{node}/active")
    assert "successful" in tool(ros, "param", "set", node, "ucb.horizon_growth", "1")
    assert "successful" in tool(ros, "param", "set", node, "pin", "''")
    assert "Choose from" in tool(ros, "param", "set", node, "pin", "slow")
    assert "max_trial_steps: 1500" in tool(ros, "param", "dump", node)
    watch = ros.run(["ros2", "run", PACKAGE, "mdp-selector", "watch", node])
    ros.until(lambda: f"{node}: fast drives" in watch.output)
    (command,) = psutil.Process(watch.pid).children()
    command.send_signal(signal.SIGINT)
    assert ros.ended(watch) == 0
    alone = ros.run(["ros2", "run", PACKAGE, "selector_node"])
    assert (ros.ended(alone), "no experts" in alone.output) == (2, True)
