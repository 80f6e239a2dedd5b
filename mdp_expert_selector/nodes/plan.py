"""Which nodes to start, with which parameters. The launch files and the demo share this."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdp_expert_selector.control.parameters import selector_settings
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.nodes.bag_writer import check_bag_is_new
from mdp_expert_selector.nodes.parameters import CELL, SETTINGS
from mdp_expert_selector.settings import Setting, by_name, flatten
from mdp_expert_selector.shipped import config_folder, find_world
from mdp_expert_selector.user_files import mapping, read_yaml

SELECTOR_TOPICS = ["selector/record", "selector/active", "/diagnostics"]


@dataclass(frozen=True)
class Start:
    """One node. Its parameters come from the file, and then from the mapping."""

    executable: str
    name: str
    config: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    essential: bool = True
    """Whether everything ends when this node does."""


def recorder(bag: Path, topics: list[str], essential: bool = True) -> Start:
    check_bag_is_new(bag)
    parameters = {"bag": str(bag.absolute()), "topics": [*SELECTOR_TOPICS, *topics]}
    return Start("recorder_node", "recorder", None, parameters, essential)


def gridworld_plan(arguments: Mapping[str, str], namespace: str = "") -> list[Start]:
    """The nodes of a gridworld run.

    The arguments are config, strategy, seed, steps, rate and record, as typed. One that is absent
    or empty leaves the config's value alone.
    """
    config = Path(arguments.get("config") or config_folder() / "gridworld.yaml").expanduser()
    in_file = {name: _given(config, namespace, name) for name in ("gridworld", "selector")}
    world_name = in_file["gridworld"].get("world", "paper_grid")
    path = find_world(str(world_name), beside=config.parent)
    world = load_world(path)
    experts = in_file["selector"].get("experts") or list(world.experts)

    def typed(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
        return {
            name: settings[name].parse(arguments[name]) for name in names if arguments.get(name)
        }

    gridworld = typed(by_name(SETTINGS["gridworld_node"]), "seed", "steps", "rate")
    selector = typed(selector_settings({}), "strategy", "seed")
    selector.update({"experts": experts, "lockstep": True, "observation.type": CELL})
    plan = [Start("selector_node", "selector", config, selector)]
    # A listed expert that the world does not know is the user's to start.
    for name in filter(experts.__contains__, world.experts):
        plan.append(Start("expert_node", name, config, {"world": str(path)}, essential=False))
    gridworld["world"] = str(path)
    plan.append(Start("gridworld_node", "gridworld", config, gridworld))
    if arguments.get("record"):
        gridworld["wait_for"] = ["selector/record", "gridworld/truth"]
        topics = ["gridworld/truth", "observation", "action", "reward"]
        plan.append(recorder(Path(arguments["record"]).expanduser(), topics))
    return plan


def robot_plan(arguments: Mapping[str, str], namespace: str = "") -> list[Start]:
    """The selector, and a recorder if asked. Arguments: config, record, use_sim_time."""
    config = Path(arguments["config"]).expanduser()
    reward = _given(config, namespace, "selector").get("reward.topic", "reward")
    parameters = {}
    if arguments.get("use_sim_time"):
        parameters["use_sim_time"] = switch("use_sim_time", arguments["use_sim_time"])
    plan = [Start("selector_node", "selector", config, parameters)]
    if arguments.get("record"):  # a full disk must not stop the robot
        plan.append(recorder(Path(arguments["record"]).expanduser(), [reward], essential=False))
    return plan


def switch(name: str, text: str) -> bool:
    return bool(Setting(name, False, "").parse(text))


def _given(config: Path, namespace: str, node: str) -> dict[str, Any]:
    """The parameters that a file gives to a node, as text, by ROS's rules for names."""
    full_name = "/" + f"{namespace.strip('/')}/{node}".lstrip("/")
    given: dict[str, Any] = {}
    with located(config):
        sections = dict(_sections(read_yaml(config), ""))
        for name, parameters in sections.items():
            pattern = re.escape(name).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
            if re.fullmatch(pattern, full_name):
                given.update(flatten(mapping(parameters)))
            elif name == f"/{node}":
                raise InputError(f"'{node}:' does not apply to {full_name}; write '/**/{node}:'")
    return given


def _sections(content: Any, prefix: str) -> list[tuple[str, Any]]:
    if not isinstance(content, dict):
        place = prefix.lstrip("/") or "the file"
        raise InputError(f"{place}: put parameters under a node's name and then 'ros__parameters:'")
    found = []
    for key, value in content.items():
        if key == "ros__parameters":
            found.append((prefix, value))
        else:
            found += _sections(value, f"{prefix}/{key.strip('/')}")
    return found
