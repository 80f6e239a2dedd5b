"""Which locks are engaged, kept on disk because a stop that was sent once is not sent again."""

from __future__ import annotations

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from mdp_expert_selector.control.problems import Problem
from mdp_expert_selector.files.replacing import sync_folder

LONGEST_WAIT = 0.005  # seconds by which a slow disk may delay a stop


class LockMemory:
    """A folder with an empty file for each engaged lock."""

    def __init__(self, folder: Path, locks: Collection[str]) -> None:
        self._folder, self._failure = folder, ""
        self._writer = ThreadPoolExecutor(1, "locks")
        if locks:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
        self._is_usable = os.access(folder, os.R_OK | os.W_OK | os.X_OK)
        self.engaged = {name for name in locks if not self._is_usable or (folder / name).exists()}
        """The engaged locks. If the folder is unusable, all locks start as engaged."""

    def note(self, lock: str, is_engaged: bool) -> None:
        """Call it before the stop goes out, so that whoever sees the stop can count on the file."""
        if is_engaged != (lock in self.engaged):
            self.engaged ^= {lock}
            if self._is_usable:
                wait([self._writer.submit(self._write, lock, is_engaged)], LONGEST_WAIT)
                self._writer.submit(sync_folder, self._folder)

    def problems(self) -> list[Problem]:
        return [Problem(self._failure, is_error=True)] if self._failure else []

    def _write(self, lock: str, is_engaged: bool) -> None:
        try:
            if is_engaged:
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / lock).touch()
            else:
                (self._folder / lock).unlink(missing_ok=True)
            self._failure = ""
        except OSError as error:
            self._failure = f"cannot remember lock {lock} in {self._folder}: {error.strerror}"
