"""The selector: forwards the suggestions of the expert that the strategy picks."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from std_msgs.msg import String
from std_srvs.srv import Trigger

from mdp_expert_selector.control.config import SelectorConfig, read_config
from mdp_expert_selector.control.config_checks import check_config
from mdp_expert_selector.control.free_running import TICK_PERIOD
from mdp_expert_selector.control.meaning import (
    initial_checkpoint,
    meaning_of,
    own_files,
    robot_name,
    start_from,
)
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.common.health import Health
from mdp_expert_selector.nodes.selector.fleet_topic import FleetTopic
from mdp_expert_selector.nodes.selector.free_running_topics import FreeRunningTopics
from mdp_expert_selector.nodes.selector.lockstep_topics import LockstepTopics
from mdp_expert_selector.nodes.selector.map_topic import MapTopic
from mdp_expert_selector.nodes.selector.status_topic import StatusTopic
from mdp_expert_selector.problems import Problem
from mdp_expert_selector.record.checkpoint_file import CheckpointFile
from mdp_expert_selector.record.writer import RecordWriter

REPORT_PERIOD = 0.5
RECORD_HISTORY = 100  # batches kept for a recorder that starts late


class SelectorNode(BaseNode):
    LINGER = 0.15  # for the stop to be repeated, and the last of the record to get out

    def __init__(self, **options: Any) -> None:
        super().__init__("selector", **options)
        files = own_files(self.get_fully_qualified_name())
        config = self.declare(partial(read_config, default_checkpoint=f"{files}.json"))
        check_config(config)
        self._selector = selector = config.make_selector()
        publisher = self.advertise(String, "~/record", RECORD_HISTORY, latched=True)
        self._record = record = RecordWriter(
            selector, self.values, lambda text: publisher.publish(String(data=text)), self.seconds
        )
        self._topics: FreeRunningTopics | LockstepTopics
        if config.lockstep:
            self._topics = LockstepTopics(self, config, selector, record)
        else:
            lock_folder = Path(f"{files}.locks").expanduser()
            self._topics = FreeRunningTopics(self, config, selector, record, lock_folder)
        self.control = self._topics.control
        meaning = meaning_of(config, self.own_topic)
        robot, self._fleet = robot_name(config, self.get_fully_qualified_name()), None
        if config.fleet.topic:
            parts = (selector, self.control.clock, self.control.merge, self._topics.is_good_time)
            self._fleet = FleetTopic(self, config.fleet, robot, meaning, *parts)
        # Only now, so that a typing mistake above cannot get a good checkpoint set aside.
        path, history = config.checkpoint.path, ""
        if initial := initial_checkpoint(config):
            history = start_from(initial, meaning, selector, robot)
            self.get_logger().info(f"starting from {initial}")
        self._checkpoint = None
        if path:
            self._checkpoint = CheckpointFile(Path(path).expanduser(), meaning, robot, history)
        resumed = self._checkpoint is not None and self._checkpoint.load(selector)
        record.open(resumed)
        self._health = Health(self)
        self._status = StatusTopic(self, config, self.control, record)
        self._topics.tick()
        self.create_service(Trigger, "~/reset", partial(self._reset, None))
        for name in config.experts:
            self.create_service(Trigger, f"~/reset/{name}", partial(self._reset, name))
        self.every(TICK_PERIOD, self._topics.tick)
        self.every(REPORT_PERIOD, self._report, self._topics.is_good_time)
        if not all(feature.is_label for feature in config.situation.values()):
            drawing = MapTopic(self, selector, self._topics.frame_of)
            self.every(TICK_PERIOD, drawing.work, self._topics.is_good_time)
        self.every(config.checkpoint.period, self._save, self._topics.is_good_time)
        self.get_logger().info(
            f"choosing among {', '.join(config.experts)} with {config.strategy}"
            + (f", resuming from {config.checkpoint.path}" if resumed else "")
        )

    def reconfigure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        check_config(config)
        self.control.configure(config, changes)

    def wind_down(self) -> None:
        self.control.shutdown()

    def close(self) -> None:
        if self._checkpoint and (problem := self._checkpoint.close(self._selector)):
            self.get_logger().error(problem)

    def _save(self) -> None:
        if self._checkpoint:
            self._checkpoint.save(self._selector)

    def _reset(self, expert: str | None, _: Any, response: Any) -> Any:
        self.control.reset(expert)
        self._save()
        response.success, response.message = True, f"forgot {expert or 'all experts'}"
        return response

    def _report(self) -> None:
        if self.is_ending:  # the other nodes may be ending too, which is no problem
            return
        problems = self._topics.inspect() + self.control.problems()
        problems += self._fleet.problems() if self._fleet else []
        self._record.flush()
        if self._checkpoint:
            problems += [Problem(text, is_error=True) for text in self._checkpoint.problems()]
        driver = self.control.mux.driver
        health = self._health.report(problems, f"{driver or 'nobody'} drives", self._figures())
        self._status.publish(health.level, health.message)

    def _figures(self) -> dict[str, Any]:
        learner, roster, totals = self.control.learner, self.control.roster, self._record.totals
        figures = {
            "active": self.control.mux.driver,
            "reason": learner.reason or "",
            "situation": ", ".join(map(str, self.control.situation.now)),
            "learning": self._selector.learning,
            "steps": sum(own.steps for own in totals.values()),
            "clipped rewards": learner.clipped.count,
            "dropped rewards": learner.dropped.count,
        }
        if self._fleet:
            figures["peers"] = len(self._selector.peers)
            figures["dropped fleet messages"] = self._fleet.inbox.dropped.count
        for name, estimate in self._selector.estimates().items():
            unknown = "unscored" if roster.rests[name] else "untried"
            belief = "mean {:.4g}, bound {:.4g}".format(*estimate) if estimate else unknown
            figures[f"expert {name}"] = (
                f"{'live' if roster.is_live(name, self.control.clock.now) else 'not live'}, "
                f"{belief}, {totals[name].steps} steps, {roster.dropouts[name]} dropouts"
            )
        return figures
