"""Starting Nav2's four servers with nav2.yaml, sped up as the simulation is."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import yaml
from ament_index_python import get_package_prefix, get_package_share_path
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.node import Node

SERVERS = {
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "behavior_server": "nav2_behaviors",
    "bt_navigator": "nav2_bt_navigator",
}
STOCK_TREE = "navigate_to_pose_w_replanning_and_recovery.xml"


def commands(folder: Path, namespace: str, tree: str, speedup: float) -> dict[str, list[str]]:
    """Nav2 runs its loops by the wall clock, so each of its rates is multiplied."""
    text = (get_package_share_path("nav2_bt_navigator") / "behavior_trees" / tree).read_text()
    faster = re.sub(r'hz="([\d.]+)"', lambda hz: f'hz="{float(hz[1]) * speedup}"', text)
    (folder / "tree.xml").write_text(faster)
    text = Path(__file__).with_name("nav2.yaml").read_text().replace("/ROBOT", namespace)
    rates = r"(\w+_frequency|max_angular_accel): ([\d.]+)"
    parameters = yaml.safe_load(re.sub(rates, lambda m: f"{m[1]}: {float(m[2]) * speedup}", text))
    navigator = parameters["/**/bt_navigator"]["ros__parameters"]
    navigator["default_nav_to_pose_bt_xml"] = str(folder / "tree.xml")
    yaml.SafeDumper.ignore_aliases = lambda *_: True  # ROS cannot read them
    (folder / "nav2.yaml").write_text(yaml.safe_dump(parameters))
    arguments = ["--ros-args", "--params-file", str(folder / "nav2.yaml")]
    return {
        name: [f"{get_package_prefix(package)}/lib/{package}/{name}", *arguments]
        for name, package in SERVERS.items()
    }


def start(command: list[str], namespace: str, log: Path) -> subprocess.Popen:
    """With a clock and a TF of its own."""
    rules = [f"/{topic}:={namespace}/{topic}" for topic in ("clock", "tf", "tf_static")]
    arguments = [word for rule in (f"__ns:={namespace}", *rules) for word in ("-r", rule)]
    with log.open("w") as file:
        return subprocess.Popen([*command, *arguments], stdout=file, stderr=subprocess.STDOUT)


def activate(node: Node, wait: Callable[[Callable[[], bool], float], bool]) -> None:
    """As Nav2's lifecycle manager would. `wait` spins for a condition, up to some seconds."""
    steps = {
        State.PRIMARY_STATE_UNCONFIGURED: Transition.TRANSITION_CONFIGURE,
        State.PRIMARY_STATE_INACTIVE: Transition.TRANSITION_ACTIVATE,
    }
    for name in SERVERS:
        ask = node.create_client(GetState, f"{name}/get_state")
        change = node.create_client(ChangeState, f"{name}/change_state")
        for _ in range(10):  # An answer is lost if its sender has not yet discovered us.
            wait(
                lambda ask=ask, change=change: ask.service_is_ready() and change.service_is_ready(),
                10,
            )
            if not wait((answer := ask.call_async(GetState.Request())).done, 3):
                continue
            if (state := answer.result().current_state.id) == State.PRIMARY_STATE_ACTIVE:
                break
            request = ChangeState.Request(transition=Transition(id=steps.get(state, 0)))
            wait(change.call_async(request).done, 20)
        else:
            raise SystemExit(f"{name} did not become active. Its log is in the output folder")
