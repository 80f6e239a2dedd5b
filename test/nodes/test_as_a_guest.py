"""robot.launch.py inside a robot's own launch. These skip without the real `ros2` command."""

import signal

import psutil
import pytest
from bag_rig import read_bag
from ros_rig import needs_ros2

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from rcl_interfaces.srv import GetParameters
from robot_rig import experts, last_speed, pay_for_b

from mdp_expert_selector.shipped import config_folder

pytestmark = needs_ros2

CONFIG = """/**:
  ros__parameters: {robot_name: rover}
controller_server:
  ros__parameters:
    plugin: first
    plugin: second
/**/selector:
  ros__parameters:
    experts: [a, b]
    use_sim_time: false
    action: {type: geometry_msgs/msg/Twist}
"""
BRING_UP = """
from launch import LaunchDescription
from launch.actions import ExecuteProcess, GroupAction, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import PushRosNamespace

def generate_launch_description():
    base = ExecuteProcess(cmd=["sleep", "3600"])
    push = PushRosNamespace(LaunchConfiguration("namespace"))
    config = [("config", LaunchConfiguration("config"))]
    ours = IncludeLaunchDescription({ours!r}, launch_arguments=config)
    return LaunchDescription([base, GroupAction([push, ours])])
"""
OURS = str(config_folder().parent / "launch" / "robot.launch.py")


def bring_up(ros, *arguments, config=CONFIG):
    (ros.folder / "robot.yaml").write_text(config)
    (file := ros.folder / "up.launch.py").write_text(BRING_UP.format(ours=OURS))
    given = [f"namespace:={ros.namespace[1:]}", f"config:={ros.folder / 'robot.yaml'}"]
    return ros.run(["ros2", "launch", str(file), *given, *arguments])


def children(launch, word):
    return [p for p in psutil.Process(launch.pid).children(True) if word in " ".join(p.cmdline())]


def test_the_namespace_does_not_double_and_the_experts_are_recorded(ros):
    sent, _, bag = ros.listen(Twist, "action"), experts(ros), ros.folder / "bag"
    pay_for_b(ros)
    launch = bring_up(ros, f"record:={bag}")
    last_speed(ros, sent, 2)
    wanted = {f"{ros.namespace}/{topic}" for topic in ("a/action", "b/action", "selector/record")}
    ros.until(lambda: list(bag.glob("*.yaml")) and wanted <= set(+read_bag(bag).counts))
    assert ros.stop(launch) == 0


@pytest.mark.parametrize("typo", ["    reward: {topik: x}\n", "    reward: [\n"])
def test_a_typo_of_ours_leaves_the_base_driver_running(ros, typo):
    launch = bring_up(ros, config=CONFIG + typo)
    ros.until(lambda: "[ERROR]" in launch.output and children(launch, "sleep"))
    ros.until(lambda: not children(launch, "selector_node"))
    children(launch, "sleep")[0].send_signal(signal.SIGUSR1)
    assert ros.ended(launch) == 0
    assert f"exit code -{signal.SIGUSR1:d}" in launch.output  # and no earlier signal


def test_an_argument_beats_the_file_without_a_namespace_too(ros):
    (config := ros.folder / "robot.yaml").write_text(CONFIG)
    ros.run(["ros2", "launch", OURS, f"config:={config}", "use_sim_time:=true"])
    request = GetParameters.Request(names=["use_sim_time"])
    assert ros.call(GetParameters, "/selector/get_parameters", request).values[0].bool_value


def test_a_launch_prefix_may_fork(ros):
    sent, _ = ros.listen(Twist, "action"), experts(ros)
    launch = bring_up(ros, "--launch-prefix", "timeout --foreground 600")
    ros.until(lambda: len(sent) > 30)
    assert ros.stop(launch) == 0
    last_speed(ros, sent, 0)
