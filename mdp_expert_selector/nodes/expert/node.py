"""An expert: answers each observation with the action that one policy suggests."""

from __future__ import annotations

import traceback
from typing import Any

from rclpy.serialization import serialize_message

from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.common.base import BaseNode, qos
from mdp_expert_selector.nodes.common.configs import read_policy
from mdp_expert_selector.nodes.common.health import Health
from mdp_expert_selector.nodes.common.messages import has_header, message_type
from mdp_expert_selector.nodes.common.serialized import body_reader, with_stamp_of
from mdp_expert_selector.nodes.expert.policies import make_policy


class ExpertNode(BaseNode):
    """When the policy raises or returns None, the node is silent, and so is passed over."""

    def __init__(self, **options: Any) -> None:
        super().__init__("expert", **options)
        config = self.declare(read_policy)
        with located("observation.type"):
            observation_type = message_type(config.observation.type)
        with located("action.type"):
            action_type = message_type(config.action.type)
        self._policy = make_policy(config, self.get_name())
        self._stamped_in, self._stamped_out = has_header(observation_type), has_header(action_type)
        self._answered: tuple[int, int] | None = None
        self._answer: Any = None
        self._failure: Problem | None = None
        self._failures = self._failures_reported = 0
        self._output = self.advertise(action_type, "~/action")
        if config.callable or config.table:
            self.listen(observation_type, config.observation.topic, self._on_observation, qos(1))
        else:  # A trained expert always gives a cell the same answer, so that is kept as bytes.
            self._answer_to = body_reader(
                observation_type, lambda cell: serialize_message(self._policy(cell))
            )
            self.listen(observation_type, config.observation.topic, self._on_cell, qos(1), raw=True)
        self._health = Health(self)
        self.every(1.0, self._report)

    def _on_observation(self, observation: Any) -> None:
        stamp = observation.header.stamp if self._stamped_in else None
        key = (stamp.sec, stamp.nanosec) if stamp else (0, 0)
        try:
            # A repeated observation gets the same answer, and does not advance a policy's memory.
            if key != self._answered or key == (0, 0):
                self._answered, self._answer = key, None
                self._answer = self._policy(observation)
                if self._answer is not None and self._stamped_out:
                    self._answer.header.stamp = stamp or self.get_clock().now().to_msg()
            if self._answer is not None:
                self._output.publish(self._answer)
        except Exception as error:  # the user's code
            self._answer = None
            self._fail(error)

    def _on_cell(self, data: bytes) -> None:
        try:
            self._output.publish(with_stamp_of(data, self._answer_to(data)))
        except (KeyError, RuntimeError, UnicodeError) as error:  # no cell of the map, or unreadable
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._failures += 1
        if self._failure is None:  # one text for a spell of failures, so that it is logged once
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raised = f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
            why = error if isinstance(error, InputError) else raised
            self._failure = Problem(f"silent, because the policy failed: {why}", is_error=True)

    def _report(self) -> None:
        if self._failures == self._failures_reported:
            self._failure = None
        self._failures_reported = self._failures
        problems = [self._failure] if self._failure else []
        self._health.report(problems, "no failure", {"failures": self._failures})
