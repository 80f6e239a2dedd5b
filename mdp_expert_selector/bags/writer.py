"""Writing a rosbag2 folder that is readable at every moment."""

from __future__ import annotations

import importlib.util
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mdp_expert_selector.bags.sqlite_file import SqliteWriter
from mdp_expert_selector.bags.storage import StorageWriter, Topic
from mdp_expert_selector.errors import InputError, require

SUFFIXES = {"mcap": "mcap", "sqlite3": "db3"}
# Each flush adds to an index that stays in memory until its file is closed.
FLUSHES_PER_FILE = 20_000


def default_storage() -> str:
    """MCAP if its library is there, as after pip; sqlite3 after rosdep, which has no key for it."""
    return "mcap" if importlib.util.find_spec("mcap") else "sqlite3"


def check_bag_is_new(folder: Path) -> None:
    if folder.exists():
        raise InputError(f"{folder} exists, and a bag is never overwritten; choose another name")


def offered_qos(reliable: bool, latched: bool) -> str:
    """A topic's QoS in the numbers of rmw, which every release of rosbag2 reads."""
    profile = {
        "history": 1,
        "depth": 10,
        "reliability": 1 if reliable else 2,
        "durability": 1 if latched else 2,
        "deadline": _forever(),
        "lifespan": _forever(),
        "liveliness": 1,
        "liveliness_lease_duration": _forever(),
        "avoid_ros_namespace_conventions": False,
    }
    return yaml.safe_dump([profile], sort_keys=False)


@dataclass
class _Span:
    first: int = 0
    last: int = 0
    messages: int = 0

    def add(self, nanoseconds: int) -> None:
        self.first, self.last = self.first or nanoseconds, nanoseconds
        self.messages += 1

    def described(self) -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": self.first},
            "duration": {"nanoseconds": max(0, self.last - self.first)},
            "message_count": self.messages,
        }


class BagWriter:
    """A kill loses only what was written since the last `flush`."""

    def __init__(self, folder: Path, storage: str = "mcap") -> None:
        check_bag_is_new(folder)
        if storage == "mcap":
            require("mcap")
        folder.mkdir(parents=True)
        self._folder, self._storage = folder, storage
        self._counts: Counter[Topic] = Counter()
        self._whole = _Span()
        self._flushed = self._flushes = 0
        self._files: dict[str, _Span] = {}
        self._open_file()

    def write(self, topic: Topic, data: bytes, nanoseconds: int) -> None:
        if self._flushes >= FLUSHES_PER_FILE:
            self._file.close()
            self._open_file()
        self._file.write(topic, data, nanoseconds)
        self._counts[topic] += 1
        self._whole.add(nanoseconds)
        self._span.add(nanoseconds)

    def flush(self) -> None:
        if self._flushed < self._whole.messages:
            self._file.flush()
            self._flushed, self._flushes = self._whole.messages, self._flushes + 1

    def write_metadata(self) -> None:
        topics = [
            {
                "topic_metadata": {
                    "name": topic.name,
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": topic.offered_qos,
                },
                "message_count": count,
            }
            for topic, count in self._counts.items()
        ]
        information = {
            "version": 5,  # Humble's
            "storage_identifier": self._storage,
            **self._whole.described(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": list(self._files),
            "files": [{"path": name, **span.described()} for name, span in self._files.items()],
        }
        content = {"rosbag2_bagfile_information": information}
        draft = self._folder / ".metadata.draft"
        draft.write_text(yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False), "utf-8")
        draft.replace(self._folder / "metadata.yaml")

    def close(self) -> None:
        self._file.close()
        self.write_metadata()

    def _open_file(self) -> None:
        stem = self._folder.name.encode(errors="replace").decode().lstrip(".")
        path = self._folder / f"{stem}_{len(self._files)}.{SUFFIXES[self._storage]}"
        self._file: StorageWriter
        if self._storage == "mcap":
            from mdp_expert_selector.bags.mcap_writer import McapWriter

            self._file = McapWriter(path)
        else:
            self._file = SqliteWriter(path)
        self._span = self._files[path.name] = _Span()
        self._flushes = 0
        self.write_metadata()


def _forever() -> dict[str, int]:
    return {"sec": 9223372036, "nsec": 854775807}
