"""Which expert next. Needs no ROS."""

from mdp_expert_selector.selection.selector import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.selection.strategy import Choice, Estimate, Reason

__all__ = ["STRATEGIES", "Choice", "Estimate", "Reason", "Selector", "strategy_settings"]
