"""Gittins indices of dense chains, against markovianbandit-pkg."""

import time
from collections.abc import Callable
from functools import partial

import markovianbandit
import numpy as np
from common import print_table

from mdp_expert_selector.gittins import gittins_indices


def theirs(transitions: np.ndarray, rewards: np.ndarray, discount: float) -> np.ndarray:
    return markovianbandit.rested_bandit_from_P1_R1(transitions, rewards).gittins_indices(discount)


def best_of_three(compute: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """Only the first run pays for numba's compiling."""
    seconds = []
    for _ in range(3):
        start, result = time.perf_counter(), compute()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


if __name__ == "__main__":
    rows = [["States", "markovianbandit-pkg (s)", "Ours (s)", "Times faster", "Largest difference"]]
    for size in (1000, 2000):
        random = np.random.default_rng(size)
        problem = (random.dirichlet(np.ones(size), size), random.random(size), 0.9)
        (slow, expected), (quick, found) = (
            best_of_three(partial(method, *problem)) for method in (theirs, gittins_indices)
        )
        figures = f"{slow:.3f} {quick:.3f} {slow / quick:.1f} {abs(found - expected).max():.0e}"
        rows.append([f"{size:,}", *figures.split()])
    print_table(rows)
