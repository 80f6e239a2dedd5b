"""The few records of the MCAP format that reading needs. Each raises on damage.

The `mcap` library is not used for this: rosdep cannot install it, and it stops at the first damage.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mdp_expert_selector.errors import InputError, require

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX = range(2, 9)
STATISTICS, DATA_END = 11, 15
HEAD = struct.Struct("<BQ")  # of every record: an opcode, and the length of its body
MESSAGE_HEAD = 22  # bytes: the channel, a number and two times
DAMAGE = (struct.error, ValueError, OverflowError, OSError)
LARGEST = 2**30  # bytes of a record, or of an unpacked chunk


class Record(NamedTuple):
    opcode: int
    body: bytes

    @property
    def id(self) -> int:
        """The id of a schema or a channel. For a message, the id of its channel."""
        return int.from_bytes(self.body[:2], "little")


class Chunk(NamedTuple):
    size: int
    checksum: int
    compression: str
    packed: bytes

    @classmethod
    def of(cls, body: bytes) -> Chunk:
        compression = text_at(body, 28)
        size, checksum = struct.unpack_from("<16xQI", body)
        return cls(size, checksum, compression, body[40 + len(compression) :])

    def unpacked(self) -> bytes:
        """The decompressed bytes, without a checksum test. Damage makes them short or empty."""
        try:
            return self._decompressed()
        except InputError:
            raise
        except Exception:  # Each library has errors of its own for damaged bytes.
            return b""

    def is_whole(self, data: bytes) -> bool:
        return len(data) == self.size and self.checksum in (0, zlib.crc32(data))

    def _decompressed(self) -> bytes:
        if self.compression == "zstd":
            require("zstandard")
            import zstandard

            return (
                zstandard.ZstdDecompressor()
                .stream_reader(self.packed)
                .read(min(self.size, LARGEST))
            )
        if self.compression == "lz4":
            require("lz4")
            import lz4.frame

            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(self.packed, LARGEST))
        return self.packed


class ChunkIndex(NamedTuple):
    start: int
    size: int
    indexes: dict[int, int]
    """By channel, where its index of messages is."""

    @classmethod
    def of(cls, body: bytes) -> ChunkIndex:
        start, size = struct.unpack_from("<16xQ", body)[0], struct.unpack("<Q", body[-8:])[0]
        return cls(start, size, dict(entries_at(body, 32, "<HQ")))


def records_in(data: bytes) -> Iterator[Record]:
    """The complete records, up to the end of the data or the first one that is cut short."""
    at = 0
    with suppress(struct.error):
        while True:
            opcode, length = HEAD.unpack_from(data, at)
            if not opcode or (at := at + HEAD.size + length) > len(data):
                return
            yield Record(opcode, data[at - length : at])


def text_at(body: bytes, at: int) -> str:
    (size,) = struct.unpack_from("<I", body, at)
    return body[at + 4 : at + 4 + size].decode(errors="replace")


def entries_at(body: bytes, at: int, layout: str) -> list[tuple[int, int]]:
    (size,) = struct.unpack_from("<I", body, at)
    return list(struct.iter_unpack(layout, body[at + 4 : at + 4 + size]))
