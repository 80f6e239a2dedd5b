"""The robot and its controllers as ordinary ROS nodes. None of them knows of the selector."""

import math

import numpy as np
from controllers import Controller, Senses
from geometry_msgs.msg import Point, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from robot import STEP_TIME, Robot
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Float64


class RobotNode(Node):
    """Runs on its own timer, `speedup` times faster than life, with whatever command it has."""

    def __init__(self, robot: Robot, steps: int, speedup: float) -> None:
        super().__init__("robot")
        self.robot, self.finished, self._command = robot, False, (0.0, 0.0)
        self._steps = steps
        kinds = {"clock": Clock, "progress": Float64, "goal": Point, "bumper": Bool}
        kinds.update(odom=Odometry, scan=LaserScan)
        self._out = {topic: self.create_publisher(kind, topic, 10) for topic, kind in kinds.items()}
        self.create_subscription(Twist, "cmd_vel", self._on_command, 1)
        self.create_timer(STEP_TIME / speedup, self._step)

    def _on_command(self, twist: Twist) -> None:
        self._command = (twist.linear.x, twist.angular.z)

    def _step(self) -> None:
        self.finished = self.robot.steps >= self._steps
        if self.finished:
            return
        progress, senses = self.robot.step(*self._command), self.robot.sense()
        clock, odometry = Clock(), Odometry()
        clock.clock.sec, clock.clock.nanosec = divmod(
            self.robot.steps * round(STEP_TIME * 1e9), 10**9
        )
        pose = odometry.pose.pose
        pose.position.x, pose.position.y = senses.x, senses.y
        pose.orientation.z = math.sin(senses.heading / 2)
        pose.orientation.w = math.cos(senses.heading / 2)
        scan = LaserScan(angle_min=-math.pi / 2, angle_max=math.pi / 2, range_max=4.0)
        scan.ranges, scan.angle_increment = (
            senses.ranges.tolist(),
            math.pi / (len(senses.ranges) - 1),
        )
        scan.header.stamp = odometry.header.stamp = clock.clock
        self._out["clock"].publish(clock)
        self._out["progress"].publish(Float64(data=float(progress)))
        self._out["goal"].publish(Point(x=senses.goal[0], y=senses.goal[1]))
        self._out["bumper"].publish(Bool(data=senses.bumped))
        self._out["odom"].publish(odometry)
        self._out["scan"].publish(scan)


class ControllerNode(Node):
    def __init__(self, name: str, controller: Controller) -> None:
        super().__init__(name)
        self._controller, self._latest = controller, {}
        self._commands = self.create_publisher(Twist, "~/action", 1)
        for kind, topic in ((Odometry, "odom"), (Point, "goal"), (Bool, "bumper")):
            self.create_subscription(kind, topic, lambda m, t=topic: self._latest.update({t: m}), 1)
        self.create_subscription(LaserScan, "scan", self._on_scan, 1)

    def _on_scan(self, scan: LaserScan) -> None:
        if len(self._latest) < 3:
            return
        pose, goal = self._latest["odom"].pose.pose, self._latest["goal"]
        heading = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
        place = (pose.position.x, pose.position.y, heading)
        senses = Senses(
            np.array(scan.ranges), *place, (goal.x, goal.y), self._latest["bumper"].data
        )
        twist = Twist()
        twist.linear.x, twist.angular.z = self._controller(senses)
        self._commands.publish(twist)
