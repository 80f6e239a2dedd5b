"""Which expert next. Needs no ROS."""

from mdp_expert_selector.selection.schema import Feature, Schema
from mdp_expert_selector.selection.selector import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.selection.strategy import Choice, Estimate, Reason, Verdict

__all__ = [
    "STRATEGIES",
    "Choice",
    "Estimate",
    "Feature",
    "Reason",
    "Schema",
    "Selector",
    "Verdict",
    "strategy_settings",
]
