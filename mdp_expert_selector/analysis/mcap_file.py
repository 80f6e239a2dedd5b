"""Reading the String topics of an MCAP file, front to back, until it ends or is damaged.

The libraries either need the summary at the end of the file, which a power cut takes, or unpack
every camera image on the way. Here the index that follows each chunk says which bytes to touch.
"""

from __future__ import annotations

import mmap
import struct
from collections import Counter
from pathlib import Path
from typing import Any

from mdp_expert_selector.analysis.storage import STRING, Contents, DamagedError, decompress

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, DATA_END = 2, 3, 4, 5, 6, 7, 15
RECORD = struct.Struct("<BQ")  # opcode, length
MESSAGE_HEADER = 22  # channel, sequence and two times
CHUNK_HEADER = 28  # two times, size and checksum


def read_mcap(path: Path, contents: Contents) -> None:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise DamagedError("it does not begin as an MCAP file does")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            reader = _Reader(contents)
            try:
                complete = reader.walk(data, len(MAGIC), len(data))
            except (struct.error, UnicodeError, KeyError, DamagedError):
                complete = False
            finally:
                for channel, topic in reader.topics.items():
                    contents.counts[topic] += reader.counts[channel]
            if not complete:
                raise DamagedError(f"it is cut off or damaged near byte {reader.reached:,}")


class _Reader:
    def __init__(self, contents: Contents) -> None:
        self.topics: dict[int, str] = {}
        self.counts: Counter[int] = Counter()
        self.reached = 0
        self._strings = contents.strings
        self._string_schemas = {0}  # 0 is "no schema", which could be anything
        self._wanted: set[int] = set()

    def walk(self, data: Any, position: int, end: int, in_chunk: bool = False) -> bool:
        """Take the records up to `end`. Says whether they ended properly."""
        unpack, counts, wanted = RECORD.unpack_from, self.counts, self._wanted
        while position + RECORD.size <= end:
            if not in_chunk:
                self.reached = position
            opcode, length = unpack(data, position)
            start = position + RECORD.size
            position = start + length
            if opcode == CHUNK and not in_chunk:
                position = self._chunk(data, start, position, end)
            elif position > end or opcode == 0:  # a power cut may leave zeros
                return False
            elif opcode == MESSAGE and length >= MESSAGE_HEADER:
                channel = data[start] | data[start + 1] << 8
                counts[channel] += 1
                if channel in wanted:
                    self._keep(channel, data, start, position)
            elif opcode == SCHEMA:
                if _text(data, start + 2) == STRING:
                    self._string_schemas.add(struct.unpack_from("<H", data, start)[0])
            elif opcode == CHANNEL:
                channel, schema = struct.unpack_from("<HH", data, start)
                self.topics[channel] = _text(data, start + 4)
                if schema in self._string_schemas:
                    wanted.add(channel)
            elif opcode in (DATA_END, FOOTER):
                return True
        return in_chunk and position == end

    def _chunk(self, data: Any, start: int, stop: int, end: int) -> int:
        """Take a chunk and its indexes, and return where the next record is."""
        indexes, position = {}, stop
        while position + RECORD.size <= end and data[position] == MESSAGE_INDEX:
            first = position + RECORD.size
            position = first + RECORD.unpack_from(data, position)[1]
            indexes[data[first : first + 2]] = data[first + 6 : position]
        # With the next record in sight, no index is missing. New channels are declared inside.
        entries = {int.from_bytes(key, "little"): index for key, index in indexes.items() if index}
        indexed = (
            entries and position < end and data[position] and entries.keys() <= self.topics.keys()
        )
        offsets = []
        if indexed:
            for channel, index in entries.items():
                self.counts[channel] += len(index) // 16
                if channel in self._wanted:
                    offsets += [(offset, channel) for _, offset in struct.iter_unpack("<QQ", index)]
            if not offsets:
                return position
        compression = _text(data, start + CHUNK_HEADER)
        first, last = start + CHUNK_HEADER + 4 + len(compression) + 8, min(stop, end)
        if compression:
            data = decompress(compression, data[first:last])
            first, last = 0, len(data)
        for offset, channel in sorted(offsets):
            body = first + offset + RECORD.size
            self._keep(channel, data, body, body + RECORD.unpack_from(data, first + offset)[1])
        if not indexed and not self.walk(data, first, last, in_chunk=True):
            raise DamagedError
        return position

    def _keep(self, channel: int, data: Any, start: int, stop: int) -> None:
        self._strings.append((self.topics[channel], data[start + MESSAGE_HEADER : stop]))


def _text(data: Any, position: int) -> str:
    (length,) = struct.unpack_from("<I", data, position)
    return str(data[position + 4 : position + 4 + min(length, 4096)], "utf-8")
