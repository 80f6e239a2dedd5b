"""A simulator's side of lockstep."""

from __future__ import annotations

import time
from abc import abstractmethod
from typing import Any

from geometry_msgs.msg import Vector3Stamped

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.configs import SimulatorConfig
from mdp_expert_selector.nodes.common.serialized import body_reader, stamp_of

REPEAT_PERIOD = 0.1
LAST_REPEATS = 2


class SimulatorNode(BaseNode):
    """Publishes an observation, takes the one action with its stamp, and publishes the reward.

    While no action comes, the last reward and the observation are repeated. So nodes may start in
    any order, and a lost message costs only time.
    """

    def begin(self, config: SimulatorConfig, observation_type: Any, action_type: Any) -> None:
        self.steps = 0
        self.step_limit: int = config.steps
        self._unheard_topics = [self.full_topic(name) for name in config.wait_for]
        self._observations = self.advertise(observation_type, "observation")
        self._rewards = self.advertise(Vector3Stamped, "reward")
        self._reward = Vector3Stamped()
        self._observation: Any = None  # while it awaits its action
        self._stamp = self._steps_when_repeated = 0
        self._repeats_left = LAST_REPEATS
        self._paced, self._may_step = config.rate > 0, True
        self._read_action = body_reader(action_type)
        self.listen(action_type, "action", self._on_action, qos(10), raw=True)
        self.every(REPEAT_PERIOD, self._repeat)
        if self._paced:
            self.every(1 / max(config.rate, 1e-6), self._pace)

    @abstractmethod
    def observe(self) -> Any:
        """The observation message, less its stamp."""

    @abstractmethod
    def act(self, action: Any) -> tuple[float, bool, bool]:
        """Take a step: the reward, and whether the episode terminated or was truncated."""

    def is_complete(self) -> bool:
        return 0 < self.step_limit <= self.steps

    def wind_down(self) -> None:
        """Take no further step."""
        self._observation, self.finished = None, True

    def _on_action(self, data: bytes) -> None:
        if self._observation is None or stamp_of(data) != divmod(self._stamp, 10**9):
            return
        try:
            outcome = self.act(self._read_action(data))
        except InputError as error:
            self.get_logger().error(f"cannot take this action: {error}", throttle_duration_sec=5)
            return
        self.steps += 1
        self._observation = None
        vector = self._reward.vector
        vector.x, vector.y, vector.z = map(float, outcome)
        _set_stamp(self._reward, self._stamp)
        self._rewards.publish(self._reward)
        self._go_on()

    def _go_on(self) -> None:
        waiting = self._observation or self._unheard_topics or not self._may_step
        if waiting or self.finished or self.is_complete():
            return
        self._may_step = not self._paced
        # The wall clock, so that no stamp recurs after a restart.
        self._stamp = max(self._stamp + 1, time.time_ns())
        self._observation = self.observe()
        _set_stamp(self._observation, self._stamp)
        self._observations.publish(self._observation)

    def _pace(self) -> None:
        self._may_step = True
        self._go_on()

    def _repeat(self) -> None:
        self._unheard_topics = [t for t in self._unheard_topics if not self.count_subscribers(t)]
        is_stuck = self._observation is not None and self.steps == self._steps_when_repeated
        self._steps_when_repeated = self.steps
        if self.steps and (is_stuck or self.is_complete()):
            self._rewards.publish(self._reward)
        if is_stuck:
            self._observations.publish(self._observation)
        if self.is_complete():
            self._repeats_left -= 1
            self.finished |= self._repeats_left < 0
        self._go_on()


def _set_stamp(message: Any, nanoseconds: int) -> None:
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(nanoseconds, 10**9)
