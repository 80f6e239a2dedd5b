"""Gymnasium's pendulum, with a dead gyro at first and high gravity later."""

import gymnasium
import numpy as np

EPISODES_EACH = 200


class HiddenConditions(gymnasium.Wrapper):
    def __init__(self, episodes_each: int = EPISODES_EACH) -> None:
        super().__init__(gymnasium.make("Pendulum-v1"))
        self._episodes_each, self._episode = episodes_each, -1

    @property
    def condition(self) -> str:
        return "dead gyro" if self._episode < self._episodes_each else "high gravity"

    def reset(self, **options: object) -> tuple[np.ndarray, dict]:
        self._episode += 1
        self.unwrapped.g = 16.0 if self.condition == "high gravity" else 10.0
        observation, details = super().reset(**options)
        return self._sense(observation), details

    def step(self, torque: np.ndarray) -> tuple:
        observation, *outcome = super().step(torque)
        return self._sense(observation), *outcome

    def _sense(self, observation: np.ndarray) -> np.ndarray:
        return observation * np.float32([1, 1, self.condition != "dead gyro"])


gymnasium.register("HiddenPendulum-v0", lambda **options: HiddenConditions(**options))
