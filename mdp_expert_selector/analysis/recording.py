"""Finding our records in a bag, by their content, whatever their topics are called."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdp_expert_selector.analysis.bag import read_bag
from mdp_expert_selector.analysis.storage import ZSTD_MAGIC, DamagedError, decompress
from mdp_expert_selector.control.ledger import RECORD_FORMAT, RECORD_VERSION
from mdp_expert_selector.errors import InputError

Json = dict[str, Any]
OURS = re.compile(rb'\{"format": ?"mdp_expert_selector\.(record|truth)"')
BATCH_KEYS = {"run", "number", "time", "strategy", "snapshot", "events", "experts"}


class NoRecordError(InputError):
    def __init__(self, path: Path, counts: Counter[str], damage: list[str]) -> None:
        self.counts = dict(sorted(counts.items()))
        topics = [f"  {topic}  {count}" for topic, count in self.counts.items()] or ["  (none)"]
        opening = f"{path} has no selector's record; record the topic selector/record. Its topics:"
        super().__init__("\n".join([opening, *topics, *damage]))


@dataclass
class Run:
    """What one selector process published, in order, each batch once."""

    topic: str
    batches: list[Json]

    @property
    def selector(self) -> str:
        return self.topic.removesuffix("/record")


@dataclass
class Recording:
    runs: list[Run] = field(default_factory=list)
    truths: dict[str, list[Json]] = field(default_factory=dict)
    """What simulators told, by topic."""
    damage: list[str] = field(default_factory=list)


def read_recording(path: Path) -> Recording:
    contents = read_bag(path)
    recording = Recording(damage=contents.damage)
    runs: dict[tuple[str, str], dict[int, Json]] = {}
    for topic, data in contents.strings:
        try:
            message = _parse(data)
            if message is None:
                continue
            if message["version"] != RECORD_VERSION:
                raise InputError(
                    f"{topic} has format version {message['version']}; upgrade to read it"
                )
            if message["format"] != RECORD_FORMAT:
                recording.truths.setdefault(topic, []).append(message)
            elif message.keys() >= BATCH_KEYS:
                runs.setdefault((topic, message["run"]), {})[int(message["number"])] = message
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, DamagedError):
            if (note := f"{topic}: damaged messages were skipped") not in recording.damage:
                recording.damage.append(note)
    if not runs:
        raise NoRecordError(path, contents.counts, recording.damage)
    for (topic, _), batches in runs.items():
        recording.runs.append(Run(topic, [batches[number] for number in sorted(batches)]))
    return recording


def step_span(batch: Json) -> tuple[int, int]:
    """The steps that the run had credited before a batch, and the steps in it."""
    own = sum(len(event.get("rewards", ())) for event in batch["events"])
    return sum(expert["steps"] for expert in batch["experts"].values()) - own, own


@contextmanager
def trusting_the_record() -> Iterator[None]:
    """A record that is valid JSON may still have been altered. Then say so, without a trace."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"the record is not as a selector writes it: {error!r}") from error


def _parse(data: bytes) -> Any:
    """The JSON in a serialized String, if it is ours."""
    if data.startswith(ZSTD_MAGIC):
        data = decompress("zstd", data)
    if not OURS.match(data, 8):
        return None
    size = int.from_bytes(data[4:8], "little" if data[1] else "big")  # with its final zero
    return json.loads(data[8 : 7 + size])
