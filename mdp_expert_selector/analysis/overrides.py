"""The parameters that `--set` may change for a what-if: weights, caps, bans, and who is enabled."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.oversight import NO_CAP
from mdp_expert_selector.validation.settings import Setting


def is_for_what_if(name: str) -> bool:
    return bool(
        re.fullmatch(r"reward(\..+)?\.(weight|max_per_hour)|expert\..+\.(not_in|enabled)", name)
    )


def read_overrides(typed: Mapping[str, str], meaning: Meaning, experts: Sequence[str]) -> Json:
    """Parse the text of each `--set` parameter into its value."""
    settings = [Setting(f"{label}.weight", 1.0, "") for label in meaning.labels.values()]
    for name in meaning.events(is_episodic=False):
        settings.append(Setting(f"{meaning.labels[name]}.max_per_hour", NO_CAP, "", (NO_CAP, 1e15)))
    for name in experts:
        settings += [
            Setting(f"expert.{name}.enabled", True, ""),
            Setting(f"expert.{name}.not_in", (), ""),
        ]
    known, values = {setting.name: setting for setting in settings}, {}
    has_labels = any(not feature.resolution for feature in meaning.schema(False).features or ())
    for name, text in typed.items():
        if name not in known:
            raise unknown("parameter for --set:", name, known)
        if not name.endswith(".not_in"):
            values[name] = known[name].parse(text)
            continue
        labels = [label.strip("'\" ") for label in re.split("[,;]", text.strip("[]'\" "))]
        values[name] = list(filter(None, labels))
        if values[name] and not has_labels:
            raise InputError(
                f"{name} needs a feature that is a label, and this was learned with none"
            )
    return values
