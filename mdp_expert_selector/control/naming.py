"""What a robot is called in its fleet, and where its files are."""

from __future__ import annotations

import os
import socket
from pathlib import Path

from mdp_expert_selector.control.config import SelectorConfig


def robot_name(config: SelectorConfig, node: str) -> str:
    """The robot's name, which is the same after a restart. `node` is the selector's full name."""
    return config.fleet.name or (node if node.count("/") > 1 else socket.gethostname() + node)


def own_files(node: str) -> str:
    """The start of the paths of a selector's files, given its full name."""
    return f"{Path(os.environ.get('ROS_HOME') or '~/.ros') / 'mdp_expert_selector'}{node}"
