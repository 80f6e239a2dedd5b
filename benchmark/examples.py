"""The two examples without ROS: the selector against every fixed expert, and an oracle."""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from common import print_table

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.parallel import in_parallel

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
sys.path += [str(EXAMPLES / "mobile_robot"), str(EXAMPLES / "pendulum")]
with redirect_stdout(sys.stderr):  # ir-sim speaks on import
    from controllers import make_controllers
    from laws import make_laws
    from robot import Robot
    from task import EPISODES_EACH, HiddenConditions

SEEDS = range(10)


def make_selector(who: str, experts: list[str], seed: int, episodic: bool) -> Selector:
    if who in experts:
        return Selector([who], episodic=episodic)
    order = np.random.default_rng(seed).permutation(experts).tolist()
    low, high = (-16.3 * 200, 0) if episodic else (-2, 1)
    limits = {"reward_min": low, "reward_max": high} if who == "ucb" else {}
    return Selector(order, who, seed, episodic, **limits)


def patrol(who: str, seed: int) -> list[float]:
    """Reward per step under each condition."""
    robot, controllers, earned = Robot(seed), make_controllers(), defaultdict(list)
    selector = make_selector(who, list(controllers), seed, episodic=False)
    while condition := robot.condition:
        senses = robot.sense()
        suggestions = {name: controllers[name](senses) for name in selector.experts}
        earned[condition].append(reward := robot.step(*suggestions[selector.choose()]))
        selector.update(selector.clip(reward))
    return [float(np.mean(rewards)) for rewards in earned.values()]


def swing(who: str, seed: int) -> list[float]:
    environment, laws, earned = HiddenConditions(), make_laws(), defaultdict(list)
    selector = make_selector(who, list(laws), seed, episodic=True)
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


def measure(task: Callable[[str, int], list[float]], experts: list[str], conditions: str) -> None:
    names = ["adaptive_ucb", "ucb", *experts]
    runs = np.array(list(in_parallel(task, [(who, seed) for who in names for seed in SEEDS])))
    means = dict(zip(names, runs.reshape(len(names), len(SEEDS), -1).mean(axis=1), strict=True))
    fixed = np.array([means[name] for name in experts])
    means.update({"a random expert": fixed.mean(axis=0), "the oracle": fixed.max(axis=0)})
    floor, ceiling = fixed.mean(), fixed.max(axis=0).mean()
    rows = [["Driver", *conditions.split(", "), "All", "Way from random to oracle"]]
    for name, row in means.items():
        way = (row.mean() - floor) / (ceiling - floor)
        rows.append(
            [name, *(f"{value:.2f}" for value in (*row, row.mean())), f"{round(way * 100)}%"]
        )
    print_table(rows)


if __name__ == "__main__":
    measure(patrol, list(make_controllers()), "None, Lag, Dust")
    measure(swing, list(make_laws()), "Dead gyro, High gravity")
