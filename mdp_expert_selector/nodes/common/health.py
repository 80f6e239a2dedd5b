"""A node's problems, on /diagnostics and in its log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.nodes.common.base import BaseNode

REPORTS_UNTIL_LOGGED = 4  # so that the warnings of every ordinary start-up stay out of the log


class Health:
    """A problem is logged once: an error at once, and a warning when it has lasted."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._publisher = node.advertise(DiagnosticArray, "/diagnostics")
        self._lasting: dict[Problem, int] = {}

    def report(self, problems: Sequence[Problem], summary: str, values: Mapping[str, Any]) -> Any:
        """Returns the status that it has published."""
        self._log(problems)
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if any(p.is_error for p in problems) else level,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(problem.text for problem in problems) or summary,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        return status

    def _log(self, problems: Sequence[Problem]) -> None:
        logger = self._node.get_logger()
        for problem, reports in self._lasting.items():
            if problem not in problems and (problem.is_error or reports >= REPORTS_UNTIL_LOGGED):
                logger.info(f"no longer so: {problem.text}")
        self._lasting = {problem: self._lasting.get(problem, 0) + 1 for problem in problems}
        for problem, reports in self._lasting.items():
            if problem.is_error and reports == 1:
                logger.error(problem.text)
            elif not problem.is_error and reports == REPORTS_UNTIL_LOGGED:
                logger.warning(problem.text)
