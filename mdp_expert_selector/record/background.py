"""Slow work on the selector's state, in a forked copy of the process.

With thousands of situations, writing the state out takes seconds. A thread would hold Python's lock
for all that time, and see the state change under it. A fork stops the process for milliseconds.
"""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

NICENESS = 10
ORPHAN_CHECK = 0.005  # seconds of its work
LONGEST = 600  # seconds; a copy that hangs, as on a dead disk, must not stop all later ones


class Background:
    """Raises OSError if it cannot start. The work must not touch ROS, which is not copied whole."""

    def __init__(self, work: Callable[[], bytes]) -> None:
        self.result: bytes | None = None
        """What the work returned, once it is done. It stays None if the copy was killed."""
        (reading, writing), parent = os.pipe(), os.getpid()
        try:
            self._process = os.fork()
            if not self._process:
                _work_and_exit(work, writing, parent)
        except OSError:
            os.close(reading)
            raise
        finally:
            os.close(writing)
        self._collector = threading.Thread(target=self._collect, args=[reading], daemon=True)
        self._collector.start()

    @property
    def is_done(self) -> bool:
        return not self._collector.is_alive()

    def wait(self, seconds: float | None = None) -> None:
        self._collector.join(seconds)

    def cancel(self) -> None:
        if not self.is_done:
            with suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGKILL)
        self.wait()

    def _collect(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb") as file:
            output = file.read()
        if os.waitpid(self._process, 0)[1] == 0:
            self.result = output


def _work_and_exit(work: Callable[[], bytes], pipe: int, parent: int) -> NoReturn:
    try:
        gc.disable()  # A destructor might call into DDS.
        # If the selector is killed, its sockets and file locks must not live on in the copy.
        pipe = os.dup2(pipe, 0)
        os.closerange(1, os.sysconf("SC_OPEN_MAX"))
        os.nice(NICENESS)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(LONGEST)
        # Nor may the copy go on, and overwrite what the next selector has written.
        signal.signal(signal.SIGVTALRM, lambda *_: os.getppid() == parent or os._exit(1))
        signal.setitimer(signal.ITIMER_VIRTUAL, ORPHAN_CHECK, ORPHAN_CHECK)
        with os.fdopen(pipe, "wb") as file:
            file.write(work())
        os._exit(0)
    finally:
        os._exit(1)
