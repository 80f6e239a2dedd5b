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
from mdp_expert_selector.control.free_running import CALM_PERIOD, TICK_PERIOD
from mdp_expert_selector.control.keeper import CheckpointKeeper
from mdp_expert_selector.control.naming import own_files, robot_name
from mdp_expert_selector.errors import located
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.nodes.common.health import Health
from mdp_expert_selector.nodes.selector.fleet_topic import FleetTopic
from mdp_expert_selector.nodes.selector.free_running_topics import FreeRunningTopics
from mdp_expert_selector.nodes.selector.lockstep_topics import LockstepTopics
from mdp_expert_selector.nodes.selector.map_topic import MapTopic
from mdp_expert_selector.nodes.selector.status_topic import StatusTopic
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
        robot = robot_name(config, self.get_fully_qualified_name())
        meaning = config.meaning.with_topics(self.own_topic)
        self._selector = selector = config.make_selector(meaning, robot, self.get_namespace())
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
        if config.fleet.topic:
            with located("fleet.topic"):
                self.full_topic(config.fleet.topic)
        # Only now, so that a start that fails above has touched no file.
        self._keeper = keeper = CheckpointKeeper(config, selector, meaning, robot)
        self._fleet = None
        if config.fleet.topic:
            parts = (self.control.clock, self.control.merge, self._topics.is_good_time)
            self._fleet = FleetTopic(self, config.fleet, keeper, *parts)
        record.open(keeper.has_resumed, *keeper.whose)
        self._health = Health(self)
        self._status = StatusTopic(self, config, self.control, record)
        self._topics.tick()
        self.create_service(Trigger, "~/reset", partial(self._reset, None))
        for name in config.experts:
            self.create_service(Trigger, f"~/reset/{name}", partial(self._reset, name))
        self._drawing = None
        self.when_awake(TICK_PERIOD, self._topics.tick)
        self.when_awake(REPORT_PERIOD, self._report, self._topics.is_good_time)
        if any(feature.resolution or feature.areas for feature in config.situation.values()):
            self._drawing = MapTopic(self, selector, self._topics.frame_of)
            self.when_awake(TICK_PERIOD / 2, self._drawing.work, self._topics.is_good_time)
        self.when_awake(TICK_PERIOD, self.control.catch_up, self._topics.is_good_time)
        self.when_awake(config.checkpoint.period, keeper.save, self._topics.is_good_time)
        for note in keeper.notes:
            self.get_logger().info(note)
        self.get_logger().info(f"choosing among {', '.join(config.experts)} with {config.strategy}")

    def reconfigure(self, config: SelectorConfig, changes: Mapping[str, Any]) -> None:
        check_config(config)
        if config.learning:
            self._leave_shipped()
        self.control.configure(config, changes)
        self._status.config = config
        self._keeper.configure(config, config.meaning.with_topics(self.own_topic))

    def longest_sleep(self) -> float:
        is_working = self.control.learner.is_catching_up or (
            self._drawing and self._drawing.is_busy
        )
        return TICK_PERIOD / 2 if is_working or not self._topics.is_calm else CALM_PERIOD

    def wind_down(self) -> None:
        self.control.shutdown()

    def close(self) -> None:
        if problem := self._keeper.close():
            self.get_logger().error(problem)

    def _leave_shipped(self) -> None:
        if own := self._keeper.leave_shipped():
            self.control.start_over(own, *self._keeper.whose)

    def _reset(self, expert: str | None, _: Any, response: Any) -> Any:
        self._leave_shipped()
        self.control.reset(expert)
        self._keeper.save()
        response.success, response.message = True, f"forgot {expert or 'all experts'}"
        return response

    def _report(self) -> None:
        if self.is_ending:  # the other nodes may be ending too, which is no problem
            return
        problems = self._topics.inspect() + self.control.problems()
        problems += self._fleet.problems() if self._fleet else []
        self._record.flush()
        problems += self._keeper.problems()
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
