"""The gridworld, standing in for a robot."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from geometry_msgs.msg import PointStamped, TwistStamped
from rclpy.parameter import Parameter
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from mdp_expert_selector.errors import located
from mdp_expert_selector.mdp.grid_run import GridRun
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes import grid_messages
from mdp_expert_selector.nodes.parameters import SETTINGS
from mdp_expert_selector.nodes.simulator import SimulatorNode
from mdp_expert_selector.shipped import find_world


class GridworldNode(SimulatorNode):
    LINGER = 0.05

    def __init__(self, **options: Any) -> None:
        super().__init__("gridworld", **options)
        parameters = self.declare(SETTINGS["gridworld_node"])
        world = load_world(find_world(parameters["world"]))
        self.run = GridRun(world, parameters["steps"], parameters["seed"])
        self._cells = [grid_messages.observation(world, cell) for cell in range(len(world.cells))]
        self._began = 0.0
        self._told: object = None
        self._truth = self.advertise(String, "~/truth", depth=100, latched=True)
        self._markers = self.advertise(MarkerArray, "~/markers", depth=1)
        if parameters["dynamics"]:
            self.reconfigure(parameters)
        self._show_dynamics()
        self.begin(parameters, PointStamped, TwistStamped)
        self.every(0.5, self._tell_truth)
        self.every(0.05, self._draw)

    def observe(self) -> Any:
        return self._cells[self.run.environment.observation]

    def act(self, action: Any) -> tuple[float, bool, bool]:
        self._began = self._began or self.seconds()
        dynamics = self.run.dynamics
        reward = self.run.step(grid_messages.action_of(action))
        if self.run.dynamics is not dynamics:
            self._show_dynamics()
            self._tell_truth()
        return reward, False, False

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        with located("dynamics"):
            key_map = self.run.world.key_map(changes["dynamics"])
        if key_map != self.run.dynamics.key_map:
            self.run.change(key_map=key_map)
            self._tell_truth()

    def wind_down(self) -> None:
        super().wind_down()
        self._tell_truth()

    def _show_dynamics(self) -> None:
        self.set_parameters([Parameter("dynamics", value=self.run.dynamics.key_map)])

    def _tell_truth(self) -> None:
        if self._began and self._told != (news := (self.run.steps, self.run.dynamics)):
            self._told = news
            self._truth.publish(String(data=json.dumps({**self.run.truth(), "began": self._began})))

    def _draw(self) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(grid_messages.markers(self.run.world, self.run.environment.state))
