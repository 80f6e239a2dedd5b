"""Selectors that start and end as the node does, without ROS."""

import random
from contextlib import contextmanager
from types import SimpleNamespace

from control_rig import config_of, named

from mdp_expert_selector.control.keeper import CheckpointKeeper

ZONES = {"experts": ["careful", "fast"], "situations": ["zone"], "rewards": ["speed", "bump"]}
ZONES |= {"reward.bump.mode": "events", "reward.bump.weight": -5}


@contextmanager
def running(path="", robot="one", only_looks=False, **given):
    config, _ = config_of({"experts": ["a", "b"], "checkpoint.path": str(path), **named(given)})
    selector = config.make_selector(config.meaning, robot)
    keeper = CheckpointKeeper(config, selector, config.meaning, robot, only_looks)
    selector.learning = config.learning
    run = SimpleNamespace(selector=selector, keeper=keeper, notes=" ".join(keeper.notes))
    run.problems = lambda: "; ".join(problem.text for problem in keeper.problems())
    yield run
    run.failure = keeper.close()


def drive(selector, pay, steps, where=lambda step: None, seed=0):
    """`pay(expert, step, generator)` is one number, or the terms. Returns who drove."""
    generator, drivers = random.Random(seed), []
    for step in range(steps):
        drivers.append(selector.choose(situation=where(step)))
        earned = pay(drivers[-1], step, generator)
        earned = earned if isinstance(earned, dict) else {"reward": earned}
        told = {term: earned.get(term, 0.0) for term in selector.weights}
        selector.update(told or earned["reward"])
    return drivers


def zone_at(step):
    return ("hall", "ward")[step // 100 % 2]


def in_zones(expert, step, generator, risky="ward"):
    """The fast expert goes twice as fast, and bumps every five seconds in the risky zone."""
    is_fast = expert == "fast"
    is_bump = is_fast and zone_at(step) == risky and generator.random() < 0.02
    return {"speed": generator.gauss(0.5 + 0.5 * is_fast, 0.1), "bump": float(is_bump)}


def learn_zones(path, robot="one", steps=6000, risky="ward", **given):
    with running(path, robot, **{**ZONES, **given}) as run:
        drive(run.selector, lambda *step: in_zones(*step, risky), steps, zone_at)
    return run


def bests(selector):
    return [selector.best(zone) for zone in ("hall", "ward")]
