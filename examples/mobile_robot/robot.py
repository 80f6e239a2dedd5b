"""A robot in ir-sim that patrols four corners, through areas that nothing tells it of."""

import math
from collections import deque
from pathlib import Path

import irsim
import numpy as np
from controllers import Senses

STEPS = 12_000
STEP_TIME = 0.1
CORNERS = ((9.0, 1.0), (9.0, 9.0), (1.0, 9.0), (1.0, 1.0))
LAG_STEPS = 6
DUST = 0.15  # share of beams that return falsely short


class Robot:
    def __init__(self, seed: int) -> None:
        world = str(Path(__file__).with_name("world.yaml"))
        self._simulator = irsim.make(world, headless=True, log_level="ERROR", seed=seed)
        self._random = np.random.default_rng(seed)
        self._commands = deque([(0.0, 0.0)], maxlen=LAG_STEPS + 1)
        self._corner = 0
        self.steps = self.bumps = 0
        self.metres = 0.0

    @property
    def area(self) -> str:
        """Along the east wall the air is dusty. Along the west, the radio delays commands."""
        x = self._simulator.robot.state[0, 0]
        return "dust" if x > 7.5 else "lag" if x < 2.5 else "clear"

    def sense(self) -> Senses:
        body = self._simulator.robot
        ranges = np.array(body.get_lidar_scan()["ranges"], dtype=float)
        ranges += self._random.normal(0, 0.02, len(ranges))
        if self.area == "dust":
            dusty = self._random.random(len(ranges)) < DUST
            ranges[dusty] = self._random.uniform(0.2, 0.6, dusty.sum())
        x, y, heading = body.state[:3, 0].tolist()
        return Senses(ranges, x, y, heading, CORNERS[self._corner], bool(body.contact.in_contact))

    def step(self, speed: float, turn: float) -> float:
        """Drive for one step, and return the speed towards the goal."""
        self._commands.append((speed, turn))
        command = self._commands[0 if self.area == "lag" else -1]
        before, was_touching = self._distance(), self._simulator.robot.contact.in_contact
        self._simulator.step(np.array(command).reshape(2, 1))
        self.steps += 1
        after = self._distance()
        if after < 0.7:
            self._corner = (self._corner + 1) % len(CORNERS)
        self.bumps += bool(self._simulator.robot.contact.in_contact and not was_touching)
        self.metres += before - after
        return (before - after) / STEP_TIME

    def _distance(self) -> float:
        return math.dist(self._simulator.robot.state[:2, 0], CORNERS[self._corner])
