"""A multiplexer that learns which of a robot's controllers to listen to."""

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection import Feature, Schema, Selector

__version__ = "0.3.0"
__all__ = ["Feature", "InputError", "Schema", "Selector"]
