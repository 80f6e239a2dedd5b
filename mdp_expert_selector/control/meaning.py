"""From the config to checkpoints: what they must agree on, and which one to start from."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from pathlib import Path

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record.checkpoint import Meaning
from mdp_expert_selector.record.checkpoint_file import check_fit, read_file
from mdp_expert_selector.record.joining import evidence_in
from mdp_expert_selector.selection import Selector
from mdp_expert_selector.stored import Json


def meaning_of(config: SelectorConfig, own_topic: Callable[[str], str]) -> Meaning:
    """`own_topic` resolves a name, and takes the robot's namespace off it."""
    reward: Json = {
        "reward.period": config.reward.period,
        "episode.action": config.episode.action,
        "episode.time_scale": config.episode.time_scale,
    }
    for term in config.reward.terms.values():
        reward[f"{term.label}.topic"] = own_topic(term.topic)
        for key in ("field", "mode", "weight", "absolute"):
            reward[f"{term.label}.{key}"] = getattr(term, key)
    situation: Json = {"situations": list(config.situations)} if config.situations else {}
    for feature in config.situation.values():
        situation[f"{feature.label}.topic"] = own_topic(feature.topic)
        for key in ("field", "resolution", "frame", "fixed_frame"):
            situation[f"{feature.label}.{key}"] = getattr(feature, key)
    return Meaning(reward, situation)


def initial_checkpoint(config: SelectorConfig) -> Path | None:
    """`checkpoint.initial`, unless the selector has one of its own."""
    own, initial = config.checkpoint.path, config.checkpoint.initial
    has_own = own and os.access(Path(own).expanduser(), os.F_OK)
    return Path(initial).expanduser() if initial and not has_own else None


def start_from(initial: Path, meaning: Meaning, selector: Selector, robot: str) -> str:
    """Returns the history that goes on, if it is this robot's own checkpoint.

    Another robot's experience becomes a peer's, or each of its clones would share it again.
    """
    try:
        check_fit(checkpoint := read_file(initial), meaning)
        if selector.can_share and checkpoint.robot != robot:
            for peer, evidence in evidence_in({initial.name: checkpoint}).items():
                selector.merge(peer, evidence)
            return ""
        selector.restore(checkpoint.state)
        selector.interrupt()
        return checkpoint.history
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"checkpoint.initial: cannot start from {initial}: {why}") from None


def robot_name(config: SelectorConfig, node: str) -> str:
    """It must outlast a restart. `node` is the selector's full name."""
    return config.fleet.name or (node if node.count("/") > 1 else socket.gethostname() + node)


def own_files(node: str) -> str:
    """The start of the paths of a selector's files, given its full name."""
    return f"{Path(os.environ.get('ROS_HOME') or '~/.ros') / 'mdp_expert_selector'}{node}"
