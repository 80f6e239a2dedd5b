"""A hidden node with all the subscriptions of a selector, and none of its outputs."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.parameter import Parameter
from std_msgs.msg import Empty

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.situation import Reading
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.check.tally import CountedInputs
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.selector.feature_topic import (
    FieldFeature,
    FrameFeature,
    feature_topic,
)
from mdp_expert_selector.nodes.selector.inputs import type_of
from mdp_expert_selector.nodes.selector.lock_topics import FlagTopic
from mdp_expert_selector.nodes.selector.nav2_servers import (
    ANSWER_SECONDS,
    ControllerPlugins,
    RemoteParameter,
)
from mdp_expert_selector.nodes.selector.source import SEARCH_PERIOD, Receiver, Source, one_for_all
from mdp_expert_selector.nodes.selector.term_topic import TermTopic

LONGEST_SEARCH = 10.0  # seconds to look for the robot; one lost DDS announcement alone costs 3


class Probe(BaseNode):
    """It finds the robot, listens for some seconds, and calls `conclude` before the graph goes."""

    def __init__(
        self,
        config: SelectorConfig,
        namespace: str,
        use_sim_time: bool,
        seconds: float,
        conclude: Callable[[Probe], None],
    ) -> None:
        overrides = [Parameter("use_sim_time", value=use_sim_time)]
        super().__init__(
            f"_check_{os.getpid()}", namespace=namespace, parameter_overrides=overrides
        )
        self.config, self.use_sim_time = config, use_sim_time
        self.now = self.seconds if use_sim_time else time.monotonic
        self.began = 0.0
        """When the first publisher of an input was found."""
        self._is_found, self._ends_at = False, max(seconds, LONGEST_SEARCH)
        self.inputs = CountedInputs(self, self.now)
        self.sources: dict[str, Source] = {}
        self.refusals: list[str] = []
        """The errors that would keep a selector from starting."""
        self.terms: dict[str, TermTopic] = {}
        self.flags: dict[str, FlagTopic] = {}
        self.amounts: defaultdict[str, list[float]] = defaultdict(list)
        self.features: dict[str, FieldFeature | FrameFeature] = {}
        self.readings: dict[str, Reading] = {}
        self.stand_in = self.advertise(Empty, "~/qos", latched=not config.action.forwards)
        self.plugins = ControllerPlugins(self, config.experts)
        self.tree = RemoteParameter(self, "bt_navigator", "default_nav_to_pose_bt_xml")
        for subscribe in self._subscribers():
            try:
                self.sources.update({source.label: source for source in subscribe()})
            except InputError as error:
                self.refusals.append(str(error))
        self.every(SEARCH_PERIOD, partial(self._search, seconds, conclude))

    def _subscribers(self) -> list[Callable[[], Sequence[Source]]]:
        config, plain = self.config, []
        if config.action.forwards:
            plain += [(f"expert.{n}", each.topic, each.type) for n, each in config.expert.items()]
        plain += [(k.label, k.topic, k.type) for k in config.lock.values() if not k.is_flag]
        if config.observation.type:
            plain.append(("observation", config.observation.topic, config.observation.type))
        if config.goals:
            label = "episode.action" if config.episodic else "reward.during"
            plain.append(
                (label, f"{config.goals}/_action/status", "action_msgs/msg/GoalStatusArray")
            )
        elif config.episodic and not config.reward.ends_episodes:
            plain.append(("episode_end", "episode_end", "std_msgs/msg/Empty"))
        return [
            *(partial(self._plain, *where) for where in plain),
            *(partial(self._flag, name) for name, lock in config.lock.items() if lock.is_flag),
            *(partial(self._term, name) for name in config.reward.terms),
            *(partial(self._feature, name) for name in config.situation),
        ]

    def _plain(self, label: str, topic: str, kind: str) -> list[Source]:
        def prepare(kind: str) -> Receiver:
            type_of(label, kind)
            return lambda _: lambda data: None

        return [Source(self.inputs, label, topic, kind, prepare, one_for_all, depth=10)]

    def _flag(self, name: str) -> list[Source]:
        self.flags[name] = FlagTopic(self.inputs, self.config.lock[name], self.now)
        return self.flags[name].sources

    def _term(self, name: str) -> list[Source]:
        term, amounts = self.config.reward.terms[name], self.amounts[name]
        self.terms[name] = TermTopic(
            self.inputs, self.config, term, self.now, lambda v, _: amounts.append(v)
        )
        return [self.terms[name].source]

    def _feature(self, name: str) -> list[Source]:
        on_reading: Any = partial(self.readings.__setitem__, name)
        feature = feature_topic(self.inputs, self.config, name, on_reading, self.now)
        self.features[name] = feature
        return feature.sources

    def _search(self, seconds: float, conclude: Callable[[Probe], None]) -> None:
        for source in self.sources.values():
            source.connect()
        if not self._is_found and any(source.is_published for source in self.sources.values()):
            self._is_found, self._ends_at = True, self.uptime() + seconds
        if self._is_found:
            self.began = self.began or self.now()  # Simulated time is 0 until it is first heard.
        for each in (*self.terms.values(), *self.flags.values()):
            each.tick()
        for feature in self.features.values():
            feature.tick()
        asked = () if self.config.action.forwards else (self.plugins, self.tree)
        for parameter in asked:
            parameter.poll()
        patience = ANSWER_SECONDS if any(each.is_awaited for each in asked) else 0.0
        if self.uptime() >= self._ends_at + patience and not self.finished:
            self.finished = True
            conclude(self)
