"""Did it help? What the selector earned, against what one expert would have earned alone."""

from mdp_expert_selector.analysis.gain.estimate import Gain, gain_over

__all__ = ["Gain", "gain_over"]
