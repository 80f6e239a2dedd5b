"""The pendulum without ROS: the selector against every fixed expert, and an oracle."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import print_table

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "pendulum"))
from laws import make_laws
from task import EPISODES_EACH, HiddenConditions

SEEDS = range(10)


def make_selector(who: str, experts: list[str], seed: int) -> Selector:
    if who in experts:
        return Selector([who], episodic=True)
    order = np.random.default_rng(seed).permutation(experts).tolist()
    limits = {"reward_min": -16.3 * 200, "reward_max": 0} if who == "ucb" else {}
    return Selector(order, who, seed, episodic=True, **limits)


def swing(who: str, seed: int) -> list[float]:
    environment, laws, earned = HiddenConditions(), make_laws(), defaultdict(list)
    selector = make_selector(who, list(laws), seed)
    for episode in range(2 * EPISODES_EACH):
        observation, _ = environment.reset(seed=None if episode else seed)
        law, total, over = laws[selector.choose()], 0.0, False
        while not over:
            torque = np.float32([law(observation.tolist())])
            observation, reward, _, over, _ = environment.step(torque)
            total += reward
        selector.update(total)
        earned[environment.condition].append(total / 200)
    return [float(np.mean(rewards)) for rewards in earned.values()]


def main() -> None:
    experts = list(make_laws())
    names = ["adaptive_ucb", "ucb", *experts]
    runs = np.array(list(in_parallel(swing, [(who, seed) for who in names for seed in SEEDS])))
    means = dict(zip(names, runs.reshape(len(names), len(SEEDS), -1).mean(axis=1), strict=True))
    fixed = np.array([means[name] for name in experts])
    means.update({"a random expert": fixed.mean(axis=0), "the oracle": fixed.max(axis=0)})
    floor, ceiling = fixed.mean(), fixed.max(axis=0).mean()
    rows = [["Driver", "Dead gyro", "High gravity", "All", "Way from random to oracle"]]
    for name, row in means.items():
        way = (row.mean() - floor) / (ceiling - floor)
        rows.append(
            [name, *(f"{value:.2f}" for value in (*row, row.mean())), f"{round(way * 100)}%"]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
