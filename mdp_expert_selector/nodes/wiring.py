"""The selector's topics: each input feeds the supervisor, and its verdicts are published."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatusArray
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from std_msgs.msg import Empty, String

from mdp_expert_selector.control.episodic import Episodic
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.goals import Goal
from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.locks import BOOL
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.control.parameters import SIMULATOR_REWARD
from mdp_expert_selector.control.supervisor import Problem, Supervisor
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.nodes.base import BaseNode, qos
from mdp_expert_selector.nodes.commands import (
    Translate,
    body_reader,
    stamp_of,
    stop_maker,
    translator,
)
from mdp_expert_selector.nodes.messages import has_header, message_type, number_reader

COMMANDS = qos(10)
REWARDS = qos(1000)
# No one subscription gets both the history of a latched publisher and every other's words.
LOCK_CHANNELS = [(False, False), (True, False), (True, True)]  # reliable, latched


class Wiring:
    """What both ways to run share. `supervisor` is theirs to make."""

    supervisor: Supervisor

    def __init__(self, node: BaseNode, ledger: Ledger) -> None:
        self.now: Callable[[], float] = time.monotonic
        self._node, self._parameters = node, ledger.parameters
        self._inputs: dict[str, tuple[str, str]] = {}
        self._names = node.advertise(String, "~/active", depth=1, latched=True)
        self._names.publish(String())
        self._reward_type = self._type("reward")
        with located(f"reward.field of {self._parameters['reward.type']}"):
            self._read_reward = number_reader(self._reward_type, self._parameters["reward.field"])
        self._has_flags = self._parameters["reward.type"] == SIMULATOR_REWARD

    def tick(self) -> None:
        self.supervisor.tick(self.now())

    def problems(self) -> list[Problem]:
        """Mistakes in the wiring, which would otherwise look like silence."""
        problems = [Problem(text, is_error=True) for text in self._wrong_types().values()]
        reward = self._inputs["reward"][0]
        if not self._parameters["episode.action"] and not self._node.count_publishers(reward):
            problems.append(Problem(f"nothing publishes the reward on {reward}"))
        return problems

    def _announce(self, expert: str) -> None:
        self._names.publish(String(data=expert))

    def _type(self, group: str) -> Any:
        with located(f"{group}.type"):
            return message_type(self._parameters[f"{group}.type"])

    def _listen(self, group: str, callback: Callable[[Any], None], profile: Any, raw: bool) -> None:
        """Subscribe to the topic and type of a group of parameters, such as `expert.fast`."""
        kind, topic = self._type(group), self._parameters[f"{group}.topic"]
        if not topic:
            raise InputError(f"{group}.topic is empty")
        subscription = self._node.listen(kind, topic, callback, profile, raw)
        self._inputs[group] = (subscription.topic_name, self._parameters[f"{group}.type"])

    def _connect_experts(
        self, receiver: Callable[[str, Translate], Callable[[bytes], None]]
    ) -> None:
        parameters = self._parameters
        users = {self._node.full_topic(parameters["action.topic"]): "action"}
        for name in parameters["experts"]:
            group = f"expert.{name}"
            source, timeout = parameters[f"{group}.type"], parameters[f"{group}.timeout"]
            translate = translator(source, parameters["action.type"], timeout, self._node.seconds)
            topic = self._node.full_topic(parameters[f"{group}.topic"])
            if users.setdefault(topic, group) != group:
                raise InputError(f"{group}.topic and {users[topic]}.topic are both {topic}")
            self._listen(group, receiver(name, translate), COMMANDS, raw=True)

    def _ends_episode(self, reward: Any) -> bool:
        return self._has_flags and bool(reward.vector.y or reward.vector.z)

    def _wrong_types(self) -> dict[str, str]:
        types = dict(self._node.get_topic_names_and_types())
        return {
            group: f"{group}: {publisher.node_name} publishes {publisher.topic_type} on {topic}, "
            f"but {group}.type is {expected}"
            for group, (topic, expected) in self._inputs.items()
            if len(types.get(topic, ())) > 1
            for publisher in self._node.get_publishers_info_by_topic(topic)
            if publisher.topic_type != expected
        }


class LockstepWiring(Wiring):
    supervisor: Lockstep

    def __init__(self, node: BaseNode, ledger: Ledger) -> None:
        super().__init__(node, ledger)
        for group in ("observation", "action", "reward"):
            if not has_header(self._type(group)):
                raise InputError(f"{group}.type must start with a header: lockstep matches stamps")
        output = node.advertise(self._type("action"), self._parameters["action.topic"])
        self.supervisor = Lockstep(ledger, self._announce, output.publish)
        self._connect_experts(self._receiver)
        self._listen("observation", self._on_observation, COMMANDS, raw=True)
        self._read_body = body_reader(self._reward_type)
        self._listen("reward", self._on_reward, REWARDS, raw=True)

    def _receiver(self, expert: str, translate: Translate) -> Callable[[bytes], None]:
        return lambda data: self.supervisor.suggestion(expert, stamp_of(data), translate(data))

    def _on_observation(self, data: bytes) -> None:
        self.supervisor.observation(stamp_of(data), self.now())

    def _on_reward(self, data: bytes) -> None:
        reward = self._read_body(data)
        self.supervisor.reward(
            stamp_of(data), self._read_reward(reward), self._ends_episode(reward)
        )


class FreeRunningWiring(Wiring):
    supervisor: FreeRunning

    def __init__(self, node: BaseNode, ledger: Ledger) -> None:
        super().__init__(node, ledger)
        parameters = self._parameters
        self._simulated = node.get_parameter("use_sim_time").value
        if self._simulated:
            self.now = node.seconds
        self._clock_when_reported = 0.0
        self._miswired_locks: list[str] = []
        self._make_stop = self._plugin_names = None
        kind = Episodic if parameters["episodic"] else FreeRunning
        self.supervisor = kind(ledger, self._announce, self._stop)
        if parameters["action.type"] == "none":
            self._plugin_names = node.advertise(String, "controller_selector", 1, latched=True)
        else:
            self._output = node.advertise(self._type("action"), parameters["action.topic"])
            self._make_stop = stop_maker(parameters, lambda: node.get_clock().now().to_msg())
            self._connect_experts(self._receiver)
        self._listen("reward", self._on_reward, REWARDS, raw=False)
        if parameters["observation.type"]:
            self._listen("observation", self._on_observation, qos(1), raw=True)
        for name in parameters["locks"]:
            self._connect_lock(name)
        if isinstance(self.supervisor, Episodic):
            self._connect_episodes(self.supervisor)
        self._hold()

    def tick(self) -> None:
        self._hold()
        super().tick()

    def problems(self) -> list[Problem]:
        problems = super().problems()
        # A lock that we cannot read may be an emergency stop that is pressed.
        self._miswired_locks = [group for group in self._wrong_types() if group.startswith("lock.")]
        for name in filter(self._has_unreadable_history, self.supervisor.unheard_locks()):
            self._miswired_locks.append(f"lock.{name}")
            text = f"lock.{name} is latched but best-effort, so it is unknown until sent again"
            problems.append(Problem(text, is_error=True))
        previous, self._clock_when_reported = self._clock_when_reported, self.now()
        if previous == self._clock_when_reported:
            problems.append(Problem("use_sim_time is set, but /clock is silent or paused"))
        action = self._parameters["episode.action"]
        if action and not self._node.count_publishers(self._goal_topic):
            problems.append(Problem(f"no action server offers {action}"))
        return problems

    def _has_unreadable_history(self, lock: str) -> bool:
        topic, kind = self._inputs[f"lock.{lock}"]
        return kind == BOOL and any(
            publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            and publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            for publisher in self._node.get_publishers_info_by_topic(topic)
        )

    def _hold(self) -> None:
        reasons = [f"{group} cannot be read" for group in self._miswired_locks]
        if self._simulated and self.now() == 0:
            reasons.append("no timeout works without /clock")
        self.supervisor.hold(reasons)

    def _announce(self, expert: str) -> None:
        if self._plugin_names and expert:  # any other name would abort Nav2's goal
            self._plugin_names.publish(String(data=expert))
        super()._announce(expert)

    def _stop(self) -> None:
        if self._make_stop:
            self._output.publish(self._make_stop())

    def _receiver(self, expert: str, translate: Translate) -> Callable[[bytes], None]:
        accept, now, publish = self.supervisor.suggestion, self.now, self._output.publish

        def receive(data: bytes) -> None:
            command = translate(data)
            if accept(expert, now(), command is not None):
                publish(command)

        return receive

    def _on_reward(self, reward: Any) -> None:
        self.supervisor.reward(self._read_reward(reward), self.now())
        if isinstance(self.supervisor, Episodic) and self._ends_episode(reward):
            self.supervisor.end_episode(self.now())

    def _on_observation(self, _: bytes) -> None:
        self.supervisor.observation(self.now())

    def _connect_lock(self, name: str) -> None:
        is_flag = self._parameters[f"lock.{name}.type"] == BOOL

        def receive(channel: tuple[bool, ...], message: Any) -> None:
            self.supervisor.lock(name, self.now(), not is_flag or message.data, channel)

        for channel in LOCK_CHANNELS if is_flag else LOCK_CHANNELS[:1]:
            self._listen(f"lock.{name}", partial(receive, channel), qos(10, *channel), not is_flag)

    def _connect_episodes(self, episodic: Episodic) -> None:
        node, action = self._node, self._parameters["episode.action"]
        if not action:
            node.listen(Empty, "episode_end", lambda _: episodic.end_episode(self.now()), COMMANDS)
            return
        started = node.seconds()

        def receive(message: Any) -> None:
            goals = []
            for status in message.status_list:
                stamp, goal_id = status.goal_info.stamp, bytes(status.goal_info.goal_id.uuid)
                goals.append(
                    Goal(goal_id, stamp.sec + stamp.nanosec / 1e9 - started, status.status)
                )
            episodic.goal_status(goals, self.now())

        self._goal_topic = f"{node.full_topic(action)}/_action/status"
        node.listen(GoalStatusArray, self._goal_topic, receive, qos(100, True, latched=True))
