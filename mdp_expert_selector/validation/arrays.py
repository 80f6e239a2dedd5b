"""Checks of arrays that the mathematics relies on. Messages count rows from 1, as people do."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdp_expert_selector.errors import InputError

Array = NDArray[Any]
TOLERANCE = 1e-6


def finite(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """The values as floats, broadcast to a shape if one is given."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, in rows of equal length") from None
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(np.atleast_1d(array)))[0])
        raise InputError(f"{name}: {_place('entry', index)} is NaN or infinite")
    try:
        return array if shape is None else np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(f"{name} has shape {array.shape}, where {shape} is needed") from None


def distributions(name: str, values: ArrayLike, dimensions: int | None = None) -> Array:
    """An array whose last axis holds probability distributions."""
    array = finite(name, values)
    if array.size == 0 or array.ndim != (dimensions or max(array.ndim, 1)):
        raise InputError(f"{name} needs {dimensions or 1} axes, but has shape {array.shape}")
    if array.min() < 0:
        raise InputError(f"{name}: {_place('entry', tuple(np.argwhere(array < 0)[0]))} is negative")
    sums = np.atleast_1d(array.sum(axis=-1))
    for index in map(tuple, np.argwhere(abs(sums - 1) > TOLERANCE)):
        raise InputError(f"{name}: {_place('row', index)} sums to {sums[index]:.8g}, not 1")
    return array


def markov_chain(transitions: ArrayLike) -> Array:
    chain = distributions("transitions", transitions, 2)
    if chain.shape[0] != chain.shape[1]:
        raise InputError("transitions has {} rows of {}, but must be square".format(*chain.shape))
    return chain


def check_discount(discount: float) -> None:
    if not 0 < discount < 1:
        raise InputError(f"discount must lie strictly between 0 and 1, not {discount}")


def _place(what: str, index: tuple[int, ...]) -> str:
    if what == "entry" and len(index) == 2:
        return f"row {index[0] + 1}, column {index[1] + 1}"
    return f"{what} {', '.join(str(i + 1) for i in index)}"
