"""Values that have a meaning of their own in a standard message, such as a GPS without a fix."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

LOST = 9999.0  # the variance by which RTAB-Map reports that it is lost; larger ones count too
NO_FIX = -1
NULL_POSE = [f"position.{axis}" for axis in "xyz"] + [f"orientation.{axis}" for axis in "wxyz"]


class Guard(NamedTuple):
    """In a message of some type, other fields say whether the `guarded` ones mean anything."""

    guarded: Collection[str]
    others: list[str]
    is_void: Callable[..., bool]
    why: str


def _imu(field: str) -> Guard:
    why = f"the IMU does not measure its {field}"
    return Guard([field], [f"{field}_covariance[0]"], lambda variance: variance == -1, why)


def _uncertain(field: str) -> Guard:
    why = f"its source says that it is lost, by a variance of {LOST:g} or more"
    return Guard([field], ["covariance[0]"], lambda variance: variance >= LOST, why)


GUARDS = {
    "sensor_msgs/NavSatFix": [
        Guard(
            ["latitude", "longitude", "altitude"],
            ["status.status", "latitude", "longitude"],
            lambda status, north, east: (
                status == NO_FIX or north == east == 0 or not abs(north) < 90
            ),
            "the GPS has no fix",
        )
    ],
    "geometry_msgs/Pose": [
        Guard(
            ["position", "orientation"],
            NULL_POSE,
            lambda *values: not any(values),
            "its source says that it is lost, by a pose of all zeros",
        )
    ],
    "geometry_msgs/PoseWithCovariance": [_uncertain("pose")],
    "geometry_msgs/TwistWithCovariance": [_uncertain("twist")],
    "sensor_msgs/Imu": [*map(_imu, ["orientation", "angular_velocity", "linear_acceleration"])],
}
RANGES = {
    ("sensor_msgs/Range", "range"): ["min_range", "max_range"],
    ("sensor_msgs/LaserScan", "ranges"): ["range_min", "range_max"],
}
"""By type and field, the fields that have its limits."""
FRACTIONS = {("sensor_msgs/BatteryState", "percentage")}
"""The types and fields whose values are meant to run from 0 to 1."""


def as_range(distance: float, nearest: float, furthest: float) -> float:
    """As REP 117 has it: +inf if nothing is in range, -inf if too near, and NaN for an error."""
    if not furthest > 0:  # Its driver has left the limits out.
        return distance
    if distance > furthest:
        return math.inf
    return math.nan if -math.inf < distance < nearest else distance


def as_distance(distance: float, nearest: float, furthest: float) -> float:
    """Make a result of `as_range` finite. For a fixed-distance sensor, too near becomes 0."""
    if distance == math.inf:
        return furthest if furthest > 0 else math.nan
    return (nearest if nearest < furthest else 0.0) if distance == -math.inf else distance
