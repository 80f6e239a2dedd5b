"""The format of a checkpoint: what a selector learned, and from what."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mdp_expert_selector import __version__
from mdp_expert_selector.files.forms import OBJECT, REAL, TEXT, Json, Layout, list_of, optional
from mdp_expert_selector.record.meaning import MEANING, Meaning
from mdp_expert_selector.record.migrations import MAX_STATE_BYTES, upgrade_checkpoint
from mdp_expert_selector.selection.strategy import Mode

FORMAT = "mdp_expert_selector.checkpoint"
VERSION = 3
OPENING = 4096  # bytes, within which a checkpoint names its format
NO_CHECKPOINT = "it is damaged, or is no checkpoint"


class Learned(NamedTuple):
    meaning: Meaning
    state: Json


@dataclass(frozen=True)
class Checkpoint:
    meaning: Meaning
    state: Json
    """As `Selector.restore` takes it."""
    robot: str = ""
    history: str = ""
    """An id that stays the same for as long as a selector resumes from its own checkpoint."""
    written: float = 0.0
    """When the file was written, by the wall clock."""
    limits: Json = field(default_factory=dict)
    """The parameters that keep experts from driving, by their ROS names."""
    initial: str | None = ""
    """The `digest` of the last `checkpoint.initial` that it took in. None if that is not known."""
    others: list[Learned] = field(default_factory=list)
    """What other strategies learned with this file, kept in case they are used again."""
    digest: str = ""
    """The SHA-256 checksum of the file that this was read from."""

    @property
    def is_episodic(self) -> bool:
        return self.state.get("mode") == Mode.EPISODES.value


_LAYOUT: Layout[Any] = Layout(
    dict,
    robot=TEXT,
    history=TEXT,
    written=REAL,
    limits=OBJECT,
    initial=optional(TEXT),
    state=OBJECT,
    others=list_of(Layout(Learned, meaning=MEANING, state=OBJECT)),
)


def write_checkpoint(checkpoint: Checkpoint) -> str:
    data = {"format": FORMAT, "version": VERSION, "release": __version__}
    data.update(MEANING.write(checkpoint.meaning), **_LAYOUT.write(checkpoint))
    return json.dumps({**data, "sha256": _digest(data)})


def read_checkpoint(content: bytes) -> Checkpoint:
    """A checkpoint of any version. Raises ValueError with the reason if it is unusable."""
    try:
        data = OBJECT.read(json.loads(content))
        kind, version = data["format"], data["version"]
        if kind == FORMAT and version in (1, 2, VERSION):
            digest = data.pop("sha256")
            if digest != _digest(data["state"] if version == 1 else data):
                raise ValueError
            upgrade_checkpoint(data)
            return Checkpoint(MEANING.read(data), **_LAYOUT.read(data), digest=digest)
    except (ValueError, KeyError, RecursionError):
        raise ValueError(NO_CHECKPOINT) from None
    raise ValueError(f"it is {kind} version {version}, which this release cannot read")


def read_file(path: Path) -> Checkpoint:
    """Raises OSError, or ValueError if it is no checkpoint. Other large files fail quickly."""
    if not 0 < (size := path.stat().st_size) <= MAX_STATE_BYTES:
        raise ValueError(NO_CHECKPOINT)
    with path.open("rb") as file:
        if FORMAT.encode() not in (opening := file.read(OPENING)):
            raise ValueError(NO_CHECKPOINT)
        return read_checkpoint(opening + file.read(size))


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
