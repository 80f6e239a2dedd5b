"""The three kinds of policy that an expert node runs. Each maps a message to a message."""

from __future__ import annotations

import inspect
import pkgutil
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.mdp.table_file import load_table
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes.common.configs import CELL, PolicyConfig
from mdp_expert_selector.nodes.common.messages import (
    build,
    make_reals_floats,
    message_type,
    number_reader,
)
from mdp_expert_selector.nodes.simulators import grid_messages
from mdp_expert_selector.shipped import find_world
from mdp_expert_selector.validation.declarations import TWIST_STAMPED

ExpertFunction = Callable[[Any], Any]


def make_policy(config: PolicyConfig, name: str) -> ExpertFunction:
    if config.callable and not config.table:
        return _callable(config)
    if config.table and not config.callable:
        return _table(config, name)
    # `world` may well be set for all nodes at once, so the others go before it.
    if config.world and not config.table:
        return _trained(config, name)
    raise InputError("give the expert one policy: the parameter callable, table or world")


def _callable(config: PolicyConfig) -> ExpertFunction:
    reference, action_type = config.callable, message_type(config.action.type)
    if ":" not in reference or ".py:" in reference:
        raise InputError(f"write callable as module:name, without .py, not {reference!r}")
    try:
        function = pkgutil.resolve_name(reference)
        if inspect.isclass(function):
            function = function()
    except Exception as error:  # importing runs the user's code
        hint = ". Is its folder on PYTHONPATH?" if isinstance(error, ModuleNotFoundError) else ""
        raise InputError(
            f"cannot load {reference}: {type(error).__name__}: {error}{hint}"
        ) from None
    try:
        inspect.signature(function).bind("observation")
    except TypeError:
        raise InputError(
            f"{reference} must be callable with one argument, the observation"
        ) from None

    def policy(observation: Any) -> Any:
        action = function(observation)
        if action is not None:
            if not isinstance(action, action_type):
                kind = type(action).__name__
                raise InputError(f"it returned a {kind}, not a {config.action.type}")
            make_reals_floats(action)
        return action

    return policy


def _table(config: PolicyConfig, name: str) -> ExpertFunction:
    path = Path(config.table).expanduser()
    table = load_table(path, random.Random(f"{name} {config.seed}"))
    observation_type = message_type(config.observation.type)
    with located(f"{path}: observation"):
        readers = [number_reader(observation_type, field) for field in table.fields]
    actions = {}
    for label, typed in table.actions.items():
        with located(f"{path}: action {label}"):
            actions[label] = build(message_type(config.action.type), typed)
    return lambda observation: actions[table.action(tuple(read(observation) for read in readers))]


def _trained(config: PolicyConfig, name: str) -> ExpertFunction:
    if (config.observation.type, config.action.type) != (CELL, TWIST_STAMPED):
        raise InputError(
            f"an expert trained on a world has observation.type {CELL} "
            f"and action.type {TWIST_STAMPED}"
        )
    world = load_world(find_world(config.world))
    with located("key_map"):
        policy = world.train({name: world.key_map(config.key_map or name)})[name]
    actions = {
        world.position(cell): grid_messages.command(action)
        for cell, action in enumerate(policy.argmax(axis=1))
    }
    return lambda observation: actions[observation.point.x, observation.point.y]
