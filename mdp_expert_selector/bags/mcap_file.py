"""An open MCAP file, and the topics that have been met in it so far."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from mdp_expert_selector.bags import mcap_records as mcap
from mdp_expert_selector.bags.mcap_records import HEAD, Chunk, Record
from mdp_expert_selector.bags.storage import STRING, Stored, Survey


class McapFile:
    def __init__(self, file: BinaryIO, survey: Survey) -> None:
        self.topics: dict[int, str] = {}
        self.raw, self.survey = file, survey
        self._string_schemas = {0}  # 0 is "no schema", which could be anything
        self.wanted: set[int] = set()
        """The channels that may hold a String."""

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
                self.survey.counts[self.topics[record.id]] += 0
                if int.from_bytes(body[2:4], "little") in self._string_schemas:
                    self.wanted.add(record.id)
        return messages

    def contents(self, chunk: Chunk, data: bytes, position: int) -> tuple[list[Record], bool]:
        """The records in a chunk, and whether they are suspect."""
        records = list(mcap.records_in(data))
        if chunk.is_whole(data) and sum([HEAD.size + len(body) for _, body in records]) == len(
            data
        ):
            return records, False
        self.note_damage(position)
        return [each for each in records if each.opcode == mcap.MESSAGE], True

    def strings(self, messages: list[Record], is_suspect: bool) -> Iterator[Stored]:
        for message in messages:
            if message.id in self.wanted:
                yield Stored(self.topics[message.id], message.body[mcap.MESSAGE_HEAD :], is_suspect)

    def record_at(self, position: int) -> tuple[Record, bool]:
        """The record at this position, and whether the end of the file cuts it short."""
        self.raw.seek(position)
        opcode, length = HEAD.unpack(self.raw.read(HEAD.size))
        if not opcode or length > mcap.LARGEST:
            raise ValueError("it is no record")
        body = self.raw.read(length)
        return Record(opcode, body), len(body) < length

    def note_damage(self, position: int) -> None:
        self.survey.damage.append(f"the chunk at byte {position:,} is damaged")
