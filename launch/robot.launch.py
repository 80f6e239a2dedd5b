"""The selector, for controllers that are already running."""

from launch.actions import DeclareLaunchArgument

from launch import LaunchDescription
from mdp_expert_selector.nodes.startup.launching import launch_nodes
from mdp_expert_selector.nodes.startup.node_lists import robot_nodes


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument("config", description="Parameter file, such as robot.yaml"),
        DeclareLaunchArgument("namespace", default_value="", description="The robot's"),
        DeclareLaunchArgument("record", default_value="", description="A new bag folder"),
        DeclareLaunchArgument(
            "use_sim_time", default_value="", description="Empty for the config's"
        ),
    ]
    return LaunchDescription([launch_nodes(arguments, robot_nodes)])
