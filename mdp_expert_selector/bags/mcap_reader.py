"""The String messages of an MCAP file, with checksums verified and damage passed over.

The library's own readers stop at the first damage, and take apart every message of a chunk to find
one. So its records are read here: by the file's index if it has one, and else front to back.
"""

from __future__ import annotations

import io
import mmap
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import FOOTER_SIZE, SeekingReader
from mcap.records import Channel, Chunk, DataEnd, Footer, McapRecord, Message, MessageIndex, Schema
from mcap.stream_reader import (
    MAGIC_SIZE,
    CRCValidationError,
    StreamReader,
    breakup_chunk,
    get_chunk_data_stream,
)
from mcap.summary import Summary

from mdp_expert_selector.bags.storage import STRING, Stored, Survey

Strings = Iterator[Stored]
RECORD_HEAD = 9  # bytes: an opcode, and the length of the rest
MESSAGE_HEAD = struct.Struct("<BQH20x")  # those two, the channel, and a number and two times
LARGEST_RECORD = 2**30
# How a message or a chunk begins, and how anything that may follow one does.
RECORD_START = re.compile(rb"[\x05\x06].{3}[\0-\x3f]\0{4}", re.DOTALL)
NEXT_START = re.compile(rb"[\x03-\x0f].{3}[\0-\x3f]\0{4}", re.DOTALL)
# On damaged bytes the library raises anything, from struct.error to MemoryError.
DAMAGE = Exception


def read_mcap(path: Path, survey: Survey) -> Strings:
    with path.open("rb") as file:
        reader, summary = _Reader(file, survey), _intact_summary(file)
        if summary:
            reader.declare([*summary.schemas.values(), *summary.channels.values()])
        if summary and summary.chunk_indexes and summary.channels and summary.statistics:
            for channel, count in summary.statistics.channel_message_counts.items():
                if channel in summary.channels:
                    survey.counts[summary.channels[channel].topic] += count
            yield from reader.by_index(summary)
        else:
            yield from reader.front_to_back()


def _intact_summary(file: BinaryIO) -> Summary | None:
    try:
        end = file.seek(-(FOOTER_SIZE + MAGIC_SIZE), io.SEEK_END) + FOOTER_SIZE
        footer = next(StreamReader(file, skip_magic=True).records)
        if not isinstance(footer, Footer) or not footer.summary_start:
            return None
        file.seek(footer.summary_start)
        checksum = zlib.crc32(file.read(end - 4 - footer.summary_start))  # all but its own bytes
        file.seek(0)
        return SeekingReader(file).get_summary() if footer.summary_crc in (0, checksum) else None
    except DAMAGE:
        return None


def _readable(chunk: Chunk) -> list[McapRecord]:
    """The records of a damaged chunk, as far as they go. The last may be cut short."""
    records: list[McapRecord] = []
    with suppress(DAMAGE):
        data = chunk.data
        if chunk.compression == "zstd":
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        elif chunk.compression == "lz4":
            data = lz4.frame.LZ4FrameDecompressor().decompress(data)
        for record in StreamReader(io.BytesIO(data), skip_magic=True).records:
            records.append(record)
    return records


class _Reader:
    def __init__(self, file: BinaryIO, survey: Survey) -> None:
        self._file, self._survey = file, survey
        self._topics: dict[int, str] = {}
        self._string_schemas = {0}  # 0 is "no schema", which could be anything
        self._wanted: set[int] = set()

    def declare(self, records: Iterable[McapRecord]) -> list[Message]:
        """Take in the schemas and channels among some records, and return the messages."""
        messages = []
        for record in records:
            if isinstance(record, Message):
                messages.append(record)
            elif isinstance(record, Schema) and record.name == STRING:
                self._string_schemas.add(record.id)
            elif isinstance(record, Channel):
                self._topics[record.id] = record.topic
                self._survey.counts[record.topic] += 0
                if record.schema_id in self._string_schemas:
                    self._wanted.add(record.id)
        return messages

    def by_index(self, summary: Summary) -> Strings:
        for entry in sorted(summary.chunk_indexes, key=lambda entry: entry.chunk_start_offset):
            indexes = entry.message_index_offsets
            if indexes and self._wanted.isdisjoint(indexes):
                continue
            try:
                chunk = Chunk.read(self._body_at(entry.chunk_start_offset))
                if chunk.uncompressed_size != entry.uncompressed_size:
                    raise ValueError("zeros read as an empty chunk that has no checksum")
            except DAMAGE:
                self._note_damage(entry.chunk_start_offset)
                continue
            if messages := self._indexed(chunk, indexes):
                yield from messages
            else:
                records, is_suspect = self._contents(chunk, entry.chunk_start_offset)
                yield from self._strings(self.declare(records), is_suspect)

    def front_to_back(self) -> Strings:
        start: int | None = 0
        while start is not None:
            reached = self._file.seek(start)
            stream = StreamReader(
                self._file,
                skip_magic=start > 0,
                emit_chunks=True,
                validate_crcs=True,
                record_size_limit=LARGEST_RECORD,
            )
            try:
                for record in stream.records:
                    if isinstance(record, DataEnd):
                        return
                    # The library passes over zeros, and returns the part of a record that is there.
                    if not self._is_record_at(reached or MAGIC_SIZE):
                        if isinstance(record, Chunk) and not self._file.read(1):
                            yield from self._counted(_readable(record)[:-1])
                        break
                    yield from self._counted(*self._contents(record, reached))
                    reached = self._file.tell()
            except CRCValidationError:
                self._survey.damage.append("its checksum is wrong, so any figure may be too")
                return
            except DAMAGE:
                pass
            self._survey.damage.append(f"it is cut off or damaged near byte {reached:,}")
            start = self._next_record_after(reached)

    def _contents(self, record: McapRecord, position: int) -> tuple[list[McapRecord], bool]:
        """The records in a chunk, and whether they are suspect."""
        if not isinstance(record, Chunk):
            return [record], False
        try:
            return breakup_chunk(record, validate_crc=True), False
        except DAMAGE:
            self._note_damage(position)
            return [each for each in _readable(record) if isinstance(each, Message)], True

    def _counted(self, records: list[McapRecord], is_suspect: bool = False) -> Strings:
        messages = self.declare(records)
        for message in messages:
            # If damage took a channel's declaration, its messages may still be the record.
            if message.channel_id not in self._topics:
                self._topics[message.channel_id] = f"/channel_{message.channel_id}"
                self._wanted.add(message.channel_id)
            self._survey.counts[self._topics[message.channel_id]] += 1
        yield from self._strings(messages, is_suspect)

    def _strings(self, messages: list[Message], is_suspect: bool = False) -> Strings:
        for message in messages:
            if message.channel_id in self._wanted:
                yield Stored(self._topics[message.channel_id], message.data, is_suspect)

    def _indexed(self, chunk: Chunk, indexes: dict[int, int]) -> list[Stored]:
        """The wanted messages alone, or none if the chunk's index is absent or wrong."""
        try:
            places = sorted(
                (offset, channel)
                for channel in self._wanted.intersection(indexes)
                for _, offset in MessageIndex.read(self._body_at(indexes[channel])).records
            )
            stream, size = get_chunk_data_stream(chunk, validate_crc=True)
            data, messages = stream.read(size), []
            for offset, channel in places:
                opcode, length, found = MESSAGE_HEAD.unpack_from(data, offset)
                if (opcode, found) != (Opcode.MESSAGE, channel):
                    return []
                body = data[offset + MESSAGE_HEAD.size : offset + RECORD_HEAD + length]
                messages.append(Stored(self._topics[channel], body))
        except DAMAGE:
            return []
        return messages

    def _body_at(self, position: int) -> ReadDataStream:
        self._file.seek(position + RECORD_HEAD)
        return ReadDataStream(self._file)

    def _is_record_at(self, position: int) -> bool:
        """Whether what was just read is one whole record that began here."""
        end = self._file.tell()
        self._file.seek(position + 1)
        length = ReadDataStream(self._file).read8()
        return self._file.seek(end) == position + RECORD_HEAD + length

    def _next_record_after(self, position: int) -> int | None:
        """Where reading can go on: at a message or chunk that ends where another record begins."""
        if self._file.seek(0, io.SEEK_END) == 0:
            return None
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while found := RECORD_START.search(data, position + 1):
                position, length = found.start(), int.from_bytes(found[0][1:], "little")
                if length > RECORD_HEAD and NEXT_START.match(data, found.end() + length):
                    return position
        return None

    def _note_damage(self, position: int) -> None:
        self._survey.damage.append(f"the chunk at byte {position:,} is damaged")
