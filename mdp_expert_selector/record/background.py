"""Slow work beside the loop that forwards commands, such as writing a file."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    """Runs work in a daemon thread. Let it use a `Selector.copy`, which no other thread changes."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.result: T | None = None
        """What the work returned, once it is done. It stays None if the work failed."""
        self._thread = threading.Thread(target=self._do, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> T | None:
        self._thread.join(seconds)
        return self.result

    def _do(self, work: Callable[[], T]) -> None:
        self.result = work()
