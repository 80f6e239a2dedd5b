"""Keeping what a selector learned across reboots, without ever making it wait for the disk."""

from __future__ import annotations

import fcntl
import os
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mdp_expert_selector.files.replacing import replacing
from mdp_expert_selector.record.background import Background
from mdp_expert_selector.record.checkpoint import Checkpoint, read_file, write_checkpoint
from mdp_expert_selector.record.resuming import resume
from mdp_expert_selector.selection import Selector

LAST_WAIT = 3.0  # seconds for a write that is under way at shutdown
OVERDUE, LEAST_OVERDUE = 3, 2.0  # periods, and seconds, for which a write may be under way


class Opened(NamedTuple):
    header: Checkpoint
    """The checkpoint to write from now on, without the selector's state."""
    has_resumed: bool
    notes: list[str]
    """Sentences for the user on what was kept from the file."""


class CheckpointFile:
    """Nothing here raises: what is wrong is told by `problems`, until a write succeeds."""

    def __init__(self, path: Path, period: float = 0.0) -> None:
        self.path, self._patience = path, max((OVERDUE - 1) * period, LEAST_OVERDUE)
        self._load_problem = self._save_problem = ""
        self._may_write = False
        self._writing: Background[str] | None = None
        self._began_writing = 0.0
        self._claim: int | None = None

    def problems(self) -> list[str]:
        self._collect()
        if self._writing and time.monotonic() > self._began_writing + self._patience:
            self._note_outcome("it has not been written for several periods, as the disk is stuck")
        return [text for text in (self._load_problem, self._save_problem) if text]

    def open(self, selector: Selector, header: Checkpoint, only_looks: bool = False) -> Opened:
        """Restore the selector from the file, if there is one. `header` is that of a new file."""
        try:
            try:
                if not only_looks:
                    self._take_claim()
            except BlockingIOError:
                raise
            except OSError as error:  # a read-only disk can still be read
                self._note_outcome(_why(error))
            opened = Opened(header, False, [f"There is no checkpoint {self.path} yet."])
            if self.path.exists():
                opened = self._restore_or_set_aside(selector, header, only_looks)
        except OSError as error:
            self._load_problem = (
                f"checkpoint {self.path} is neither read nor written: {_why(error)}"
            )
            return Opened(header, False, [])
        self._may_write = not only_looks
        return opened

    def save(self, selector: Selector, header: Checkpoint) -> None:
        """Start writing in the background, unless the last write is still under way."""
        self._collect()
        if self._may_write and self._writing is None:
            try:
                self._take_claim()
                self._writing = Background(partial(self._write, selector.copy(), header))
                self._began_writing = time.monotonic()
            except OSError as error:
                self._note_outcome(_why(error))

    def close(self, last: tuple[Selector, Checkpoint] | None) -> str:
        """Save for the last time, if there is anything to. Returns what went wrong."""
        if self._writing:
            self._writing.wait(LAST_WAIT)
            self._collect()
        if self._writing:
            self._note_outcome("the disk does not answer")
        elif self._may_write and last:
            try:
                self._take_claim()
                self._note_outcome(self._write(*last))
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

    def _restore_or_set_aside(
        self, selector: Selector, header: Checkpoint, only_looks: bool
    ) -> Opened:
        try:
            stored = read_file(self.path)
            why_not, notes, others = resume(selector, header.meaning, stored)
        except ValueError as error:
            self._load_problem = f"checkpoint {self.path} would be set aside: {error}"
            if not only_looks:
                self._load_problem = f"checkpoint set aside as {self._set_aside(error)}: {error}"
            return Opened(header, False, [])
        history = stored.history or header.history
        header = replace(header, history=history, initial=stored.initial, others=others)
        if why_not:
            kept = f"What checkpoint {self.path} holds is kept in it, but not used: {why_not}."
            return Opened(header, False, [kept])
        opening = f"It resumes from checkpoint {self.path}" + (
            "" if notes else ", and keeps all of it"
        )
        return Opened(header, True, [f"{opening}.", *notes])

    def _set_aside(self, error: ValueError) -> Path:
        suffix = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        try:
            return self.path.rename(f"{self.path}.set-aside-{suffix}")
        except OSError as failure:
            raise OSError(f"{error}, and cannot be set aside ({_why(failure)})") from None

    def _write(self, selector: Selector, header: Checkpoint) -> str:
        """Returns why it failed, if it did."""
        text = write_checkpoint(replace(header, state=selector.state(), written=time.time()))
        try:
            with replacing(self.path) as file:
                file.write(text)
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
