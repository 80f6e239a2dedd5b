"""What a strategy costs per step, against river's UCB, and whether that grows with the run."""

import gc
import json
import random
import time
from array import array
from collections.abc import Callable

import numpy as np
import psutil
from common import print_table
from river import bandit

from mdp_expert_selector import Selector

MEANS = {"a": 0.8, "b": 0.6, "c": 0.4, "d": 0.2}
DRAW = random.Random(0).random


def microseconds(choose: Callable, update: Callable, steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        update(float(DRAW() < MEANS[choose()]))
    return (time.perf_counter() - start) / steps * 1e6


def of_river(steps: int) -> float:
    policy, arms = bandit.UCB(delta=1, seed=0), list(MEANS)
    start = time.perf_counter()
    for _ in range(steps):
        arm = policy.pull(arms)
        policy.update(arm, float(DRAW() < MEANS[arm]))
    return (time.perf_counter() - start) / steps * 1e6


def route(side: int, stay: int, steps: int) -> list[tuple[int, int]]:
    """Cells of a square, each drawn at random and kept for `stay` steps."""
    draw = random.Random(1).randrange
    cells = [(draw(side), draw(side)) for _ in range(steps // stay)]
    return [cell for cell in cells for _ in range(stay)]


def by_cell(selector: Selector, cells: list[tuple[int, int]]) -> float:
    start = time.perf_counter()
    for cell in cells:
        selector.update(float(DRAW() < MEANS[selector.choose(situation=cell)]))
    return (time.perf_counter() - start) / len(cells) * 1e6


def longest_calls(side: int) -> tuple[float, float, int]:
    """In ms, once the cells are known: the longest call, and while they were being met."""
    cells, runs = route(side, 4, 300_000), []
    for _ in range(3):  # The runs are alike, so each call's least time is free of interruptions.
        selector, draw, times = Selector(MEANS), random.Random(0).random, array("d")
        gc.collect()
        for step, cell in enumerate(cells):
            start = time.perf_counter()
            expert = selector.choose(situation=cell)
            chosen = time.perf_counter()
            has_fallen = step > 250_000 and expert == "a"
            selector.update(float(draw() < MEANS[expert] and not has_fallen))
            times.append(max(chosen - start, time.perf_counter() - chosen))
        runs.append(times)
    least = 1000 * np.min(runs, axis=0)
    return least[200_000:].max(), least.max(), int((least > 2).sum())


if __name__ == "__main__":
    selector, done = Selector(MEANS), 0
    rows = [["Steps so far", "Ours (µs)", "river UCB (µs)", "Ratio", "State", "Process"]]
    for steps in (10**5, 10**7):
        microseconds(selector.choose, selector.update, steps - done)
        ours = min(microseconds(selector.choose, selector.update, 20_000) for _ in range(5))
        river, done = min(of_river(20_000) for _ in range(5)), steps + 100_000
        state, memory = len(json.dumps(selector.state())), psutil.Process().memory_info().rss
        figures = (f"{figure:.2f}" for figure in (ours, river, ours / river))
        rows.append([f"{steps:,}", *figures, f"{state / 1000:.1f} kB", f"{memory / 2**20:.0f} MB"])
    print_table(rows)

    rows = [["Steps in each of 1,024 cells", "Ours (µs)", "river UCB (µs)", "Ratio"]]
    for stay in (100, 10, 1):
        selector, cells = Selector(MEANS), route(32, stay, 200_000)
        by_cell(selector, cells)
        ours = min(by_cell(selector, cells[n : n + 20_000]) for n in range(0, 100_000, 20_000))
        river = min(of_river(20_000) for _ in range(5))
        rows.append([stay, *(f"{figure:.2f}" for figure in (ours, river, ours / river))])
    print_table(rows)

    rows = [["Cells", "Longest call, once known (ms)", "While new (ms)", "Calls over 2 ms"]]
    for side in (100, 200):
        known, new, slow = longest_calls(side)
        rows.append([f"{side * side:,}", f"{known:.2f}", f"{new:.2f}", slow])
    print_table(rows)

    selector, times = Selector(MEANS, "gittins", episodic=True), []
    for _ in range(2000):
        times.append(microseconds(selector.choose, selector.update, 50))
    start = time.perf_counter()
    selector.configure(discount=0.999)
    print(
        f"A decision of `gittins` takes {sum(times[:20]) / 20:.0f} µs at first and "
        f"{sum(times[-20:]) / 20:.0f} µs after 100,000 decisions. A new `gittins.discount` takes "
        f"{(time.perf_counter() - start) * 1000:.0f} ms, once."
    )
