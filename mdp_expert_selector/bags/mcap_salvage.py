"""Reading an MCAP file that has no index, as after a power cut, and passing over its damage."""

from __future__ import annotations

import io
import mmap
import re
import zlib
from collections.abc import Iterator

from mdp_expert_selector.bags import mcap_records as mcap
from mdp_expert_selector.bags.mcap_file import McapFile
from mdp_expert_selector.bags.mcap_records import DAMAGE, HEAD, Chunk, Record
from mdp_expert_selector.bags.storage import Stored

# How a message or a chunk begins, and how anything that may follow one does.
RECORD_START = re.compile(rb"[\x05\x06].{3}[\0-\x3f]\0{4}", re.DOTALL)
NEXT_START = re.compile(rb"[\x03-\x0f].{3}[\0-\x3f]\0{4}", re.DOTALL)


def front_to_back(file: McapFile) -> Iterator[Stored]:
    file.raw.seek(0)
    magic, checksum = file.raw.read(len(mcap.MAGIC)), zlib.crc32(mcap.MAGIC)
    at: int | None = len(magic) * (magic == mcap.MAGIC)
    while at is not None:
        try:
            record, is_cut = file.record_at(at)
            chunk = Chunk.of(record.body) if record.opcode == mcap.CHUNK else None
        except DAMAGE:
            chunk, is_cut = None, True
        if is_cut:
            file.survey.damage.append(f"it is cut off or damaged near byte {at:,}")
            if chunk:
                yield from _counted(file, list(mcap.records_in(chunk.unpacked())))
            at = None if chunk else _next_record_after(file, at)
            continue
        opcode, body = record
        if opcode == mcap.DATA_END and len(body) == 4:
            if int.from_bytes(body, "little") not in (0, checksum) and not file.survey.damage:
                file.survey.damage.append("its checksum is wrong, so any figure may be too")
            return
        checksum = zlib.crc32(body, zlib.crc32(HEAD.pack(opcode, len(body)), checksum))
        found = file.contents(chunk, chunk.unpacked(), at) if chunk else ([record], False)
        yield from _counted(file, *found)
        at += HEAD.size + len(body)


def _counted(file: McapFile, records: list[Record], is_suspect: bool = False) -> Iterator[Stored]:
    messages = file.declare(records)
    for message in messages:
        # If damage took a channel's declaration, its messages may still be the record.
        if message.id not in file.topics:
            file.topics[message.id] = f"/channel_{message.id}"
            file.wanted.add(message.id)
        file.survey.counts[file.topics[message.id]] += 1
    yield from file.strings(messages, is_suspect)


def _next_record_after(file: McapFile, position: int) -> int | None:
    """Where reading can go on: at a message or chunk that ends where another record begins."""
    if file.raw.seek(0, io.SEEK_END) == 0:
        return None
    with mmap.mmap(file.raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while found := RECORD_START.search(data, position + 1):
            position, length = found.start(), int.from_bytes(found[0][1:], "little")
            if length > HEAD.size and NEXT_START.match(data, found.end() + length):
                return position
    return None
