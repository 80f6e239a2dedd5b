"""The selector, for controllers that are already running."""

from launch.actions import DeclareLaunchArgument

from launch import LaunchDescription
from mdp_expert_selector.nodes.launching import launch_plan
from mdp_expert_selector.nodes.plan import robot_plan


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="Parameter file, such as robot.yaml"),
            DeclareLaunchArgument("namespace", default_value="", description="The robot's"),
            DeclareLaunchArgument("record", default_value="", description="A new bag folder"),
            DeclareLaunchArgument(
                "use_sim_time", default_value="", description="Empty for the config's"
            ),
            launch_plan(robot_plan),
        ]
    )
