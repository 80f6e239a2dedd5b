"""One MCAP file, in checksummed chunks. Closing it adds the index."""

from __future__ import annotations

from pathlib import Path

from mcap.writer import Writer

from mdp_expert_selector.bags.storage import Topic


class McapWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="mdp_expert_selector")
        self._channels: dict[str, int] = {}
        self.flush()

    def write(self, topic: Topic, data: bytes, nanoseconds: int) -> None:
        if topic.name not in self._channels:
            schema = self._writer.register_schema(topic.type, "ros2msg", topic.definition.encode())
            self._channels[topic.name] = self._writer.register_channel(
                topic.name, "cdr", schema, {"offered_qos_profiles": topic.offered_qos}
            )
        self._writer.add_message(self._channels[topic.name], nanoseconds, data, nanoseconds)

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
