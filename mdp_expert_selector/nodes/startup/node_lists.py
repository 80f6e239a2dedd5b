"""Which nodes to start, with which parameters. The launch files and the demo share this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdp_expert_selector.bags.writer import check_bag_is_new
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes.common.configs import CELL, read_gridworld
from mdp_expert_selector.nodes.startup.parameter_files import given_by
from mdp_expert_selector.shipped import config_folder, find_world
from mdp_expert_selector.validation.declarations import Declarations
from mdp_expert_selector.validation.settings import Setting

SELECTOR_TOPICS = ["selector/record", "selector/active", "/diagnostics"]
SPELLS = {"baseline.share": 0.25, "baseline.seconds": 12.0}  # 120 steps, some ten crossings
BY_CELL = {
    "situations": ["cell"],
    "situation.cell.field": "point",
    "situation.cell.resolution": 1.0,
}


@dataclass(frozen=True)
class NodeSpec:
    """One node. Its parameters come from the file, and then from the mapping."""

    executable: str
    name: str
    config: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    essential: bool = True
    """Whether the others in its list end when this node does."""


def recorder(bag: Path, topics: list[str], essential: bool = True) -> NodeSpec:
    if essential:
        check_bag_is_new(bag)
    parameters = {"bag": str(bag.absolute()), "topics": [*SELECTOR_TOPICS, *topics]}
    return NodeSpec("recorder_node", "recorder", None, parameters, essential)


def gridworld_nodes(arguments: Mapping[str, str], namespace: str = "") -> list[NodeSpec]:
    """The nodes of a gridworld run.

    The arguments are config, world, strategy, seed, steps, rate and record, as typed. One that is
    absent or empty leaves the config's value alone.
    """
    gridworld = _typed(arguments, read_gridworld, "seed", "steps", "rate")
    selector = _typed(arguments, read_config, "strategy", "seed")
    config = Path(arguments.get("config") or config_folder() / "gridworld.yaml").expanduser()
    for_gridworld, for_selector = given_by(config, namespace, "gridworld", "selector")
    if arguments.get("world"):
        path = find_world(arguments["world"])
    else:
        path = find_world(read_gridworld(Declarations(for_gridworld)).world, beside=config.parent)
    world = load_world(path)
    experts = list(read_config(Declarations(for_selector)).experts or world.experts)
    selector.update({"experts": experts, "lockstep": True, "observation.type": CELL})
    selector.update({n: end for n, end in world.reward_range.items() if n not in for_selector})
    if world.regions and "situations" not in for_selector:
        selector.update(BY_CELL)
        # One expert alone is then a baseline worth comparing with.
        selector.update({name: own for name, own in SPELLS.items() if name not in for_selector})
    nodes = [NodeSpec("selector_node", "selector", config, selector)]
    # A listed expert that the world does not know is the user's to start.
    for name in filter(experts.__contains__, world.experts):
        nodes.append(NodeSpec("expert_node", name, config, {"world": str(path)}, essential=False))
    gridworld["world"] = str(path)
    if world.steps and not (arguments.get("config") and "steps" in for_gridworld):
        gridworld.setdefault("steps", world.steps)
    nodes.append(NodeSpec("gridworld_node", "gridworld", config, gridworld))
    if arguments.get("record"):
        gridworld["wait_for"] = ["selector/record", "gridworld/truth"]
        topics = ["gridworld/truth", "observation", "action", "reward"]
        nodes.append(recorder(Path(arguments["record"]).expanduser(), topics))
    return nodes


def robot_nodes(arguments: Mapping[str, str], namespace: str = "") -> list[NodeSpec]:
    """The selector, and a recorder if asked. Arguments: config, record, use_sim_time."""
    config = Path(arguments["config"]).expanduser()
    (given,) = given_by(config, namespace, "selector")
    parameters = {}
    if typed := arguments.get("use_sim_time"):
        parameters["use_sim_time"] = Setting("use_sim_time", False, "").parse(typed)
    nodes = [NodeSpec("selector_node", "selector", config, parameters)]
    if arguments.get("record"):  # a recorder that fails must not stop the robot
        bag = Path(arguments["record"]).expanduser()
        nodes.append(recorder(bag, _inputs_to_record(given), essential=False))
    return nodes


def _inputs_to_record(given: Mapping[str, Any]) -> list[str]:
    """What a selector needs to be run again on a bag, less the observation, which may be huge."""
    config = read_config(Declarations(given))
    topics = [each.topic for each in config.measured]
    topics += [lock.topic for lock in config.lock.values()]
    topics += [f"{feature.topic}_static" for feature in config.situation.values() if feature.frame]
    if config.action.forwards:
        topics += [expert.topic for expert in config.expert.values()]
    return [topic.replace("~", "selector") for topic in dict.fromkeys(topics)]


def _typed(
    arguments: Mapping[str, str], read: Callable[[Declarations], Any], *names: str
) -> dict[str, Any]:
    read(declared := Declarations({}))
    return {n: declared.settings[n].parse(arguments[n]) for n in names if arguments.get(n)}
