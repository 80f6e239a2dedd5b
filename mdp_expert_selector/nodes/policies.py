"""The three kinds of policy that an expert node runs. Each maps a message to a message."""

from __future__ import annotations

import inspect
import pkgutil
import random
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mdp_expert_selector.control.parameters import TWIST_STAMPED
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.mdp.table_file import load_table
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes import grid_messages
from mdp_expert_selector.nodes.messages import build, make_reals_floats, message_type, number_reader
from mdp_expert_selector.nodes.parameters import CELL
from mdp_expert_selector.shipped import find_world

Policy = Callable[[Any], Any]


def make_policy(parameters: Mapping[str, Any], name: str) -> Policy:
    makers = {"callable": _callable, "table": _table, "world": _trained}
    # `world` may well be set for all nodes at once, so the others go before it.
    given = [kind for kind in makers if parameters[kind]]
    if not given or given[:2] == ["callable", "table"]:
        raise InputError("give the expert one policy: the parameter callable, table or world")
    return makers[given[0]](parameters, name)


def _callable(parameters: Mapping[str, Any], _: str) -> Policy:
    reference, action_type = parameters["callable"], message_type(parameters["action.type"])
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
                raise InputError(f"it returned a {kind}, not a {parameters['action.type']}")
            make_reals_floats(action)
        return action

    return policy


def _table(parameters: Mapping[str, Any], name: str) -> Policy:
    path = Path(parameters["table"]).expanduser()
    table = load_table(path, random.Random(f"{name} {parameters['seed']}"))
    observation_type = message_type(parameters["observation.type"])
    with located(f"{path}: observation"):
        readers = [number_reader(observation_type, field) for field in table.fields]
    actions = {}
    for label, typed in table.actions.items():
        with located(f"{path}: action {label}"):
            actions[label] = build(message_type(parameters["action.type"]), typed)
    return lambda observation: actions[table.action(tuple(read(observation) for read in readers))]


def _trained(parameters: Mapping[str, Any], name: str) -> Policy:
    for parameter, needed in (("observation.type", CELL), ("action.type", TWIST_STAMPED)):
        if message_type(parameters[parameter]) is not message_type(needed):
            raise InputError(f"{parameter} must be {needed} for an expert trained on a world")
    world = load_world(find_world(parameters["world"]))
    with located("key_map"):
        policy = world.train({name: world.key_map(parameters["key_map"] or name)})[name]
    actions = {
        world.position(cell): grid_messages.command(action)
        for cell, action in enumerate(policy.argmax(axis=1))
    }
    return lambda observation: actions[observation.point.x, observation.point.y]
