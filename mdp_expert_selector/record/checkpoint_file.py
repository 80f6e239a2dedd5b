"""Keeping what a selector learned across reboots, without ever making it wait for the disk."""

from __future__ import annotations

import fcntl
import os
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from mdp_expert_selector.files import replacing
from mdp_expert_selector.record.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from mdp_expert_selector.selection import Selector

MAX_BYTES = 64 * 2**20


class CheckpointFile:
    """Nothing here raises: what is wrong is told by `problems`, until a write succeeds.

    Args:
        path: The file.
        reward: What the reward means. What was learned from another reward is not used.
    """

    def __init__(self, path: Path, reward: Mapping[str, Any]) -> None:
        self.path = path
        self._reward = dict(reward)
        self._load_problem = self._save_problem = ""
        self._may_write = False
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._writing: Future[None] | None = None
        self._claim: int | None = None

    def problems(self) -> list[str]:
        return [text for text in (self._load_problem, self._save_problem) if text]

    def load(self, selector: Selector) -> bool:
        """Restore the selector from the file. Says whether there was one to use."""
        try:
            try:
                self._take_claim()
            except BlockingIOError:
                raise
            except OSError as error:  # a read-only disk can still be read
                self._cannot_write(error)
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
        if self._may_write and (self._writing is None or self._writing.done()):
            self._writing = self._writer.submit(self._write, selector.state())

    def close(self, selector: Selector, timeout: float) -> str:
        """Save for the last time, wait for it, and return what went wrong, if anything."""
        if self._may_write:
            wait([self._writer.submit(self._write, selector.state())], timeout)
        self._writer.shutdown(wait=False)
        if self._claim is not None:
            os.close(self._claim)
        return self._save_problem

    def _take_claim(self) -> None:
        """Only one selector at a time may have the file."""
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
        with self.path.open("rb") as file:
            content = file.read(MAX_BYTES)
        try:
            checkpoint = read_checkpoint(content)
            for name, value in self._reward.items():
                if (was := checkpoint.reward.get(name)) != value:
                    raise ValueError(f"it is of another reward: {name} was {was!r}")
            selector.restore(checkpoint.state)
        except ValueError as error:
            suffix = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
            try:
                aside = self.path.rename(f"{self.path}.set-aside-{suffix}")
            except OSError as failure:
                raise OSError(f"{error}, and cannot be set aside ({_why(failure)})") from None
            self._load_problem = f"checkpoint set aside as {aside}: {error}"
            return False
        selector.interrupt()  # the robot has not been driven since
        return True

    def _write(self, state: dict[str, Any]) -> None:
        try:
            if self._claim is None:
                self._take_claim()
            with replacing(self.path) as file:
                file.write(write_checkpoint(Checkpoint(self._reward, state)))
        except OSError as error:
            self._cannot_write(error)
        else:
            self._load_problem = self._save_problem = ""

    def _cannot_write(self, error: OSError) -> None:
        self._save_problem = f"cannot write checkpoint {self.path}: {_why(error)}"


def _why(error: OSError) -> str:
    if isinstance(error, BlockingIOError):
        return "another selector uses it"
    return error.strerror or str(error)
