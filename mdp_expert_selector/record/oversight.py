"""From the node's parameters to the spells and caps of a `Selector`, and back to users' units."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from mdp_expert_selector.files.forms import REAL, Json
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.terms import HOUR
from mdp_expert_selector.selection.oversight import Comparison
from mdp_expert_selector.selection.oversight.oversight import ONE_NUMBER

NO_CAP = -1.0
EPISODE_STEPS = "episode.usual_steps"
"""How long episodes have lasted. The node measures it, and records it among its parameters."""


def oversight_arguments(parameters: Mapping[str, Any], meaning: Meaning) -> Json:
    """The spell and cap arguments of `Selector.configure`. Older releases lack the parameters."""
    seconds = REAL.read(parameters.get("baseline.seconds", 60.0))
    steps = 1 if parameters.get("episodic") else max(1, round(seconds / meaning.period))
    arguments = {"baseline.share": parameters.get("baseline.share", 0.0), "baseline.steps": steps}
    return {**arguments, "at_most": caps_per_update(parameters, meaning)}


def caps_per_update(parameters: Mapping[str, Any], meaning: Meaning) -> dict[str, float]:
    """Per step, or per episode. Until one is measured, an episode is taken to last a minute."""
    usual = REAL.read(parameters.get(EPISODE_STEPS, 60 / (meaning.period or 1.0)))
    steps = usual if parameters.get("episodic") else 1.0
    return {name: cap * steps for name, cap in caps_per_step(parameters, meaning).items()}


def caps_per_step(parameters: Mapping[str, Any], meaning: Meaning) -> dict[str, float]:
    caps = {
        name: REAL.read(parameters.get(f"{label}.max_per_hour", NO_CAP))
        for name, label in meaning.labels.items()
    }
    return {name: cap * meaning.period / HOUR for name, cap in caps.items() if cap >= 0}


def compared(
    compare: Callable[[Mapping[str, float]], Comparison],
    meaning: Meaning,
    is_episodic: bool,
    has_terms: bool,
) -> tuple[Json, dict[str, Json]]:
    """The comparison for the reward, and for each term in its own unit."""
    reward = compare(meaning.weights(is_episodic) if has_terms else {ONE_NUMBER: 1.0})
    units = meaning.units(is_episodic) if has_terms else {}
    terms = {
        name: {"unit": unit, **_plain(compare(parts))} for name, (unit, parts) in units.items()
    }
    return _plain(reward), terms


def _plain(comparison: Comparison) -> Json:
    interval = comparison.interval
    return {**comparison._asdict(), "interval": interval and list(interval)}
