"""From a message's text to a batch or a truth."""

from __future__ import annotations

import json
import re
from dataclasses import fields
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import COUNT, OBJECT, MalformedError
from mdp_expert_selector.record import batch, truth
from mdp_expert_selector.record.batch import BATCH, HEADER, TOTALS, Batch, Header, Totals
from mdp_expert_selector.record.events import Choose, LateReward, Rewards, StoodStill, TermsEvent
from mdp_expert_selector.record.migrations import upgrade_batch
from mdp_expert_selector.record.truth import TRUTH, Truth

OURS = re.compile(rb'\{"format": ?"mdp_expert_selector\.(record|truth)"')
HEADER_KEYS = [field.name for field in fields(Header)]
LATEST = {batch.FORMAT: batch.VERSION, truth.FORMAT: truth.VERSION}


class NewerFormatError(InputError):
    """A later release wrote this."""


class MessageReader:
    """It remembers the last header and totals, since most are the same in the next batch."""

    def __init__(self) -> None:
        self._header: tuple[Any, Header] | None = None
        self._totals: dict[str, tuple[Any, Totals]] = {}

    def read(self, text: bytes) -> tuple[Header, Batch] | Truth | None:
        """None if the text is not ours. Raises ValueError if it is ours but damaged."""
        if not OURS.match(text):
            return None
        try:
            data = json.loads(text.decode())
        except RecursionError:
            raise MalformedError("a batch", text) from None
        version = COUNT.read(data.get("version"))
        if version > LATEST.get(str(data["format"]), 0):
            raise NewerFormatError(f"it has format version {version}; upgrade to read it")
        if data["format"] == truth.FORMAT:
            return TRUTH.read(data)
        upgrade_batch(data)
        by_expert, data["experts"] = OBJECT.read(data.get("experts")), {}
        found = BATCH.read(data)
        for name, own in by_expert.items():
            if (known := self._totals.get(name)) is None or known[0] != own:
                known = self._totals[name] = (own, TOTALS.read(own))
            found.experts[name] = known[1]
        _check(found)
        opening = list(map(data.get, HEADER_KEYS))
        if self._header is None or self._header[0] != opening:
            self._header = (opening, HEADER.read(data))
        return self._header[1], found


def _check(found: Batch) -> None:
    if not found.experts:
        raise MalformedError("experts", found.experts)
    for event in found.events:
        if (
            isinstance(event, (Rewards, TermsEvent, Choose, LateReward, StoodStill))
            and event.expert not in found.experts
        ):
            raise MalformedError("one of the experts", event.expert)
        if (
            isinstance(event, Rewards)
            and event.terms
            and any(len(v) != len(event.rewards) for v in event.terms.values())
        ):
            raise MalformedError("each term for each reward", event.terms)
