"""The default strategy: a table of experience, a fit of that table, and a policy."""

from mdp_expert_selector.selection.adaptive.strategy import AdaptiveUcb

__all__ = ["AdaptiveUcb"]
