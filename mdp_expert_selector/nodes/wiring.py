"""The selector's topics: each input feeds the supervisor, and its verdicts are published."""

from __future__ import annotations

import math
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
RESET_FRAME = b"reset\0"  # a frame_id, which starts at byte 16 of a serialized header
# No one subscription gets both the history of a latched publisher and every other's words.
LOCK_CHANNELS = [(False, False), (True, False), (True, True)]  # reliable, latched


class Wiring:
    """What both ways to run share. `supervisor` is theirs to make."""

    supervisor: Supervisor

    def __init__(self, node: BaseNode, ledger: Ledger) -> None:
        self.now: Callable[[], float] = time.monotonic
        self._node, self._parameters = node, ledger.parameters
        self._inputs: dict[str, tuple[str, str]] = {}
        self._mistyped: dict[str, str] = {}
        self._needed = {"the reward": node.full_topic(self._parameters["reward.topic"])}
        self._names = node.advertise(String, "~/active", depth=1, latched=True)
        self._names.publish(String())
        self._reward_type = self._type("reward")
        with located(f"reward.field of {self._parameters['reward.type']}"):
            self._read_reward = number_reader(self._reward_type, self._parameters["reward.field"])
        self._has_flags = self._parameters["reward.type"] == SIMULATOR_REWARD

    def tick(self) -> None:
        self.supervisor.tick(self.now())

    def inspect(self) -> list[Problem]:
        """Mistakes in the wiring, which would otherwise look like silence."""
        self._mistyped = self._wrong_types()
        problems = [Problem(text, is_error=True) for text in self._mistyped.values()]
        for what, topic in self._needed.items():
            if not self._node.count_publishers(topic):
                problems.append(Problem(f"nothing publishes {what} on {topic}"))
        return problems

    def _announce(self, expert: str) -> None:
        self._names.publish(String(data=expert))

    def _type(self, group: str) -> Any:
        with located(f"{group}.type"):
            return message_type(self._parameters[f"{group}.type"])

    def _listen(self, group: str, callback: Callable[[Any], None], profile: Any, raw: bool) -> None:
        """Subscribe to the topic and type of a group of parameters, such as `expert.fast`."""
        kind, topic = self._type(group), self._parameters[f"{group}.topic"]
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
        self.supervisor.observation(stamp_of(data), self.now(), data.startswith(RESET_FRAME, 16))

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
        if node.get_parameter("use_sim_time").value:
            self.now = node.seconds
        self._started = math.inf  # in ROS time, which under use_sim_time is 0 until first heard
        self._clock_when_reported = 0.0
        self._unreadable_locks: list[str] = []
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

    def tick(self) -> None:
        reasons = [f"{group} cannot be read" for group in self._unreadable_locks]
        if self._started == math.inf:
            self._started = self._node.seconds() or math.inf
            reasons += ["no timeout works without /clock"] if self._started == math.inf else []
        self.supervisor.hold(reasons)
        super().tick()

    def inspect(self) -> list[Problem]:
        """Also finds the locks that cannot be read. `tick` holds the robot for those."""
        problems = super().inspect()
        self._unreadable_locks = [group for group in self._mistyped if group.startswith("lock.")]
        for name in filter(self._has_unreadable_history, self.supervisor.unheard_locks()):
            self._unreadable_locks.append(f"lock.{name}")
            text = f"lock.{name} is latched but best-effort, so it is unknown until sent again"
            problems.append(Problem(text, is_error=True))
        previous, self._clock_when_reported = self._clock_when_reported, self.now()
        if previous == self._clock_when_reported:
            problems.append(Problem("use_sim_time is set, but /clock is silent or paused"))
        return problems

    def _has_unreadable_history(self, lock: str) -> bool:
        topic, kind = self._inputs[f"lock.{lock}"]
        return kind == BOOL and any(
            publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            and publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            for publisher in self._node.get_publishers_info_by_topic(topic)
        )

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
        self._needed[f"lock {name}"] = self._inputs[f"lock.{name}"][0]

    def _connect_episodes(self, episodic: Episodic) -> None:
        node, action = self._node, self._parameters["episode.action"]
        if not action:
            if not self._has_flags:
                self._needed["the ends of episodes"] = node.full_topic("episode_end")
            node.listen(Empty, "episode_end", lambda _: episodic.end_episode(self.now()), COMMANDS)
            return

        def receive(message: Any) -> None:
            goals = []
            for status in message.status_list:
                stamp, goal_id = status.goal_info.stamp, bytes(status.goal_info.goal_id.uuid)
                goals.append(
                    Goal(goal_id, stamp.sec + stamp.nanosec / 1e9 - self._started, status.status)
                )
            episodic.goal_status(goals, self.now())

        topic = self._needed[f"the goals of {action}"] = f"{node.full_topic(action)}/_action/status"
        del self._needed["the reward"]
        node.listen(GoalStatusArray, topic, receive, qos(100, True, latched=True))
