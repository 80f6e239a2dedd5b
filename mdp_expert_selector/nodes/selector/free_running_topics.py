"""From a robot's topics to `FreeRunning`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from action_msgs.msg import GoalStatusArray
from rclpy.serialization import deserialize_message

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.copies import Copies
from mdp_expert_selector.control.free_running import CALM_PERIOD, TICK_PERIOD, FreeRunning
from mdp_expert_selector.control.goals import Goal
from mdp_expert_selector.control.output import Output
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.nodes.common.base import BaseNode, IsGoodTime, qos
from mdp_expert_selector.nodes.common.messages import has_header
from mdp_expert_selector.nodes.common.serialized import age_of
from mdp_expert_selector.nodes.selector.commands import Translate
from mdp_expert_selector.nodes.selector.feature_topic import feature_topic
from mdp_expert_selector.nodes.selector.handover import Handover
from mdp_expert_selector.nodes.selector.inputs import REWARD_QUEUE, Inputs, type_of
from mdp_expert_selector.nodes.selector.lock_memory import LockMemory
from mdp_expert_selector.nodes.selector.lock_topics import LockTopics
from mdp_expert_selector.nodes.selector.outputs import CommandOutput, NameOutput
from mdp_expert_selector.nodes.selector.source import SEARCH_PERIOD
from mdp_expert_selector.nodes.selector.term_topic import TermTopic
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection import Selector

FOLLOW_PATH = "follow_path"


class FreeRunningTopics:
    """Subscribes to all that the config names.

    Args:
        lock_folder: Where engaged locks are remembered.
    """

    def __init__(
        self,
        node: BaseNode,
        config: SelectorConfig,
        selector: Selector,
        record: RecordWriter,
        lock_folder: Path,
    ) -> None:
        self._node, self._config, self._inputs = node, config, Inputs(node)
        self._now = node.seconds if node.get_parameter("use_sim_time").value else time.monotonic
        self._started = math.inf  # in ROS time, which under use_sim_time is 0 until first heard
        self._latest: dict[str, bytes] = {}
        self._is_connected, self._ticked_at = False, -math.inf
        self._output: CommandOutput | NameOutput
        translate: Mapping[str, Translate] = {}
        output: Output
        self.is_good_time: IsGoodTime = None
        if config.action.forwards:
            commands = self._output = CommandOutput(node, config)
            output = Handover(commands, config, self._now) if config.handover.is_on else commands
            translate, self.is_good_time = commands.translate, commands.is_between_commands
        else:
            output = self._output = NameOutput(node, config.experts, self._tell_connections)
        memory = LockMemory(lock_folder, [n for n, lock in config.lock.items() if lock.is_flag])
        self.control = FreeRunning(config, selector, record, output, memory.engaged)
        self.control.roster.set_missing(self._missing_experts())
        self._locks = LockTopics(
            config, self._inputs, self.control, memory, translate, self._now, self._tell_connections
        )
        if config.action.forwards:
            self._inputs.listen_to_experts(config, partial(self._receiver, translate))
        clock = lambda: self.control.clock.now  # noqa: E731
        self._terms = {
            name: TermTopic(
                self._inputs, config, term, clock, partial(self._on_term, name), self._on_end
            )
            for name, term in config.reward.terms.items()
        }
        self._features = {
            name: feature_topic(self._inputs, config, name, partial(self._on_feature, name), clock)
            for name in config.situations
        }
        self._measured = [*self._terms.values(), *self._features.values()]
        self._sources = [source for each in self._measured for source in each.sources]
        self._terms_told: set[str] = set()
        node.when_awake(SEARCH_PERIOD, self._search)
        if (observation := config.observation).type:
            self._inputs.listen(
                "observation", observation.topic, observation.type, self._on_observation, qos(1)
            )
        self._has_controller_server = False
        if config.goals:
            self._listen_to_goals("goals", config.goals, self.control.goal_status)
        if not config.action.forwards:
            self._listen_to_goals("paths", FOLLOW_PATH, self.control.path_status)
        if config.episodic and not config.goals:
            self._listen_to_episode_ends()

    def tick(self) -> None:
        if self._started == math.inf:
            self._started = self._node.seconds() or math.inf
        self._is_connected = True
        self._locks.tick()
        self._inputs.postponed.catch_up_if_overdue()
        steady = time.monotonic()
        if steady < self._ticked_at + CALM_PERIOD - TICK_PERIOD and self.is_calm:
            return
        self._ticked_at = steady
        for each in self._measured:
            each.tick()
        if self._terms_there() != self._terms_told:
            self._tell_connections()
        self.control.tick(self._now(), time.monotonic())

    @property
    def is_calm(self) -> bool:
        """Whether slow ticks are enough. Never in simulated time, which may run at any speed."""
        return self._now is time.monotonic and self.control.is_calm

    def frame_of(self, feature: str) -> str:
        return self._features[feature].frame

    def inspect(self) -> list[Problem]:
        """Look at the graph, tell `control` what it must know, and return the mistakes."""
        config, inputs = self._config, self._inputs
        mistyped = inputs.wrong_types()
        problems = [*mistyped.values(), *self._locks.inspect(mistyped), *self._output.inspect()]
        problems += [problem for source in self._sources for problem in source.inspect()]
        problems += [
            Problem(text) for each in self._measured for text in each.faults() + each.warnings()
        ]
        self._has_controller_server = not config.action.forwards and bool(
            inputs.publishers("paths")
        )
        self._tell_connections()
        needed = {}
        if config.goals:
            needed["goals"] = f"the goals of {config.goals}"
        elif config.episodic and not config.reward.ends_episodes:
            needed["episode_end"] = "the ends of episodes"
        problems += [inputs.unpublished(*i) for i in needed.items() if not inputs.publishers(i[0])]
        if self.control.clock.is_stalled:
            problems.append(Problem("use_sim_time is set, but /clock is silent or paused"))
        return problems + self._old_stamps()

    def _search(self) -> None:
        for source in (*self._locks.sources.values(), *self._sources):
            if not source.is_published:
                source.connect()

    def _terms_there(self) -> set[str]:
        return {name for name, term in self._terms.items() if term.is_there}

    def _tell_connections(self) -> None:
        if not self._is_connected:  # The record has not begun.
            return
        self._terms_told = self._terms_there()
        self.control.connections(
            self._now(),
            published_locks=self._locks.published,
            unreadable_locks=self._locks.unreadable,
            published_terms=self._terms_told,
            is_obeyed=self._output.is_obeyed,
            missing_experts=self._missing_experts(),
            has_controller_server=self._has_controller_server,
        )

    def _missing_experts(self) -> list[str]:
        return self._output.plugins.missing if isinstance(self._output, NameOutput) else []

    def _old_stamps(self) -> list[Problem]:
        """Commands that keep their stamp are forwarded whatever it is, but bases drop old ones."""
        problems, now = [], self._node.seconds()
        for name in sorted(self.control.roster.live(self.control.clock.now) & self._latest.keys()):
            expert = self._config.expert[name]
            is_stamped = has_header(type_of("expert", expert.type))
            # The latest command of a live expert may itself have come one timeout ago.
            if is_stamped and age_of(self._latest[name], now) > 2 * expert.timeout:
                text = f"the stamps of {name} are older than its timeout, so the base may drop them"
                problems.append(Problem(f"{text}; check use_sim_time and the clocks", True))
        return problems

    def _receiver(self, translate: Mapping[str, Translate], expert: str) -> Callable[[bytes], None]:
        suggestion, now, latest = self.control.suggestion, self._now, self._latest
        label, mux, postponed = f"expert.{expert}", self.control.mux, self._inputs.postponed

        def receive(data: bytes) -> None:
            suggestion(expert, translate[label](data), now())
            latest[expert] = data
            if expert == mux.driver:
                postponed.after_command()

        return receive

    def _listen_to_episode_ends(self) -> None:
        """Hear every publisher, and lose nothing that a reliable one sends."""
        copies, label = Copies(), "episode_end"

        def receive(is_reliable: bool, data: bytes) -> None:
            if copies.is_new(data, is_reliable):
                self._inputs.postponed.catch_up()  # Those rewards are of the episode that ends.
                self._on_end()

        for reliable in (False, True):
            callback, profile = partial(receive, reliable), qos(REWARD_QUEUE, reliable)
            self._inputs.listen(label, label, "std_msgs/msg/Empty", callback, profile)

    def _on_term(self, name: str, value: float, is_event: bool) -> None:
        self.control.reward(name, value, is_event, self._now())

    def _on_feature(self, name: str, reading: Reading) -> None:
        self.control.feature(name, reading, self._now())

    def _on_observation(self, _: bytes) -> None:
        self.control.observation(self._now())

    def _on_end(self) -> None:
        self.control.end_episode(self._now())

    def _listen_to_goals(
        self, label: str, action: str, tell: Callable[[list[Goal], float], None]
    ) -> None:
        def receive(data: bytes) -> None:
            self._inputs.postponed.catch_up()
            goals = []
            for status in deserialize_message(data, GoalStatusArray).status_list:
                stamp, goal_id = status.goal_info.stamp, bytes(status.goal_info.goal_id.uuid)
                accepted_at = stamp.sec + stamp.nanosec / 1e9 - self._started
                goals.append(Goal(goal_id, accepted_at, status.status))
            tell(goals, self._now())

        topic, profile = f"{self._node.full_topic(action)}/_action/status", qos(100, True, True)
        self._inputs.listen(label, topic, "action_msgs/msg/GoalStatusArray", receive, profile)
