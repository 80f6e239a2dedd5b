"""The selector: forwards the suggestions of the expert that the strategy picks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from std_msgs.msg import String
from std_srvs.srv import Trigger

from mdp_expert_selector.control.free_running import WATCHDOG_PERIOD
from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.parameters import (
    make_selector,
    selector_parameters,
    selector_settings,
)
from mdp_expert_selector.control.supervisor import Problem
from mdp_expert_selector.nodes.base import BaseNode
from mdp_expert_selector.nodes.wiring import FreeRunningWiring, LockstepWiring
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.selection.checkpoint import Checkpoint

REPORT_PERIOD = 0.5
RECORD_HISTORY = 100  # batches kept for a recorder that starts late


class SelectorNode(BaseNode):
    LINGER = 0.15  # for the stop to be repeated, and the last of the record to get out

    def __init__(self, **options: Any) -> None:
        super().__init__("selector", **options)
        home = Path(os.environ.get("ROS_HOME") or "~/.ros")
        default_path = f"{home / 'mdp_expert_selector'}{self.get_fully_qualified_name()}.json"
        self.declare(selector_settings(self.given, default_path).values())
        parameters = selector_parameters(self.given, default_path)
        selector = make_selector(parameters)
        record = self.advertise(String, "~/record", RECORD_HISTORY, latched=True)
        self.ledger = Ledger(
            selector, parameters, lambda text: record.publish(String(data=text)), self.seconds
        )
        wiring = LockstepWiring if parameters["lockstep"] else FreeRunningWiring
        self._wiring = wiring(self, self.ledger)
        self.supervisor = self._wiring.supervisor
        # Only now, so that a typing mistake above cannot get a good checkpoint set aside.
        self._checkpoint = self._open_checkpoint(parameters)
        resumed = self._checkpoint is not None and self._checkpoint.load(selector)
        self.ledger.open(resumed)
        self._wiring.tick()
        self.create_service(Trigger, "~/reset", partial(self._reset, None))
        for name in selector.experts:
            self.create_service(Trigger, f"~/reset/{name}", partial(self._reset, name))
        self.every(WATCHDOG_PERIOD, self._wiring.tick)
        self.every(REPORT_PERIOD, self._report)
        self.every(parameters["checkpoint.period"], self._save)
        self.get_logger().info(
            f"choosing among {', '.join(selector.experts)} with {parameters['strategy']}"
            + (f", resuming from {parameters['checkpoint.path']}" if resumed else "")
        )

    @property
    def selector(self) -> Selector:
        return self.ledger.selector

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        self.supervisor.configure(changes)

    def wind_down(self) -> None:
        self.supervisor.shutdown()

    def close(self) -> None:
        if self._checkpoint and (problem := self._checkpoint.close(self.selector, timeout=1.0)):
            self.get_logger().error(problem)

    def _open_checkpoint(self, parameters: Mapping[str, Any]) -> Checkpoint | None:
        if not parameters["checkpoint.path"]:
            return None
        names = ["reward.type", "reward.field", "reward.mode", "reward.period", "episode.action"]
        reward = {name: parameters[name] for name in [*names, "episode.time_scale"]}
        topic = self.full_topic(parameters["reward.topic"])
        reward["reward.topic"] = topic.removeprefix(self.get_namespace().rstrip("/") + "/")
        return Checkpoint(Path(parameters["checkpoint.path"]).expanduser(), reward)

    def _save(self) -> None:
        if self._checkpoint:
            self._checkpoint.save(self.selector)

    def _reset(self, expert: str | None, _: Any, response: Any) -> Any:
        self.supervisor.reset(expert)
        self._save()
        response.success, response.message = True, f"forgot {expert or 'all experts'}"
        return response

    def _report(self) -> None:
        supervisor, ledger = self.supervisor, self.ledger
        ledger.flush()
        problems = self._wiring.inspect() + supervisor.problems()
        if self._checkpoint:
            problems += [Problem(text, True) for text in list(self._checkpoint.problems.values())]
        values = {
            "active": supervisor.driver,
            "reason": ledger.reason,
            "learning": self.selector.learning,
            "steps": sum(ledger.steps.values()),
            "clipped rewards": ledger.clipped,
            "dropped rewards": supervisor.dropped_rewards,
        }
        for name, estimate in self.selector.estimates().items():
            belief = "mean {:.4g}, bound {:.4g}".format(*estimate) if estimate else "untried"
            values[f"expert {name}"] = (
                f"{'live' if supervisor.is_live(name) else 'not live'}, {belief}, "
                f"{ledger.steps[name]} steps, {supervisor.dropouts[name]} dropouts"
            )
        self.diagnose(problems, f"{supervisor.driver or 'nobody'} drives", values)
