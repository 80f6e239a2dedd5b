"""Keeping what a selector learned across reboots, without ever making it wait for the disk."""

from __future__ import annotations

import fcntl
import os
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path

from mdp_expert_selector.files import replacing
from mdp_expert_selector.record.background import Background
from mdp_expert_selector.record.checkpoint import (
    Checkpoint,
    Meaning,
    read_checkpoint,
    write_checkpoint,
)
from mdp_expert_selector.record.migrations import MAX_STATE_BYTES
from mdp_expert_selector.selection import Selector

LAST_WAIT = 3.0  # seconds for a write that is under way at shutdown


def read_file(path: Path) -> Checkpoint:
    """Raises OSError, or ValueError if it is no checkpoint."""
    with path.open("rb") as file:
        return read_checkpoint(file.read(min(path.stat().st_size, MAX_STATE_BYTES)))


def check_fit(checkpoint: Checkpoint, meaning: Meaning) -> None:
    """Raises ValueError if it was learned from something else. What was learned blind fits all."""
    earlier = Meaning(checkpoint.meaning.reward, checkpoint.meaning.situation or meaning.situation)
    if difference := meaning.difference_from(earlier):
        raise ValueError(difference)


class CheckpointFile:
    """Nothing here raises: what is wrong is told by `problems`, until a write succeeds."""

    def __init__(self, path: Path, meaning: Meaning, robot: str = "", history: str = "") -> None:
        self.path = path
        self._meaning, self._robot, self._history = meaning, robot, history or uuid.uuid4().hex[:12]
        self._load_problem = self._save_problem = ""
        self._may_write = False
        self._writing: Background[str] | None = None
        self._claim: int | None = None

    def problems(self) -> list[str]:
        self._collect()
        return [text for text in (self._load_problem, self._save_problem) if text]

    def load(self, selector: Selector) -> bool:
        """Restore the selector from the file. Says whether there was one to use."""
        try:
            try:
                self._take_claim()
            except BlockingIOError:
                raise
            except OSError as error:  # a read-only disk can still be read
                self._note_outcome(_why(error))
            restored = self.path.exists() and self._restore_or_set_aside(selector)
        except OSError as error:
            self._load_problem = (
                f"checkpoint {self.path} is neither read nor written: {_why(error)}"
            )
            return False
        self._may_write = True
        return restored

    def save(self, selector: Selector) -> None:
        """Start writing in the background, unless the last write is still under way."""
        self._collect()
        if self._may_write and self._writing is None:
            try:
                self._take_claim()
                self._writing = Background(partial(self._write, selector.copy()))
            except OSError as error:
                self._note_outcome(_why(error))

    def close(self, selector: Selector) -> str:
        """Save for the last time, and return what went wrong, if anything."""
        if self._writing:
            self._writing.wait(LAST_WAIT)
            self._collect()
        if self._writing:
            self._note_outcome("the disk does not answer")
        elif self._may_write:
            try:
                self._take_claim()
                self._note_outcome(self._write(selector))
            except OSError as error:
                self._note_outcome(_why(error))
        if self._claim is not None:
            os.close(self._claim)
        return self._save_problem

    def _take_claim(self) -> None:
        """Only one selector at a time may have the file."""
        if self._claim is not None:
            return
        with suppress(FileExistsError):
            self.path.parent.mkdir(parents=True)
        claim = os.open(f"{self.path}.lock", os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(claim)
            raise
        self._claim = claim

    def _restore_or_set_aside(self, selector: Selector) -> bool:
        try:
            check_fit(checkpoint := read_file(self.path), self._meaning)
            selector.restore(checkpoint.state)
        except ValueError as error:
            suffix = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
            try:
                aside = self.path.rename(f"{self.path}.set-aside-{suffix}")
            except OSError as failure:
                raise OSError(f"{error}, and cannot be set aside ({_why(failure)})") from None
            self._load_problem = f"checkpoint set aside as {aside}: {error}"
            return False
        self._history = checkpoint.history or self._history
        selector.interrupt()  # the robot has not been driven since
        return True

    def _write(self, selector: Selector) -> str:
        """Returns why it failed, if it did."""
        checkpoint = Checkpoint(
            self._meaning, selector.state(), self._robot, self._history, time.time()
        )
        try:
            with replacing(self.path) as file:
                file.write(write_checkpoint(checkpoint))
        except OSError as error:
            return _why(error)
        return ""

    def _collect(self) -> None:
        if self._writing and self._writing.is_done:
            failure, self._writing = self._writing.result, None
            self._note_outcome("its writer failed" if failure is None else failure)

    def _note_outcome(self, failure: str) -> None:
        if failure:
            self._save_problem = f"cannot write checkpoint {self.path}: {failure}"
        else:
            self._load_problem = self._save_problem = ""


def _why(error: OSError) -> str:
    if isinstance(error, BlockingIOError):
        return "another selector uses it"
    return error.strerror or str(error)
