"""Upgrading older batches and checkpoints. A selector's state is upgraded in `selection.state`."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable

from mdp_expert_selector.files.forms import OBJECT, Json, list_of
from mdp_expert_selector.record.batch import Part
from mdp_expert_selector.selection.state import VERSION_1_REASON

MAX_STATE_BYTES = 2**30
_OBJECTS = list_of(OBJECT)


def upgrade_batch(batch: Json) -> None:
    """Change the batch in place, one version at a time."""
    if batch["version"] == 1:
        _from_version_1(batch)
    if batch["version"] == 2:
        _from_version_2(batch)
    batch.setdefault("part", None)


def upgrade_checkpoint(checkpoint: Json) -> None:
    if checkpoint["version"] == 1:
        reward = {**OBJECT.read(checkpoint["reward"]), "reward.weight": 1, "reward.absolute": False}
        reward.pop("reward.type", None)
        checkpoint.update(version=2, reward=reward, situation={}, robot="", history="", written=0.0)
    if checkpoint["version"] == 2:
        checkpoint.update(version=3, limits={}, initial=None, others=[])


def _from_version_1(batch: Json) -> None:
    # Only release 0.1.0 wrote version 1, and all its strategies count as revision 1.
    batch.update(version=2, revision=1)
    for event in _OBJECTS.read(batch.get("events")):
        if event.get("kind") == "choose":
            event["reason"] = VERSION_1_REASON.read(event.get("reason"))
            event["situation"] = []
        elif event.get("kind") == "note":
            event["cause"] = None


def _from_version_2(batch: Json) -> None:
    batch.update(version=3, robot="", history="")
    if batch.get("snapshot") is not None:
        OBJECT.read(batch["snapshot"])["experimenting"] = True
    for event in _OBJECTS.read(batch.get("events")):
        if event.get("kind") in ("rewards", "late reward"):
            event["terms"] = {}


def state_in(parts: Iterable[Part]) -> Json:
    """Version 2 spread a large state over many batches. Raises ValueError if they are damaged."""
    try:
        packed = base64.b64decode("".join(part.data for part in parts))
        return OBJECT.read(json.loads(zlib.decompressobj().decompress(packed, MAX_STATE_BYTES)))
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from None
