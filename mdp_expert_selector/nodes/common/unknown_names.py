"""Parameters that a node was given but does not have: mistakes, or meant for another node."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable

from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.nodes.common.configs import READERS
from mdp_expert_selector.validation.declarations import Declarations

OF_ROS = re.compile(r"use_sim_time|start_type_description_service|qos_overrides\..*")
LISTS = {"expert": "experts", "lock": "locks", "reward": "rewards", "situation": "situations"}
"""The selector's groups that have one member for each name in a list."""
LIMITS = {
    "not_in": "expert.NAME.not_in",
    "trial_share": "adaptive_ucb.trial_share",
    "min_turn_steps": "adaptive_ucb.min_turn_steps",
}
"""Safety limits and their right names. Under a wrong prefix they are an error, not a warning."""


def check_names_given(given: Iterable[str], declared: Collection[str]) -> list[str]:
    """Refuse unknown names in one of the node's groups. Returns a note to log for the others."""
    groups = {name.partition(".")[0] for name in declared if "." in name}
    if "experts" in declared:
        groups.update(*LISTS.items())
    by_lower_case, ours_elsewhere = {name.lower(): name for name in declared}, _of_all_our_nodes()
    notes = []
    for name in given:
        if name in declared or name in ours_elsewhere or OF_ROS.fullmatch(name):
            continue
        if name.lower() in by_lower_case:
            raise unknown("parameter", name, [by_lower_case[name.lower()]])
        if name.lower().partition(".")[0] in groups:
            raise _mistake(name, declared)
        if "experts" in declared and (key := name.rpartition(".")[2]) in LIMITS:
            raise InputError(f"unknown parameter {name!r}. Write it as {LIMITS[key]}")
        near = difflib.get_close_matches(name.lower(), declared, n=1, cutoff=0.8)
        notes.append(f"{name!r}" + (f" (Did you mean {near[0]!r}?)" if near else ""))
    return notes


def _mistake(name: str, declared: Collection[str]) -> InputError:
    group, _, rest = name.lower().partition(".")
    member = name.partition(".")[2].partition(".")[0]
    for single, plural in LISTS.items():
        if group == plural and rest:  # as twist_mux writes its locks
            return InputError(
                f"unknown parameter {name!r}. Write '{plural}: [{member}]', and its settings as "
                f"{single}.{member}.topic and so on"
            )
        is_of_a_member = "." in rest if single == "reward" else rest
        if group == single and is_of_a_member and f"{single}.{member}.topic" not in declared:
            return InputError(f"{name} is set, but {member!r} is not listed in '{plural}'")
    if group == "lock" and name.endswith(".priority"):
        return InputError(f"unknown parameter {name!r}. The order of 'locks' is their priority")
    prefix = name.lower().rpartition(".")[0] + "."
    siblings = [each for each in declared if each.lower().startswith(prefix)]
    return unknown(
        "parameter", name, siblings or difflib.get_close_matches(name.lower(), declared, 5, 0)
    )


def _of_all_our_nodes() -> set[str]:
    """The parameter names of all our nodes, since one section of a file may serve several."""
    declared = Declarations({})
    for read in (read_config, *READERS.values()):
        read(declared)
    return set(declared.settings)
