"""The default strategy, one idea per file. Start with `strategy.py`, and docs/strategies.md."""

from mdp_expert_selector.selection.adaptive.strategy import AdaptiveUcb

__all__ = ["AdaptiveUcb"]
