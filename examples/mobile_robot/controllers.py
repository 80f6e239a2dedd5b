"""Four simple ways to reach a goal. Each is given the robot's senses ten times a second."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d


class Senses(NamedTuple):
    ranges: np.ndarray  # from right to left, over half a circle
    x: float
    y: float
    heading: float
    goal: tuple[float, float]
    bumped: bool


class Controller:
    """Heads for the goal, blind. After a bump it backs off, turns, and drives clear."""

    def __init__(self, speed: float, gain: float) -> None:
        self.speed, self.gain = speed, gain
        self._escape: list[tuple[float, float]] = []

    def __call__(self, senses: Senses) -> tuple[float, float]:
        """The forward speed and the rate of turn."""
        if senses.bumped and len(self._escape) < 15:
            self._escape = [(-0.5, 0.0)] * 6 + [(0.0, 1.5)] * 8 + [(0.6, 0.0)] * 15
        if self._escape:
            return self._escape.pop(0)
        bearing = math.atan2(senses.goal[1] - senses.y, senses.goal[0] - senses.x) - senses.heading
        direction, room = self.steer(senses.ranges, math.remainder(bearing, math.tau))
        return self.speed * room * max(0.0, math.cos(direction)), self.gain * direction

    def steer(self, ranges: np.ndarray, bearing: float) -> tuple[float, float]:
        """The direction to take, and the share of full speed that is safe."""
        return bearing, 1.0


class GapFollower(Controller):
    """Takes the open direction nearest to the goal, and slows down for what is ahead."""

    def __init__(self, speed: float, gain: float, median: int = 1) -> None:
        super().__init__(speed, gain)
        self.median = median

    def steer(self, ranges: np.ndarray, bearing: float) -> tuple[float, float]:
        clear = minimum_filter1d(median_filter(ranges, self.median), 9)
        angles = np.linspace(-math.pi / 2, math.pi / 2, len(ranges))
        gaps = angles[clear > 1.2]
        direction = gaps[abs(gaps - bearing).argmin()] if len(gaps) else math.pi / 2
        return float(direction), float(np.clip((clear[len(clear) // 2] - 0.4) / 0.6, 0, 1))


def make_controllers() -> dict[str, Controller]:
    return {
        "filtered": GapFollower(speed=0.7, gain=3.0, median=5),
        "fast": GapFollower(speed=1.0, gain=3.0),
        "gentle": GapFollower(speed=0.5, gain=0.8),
        "blind": Controller(speed=0.8, gain=2.0),
    }
