"""What an input reads now, in words, and advice on settings that would miscount it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from mdp_expert_selector.control.config import InputConfig, TermConfig
from mdp_expert_selector.nodes.selector.input_topic import InputTopic
from mdp_expert_selector.record.meaning import TESTS

MOST_ITEMS = 4
STREAM = 2.0  # Hz; a penalty that comes as often is one that is repeated


def figure(value: Any) -> str:
    """A position in UTM needs more digits than a speed."""
    if isinstance(value, list):
        more = ", ..." if len(value) > MOST_ITEMS else ""
        return f"[{', '.join(map(figure, value[:MOST_ITEMS]))}{more}]"
    if isinstance(value, float):
        return f"{value:.1f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def present_value(config: InputConfig, topic: InputTopic) -> str:
    """The input's value as text. With a test, it reads like "[0, 5] equals 1: false"."""
    if (value := topic.trust.value) is None or topic.reader is None:
        return ""
    limits = {key: getattr(config, key) for key in TESTS}
    test = " and ".join([f"{key} {figure(own)}" for key, own in limits.items() if own != ""])
    return f"{figure(topic.reader.untested)} {test}: {figure(value)}" if test else figure(value)


def advice_on(
    term: TermConfig, topic: InputTopic, rate: float | None, amounts: Sequence[float]
) -> list[str]:
    advice = advice_on_index(term) if term.mode != "changes" else []
    is_switch = topic.reader and topic.reader.kind == "boolean"
    if term.mode == "events" and is_switch and (rate or 0) > STREAM and len(amounts) > STREAM:
        advice.append(
            f"{term.label} is repeated, so one press would count many times. "
            f"Set {term.label}.mode to edges"
        )
    return advice


def advice_on_index(config: InputConfig) -> list[str]:
    """Advise [*] in place of an index into a list of messages, whose order may mean nothing."""
    if not re.search(r"\[\d+\]\.", config.field):
        return []
    wanted = re.sub(r"\[\d+\]\.", "[*].", config.field)
    test = "" if config.has_test else f", and give {config.label}.equals"
    return [f"{config.label}.field reads one item of a list. For any item, write {wanted}{test}"]
