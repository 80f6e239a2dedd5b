"""What a selector publishes on `fleet.topic`: its evidence, and what that is evidence of."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace

from mdp_expert_selector.files.forms import COUNT, OBJECT, REAL, TEXT, Json, Layout, MalformedError
from mdp_expert_selector.record.meaning import MEANING, Meaning
from mdp_expert_selector.selection.schema import SCHEMA

FORMAT = "mdp_expert_selector.bulletin"
VERSION = 2
MAX_BYTES = 2**20  # twice the largest that a selector writes
MAX_NAME_LENGTH = 200
_OPENING = re.compile(rb'\{"format": ?"' + re.escape(FORMAT).encode() + b'"')


@dataclass(frozen=True)
class Bulletin:
    robot: str
    run: str
    """An id for the process."""
    started: float
    number: int
    meaning: Meaning
    evidence: Json
    """As `Selector.merge` takes it."""


_LAYOUT = Layout(
    Bulletin, robot=TEXT, run=TEXT, started=REAL, number=COUNT, meaning=MEANING, evidence=OBJECT
)


def write_bulletin(bulletin: Bulletin) -> bytes:
    data = {"format": FORMAT, "version": VERSION, **_LAYOUT.write(bulletin)}
    return json.dumps(data, separators=(",", ":")).encode()


def may_be_bulletin(text: bytes) -> bool:
    """A check of only the size and the first bytes, so it is fast for any text."""
    return len(text) <= MAX_BYTES and bool(_OPENING.match(text))


def read_bulletin(text: bytes) -> Bulletin:
    """Raises ValueError if the text is not a valid bulletin."""
    try:
        data = OBJECT.read(json.loads(text))
    except RecursionError:
        raise MalformedError("a bulletin", text) from None
    if data.get("version") not in (1, VERSION):  # They differ only in their evidence.
        raise MalformedError(f"version 1 to {VERSION}", data.get("version"))
    bulletin = _LAYOUT.read(data)
    if not 0 < len(bulletin.robot) <= MAX_NAME_LENGTH or len(bulletin.run) > MAX_NAME_LENGTH:
        raise MalformedError("a short name", bulletin.robot)
    if "schema" in bulletin.evidence:
        return bulletin
    schema = bulletin.meaning.schema(bulletin.evidence.get("mode") == "episodes", bulletin.robot)
    return replace(bulletin, evidence={**bulletin.evidence, "schema": SCHEMA.write(schema)})
