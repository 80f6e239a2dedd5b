"""The gridworld in a robot's message types."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import PointStamped, TwistStamped
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.mdp.gridworld import DIRECTIONS, Gridworld

FRAME = "map"
VELOCITIES = [(float(right), float(-down)) for down, right in DIRECTIONS.values()]
"""The x and y of each action: where it would move, if the motors were wired rightly."""


def command(action: int) -> Any:
    message = TwistStamped()
    message.twist.linear.x, message.twist.linear.y = VELOCITIES[action]
    return message


def action_of(message: Any) -> int:
    velocity = (message.twist.linear.x, message.twist.linear.y)
    if velocity not in VELOCITIES:
        raise InputError(f"linear x and y must be a unit step along one axis, not {velocity}")
    return VELOCITIES.index(velocity)


def observation(world: Gridworld, cell: int) -> Any:
    message = PointStamped()
    message.header.frame_id = FRAME
    message.point.x, message.point.y = map(float, world.position(cell))
    return message


def markers(world: Gridworld, cell: int) -> Any:
    """The tiles, green by their reward and blue if traps, and the robot."""
    tiles, robot = _marker("tiles", Marker.CUBE_LIST, 0.95), _marker("robot", Marker.SPHERE, 0.6)
    tiles.scale.z = 0.05
    top = max(abs(tile.reward) for tile in world.cells) or 1.0
    for place, tile in enumerate(world.cells):
        pale = 0.9 - 0.7 * max(tile.reward, 0.0) / top
        red, green, blue = (0.15, 0.25, 0.55) if tile.trap else (pale, 0.9, pale)
        tiles.points.append(observation(world, place).point)
        tiles.colors.append(ColorRGBA(r=red, g=green, b=blue, a=1.0))
    robot.pose.position = observation(world, cell).point
    for marker, height in ((tiles, -0.03), (robot, 0.3)):
        # An observation is its cell's lower left corner, as in the selector's map.
        position = marker.pose.position
        position.x, position.y, position.z = position.x + 0.5, position.y + 0.5, height
    return MarkerArray(markers=[tiles, robot])


def _marker(name: str, shape: int, size: float) -> Any:
    marker = Marker(ns=name, type=shape, color=ColorRGBA(r=1.0, g=0.5, b=0.0, a=1.0))
    marker.header.frame_id = FRAME
    marker.scale.x = marker.scale.y = marker.scale.z = size
    return marker
