"""Driving a selector with rewards that a function gives."""

import itertools
import random


def play(selector, pay, steps, where=lambda step: None, seed=0, available=None):
    """`pay(expert, step, generator)` is the reward. Returns each step's choice."""
    generator, choices = random.Random(seed), []
    for step in range(steps) if isinstance(steps, int) else steps:
        expert = selector.choose(available, where(step))
        choices.append(selector.choice)
        selector.update(pay(expert, step, generator))
    return choices


def share(choices, expert):
    return sum(choice.expert == expert for choice in choices) / len(choices)


def turns(choices):
    """Each unbroken run, as its expert and its length."""
    runs = itertools.groupby(choice.expert for choice in choices)
    return [(expert, len(list(run))) for expert, run in runs]


def steady(*means, noise=0.1):
    """Gaussian rewards for the experts a, b, c and so on."""
    return lambda expert, _, generator: generator.gauss(means["abcd".index(expert)], noise)


def changing(before, after, at, noise=0.2):
    first, second = steady(*before, noise=noise), steady(*after, noise=noise)
    return lambda expert, step, g: (first if step < at else second)(expert, step, g)


def ranking(selector, situation=None):
    estimates = selector.estimates(situation)
    return "".join(sorted(estimates, key=lambda name: -estimates[name].mean))
