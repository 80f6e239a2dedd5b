"""What a selector node would publish on a task or a world, made without ROS."""

import time
from collections.abc import Callable

import numpy as np
from tasks import DT, EXPERTS, Task

from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.mdp.sampling import Environment
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.selection.situation import as_situation
from mdp_expert_selector.validation.declarations import Declarations

TOPIC = "/selector/record"


class World:
    """One of a family of worlds.py, as a task. The seed also decides which expert comes first."""

    episodic = False

    def __init__(self, family: Callable, seed: int, steps: int) -> None:
        self.scenario = scenario = family(np.random.default_rng(seed), steps)
        self.experts = np.roll(list(scenario.experts), seed).tolist()
        self.changes = sorted(scenario.phases)[1:]
        self._actions = {
            name: table.argmax(axis=1).tolist() for name, table in scenario.experts.items()
        }
        self._environment, self._now = Environment(scenario.phases[0], seed), 0

    def situation(self) -> object:
        situations = self.scenario.situations
        return situations and situations[self._environment.observation]

    def step(self, expert: str) -> float:
        if self._now in self.changes:
            self._environment.change(self.scenario.phases[self._now])
        self._now += 1
        return self._environment.step(self._actions[expert][self._environment.observation])


def reward_of(task: object, paid: float | dict[str, float]) -> float:
    """Of a step, whether or not the task has terms."""
    return sum([w * paid[t] for t, w in task.weights.items()]) if isinstance(paid, dict) else paid


def record(
    task: Task | World, steps: int, watch: Callable = lambda _: None, **given: object
) -> list[str]:
    """`watch` is shown each situation, just before its step."""
    experts = getattr(task, "experts", EXPERTS)
    weights = getattr(task, "weights", {})
    for term, weight in weights.items():
        mode = "events" if term in task.events else "samples"
        given |= {"rewards": [*weights], f"reward.{term}.mode": mode}
        given[f"reward.{term}.weight"] = weight * (DT if mode == "events" else 1)
    is_episodic = getattr(task, "episodic", False)
    declared = Declarations({"experts": experts, "episodic": is_episodic, **given})
    config, published, everyone = read_config(declared), [], frozenset(experts)
    selector = config.make_selector()
    writer = RecordWriter(selector, declared.values, published.append, time.time)
    writer.open(resumed=False)
    learner = Learner(config, selector, writer, Clock([1]))
    for _ in range(steps):
        learner.situation = as_situation(task.situation())
        watch(learner.situation)
        paid = task.step(learner.choose(everyone).expert)
        told = learner.told.of_step(paid if weights else {"reward": paid})
        learner.credit(reward_of(task, paid), told)
    writer.close()
    return published
