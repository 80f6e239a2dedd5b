"""The gridworld, its experts and the selector, one process each."""

from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from mdp_expert_selector.nodes.launching import launch_plan
from mdp_expert_selector.nodes.plan import gridworld_plan
from mdp_expert_selector.shipped import config_folder

ARGUMENTS = {
    "config": "Parameter file; empty for the shipped gridworld.yaml",
    "strategy": "adaptive_ucb, ucb, gittins or thompson; empty for the config's",
    "seed": "Seed of the world and the strategy; empty for the config's",
    "steps": "Steps until the launch ends, or 0 for no limit; empty for the config's",
    "rate": "Steps per second, or 0 for full speed; empty for the config's",
    "namespace": "Namespace of all nodes",
    "record": "A new folder to record a bag in",
}


def generate_launch_description() -> LaunchDescription:
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=LaunchConfiguration("namespace"),
        arguments=["-d", str(config_folder() / "gridworld.rviz")],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in ARGUMENTS.items()
            ),
            DeclareLaunchArgument("rviz", default_value="false", description="Show it in RViz"),
            launch_plan(gridworld_plan),
            rviz,
        ]
    )
