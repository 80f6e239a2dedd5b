"""Reading the String topics of a rosbag2 sqlite3 file, as far as it goes."""

from __future__ import annotations

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from mdp_expert_selector.analysis.storage import STRING, Contents, DamagedError


def read_sqlite(path: Path, contents: Contents, scratch: Path) -> None:
    address = f"{path.absolute().as_uri()}?immutable=1"
    logs = [log for log in (Path(f"{path}-wal"), Path(f"{path}-journal")) if log.exists()]
    if any(log.stat().st_size for log in logs):  # recovery writes, so it gets a copy
        for file in (path, *logs):
            shutil.copyfile(file, scratch / file.name)
        address = (scratch / path.name).as_uri()
    read = 0
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # or a cut file is refused whole
            topics = dict(database.execute("SELECT id, name FROM topics"))
            contents.counts.update(dict.fromkeys(topics.values(), 0))
            rows = database.execute(
                "SELECT topic_id, CASE WHEN topic_id IN (SELECT id FROM topics WHERE type = ?) "
                "THEN data END FROM messages ORDER BY id",
                [STRING],
            )
            for topic, data in rows:
                contents.counts[topics[topic]] += 1
                read += 1
                if isinstance(data, bytes):
                    contents.strings.append((topics[topic], data))
    except (sqlite3.DatabaseError, KeyError) as error:
        raise DamagedError(f"it is cut off or damaged after {read:,} messages ({error})") from None
