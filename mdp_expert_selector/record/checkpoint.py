"""The format of a checkpoint: what a selector learned, and from what."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass

from mdp_expert_selector import __version__
from mdp_expert_selector.errors import printable
from mdp_expert_selector.record.migrations import upgrade_checkpoint
from mdp_expert_selector.stored import OBJECT, Json, Layout

FORMAT = "mdp_expert_selector.checkpoint"
VERSION = 2
MAX_STATE_BYTES = 2**30  # 256 experts in 10,000 situations need under half of this


@dataclass(frozen=True)
class Meaning:
    """The parameters that give the reward and the situation their meaning, by their ROS names."""

    reward: Json
    situation: Json

    def difference_from(self, earlier: Meaning) -> str:
        """Why what was learned then does not hold now. What was learned blind holds anywhere."""
        for what, now, then in (
            ("another reward", self.reward, earlier.reward),
            ("other situations", self.situation, earlier.situation or self.situation),
        ):
            for name in {**then, **now}:
                if now.get(name) != then.get(name):
                    was = repr(then[name]) if name in then else "not set"
                    return f"it is of {what}: {printable(name)} was {was}"
        return ""


@dataclass(frozen=True)
class Checkpoint:
    meaning: Meaning
    state: Json
    """As `Selector.restore` takes it."""


MEANING = Layout(Meaning, reward=OBJECT, situation=OBJECT)


def write_checkpoint(checkpoint: Checkpoint) -> str:
    data = {"format": FORMAT, "version": VERSION, "release": __version__}
    data.update(MEANING.write(checkpoint.meaning), state=checkpoint.state)
    return json.dumps({**data, "sha256": _digest(data)})


def read_checkpoint(content: bytes) -> Checkpoint:
    """A checkpoint of any version. Raises ValueError with the reason if it is unusable."""
    try:
        data = OBJECT.read(json.loads(content))
        kind, version = data["format"], data["version"]
        if kind == FORMAT and version in (1, VERSION):
            digest = data.pop("sha256")
            if digest != _digest(data["state"] if version == 1 else data):
                raise ValueError
            upgrade_checkpoint(data)
            return Checkpoint(MEANING.read(data), OBJECT.read(data["state"]))
    except (ValueError, KeyError, RecursionError):
        raise ValueError("it is damaged") from None
    raise ValueError(f"it is {kind} version {version}, which this release cannot read")


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
