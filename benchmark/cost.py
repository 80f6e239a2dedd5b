"""What a strategy costs per step, against river's UCB, and whether that grows with the run."""

import json
import random
import time
from collections.abc import Callable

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


if __name__ == "__main__":
    selector, done = Selector(MEANS), 0
    rows = [["Steps so far", "Ours (µs)", "river UCB (µs)", "Ratio", "State", "Process"]]
    for steps in (10**5, 10**6, 10**7):
        microseconds(selector.choose, selector.update, steps - done)
        ours = min(microseconds(selector.choose, selector.update, 20_000) for _ in range(5))
        river, done = min(of_river(20_000) for _ in range(5)), steps + 100_000
        state, memory = len(json.dumps(selector.state())), psutil.Process().memory_info().rss
        figures = (f"{figure:.2f}" for figure in (ours, river, ours / river))
        rows.append([f"{steps:,}", *figures, f"{state / 1000:.1f} kB", f"{memory / 2**20:.0f} MB"])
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
