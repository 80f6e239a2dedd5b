"""A round robot with a lidar, on a ring of corridors. It needs no ROS.

The south and the sides are open floor. In the north-east, cable covers cross the floor, and in the
north-west the way is lined with overhanging stock. The lidar sees neither, but both stop a robot
that is too fast, as a wall does at any speed.
"""

import math
import random

import numpy as np

CELL, WIDTH, HEIGHT = 0.1, 20.0, 9.0  # metres
RADIUS, BEAMS, REACH = 0.2, 90, 4.0
BLOCKS = [(3, 3, 17, 6), (6.5, 6, 7, 6.8), (4, 8.2, 4.5, 9)]  # left, bottom, right, top
SAFE_SPEEDS = {(10, 6, 16, 9): 0.65, (4, 6, 8, 9): 0.38}
CORNERS = [(18.5, 1.5), (18.5, 7.5), (1.5, 7.5), (1.5, 1.5)]
BUMPS_PER_METRE = 3.0  # for each m/s above the safe speed
STALL, ACCELERATION = 2.0, 1.5  # seconds after a bump; m/s²


def walls() -> np.ndarray:
    """By row and column, from the south-west."""
    grid = np.ones((round(HEIGHT / CELL), round(WIDTH / CELL)), bool)
    grid[1:-1, 1:-1] = False
    for left, bottom, right, top in np.rint(np.array(BLOCKS) / CELL).astype(int):
        grid[bottom:top, left:right] = True
    return grid


class Robot:
    def __init__(self, seed: int) -> None:
        self.x, self.y, self.heading = *CORNERS[-1], 0.0
        self.speed = self.turn = self.metres = 0.0
        self.bumps = 0
        self._luck, self._stalled = random.Random(seed), 0.0
        self._walls = walls()

    @property
    def is_bumping(self) -> bool:
        return self._stalled > STALL - 0.3

    def drive(self, speed: float, turn: float, seconds: float) -> None:
        self._stalled = max(0.0, self._stalled - seconds)
        if self._stalled:
            return
        most = ACCELERATION * seconds
        self.speed, self.turn = self.speed + min(max(speed - self.speed, -most), most), turn
        way = self.speed * seconds
        x, y = self.x + way * math.cos(self.heading), self.y + way * math.sin(self.heading)
        risk = BUMPS_PER_METRE * abs(way) * max(0.0, abs(self.speed) - self._safe_speed())
        is_at_wall = (
            self._distances(x, y, RADIUS).min() < self._distances(self.x, self.y, RADIUS).min()
        )
        if is_at_wall or self._luck.random() < risk:
            self.bumps, self._stalled, self.speed, self.turn = self.bumps + 1, STALL, 0.0, 0.0
        else:
            self.x, self.y, self.metres = x, y, self.metres + way
            self.heading += turn * seconds

    def scan(self) -> np.ndarray:
        return self._distances(self.x, self.y, REACH)

    def _distances(self, x: float, y: float, reach: float) -> np.ndarray:
        angles = self.heading + np.arange(BEAMS)[:, None] * 2 * np.pi / BEAMS
        along = np.arange(CELL / 2, reach, CELL / 2)
        rows = ((y + along * np.sin(angles)) / CELL).astype(int).clip(0, self._walls.shape[0] - 1)
        columns = (
            ((x + along * np.cos(angles)) / CELL).astype(int).clip(0, self._walls.shape[1] - 1)
        )
        hits = self._walls[rows, columns]
        return np.where(hits.any(axis=1), along[hits.argmax(axis=1)], np.inf)

    def _safe_speed(self) -> float:
        for (left, bottom, right, top), speed in SAFE_SPEEDS.items():
            if left <= self.x < right and bottom <= self.y < top:
                return speed
        return math.inf
