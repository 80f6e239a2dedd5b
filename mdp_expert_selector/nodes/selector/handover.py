"""An output that eases each new expert's twists in."""

from __future__ import annotations

import math
from collections.abc import Callable

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.ramp import Ramp
from mdp_expert_selector.nodes.selector.commands import CREEP, VELOCITIES, velocities_start
from mdp_expert_selector.nodes.selector.outputs import CommandOutput
from mdp_expert_selector.validation.declarations import TWIST_STAMPED


class Handover:
    """Ramps the velocity after a switch. Stops and an operator's commands are never ramped."""

    def __init__(
        self, output: CommandOutput, config: SelectorConfig, now: Callable[[], float]
    ) -> None:
        self._output, self._experts, self._now = output, config.experts, now
        self._source = ""
        self._linear = Ramp(config.handover.linear_acceleration)
        self._angular = Ramp(config.handover.angular_acceleration)

    def announce(self, driver: str) -> None:
        self._output.announce(driver)

    def forward(self, command: bytes, source: str) -> None:
        if source != self._source:
            self._source = source
            for ramp in (self._linear, self._angular):
                ramp.switch(is_smooth=source in self._experts)
        start = velocities_start(command, self._output.type == TWIST_STAMPED)
        layout, now = VELOCITIES[command[1] & 1], self._now()
        wanted = layout.unpack_from(command, start)
        if math.hypot(*wanted) < CREEP:
            self._stopped()
        else:
            sent = (*self._linear.toward(wanted[:3], now), *self._angular.toward(wanted[3:], now))
            if sent != wanted:
                command = command[:start] + layout.pack(*sent) + command[start + layout.size :]
        self._output.forward(command, source)

    def stop(self) -> None:
        self._output.stop()
        self._source = ""
        self._stopped()

    def _stopped(self) -> None:
        self._linear.stopped()
        self._angular.stopped()
