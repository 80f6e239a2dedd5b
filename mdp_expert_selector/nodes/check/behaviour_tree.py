"""Whether Nav2's behaviour tree would follow the names that the selector sends."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

CURE = (
    'Put <ControllerSelector selected_controller="{selected_controller}" '
    'default_controller="FollowPath"/> first in its PipelineSequence, and give FollowPath '
    'controller_id="{selected_controller}". The stock tree of Humble needs this: change a copy, '
    "name that as default_nav_to_pose_bt_xml, and keep nav2_controller_selector_bt_node in "
    "plugin_lib_names"
)


def fault_in(file: object) -> str:
    """What is wrong with the tree in this file. Empty if nothing is, or if it cannot be read."""
    try:
        tree = ElementTree.fromstring(Path(str(file)).read_bytes())
    except (OSError, ElementTree.ParseError):
        return ""
    nodes = [
        (each.get("ID", each.tag), each)
        for part in tree.iter("BehaviorTree")
        for each in part.iter()
    ]
    named = {
        each.get("selected_controller") for kind, each in nodes if kind == "ControllerSelector"
    }
    used = {each.get("controller_id") for kind, each in nodes if kind == "FollowPath"}
    if not used or named & used:
        return ""
    return f"in the behaviour tree {file}, no ControllerSelector chooses for FollowPath. {CURE}"
