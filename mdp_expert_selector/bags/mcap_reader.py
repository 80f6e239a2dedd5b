"""The String messages of an MCAP file, with checksums verified and damage passed over.

It is read by the file's index if it has one, and else front to back.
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

from mdp_expert_selector.bags import mcap_records as mcap
from mdp_expert_selector.bags.mcap_records import HEAD, Chunk, ChunkIndex, Record
from mdp_expert_selector.bags.storage import STRING, Stored, Survey
from mdp_expert_selector.errors import InputError

Strings = Iterator[Stored]
FOOTER = struct.Struct("<BQQQI8s")  # a head, where the summary and its offsets start, a checksum
# How a message or a chunk begins, and how anything that may follow one does.
RECORD_START = re.compile(rb"[\x05\x06].{3}[\0-\x3f]\0{4}", re.DOTALL)
NEXT_START = re.compile(rb"[\x03-\x0f].{3}[\0-\x3f]\0{4}", re.DOTALL)
DAMAGE = (struct.error, ValueError, OverflowError, OSError)


def read_mcap(path: Path, survey: Survey) -> Strings:
    with path.open("rb") as file:
        reader, summary = _Reader(file, survey), _intact_summary(file)
        reader.declare(summary)
        chunks = [each.body for each in summary if each.opcode == mcap.CHUNK_INDEX]
        statistics = [each.body for each in summary if each.opcode == mcap.STATISTICS]
        index = None
        with suppress(*DAMAGE):
            if chunks and statistics and reader.topics:
                index = sorted(map(ChunkIndex.of, chunks), key=lambda entry: entry.start)
                for channel, count in mcap.entries_at(statistics[0], 42, "<HQ"):
                    if channel in reader.topics:
                        survey.counts[reader.topics[channel]] += count
        yield from reader.by_index(index) if index else reader.front_to_back()


def _intact_summary(file: BinaryIO) -> list[Record]:
    with suppress(*DAMAGE):
        end = file.seek(-FOOTER.size, io.SEEK_END)
        opcode, _, start, _, checksum, magic = FOOTER.unpack(footer := file.read())
        if (opcode, magic) == (mcap.FOOTER, mcap.MAGIC) and 0 < start < end < start + mcap.LARGEST:
            file.seek(start)
            data = file.read(end - start)
            if checksum in (0, zlib.crc32(data + footer[:-12])):
                return list(mcap.records_in(data))
    return []


def _unpacked(chunk: Chunk) -> bytes:
    try:
        return chunk.unpacked()
    except InputError:
        raise
    except Exception:  # Each library has errors of its own for damaged bytes.
        return b""


class _Reader:
    def __init__(self, file: BinaryIO, survey: Survey) -> None:
        self.topics: dict[int, str] = {}
        self._file, self._survey = file, survey
        self._string_schemas = {0}  # 0 is "no schema", which could be anything
        self._wanted: set[int] = set()

    def declare(self, records: Iterable[Record]) -> list[Record]:
        """Take in the schemas and channels among some records, and return the messages."""
        messages = []
        for record in records:
            opcode, body = record
            if opcode == mcap.MESSAGE:
                messages.append(record)
            elif opcode == mcap.SCHEMA and len(body) > 6 and mcap.text_at(body, 2) == STRING:
                self._string_schemas.add(record.id)
            elif opcode == mcap.CHANNEL and len(body) > 8:
                self.topics[record.id] = mcap.text_at(body, 4)
                self._survey.counts[self.topics[record.id]] += 0
                if int.from_bytes(body[2:4], "little") in self._string_schemas:
                    self._wanted.add(record.id)
        return messages

    def by_index(self, index: list[ChunkIndex]) -> Strings:
        for entry in index:
            if entry.indexes and self._wanted.isdisjoint(entry.indexes):
                continue
            try:
                chunk = Chunk.of(self._record_at(entry.start)[0].body)._replace(size=entry.size)
            except DAMAGE:
                self._note_damage(entry.start)
                continue
            data = _unpacked(chunk)
            if chunk.is_whole(data) and (messages := self._indexed(data, entry.indexes)):
                yield from messages
            else:
                records, is_suspect = self._contents(chunk, data, entry.start)
                yield from self._strings(self.declare(records), is_suspect)

    def front_to_back(self) -> Strings:
        self._file.seek(0)
        magic, checksum = self._file.read(len(mcap.MAGIC)), zlib.crc32(mcap.MAGIC)
        at: int | None = len(magic) * (magic == mcap.MAGIC)
        while at is not None:
            try:
                record, is_cut = self._record_at(at)
                chunk = Chunk.of(record.body) if record.opcode == mcap.CHUNK else None
            except DAMAGE:
                chunk, is_cut = None, True
            if is_cut:
                self._survey.damage.append(f"it is cut off or damaged near byte {at:,}")
                if chunk:
                    yield from self._counted(list(mcap.records_in(_unpacked(chunk))))
                at = None if chunk else self._next_record_after(at)
                continue
            opcode, body = record
            if opcode == mcap.DATA_END and len(body) == 4:
                if int.from_bytes(body, "little") not in (0, checksum) and not self._survey.damage:
                    self._survey.damage.append("its checksum is wrong, so any figure may be too")
                return
            checksum = zlib.crc32(body, zlib.crc32(HEAD.pack(opcode, len(body)), checksum))
            found = self._contents(chunk, _unpacked(chunk), at) if chunk else ([record], False)
            yield from self._counted(*found)
            at += HEAD.size + len(body)

    def _contents(self, chunk: Chunk, data: bytes, position: int) -> tuple[list[Record], bool]:
        """The records in a chunk, and whether they are suspect."""
        records = list(mcap.records_in(data))
        if chunk.is_whole(data) and sum([HEAD.size + len(body) for _, body in records]) == len(
            data
        ):
            return records, False
        self._note_damage(position)
        return [each for each in records if each.opcode == mcap.MESSAGE], True

    def _counted(self, records: list[Record], is_suspect: bool = False) -> Strings:
        messages = self.declare(records)
        for message in messages:
            # If damage took a channel's declaration, its messages may still be the record.
            if message.id not in self.topics:
                self.topics[message.id] = f"/channel_{message.id}"
                self._wanted.add(message.id)
            self._survey.counts[self.topics[message.id]] += 1
        yield from self._strings(messages, is_suspect)

    def _strings(self, messages: list[Record], is_suspect: bool) -> Strings:
        for message in messages:
            if message.id in self._wanted:
                yield Stored(self.topics[message.id], message.body[mcap.MESSAGE_HEAD :], is_suspect)

    def _indexed(self, data: bytes, indexes: dict[int, int]) -> list[Stored]:
        """The wanted messages alone, or none if the chunk's index is absent or wrong."""
        messages = []
        try:
            places = [
                (offset, channel)
                for channel in self._wanted.intersection(indexes)
                for _, offset in mcap.entries_at(
                    self._record_at(indexes[channel])[0].body, 2, "<QQ"
                )
            ]
            for offset, channel in sorted(places):
                opcode, length, found = struct.unpack_from("<BQH", data, offset)
                if (opcode, found) != (mcap.MESSAGE, channel):
                    return []
                start = offset + HEAD.size
                messages.append(
                    Stored(self.topics[channel], data[start + mcap.MESSAGE_HEAD : start + length])
                )
        except DAMAGE:
            return []
        return messages

    def _record_at(self, position: int) -> tuple[Record, bool]:
        """And whether the file ends in it."""
        self._file.seek(position)
        opcode, length = HEAD.unpack(self._file.read(HEAD.size))
        if not opcode or length > mcap.LARGEST:
            raise ValueError("it is no record")
        body = self._file.read(length)
        return Record(opcode, body), len(body) < length

    def _next_record_after(self, position: int) -> int | None:
        """Where reading can go on: at a message or chunk that ends where another record begins."""
        if self._file.seek(0, io.SEEK_END) == 0:
            return None
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while found := RECORD_START.search(data, position + 1):
                position, length = found.start(), int.from_bytes(found[0][1:], "little")
                if length > HEAD.size and NEXT_START.match(data, found.end() + length):
                    return position
        return None

    def _note_damage(self, position: int) -> None:
        self._survey.damage.append(f"the chunk at byte {position:,} is damaged")
