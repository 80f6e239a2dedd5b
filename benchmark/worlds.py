"""Families of random worlds. No constant of a strategy was chosen on the worlds drawn here."""

import numpy as np

from mdp_expert_selector.experiments.simulation import Scenario
from mdp_expert_selector.mdp.finite import FiniteMdp
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.shipped import find_world

Random = np.random.Generator


def coins(transitions: np.ndarray, chances: np.ndarray) -> FiniteMdp:
    """Pays 1 or 0. The chances broadcast to [state, action, next state]."""
    return FiniteMdp(transitions, [1, 0], reward_chances=np.stack([chances, 1 - chances], axis=-1))


def one_action_each(mdps: list[FiniteMdp], random: Random, steps: int) -> Scenario:
    """Each expert always takes its own action. The MDPs follow each other at random moments."""
    states, actions, _ = mdps[0].transitions.shape
    order = random.permutation(actions)
    experts = {f"e{n}": np.tile(np.eye(actions)[a], (states, 1)) for n, a in enumerate(order)}
    starts = [
        0,
        *(steps * (n + random.uniform(-0.3, 0.3)) / len(mdps) for n in range(1, len(mdps))),
    ]
    return Scenario(experts, dict(zip(map(int, starts), mdps, strict=True)), steps)


def random_mdp(random: Random, steps: int, phases: int = 1) -> Scenario:
    states, experts = random.integers(5, 20), random.integers(2, 11)
    stay, chances = random.uniform(0, 0.95, (states, 1, 1)), random.beta(0.5, 0.5, states)
    mdps = []
    for _ in range(phases):
        moves = 0.99 * random.dirichlet(np.full(states, 0.1), (states, experts)) + 0.01 / states
        mdps.append(coins(stay * np.eye(states)[:, None] + (1 - stay) * moves, chances))
    return one_action_each(mdps, random, steps)


def changing_mdp(random: Random, steps: int) -> Scenario:
    return random_mdp(random, steps, phases=random.integers(2, 6))


def memoryless(means: list[np.ndarray], random: Random, steps: int) -> Scenario:
    mdps = [coins(np.ones((1, len(phase), 1)), phase[:, None]) for phase in means]
    return one_action_each(mdps, random, steps)


def plain_bandit(random: Random, steps: int) -> Scenario:
    return memoryless([random.uniform(0, 1, random.integers(2, 11))], random, steps)


def low_noise(random: Random, steps: int) -> Scenario:
    """Each expert earns its own level, give or take a fiftieth. So a poor one is hardly tried."""
    levels = random.uniform(0, 1, random.integers(2, 6))
    rewards = levels[:, None, None] + np.linspace(-0.02, 0.02, 5)
    mdp = FiniteMdp(np.ones((1, len(levels), 1)), rewards, reward_chances=np.full(5, 0.2))
    return one_action_each([mdp], random, steps)


def rare_rewards(random: Random, steps: int) -> Scenario:
    return memoryless([random.uniform(0, 0.02, random.integers(2, 11))], random, steps)


def rival_improves(random: Random, steps: int) -> Scenario:
    before = np.sort(random.uniform(0, 0.7, random.integers(2, 11)))
    after = np.r_[before[-1] + random.uniform(0.1, 0.3), before[1:]]
    return memoryless([before, after], random, steps)


def slow_start(random: Random, steps: int) -> Scenario:
    """The best expert climbs a ladder for 100 to 1,000 steps. Any other knocks it off."""
    rungs, experts, climb = 10, random.integers(2, 6), 10 / random.uniform(100, 1000)
    transitions = np.zeros((rungs + 1, experts, rungs + 1))
    transitions[:, 1:, 0] = 1
    transitions[:, 0] = (1 - climb) * np.eye(rungs + 1) + climb * np.eye(rungs + 1, k=1)
    transitions[rungs, 0, rungs] = 1
    chances = np.tile(random.uniform(0.2, 0.6, (experts, 1)), rungs + 1)
    chances[0] = [0.1] * rungs + [random.uniform(0.75, 0.95)]
    return one_action_each([coins(transitions, chances)], random, steps)


def shipped(name: str, _: Random, steps: int) -> Scenario:
    world = load_world(find_world(name))
    return Scenario.of(world, steps, by_cell=bool(world.regions))


def by_cell(name: str, steps: int) -> Scenario:
    return Scenario.of(load_world(find_world(name)), steps, by_cell=True)
