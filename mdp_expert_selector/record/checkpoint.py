"""The format of a checkpoint: what a selector learned, and from which reward."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass

from mdp_expert_selector import __version__
from mdp_expert_selector.stored import OBJECT, Json, Layout

FORMAT = "mdp_expert_selector.checkpoint"
VERSION = 2


@dataclass(frozen=True)
class Checkpoint:
    reward: Json
    """The parameters that give the reward its meaning."""
    state: Json
    """As `Selector.restore` takes it."""


CHECKPOINT = Layout(Checkpoint, reward=OBJECT, state=OBJECT)


def write_checkpoint(checkpoint: Checkpoint) -> str:
    data = {"format": FORMAT, "version": VERSION, "release": __version__}
    data.update(CHECKPOINT.write(checkpoint))
    return json.dumps({**data, "sha256": _digest(data)})


def read_checkpoint(content: bytes) -> Checkpoint:
    """A checkpoint of any version. Raises ValueError with the reason if it is unusable."""
    try:
        data = OBJECT.read(json.loads(content))
        kind, version = data["format"], data["version"]
        if kind == FORMAT and version in (1, VERSION):
            digest = data.pop("sha256")
            # Version 1 differs only in that its checksum covers the state alone.
            if digest != _digest(data["state"] if version == 1 else data):
                raise ValueError
            return CHECKPOINT.read(data)
    except (ValueError, KeyError, RecursionError):
        raise ValueError("it is damaged") from None
    raise ValueError(f"it is {kind} version {version}, which this release cannot read")


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
