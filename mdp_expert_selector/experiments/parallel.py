"""Independent jobs on all cores, or on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import joblib

from mdp_expert_selector import __version__
from mdp_expert_selector.errors import InputError, require

Value = TypeVar("Value")
JOBS_PER_WORKER, ROUNDS = 8, 20  # a round has enough jobs to keep all busy, and shows progress
PATIENCE = 10  # seconds for a scheduler to answer, and then for its first worker


def in_parallel(function: Callable[..., Value], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Value]:
    """Yield `function(*job)` for each job, in order.

    They run in rounds, because Humble's joblib cannot yield results as they finish.
    """
    calls = [joblib.delayed(function)(*job) for job in jobs]
    size = max(JOBS_PER_WORKER * joblib.effective_n_jobs(-1), len(calls) // ROUNDS)
    with joblib.Parallel(n_jobs=-1) as parallel:
        for first in range(0, len(calls), size):
            yield from parallel(calls[first : first + size])


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this, `in_parallel` uses the workers of a Dask scheduler."""
    require("distributed", "cluster")
    import distributed

    def release() -> str:
        """Being local, it is sent whole, and so runs where our package is missing."""
        try:
            return str(__import__("mdp_expert_selector").__version__)
        except ImportError:
            return "none"

    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, timeout=PATIENCE))
        except (OSError, ValueError) as error:
            raise InputError(
                f"--cluster: no Dask scheduler answers at {address} ({error})"
            ) from None
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except distributed.TimeoutError:
            raise InputError(f"--cluster: the scheduler at {address} has no workers") from None
        for worker, found in client.run(release, on_error="ignore").items():
            if found != __version__:
                raise InputError(
                    f"--cluster: install mdp_expert_selector {__version__} on the worker {worker}, "
                    f"which has {found}"
                )
        try:
            with joblib.parallel_backend("dask"):
                yield
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise InputError(f"--cluster: the work was lost ({error})") from None
