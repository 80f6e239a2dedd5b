"""From a message's text to a batch or a truth."""

from __future__ import annotations

import json
import re

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record import batch, truth
from mdp_expert_selector.record.batch import BATCH, HEADER, Batch, Header
from mdp_expert_selector.record.events import Choose, LateReward, Rewards, StoodStill, Terms
from mdp_expert_selector.record.migrations import upgrade_batch
from mdp_expert_selector.record.truth import TRUTH, Truth
from mdp_expert_selector.stored import COUNT, MalformedError

OURS = re.compile(rb'\{"format": ?"mdp_expert_selector\.(record|truth)"')
LATEST = {batch.FORMAT: batch.VERSION, truth.FORMAT: truth.VERSION}


class NewerFormatError(InputError):
    """A later release wrote this."""


def read_message(text: bytes) -> tuple[Header, Batch] | Truth | None:
    """None if the text is not ours. Raises ValueError if it is ours but damaged."""
    if not OURS.match(text):
        return None
    try:
        data = json.loads(text)
    except RecursionError:
        raise MalformedError("a batch", text) from None
    version = COUNT.read(data.get("version"))
    if version > LATEST.get(str(data["format"]), 0):
        raise NewerFormatError(f"it has format version {version}; upgrade to read it")
    if data["format"] == truth.FORMAT:
        return TRUTH.read(data)
    upgrade_batch(data)
    found = BATCH.read(data)
    if not found.experts:
        raise MalformedError("experts", found.experts)
    for event in found.events:
        if (
            isinstance(event, (Rewards, Terms, Choose, LateReward, StoodStill))
            and event.expert not in found.experts
        ):
            raise MalformedError("one of the experts", event.expert)
        if isinstance(event, Rewards) and any(
            len(v) != len(event.rewards) for v in event.terms.values()
        ):
            raise MalformedError("each term for each reward", event.terms)
    return HEADER.read(data), found
