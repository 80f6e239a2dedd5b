"""Independent jobs on all cores."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Value = TypeVar("Value")


def in_parallel(function: Callable[..., Value], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Value]:
    """Yield `function(*job)` for each job, in order, as it finishes.

    joblib does this from version 1.3 on, which is newer than Humble's.
    """
    # On Ctrl-C the workers just die, and only the parent speaks.
    pool = ProcessPoolExecutor(initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    try:
        yield from pool.map(function, *zip(*jobs, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
