"""The parameters of the nodes other than the selector."""

from __future__ import annotations

from dataclasses import dataclass

from mdp_expert_selector.bags.writer import SUFFIXES, default_storage
from mdp_expert_selector.validation.declarations import TWIST_STAMPED, Declarations, parameter
from mdp_expert_selector.validation.settings import SEED

CELL = "geometry_msgs/msg/PointStamped"


@dataclass(frozen=True, kw_only=True)
class SimulatorConfig:
    seed: int = parameter(SEED.default, SEED.description, SEED.limits)
    steps: int = parameter(0, "Steps until the node ends; 0 for no limit.", (0, 1e15))
    rate: float = parameter(0.0, "Steps per second; 0 for as fast as the answers come.", (0, 1e6))
    wait_for: tuple[str, ...] = parameter(
        (), "Topics that must have a subscriber before the first step."
    )


@dataclass(frozen=True, kw_only=True)
class GridworldConfig:
    world: str = parameter("paper_grid", "A world file, or the name of a shipped one.")
    dynamics: str = parameter(
        "", "The key map in force: its letters, or an expert's name.", live=True
    )
    simulator: SimulatorConfig


@dataclass(frozen=True, kw_only=True)
class GymnasiumConfig:
    environment: str = parameter("", "An id for gymnasium.make, such as Pendulum-v1. Required.")
    episodes: int = parameter(0, "Episodes until the node ends; 0 for no limit.", (0, 1e15))
    simulator: SimulatorConfig


@dataclass(frozen=True, kw_only=True)
class PolicyInput:
    type: str = parameter(CELL, "Type of the observation.")
    topic: str = parameter("observation", "Where observations come from.")


@dataclass(frozen=True, kw_only=True)
class PolicyOutput:
    type: str = parameter(TWIST_STAMPED, "Type of the suggestions.")


@dataclass(frozen=True, kw_only=True)
class PolicyConfig:
    callable: str = parameter("", "The policy, as module:name.")
    table: str = parameter("", "The policy, as a table file.")
    world: str = parameter("", "The policy, as a world file to train on.")
    key_map: str = parameter("", "The key map to train under; empty for that of the node's name.")
    seed: int = parameter(SEED.default, SEED.description, SEED.limits)
    observation: PolicyInput
    action: PolicyOutput


@dataclass(frozen=True, kw_only=True)
class RecorderConfig:
    bag: str = parameter("", "The folder to make. Required, and must not exist.")
    topics: tuple[str, ...] = parameter(
        (), "Topics to record; empty for all in the node's namespace."
    )
    storage: str = parameter("mcap", "The bag's file format.", choices=tuple(SUFFIXES))


def read_gridworld(declared: Declarations) -> GridworldConfig:
    return declared.read(GridworldConfig, simulator=declared.read(SimulatorConfig))


def read_gymnasium(declared: Declarations) -> GymnasiumConfig:
    return declared.read(GymnasiumConfig, simulator=declared.read(SimulatorConfig))


def read_policy(declared: Declarations) -> PolicyConfig:
    observation = declared.read(PolicyInput, "observation.")
    action = declared.read(PolicyOutput, "action.")
    return declared.read(PolicyConfig, observation=observation, action=action)


def read_recorder(declared: Declarations) -> RecorderConfig:
    return declared.read(RecorderConfig, storage=default_storage())


READERS = {
    "expert_node": read_policy,
    "gridworld_node": read_gridworld,
    "gymnasium_node": read_gymnasium,
    "recorder_node": read_recorder,
}
