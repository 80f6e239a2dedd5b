"""A robot in ir-sim that patrols four corners, under a condition that nothing tells it of."""

import math
from collections import deque
from pathlib import Path

import irsim
import numpy as np
from controllers import Senses

CONDITIONS = ("none", "lag", "dust")
STEPS_EACH = 6000
STEP_TIME = 0.1
CORNERS = ((9.0, 1.0), (9.0, 9.0), (1.0, 9.0), (1.0, 1.0))
LAG_STEPS = 6
DUST = 0.15  # share of beams that return falsely short


class Robot:
    def __init__(self, seed: int, steps_each: int = STEPS_EACH) -> None:
        world = str(Path(__file__).with_name("world.yaml"))
        self._simulator = irsim.make(world, headless=True, log_level="ERROR", seed=seed)
        self._random = np.random.default_rng(seed)
        self._commands = deque([(0.0, 0.0)], maxlen=LAG_STEPS + 1)
        self._corner = 0
        self._steps_each = steps_each
        self.steps = 0

    @property
    def condition(self) -> str | None:
        """None once the run is over."""
        phase = self.steps // self._steps_each
        return CONDITIONS[phase] if phase < len(CONDITIONS) else None

    def sense(self) -> Senses:
        body = self._simulator.robot
        ranges = np.array(body.get_lidar_scan()["ranges"], dtype=float)
        ranges += self._random.normal(0, 0.02, len(ranges))
        if self.condition == "dust":
            dusty = self._random.random(len(ranges)) < DUST
            ranges[dusty] = self._random.uniform(0.2, 0.6, dusty.sum())
        x, y, heading = body.state[:3, 0].tolist()
        return Senses(ranges, x, y, heading, CORNERS[self._corner], bool(body.contact.in_contact))

    def step(self, speed: float, turn: float) -> float:
        """Drive for one step. The reward is the speed towards the goal, less 1 while in contact."""
        self._commands.append((speed, turn))
        command = self._commands[0 if self.condition == "lag" else -1]
        before = self._distance()
        self._simulator.step(np.array(command).reshape(2, 1))
        self.steps += 1
        after = self._distance()
        if after < 0.7:
            self._corner = (self._corner + 1) % len(CORNERS)
        return (before - after) / STEP_TIME - bool(self._simulator.robot.contact.in_contact)

    def _distance(self) -> float:
        return math.dist(self._simulator.robot.state[:2, 0], CORNERS[self._corner])
