"""`~/status`: what the selector believes, as plain numbers that PlotJuggler plots by their keys."""

from __future__ import annotations

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.lockstep import Lockstep
from mdp_expert_selector.control.status import STATUS_NAME, status_of
from mdp_expert_selector.nodes.common.base import BaseNode
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.record.writer import RecordWriter


class StatusTopic:
    def __init__(
        self,
        node: BaseNode,
        config: SelectorConfig,
        control: FreeRunning | Lockstep,
        record: RecordWriter,
    ) -> None:
        self._node, self.config, self._control, self._record = node, config, control, record
        self._legend = Legend(node.values)
        self._publisher = node.advertise(DiagnosticArray, "~/status")

    def publish(self, level: bytes, message: str) -> None:
        if not self._publisher.get_subscription_count():
            return
        figures = status_of(self._control, self.config, self._legend, self._record)
        values = [KeyValue(key=key, value=str(value)) for key, value in figures.items()]
        status = DiagnosticStatus(level=level, name=STATUS_NAME, message=message, values=values)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
