"""What the readers and writers of both storage formats share."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

STRING = "std_msgs/msg/String"


class Stored(NamedTuple):
    topic: str
    data: bytes
    is_suspect: bool = False
    """Whether it is from a chunk whose checksum is wrong. Most such messages are whole."""


@dataclass
class Survey:
    """What a reader finds on the way, besides the messages that it delivers."""

    counts: Counter[str] = field(default_factory=Counter)
    damage: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    definition: str
    offered_qos: str


class StorageWriter(Protocol):
    """Writes one file of a bag."""

    def write(self, topic: Topic, data: bytes, nanoseconds: int) -> None: ...

    def flush(self) -> None:
        """Hand all that was written to the operating system, where a kill cannot lose it."""

    def close(self) -> None: ...
