"""rosbag2's sqlite3 files."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mdp_expert_selector.bags.storage import STRING, Stored, Survey, Topic

# The tables of Humble, which every later rosbag2 reads too.
TABLES = """
CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
    timestamp INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""
MESSAGES_AFTER = """
SELECT id, topic_id, CASE WHEN topic_id IN (SELECT id FROM topics WHERE type = ?) THEN data END
FROM messages WHERE id > ? ORDER BY id
"""
FARTHEST_SKIP = 2**32  # rows; more than any file holds


def read_sqlite(path: Path, scratch: Path, survey: Survey) -> Iterator[Stored]:
    """Each serialized String. After a damaged page it skips ever more rows, until one reads."""
    address = f"{path.absolute().as_uri()}?immutable=1"
    logs = [log for log in (Path(f"{path}-wal"), Path(f"{path}-journal")) if log.exists()]
    if any(log.stat().st_size for log in logs):  # recovery writes, so it gets a copy
        for file in (path, *logs):
            shutil.copyfile(file, scratch / file.name)
        address = (scratch / path.name).as_uri()
    with closing(sqlite3.connect(address, uri=True)) as database:
        last = skip = 0
        while skip < FARTHEST_SKIP:
            try:
                database.execute("PRAGMA writable_schema = ON")  # or a cut file is refused whole
                topics = dict(database.execute("SELECT id, name FROM topics"))
                survey.counts.update(dict.fromkeys(topics.values(), 0))
                for row, topic, data in database.execute(MESSAGES_AFTER, [STRING, last + skip]):
                    survey.counts[topics[topic]] += 1
                    last, skip = max(last + 1, row), 0
                    if isinstance(data, bytes):
                        yield Stored(topics[topic], data)
                return
            except (sqlite3.DatabaseError, KeyError) as error:
                if skip == 0:
                    survey.damage.append(f"it is cut off or damaged after row {last:,} ({error})")
                skip += 1 + skip // 4


class SqliteWriter:
    def __init__(self, path: Path) -> None:
        self._ids: dict[str, int] = {}
        with _as_os_error():
            self._database = sqlite3.connect(path)
            self._database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {TABLES}"
            )

    def write(self, topic: Topic, data: bytes, nanoseconds: int) -> None:
        with _as_os_error():
            if topic.name not in self._ids:
                self._ids[topic.name] = len(self._ids) + 1
                row = (len(self._ids), topic.name, topic.type, "cdr", topic.offered_qos)
                self._database.execute("INSERT INTO topics VALUES (?, ?, ?, ?, ?)", row)
            message = (self._ids[topic.name], nanoseconds, data)
            self._database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", message)

    def flush(self) -> None:
        with _as_os_error():
            self._database.commit()

    def close(self) -> None:
        with _as_os_error(), closing(self._database):
            self._database.commit()
            self._database.execute("PRAGMA journal_mode = DELETE")  # leaves one plain file


@contextmanager
def _as_os_error() -> Iterator[None]:
    """A full disk must look the same in both formats."""
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None
