"""The parameters of the nodes other than the selector, and the hunt for misspelled names."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable

from mdp_expert_selector.control.parameters import TWIST_STAMPED, selector_settings
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.settings import SEED, Setting

CELL = "geometry_msgs/msg/PointStamped"
SIMULATOR = [
    SEED,
    Setting("steps", 0, "Steps until the node ends; 0 for no limit.", (0, 1e15)),
    Setting("rate", 0.0, "Steps per second; 0 for as fast as the answers come.", (0, 1e6)),
    Setting("wait_for", (), "Topics that must have a subscriber before the first step."),
]
SETTINGS = {
    "gridworld_node": [
        Setting("world", "paper_grid", "A world file, or the name of a shipped one."),
        Setting(
            "dynamics", "", "The key map in force: its letters, or an expert's name.", live=True
        ),
        *SIMULATOR,
    ],
    "gymnasium_node": [
        Setting("environment", "", "An id for gymnasium.make, such as Pendulum-v1. Required."),
        Setting("episodes", 0, "Episodes until the node ends; 0 for no limit.", (0, 1e15)),
        *SIMULATOR,
    ],
    "expert_node": [
        Setting("callable", "", "The policy, as module:name."),
        Setting("table", "", "The policy, as a table file."),
        Setting("world", "", "The policy, as a world file to train on."),
        Setting("key_map", "", "The key map to train under; empty for that of the node's name."),
        Setting("observation.type", CELL, "Type of the observation."),
        Setting("observation.topic", "observation", "Where observations come from."),
        Setting("action.type", TWIST_STAMPED, "Type of the suggestions."),
        SEED,
    ],
    "recorder_node": [
        Setting("bag", "", "The folder to make. Required, and must not exist."),
        Setting("topics", (), "Topics to record; empty for all in the node's namespace."),
    ],
}
SELECTOR_GROUPS = tuple(f"{group}." for group in ("expert", "lock", *STRATEGIES))
ORDINARY_WORDS = {"speed", "spin", "ping", "blocks", "clocks", "stable", "rotate", "word", "step"}
"""Other nodes' parameters may well have these names, although they resemble ours."""


def check_spelling(given: Iterable[str], declared: Collection[str]) -> None:
    """Refuse names that are nearly ours. The rest may be meant for other nodes in a shared file."""
    siblings = {setting.name for settings in SETTINGS.values() for setting in settings}
    siblings.update(selector_settings({}), ORDINARY_WORDS)
    for name in given:
        if name in declared or name in siblings:
            continue
        if "experts" in declared and name.startswith(SELECTOR_GROUPS):
            group, member = name.split(".")[:2]
            if group in ("expert", "lock") and f"{group}.{member}.topic" not in declared:
                raise InputError(f"{name} is set, but {member!r} is not listed in '{group}s'")
        elif not difflib.get_close_matches(name.lower(), declared, cutoff=0.8):
            continue
        nearest = difflib.get_close_matches(name.lower(), declared, n=5, cutoff=0)
        raise unknown("parameter", name, nearest)
