"""Any Gymnasium environment with Box or Discrete spaces, in lockstep."""

from __future__ import annotations

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from mdp_expert_selector.errors import InputError, require
from mdp_expert_selector.nodes.common.configs import read_gymnasium
from mdp_expert_selector.nodes.simulators.simulator import SimulatorNode

require("gymnasium", "gymnasium")

import gymnasium  # noqa: E402
from gymnasium.spaces import Box, Discrete  # noqa: E402


class GymnasiumNode(SimulatorNode):
    """Observations and actions are flat arrays in `JointState.position`.

    The observation after an episode's last reward is the first of the next episode, with
    `frame_id` set to "reset" so that an expert with memory can clear it.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("gymnasium", **options)
        config = self.declare(read_gymnasium)
        try:
            self._environment = gymnasium.make(config.environment)
        except (gymnasium.error.Error, ImportError, ValueError) as error:
            raise InputError(f"environment {config.environment!r}: {error}") from None
        for space in (self._environment.observation_space, self._environment.action_space):
            if not isinstance(space, (Box, Discrete)):
                raise InputError(f"only Box and Discrete spaces are supported, not {space}")
        self.episodes = 0
        self._episode_limit: int = config.episodes
        self._state, _ = self._environment.reset(seed=config.simulator.seed)
        self._is_reset = True
        self.begin(config.simulator, JointState, JointState)

    def observe(self) -> Any:
        message = JointState(position=np.ravel(self._state).astype(float).tolist())
        message.header.frame_id = "reset" if self._is_reset else ""
        return message

    def act(self, action: Any) -> tuple[float, bool, bool]:
        outcome = self._environment.step(self._decode(np.array(action.position)))
        self._state, reward, terminated, truncated, _ = outcome
        self._is_reset = bool(terminated or truncated)
        if self._is_reset:
            self.episodes += 1
            self._state, _ = self._environment.reset()
        return reward, terminated, truncated

    def is_complete(self) -> bool:
        return super().is_complete() or 0 < self._episode_limit <= self.episodes

    def close(self) -> None:
        self._environment.close()

    def _decode(self, values: Any) -> Any:
        space = self._environment.action_space
        if values.size == np.prod(space.shape) and np.isfinite(values).all():
            if isinstance(space, Box):  # as a motor saturates
                return values.reshape(space.shape).clip(space.low, space.high).astype(space.dtype)
            if values[0] in range(space.start, space.start + space.n):
                return int(values[0])
        raise InputError(f"position {values.tolist()} is not in {space}")
