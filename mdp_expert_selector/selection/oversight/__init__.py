"""The comparison with the baseline, and the caps. They apply no matter what a strategy believes."""

from mdp_expert_selector.selection.oversight.ledger import Comparison, Ledger
from mdp_expert_selector.selection.oversight.oversight import Oversight, oversight_settings

__all__ = ["Comparison", "Ledger", "Oversight", "oversight_settings"]
