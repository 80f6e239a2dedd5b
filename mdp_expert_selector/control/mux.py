"""The one place where a free-running selector's commands and stops go out."""

from __future__ import annotations

import math
from enum import Enum

from mdp_expert_selector.control.output import Output
from mdp_expert_selector.control.states import Machine

STOP_REPEATS = 3  # one may be lost; more would keep a multiplexer downstream from timing us out


class MuxState(Enum):
    STOPPED = "stopped"
    HANDING_OVER = "handing over"
    """The last driver's command is still in force, and the chosen expert has yet to speak."""
    DRIVING = "driving"


class MuxTrigger(Enum):
    COMMAND = "the chosen expert speaks"
    SWITCH = "another is chosen"
    HALT = "halt"


TRANSITIONS = {
    (MuxState.STOPPED, MuxTrigger.COMMAND): MuxState.DRIVING,
    (MuxState.DRIVING, MuxTrigger.SWITCH): MuxState.HANDING_OVER,
    (MuxState.DRIVING, MuxTrigger.HALT): MuxState.STOPPED,
    (MuxState.HANDING_OVER, MuxTrigger.COMMAND): MuxState.DRIVING,
    (MuxState.HANDING_OVER, MuxTrigger.HALT): MuxState.STOPPED,
}


class Mux:
    """Forwards the chosen expert alone. The only way into STOPPED sends a stop."""

    def __init__(self, output: Output) -> None:
        self.chosen = ""
        self.driver = ""
        """The expert, or the forwarding lock, whose command is in force."""
        self.expires = math.inf
        """When that command will be too old."""
        self._output = output
        self._machine = Machine(MuxState.STOPPED, TRANSITIONS)
        self._stops_left = 0

    @property
    def state(self) -> MuxState:
        return self._machine.state

    @property
    def is_stopping(self) -> bool:
        return self._stops_left > 0

    def choose(self, expert: str) -> None:
        if expert != self.chosen:
            self.chosen = expert
            self._machine.fire(MuxTrigger.SWITCH)

    def offer(self, expert: str, command: bytes | None, expires: float) -> bool:
        """Forward a command if it is the chosen expert's. Returns True if it began to drive.

        The command is None where there is nothing to forward, and the name alone is the output.
        """
        if expert != self.chosen:
            return False
        if command is not None:
            self._output.forward(command, expert)
        self.expires = expires
        if self._machine.state is MuxState.DRIVING:
            return False
        self._machine.fire(MuxTrigger.COMMAND)
        self._stops_left = 0
        if expert != self.driver:
            self.driver = expert
            self._output.announce(expert)
        return True

    def halt(self) -> None:
        """Stop the robot, if it is moving. Nobody drives until one is chosen again."""
        self.chosen = ""
        if self._machine.fire(MuxTrigger.HALT):
            self._output.stop()
            self.driver, self.expires, self._stops_left = "", math.inf, STOP_REPEATS - 1
            self._output.announce("")

    def tick(self) -> None:
        if self._stops_left:
            self._stops_left -= 1
            self._output.stop()
