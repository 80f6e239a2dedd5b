"""The gridworld, its experts and the selector, one process each."""

from collections.abc import Mapping

from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch_ros.actions import Node

from launch import LaunchDescription
from mdp_expert_selector.nodes.startup.launching import launch_nodes
from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes
from mdp_expert_selector.shipped import config_folder

ARGUMENTS = {
    "config": "Parameter file; empty for the shipped gridworld.yaml",
    "world": "A world file, or a shipped world such as patchwork; empty for the config's",
    "strategy": "adaptive_ucb, ucb, gittins or thompson; empty for the config's",
    "seed": "Seed of the world and the strategy; empty for the config's",
    "steps": "Steps until the launch ends, or 0 for no limit; empty for the config's",
    "rate": "Steps per second, or 0 for full speed; empty for the config's",
    "namespace": "Namespace of all nodes",
    "record": "A new folder to record a bag in",
}


def rviz(given: Mapping[str, str], namespace: str | None) -> list[Node]:
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(config_folder() / "gridworld.rviz")],
        condition=IfCondition(given["rviz"]),
    )
    return [viewer]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    arguments.append(
        DeclareLaunchArgument("rviz", default_value="false", description="Show it in RViz")
    )
    return LaunchDescription([launch_nodes(arguments, gridworld_nodes, rviz)])
