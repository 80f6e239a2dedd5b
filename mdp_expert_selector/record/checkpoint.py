"""The format of a checkpoint: what a selector learned, and from what."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass

from mdp_expert_selector import __version__
from mdp_expert_selector.errors import printable
from mdp_expert_selector.record.migrations import upgrade_checkpoint
from mdp_expert_selector.stored import OBJECT, REAL, TEXT, Json, Layout

FORMAT = "mdp_expert_selector.checkpoint"
VERSION = 3


@dataclass(frozen=True)
class Meaning:
    """The parameters that give the reward and the situation their meaning, by their ROS names."""

    reward: Json
    situation: Json

    def difference_from(self, other: Meaning) -> str:
        """Why what was learned under the other does not hold here, if so."""
        for what, ours, theirs in (
            ("another reward", self.reward, other.reward),
            ("other situations", self.situation, other.situation),
        ):
            for name in {**theirs, **ours}:
                if ours.get(name) != theirs.get(name):
                    was, now = (
                        ascii(each[name]) if name in each else "not set" for each in (theirs, ours)
                    )
                    return f"it is of {what}: {printable(name)} was {was}, and here is {now}"
        return ""


@dataclass(frozen=True)
class Checkpoint:
    meaning: Meaning
    state: Json
    """As `Selector.restore` takes it."""
    robot: str = ""
    history: str = ""
    """An id that stays the same for as long as a selector resumes from its own checkpoint."""
    written: float = 0.0
    """By the wall clock."""


MEANING = Layout(Meaning, reward=OBJECT, situation=OBJECT)


def write_checkpoint(checkpoint: Checkpoint) -> str:
    data = {"format": FORMAT, "version": VERSION, "release": __version__}
    data.update(MEANING.write(checkpoint.meaning), state=checkpoint.state)
    data.update(robot=checkpoint.robot, history=checkpoint.history, written=checkpoint.written)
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
            whose = TEXT.read(data["robot"]), TEXT.read(data["history"]), REAL.read(data["written"])
            return Checkpoint(MEANING.read(data), OBJECT.read(data["state"]), *whose)
    except (ValueError, KeyError, RecursionError):
        raise ValueError("it is damaged, or is no checkpoint") from None
    raise ValueError(f"it is {kind} version {version}, which this release cannot read")


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
