"""The gridworld, standing in for a robot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from geometry_msgs.msg import PointStamped, TwistStamped
from rclpy.parameter import Parameter
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from mdp_expert_selector.errors import located
from mdp_expert_selector.mdp.grid_run import GridRun
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes.common.configs import GridworldConfig, read_gridworld
from mdp_expert_selector.nodes.simulators import grid_messages
from mdp_expert_selector.nodes.simulators.simulator import SimulatorNode
from mdp_expert_selector.record.truth import Truth, write_truth
from mdp_expert_selector.shipped import find_world


class GridworldNode(SimulatorNode):
    LINGER = 0.05

    def __init__(self, **options: Any) -> None:
        super().__init__("gridworld", **options)
        config = self.declare(read_gridworld)
        world = load_world(find_world(config.world))
        self.run = GridRun(world, config.simulator.steps, config.simulator.seed)
        self._cells = [grid_messages.observation(world, cell) for cell in range(len(world.cells))]
        self._began = 0.0
        self._told: object = None
        self._truth = self.advertise(String, "~/truth", depth=100, latched=True)
        self._markers = self.advertise(MarkerArray, "~/markers", depth=1)
        if config.dynamics:
            self.reconfigure(config, {})
        self._show_dynamics()
        self.begin(config.simulator, PointStamped, TwistStamped)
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

    def reconfigure(self, config: GridworldConfig, changes: Mapping[str, Any]) -> None:
        with located("dynamics"):
            key_map = self.run.world.key_map(config.dynamics)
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
            self._truth.publish(String(data=write_truth(self._truth_so_far())))

    def _truth_so_far(self) -> Truth:
        run = self.run
        return Truth(
            began=self._began,
            steps=run.steps,
            regret=run.regret,
            dynamics=asdict(run.dynamics),
            since=run.changed_at,
            steady_rewards=run.steady_rewards,
            map=list(run.world.rows),
            cell=run.environment.state,
            visits=run.visits,
        )

    def _draw(self) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(grid_messages.markers(self.run.world, self.run.environment.state))
