"""The parameters that what is learned depends on."""

from __future__ import annotations

from collections.abc import Callable

from mdp_expert_selector.control.config import SelectorConfig
from mdp_expert_selector.record.checkpoint import Meaning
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
