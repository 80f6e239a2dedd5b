"""The robot as ROS sees it, with a perfect localization, and a patrol that sends it goals."""

import itertools
import math
from collections import Counter

from action_msgs.msg import GoalStatus
from corridors import BEAMS, CELL, CORNERS, REACH, Robot, walls
from geometry_msgs.msg import TransformStamped, Twist
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

TICK, SCAN_TICKS = 0.05, 4
PAUSE, COMMAND_TIMEOUT = 2.0, 0.5  # seconds


class Simulator(Node):
    def __init__(self, namespace: str, robot: Robot, speedup: float) -> None:
        super().__init__("simulator", namespace=namespace)
        self.robot, self.seconds, self._ticks = robot, 1.0, 0
        self._command, self._commanded_at = Twist(), 0.0
        kinds = {
            "clock": Clock,
            "tf": TFMessage,
            "odom": Odometry,
            "scan": LaserScan,
            "bumper": Bool,
        }
        self._out = {topic: self.create_publisher(kind, topic, 10) for topic, kind in kinds.items()}
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._map = self.create_publisher(OccupancyGrid, "map", latched)
        grid = OccupancyGrid(data=(100 * walls()).ravel().tolist())
        grid.header.frame_id, grid.info.resolution = "map", CELL
        grid.info.height, grid.info.width = walls().shape
        self._map.publish(grid)
        self.create_subscription(Twist, "cmd_vel", self._obey, 1)
        self.create_timer(TICK / speedup, self._tick)

    def _obey(self, command: Twist) -> None:
        self._command, self._commanded_at = command, self.seconds

    def _tick(self) -> None:
        robot, is_fresh = self.robot, self.seconds < self._commanded_at + COMMAND_TIMEOUT
        command = self._command if is_fresh else Twist()
        robot.drive(command.linear.x, command.angular.z, TICK)
        self.seconds, self._ticks = self.seconds + TICK, self._ticks + 1
        stamp = Time(seconds=self.seconds).to_msg()
        link, odom = (
            TransformStamped(child_frame_id="base_link"),
            Odometry(child_frame_id="base_link"),
        )
        link.header.stamp, link.header.frame_id = stamp, "map"
        link.transform.translation.x, link.transform.translation.y = robot.x, robot.y
        turn = link.transform.rotation
        turn.z, turn.w = math.sin(robot.heading / 2), math.cos(robot.heading / 2)
        odom.header = link.header
        odom.twist.twist.linear.x, odom.twist.twist.angular.z = robot.speed, robot.turn
        self._out["tf"].publish(TFMessage(transforms=[link]))
        self._out["clock"].publish(Clock(clock=stamp))
        self._out["odom"].publish(odom)
        self._out["bumper"].publish(Bool(data=robot.is_bumping))
        if self._ticks % SCAN_TICKS == 0:
            step = 2 * math.pi / BEAMS
            scan = LaserScan(angle_max=step * (BEAMS - 1), angle_increment=step, range_max=REACH)
            scan.header.stamp, scan.header.frame_id = stamp, "base_link"
            scan.ranges = robot.scan().tolist()
            self._out["scan"].publish(scan)


class Patrol:
    """From corner to corner, with a pause at each. Call `update` often."""

    def __init__(self, simulator: Simulator) -> None:
        self.goals: Counter[str] = Counter()
        self._simulator, self._corners = simulator, itertools.cycle(CORNERS)
        self._client = ActionClient(simulator, NavigateToPose, "navigate_to_pose")
        self._next_goal = 0.0

    def update(self) -> None:
        if self._simulator.seconds >= self._next_goal and self._client.server_is_ready():
            self._next_goal, goal = math.inf, NavigateToPose.Goal()
            goal.pose.header.frame_id = "map"
            goal.pose.pose.position.x, goal.pose.pose.position.y = next(self._corners)
            self._client.send_goal_async(goal).add_done_callback(self._accepted)

    def _accepted(self, future) -> None:
        future.result().get_result_async().add_done_callback(self._ended)

    def _ended(self, future) -> None:
        is_reached = future.result().status == GoalStatus.STATUS_SUCCEEDED
        self.goals["reached" if is_reached else "lost"] += 1
        self._next_goal = self._simulator.seconds + PAUSE
