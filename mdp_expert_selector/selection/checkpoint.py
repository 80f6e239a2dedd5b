"""Keeping what a selector learned across reboots, without ever making it wait for the disk."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from mdp_expert_selector.selection.selector import Selector

FORMAT = "mdp_expert_selector.checkpoint"
VERSION = 1
MAX_BYTES = 64 * 2**20


class Checkpoint:
    """One JSON file. Nothing here raises: what goes wrong is told in `problems`.

    Args:
        path: The file.
        reward: What the reward means. What was learned from another reward is not used.
    """

    def __init__(self, path: Path, reward: Mapping[str, Any]) -> None:
        self.path = path
        self.problems: dict[str, str] = {}
        self._reward = dict(reward)
        self._usable = False
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._writing: Future[None] | None = None
        self._claim: int | None = None

    def load(self, selector: Selector) -> bool:
        """Claim the file, and restore the selector from it. Says whether there was one to use."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._claim = os.open(f"{self.path}.lock", os.O_CREAT | os.O_RDWR, 0o666)
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            restored = self.path.exists() and self._restore_or_set_aside(selector)
        except OSError as error:
            why = "another selector uses it" if isinstance(error, BlockingIOError) else error
            self.problems["load"] = f"checkpoint {self.path} is neither read nor written: {why}"
            return False
        self._usable = True
        return restored

    def save(self, selector: Selector) -> None:
        """Start writing in the background, unless the last write is still under way."""
        if self._usable and (self._writing is None or self._writing.done()):
            self._writing = self._writer.submit(self._write, selector.state())

    def close(self, selector: Selector, timeout: float) -> str | None:
        """Save for the last time, wait for it, and return what went wrong, if anything."""
        if self._usable:
            wait([self._writer.submit(self._write, selector.state())], timeout)
        self._writer.shutdown(wait=False)
        if self._claim is not None:
            os.close(self._claim)
        return self.problems.get("save")

    def _restore_or_set_aside(self, selector: Selector) -> bool:
        with self.path.open("rb") as file:
            content = file.read(MAX_BYTES)
        try:
            selector.restore(self._state_in(content))
        except ValueError as error:
            suffix = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
            aside = self.path.rename(f"{self.path}.set-aside-{suffix}")
            self.problems["load"] = f"checkpoint set aside as {aside}: {error}"
            return False
        selector.interrupt()  # the robot has not been driven since
        return True

    def _state_in(self, content: bytes) -> Any:
        try:
            file = json.loads(content)
            kind, reward, state = (
                (file["format"], file["version"]),
                dict(file["reward"]),
                file["state"],
            )
            intact = file["sha256"] == _digest(state)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ValueError("it is damaged") from None
        if kind != (FORMAT, VERSION):
            raise ValueError(f"it is {kind[0]} version {kind[1]}, which this release cannot read")
        if not intact:
            raise ValueError("it is damaged")
        for name, value in self._reward.items():
            if reward.get(name) != value:
                raise ValueError(f"it is of another reward: {name} was {reward.get(name)!r}")
        return state

    def _write(self, state: dict[str, Any]) -> None:
        file = {"format": FORMAT, "version": VERSION, "reward": self._reward}
        text = json.dumps({**file, "sha256": _digest(state), "state": state})
        draft = Path(f"{self.path}.draft")
        try:
            with draft.open("w", encoding="utf-8") as stream:
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.path)
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
            self.problems.pop("save", None)
        except OSError as error:
            self.problems["save"] = f"cannot write checkpoint {self.path}: {error.strerror}"


def _digest(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()
