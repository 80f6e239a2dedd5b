"""Long computations that can be done a slice at a time, so that no command waits for them.

Such a computation is a generator. It yields how many array elements it has just worked through,
and returns its result. Slices are measured in elements and not in seconds, so a replay cuts them
in the same places.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]
Work: TypeAlias = Generator[int, None, T]

SLICE = 60_000  # elements; about a millisecond
OVERHEAD = 1500  # what a few dozen NumPy calls cost on tiny arrays, in elements


def dot(values: Array, weights: Array) -> Any:
    """As `@`, but never on the several threads of BLAS, which would take the commands' cores."""
    return np.einsum("...i,i", values, weights)


def finish(work: Work[T]) -> T:
    """Do all of it now."""
    try:
        while True:
            next(work)
    except StopIteration as done:
        result: T = done.value
        return result


class Job(Generic[T]):
    def __init__(self, work: Work[T]) -> None:
        self.result: T | None = None
        self._work = work

    def advance(self) -> None:
        """Do one slice."""
        done = 0
        try:
            while self.result is None and done < SLICE:
                done += next(self._work) + OVERHEAD
        except StopIteration as end:
            self.result = end.value
