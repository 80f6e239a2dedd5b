"""What a selector starts from, and where it keeps what it learns.

    its own checkpoint   checkpoint.initial   learning     it drives by
    any                  none, or not new     on or off    its own
    any                  new                  on           its own, with the file's robots as peers
    any                  new                  off          the file alone, and writes nothing

The file is new unless the robot has experience of its own, and has taken in that same file before.
"""

from __future__ import annotations

import uuid
from dataclasses import replace
from pathlib import Path

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.errors import InputError, printable
from mdp_expert_selector.record.checkpoint import Checkpoint, read_file
from mdp_expert_selector.record.checkpoint_file import CheckpointFile
from mdp_expert_selector.record.joining import HistoryId, experience_in, take_in
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.resuming import resume
from mdp_expert_selector.selection import Selector


class CheckpointKeeper:
    """Restores the selector. Raises InputError if there is only an unusable initial file.

    Args:
        meaning: The config's `Meaning`, with the topic names resolved for this robot.
        only_looks: Touch no file, and only find out what a start would do.
    """

    def __init__(
        self,
        config: SelectorConfig,
        selector: Selector,
        meaning: Meaning,
        robot: str,
        only_looks: bool = False,
    ) -> None:
        self._selector, path, initial = selector, config.checkpoint.path, config.checkpoint.initial
        self.header = Checkpoint(meaning, {}, robot, uuid.uuid4().hex[:12], limits=config.limits)
        """This robot's own checkpoint, without the selector's state."""
        self._file: CheckpointFile | None = None
        self.notes: list[str] = []
        """Sentences for the user on what was kept from the checkpoints."""
        self.warnings: list[str] = []
        self.has_resumed = False
        self._shipped: tuple[HistoryId, Selector] | None = None
        """While only the initial file is used: its history, and the robot's own selector."""
        if path:
            self._file = CheckpointFile(Path(path).expanduser(), config.checkpoint.period)
            opened = self._file.open(selector, self.header, only_looks)
            self.header, self.has_resumed, self.notes = opened
        if initial:
            self._start_from(Path(initial).expanduser(), config.learning)

    @property
    def whose(self) -> HistoryId:
        """The robot and the history that the selector's experience comes from."""
        return (
            self._shipped[0] if self._shipped else HistoryId(self.header.robot, self.header.history)
        )

    @property
    def own(self) -> Selector:
        """The selector that holds this robot's own experience."""
        return self._shipped[1] if self._shipped else self._selector

    def leave_shipped(self) -> Selector | None:
        """Stop using only the initial file. Returns the selector to continue with, if any."""
        shipped, self._shipped = self._shipped, None
        return shipped[1] if shipped else None

    def configure(self, config: SelectorConfig, meaning: Meaning) -> None:
        self.header = replace(self.header, meaning=meaning, limits=config.limits)

    def save(self) -> None:
        if self._file and not self._shipped:
            self._file.save(self._selector, self.header)

    def close(self) -> str:
        """Save for the last time, and return what went wrong, if anything."""
        last = None if self._shipped else (self._selector, self.header)
        return self._file.close(last) if self._file else ""

    def problems(self) -> list[Problem]:
        errors = self._file.problems() if self._file else []
        return [*(Problem(text, is_error=True) for text in errors), *map(Problem, self.warnings)]

    def _start_from(self, path: Path, is_learning: bool) -> None:
        has_own = self.has_resumed and self._selector.has_driven
        try:
            shipped = read_file(path)
            if has_own and self.header.initial in (None, shipped.digest):
                self.notes.append(f"checkpoint.initial {path} is not new to it, and is not used.")
            else:
                self._take(path, shipped, is_learning, has_own)
            self.header = replace(self.header, initial=shipped.digest)
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            if not self.has_resumed:
                raise InputError(f"checkpoint.initial: cannot start from {path}: {why}") from None
            self.warnings.append(printable(f"checkpoint.initial {path} is not used: {why}"))

    def _take(self, path: Path, shipped: Checkpoint, is_learning: bool, has_own: bool) -> None:
        selector, header, alone = self._selector, self.header, self._selector.copy()
        why_not, notes, _ = resume(alone, header.meaning, shipped)
        if why_not:
            raise ValueError(why_not)
        found = experience_in({path.name: shipped}) if selector.can_share else {}
        own = selector.copy()
        if refusals := take_in(own, self.whose, found):
            if len(refusals) == len(found):
                raise ValueError(refusals[0])
            notes += refusals
        is_ahead = shipped.history == header.history and any(
            whose == self.whose and each.evidence["odometer"] > selector.evidence()["odometer"]
            for whose, each in found.items()
        )
        if is_ahead or (not has_own and (shipped.robot == header.robot or not selector.can_share)):
            # Adopt the file's history. This is not done for another robot's experience, which stays
            # a peer's: otherwise every robot that starts from the file would share it as its own.
            own, self.header = (
                alone.copy(),
                replace(header, history=shipped.history or header.history),
            )
        if is_learning:
            how = "It adds" if has_own else "It starts from"
            self.notes += [f"{how} checkpoint.initial {path}.", *notes]
        else:
            self._shipped, self.has_resumed = (
                (HistoryId(shipped.robot, shipped.history), own),
                False,
            )
            alone.oversight.forget(None)  # The file's spells say nothing of this robot's driving.
            self.notes = [f"Learning is off, so it drives by checkpoint.initial {path}.", *notes]
        selector.become(own if is_learning else alone)
