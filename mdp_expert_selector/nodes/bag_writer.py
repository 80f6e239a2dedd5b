"""Writing a rosbag2 folder that is readable at every moment."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import yaml

from mdp_expert_selector.errors import InputError, require

FOREVER = {"sec": 9223372036, "nsec": 854775807}


def check_bag_is_new(folder: Path) -> None:
    require("mcap", "bags")
    if folder.exists():
        raise InputError(f"{folder} exists, and a bag is never overwritten; choose another name")


@dataclass
class Channel:
    id: int
    topic: str
    type: str
    offered_qos: str
    messages: int = 0


class BagWriter:
    """Messages go to the file one by one, unchunked and flushed, so a kill loses none."""

    def __init__(self, folder: Path) -> None:
        check_bag_is_new(folder)
        from mcap.writer import Writer

        self._path = folder / f"{folder.name}_0.mcap"
        folder.mkdir(parents=True)
        self._file = self._path.open("xb")
        self._writer = Writer(self._file, use_chunking=False)
        self._writer.start(profile="ros2", library="mdp_expert_selector")
        self._file.flush()
        self._channels: list[Channel] = []
        self._first = self._last = 0
        self.write_metadata()

    def add_topic(
        self, topic: str, kind: str, definition: str, reliable: bool = True, latched: bool = False
    ) -> Channel:
        profile = {  # in the numbers of rmw, which every release of rosbag2 reads
            "history": 1,
            "depth": 10,
            "reliability": 1 if reliable else 2,
            "durability": 1 if latched else 2,
            "deadline": dict(FOREVER),
            "lifespan": dict(FOREVER),
            "liveliness": 1,
            "liveliness_lease_duration": dict(FOREVER),
            "avoid_ros_namespace_conventions": False,
        }
        offered = yaml.safe_dump([profile], sort_keys=False)
        schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
        number = self._writer.register_channel(
            topic, "cdr", schema, {"offered_qos_profiles": offered}
        )
        self._channels.append(Channel(number, topic, kind, offered))
        return self._channels[-1]

    def write(self, channel: Channel, data: bytes, nanoseconds: int) -> None:
        self._writer.add_message(channel.id, nanoseconds, data, nanoseconds)
        self._file.flush()
        channel.messages += 1
        self._first, self._last = self._first or nanoseconds, nanoseconds

    def write_metadata(self) -> None:
        span = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": max(0, self._last - self._first)},
            "message_count": sum(channel.messages for channel in self._channels),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": channel.topic,
                    "type": channel.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": channel.offered_qos,
                },
                "message_count": channel.messages,
            }
            for channel in self._channels
        ]
        information = {
            "version": 5,  # Humble's
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **span}],
        }
        draft = self._path.with_name(".metadata.draft")
        content = {"rosbag2_bagfile_information": information}
        draft.write_text(yaml.dump(content, Dumper=_PlainDumper, sort_keys=False), encoding="utf-8")
        draft.replace(self._path.with_name("metadata.yaml"))

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
        self.write_metadata()


class _PlainDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
