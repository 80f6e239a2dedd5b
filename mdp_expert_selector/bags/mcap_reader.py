"""The String messages of an MCAP file. Its index lets the chunks of other topics go unread."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mdp_expert_selector.bags import mcap_records as mcap
from mdp_expert_selector.bags.mcap_file import McapFile
from mdp_expert_selector.bags.mcap_records import DAMAGE, HEAD, Chunk, ChunkIndex, Record
from mdp_expert_selector.bags.mcap_salvage import front_to_back
from mdp_expert_selector.bags.storage import Stored, Survey

FOOTER = struct.Struct("<BQQQI8s")  # a head, where the summary and its offsets start, a checksum


def read_mcap(path: Path, survey: Survey) -> Iterator[Stored]:
    with path.open("rb") as file:
        reader, summary = McapFile(file, survey), _intact_summary(file)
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
        yield from _by_index(reader, index) if index else front_to_back(reader)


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


def _by_index(file: McapFile, index: list[ChunkIndex]) -> Iterator[Stored]:
    for entry in index:
        if entry.indexes and file.wanted.isdisjoint(entry.indexes):
            continue
        try:
            chunk = Chunk.of(file.record_at(entry.start)[0].body)._replace(size=entry.size)
        except DAMAGE:
            file.note_damage(entry.start)
            continue
        data = chunk.unpacked()
        if chunk.is_whole(data) and (messages := _indexed(file, data, entry.indexes)):
            yield from messages
        else:
            records, is_suspect = file.contents(chunk, data, entry.start)
            yield from file.strings(file.declare(records), is_suspect)


def _indexed(file: McapFile, data: bytes, indexes: dict[int, int]) -> list[Stored]:
    """The wanted messages alone, or none if the chunk's index is absent or wrong."""
    messages = []
    try:
        places = [
            (offset, channel)
            for channel in file.wanted.intersection(indexes)
            for _, offset in mcap.entries_at(file.record_at(indexes[channel])[0].body, 2, "<QQ")
        ]
        for offset, channel in sorted(places):
            opcode, length, found = struct.unpack_from("<BQH", data, offset)
            if (opcode, found) != (mcap.MESSAGE, channel):
                return []
            start = offset + HEAD.size
            messages.append(
                Stored(file.topics[channel], data[start + mcap.MESSAGE_HEAD : start + length])
            )
    except DAMAGE:
        return []
    return messages
