"""Reading speed against rosbags, and the size of the page."""

import json
import os
import struct
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import worlds
from common import print_table
from records import TOPIC, World, record
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.analysis.report import ReportOptions, write_report

GRID = partial(worlds.shipped, "paper_grid")


def write_bag(path: Path, texts: list[str], storage: StoragePlugin) -> None:
    """With a camera frame of 500 kB after each batch."""
    types, frame = get_typestore(Stores.LATEST), os.urandom(500_000)
    with Writer(path, version=9, storage_plugin=storage) as writer:
        ours = writer.add_connection(TOPIC, "std_msgs/msg/String", typestore=types)
        camera = writer.add_connection("/camera", "sensor_msgs/msg/Image", typestore=types)
        for stamp, text in enumerate(texts):
            data = b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"
            writer.write(ours, stamp, data)
            writer.write(camera, stamp, frame)


def with_rosbags(path: Path) -> list:
    with AnyReader([path]) as reader:
        wanted = [connection for connection in reader.connections if connection.topic == TOPIC]
        messages = reader.messages(wanted)
        return [json.loads(reader.deserialize(data, c.msgtype).data) for c, _, data in messages]


def with_ours(path: Path) -> list:
    return list(read_recording(path).batches())


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def speed() -> None:
    rows = [
        ["Storage", "Steps", "Bag", "rosbags (s)", "Ours (s)", "Ratio", "Whole report (s)", "Page"]
    ]
    for steps in (100_000, 1_000_000):
        texts = record(World(GRID, 0, steps), steps)
        for storage in (StoragePlugin.MCAP, StoragePlugin.SQLITE3):
            with tempfile.TemporaryDirectory() as folder:
                bag, page = Path(folder, "bag"), Path(folder, "page.html")
                write_bag(bag, texts, storage)
                theirs, ours = (seconds(partial(read, bag)) for read in (with_rosbags, with_ours))
                whole = seconds(partial(write_report, [bag], ReportOptions(page)))
                size = sum(file.stat().st_size for file in bag.iterdir())
                figures = f"{theirs:.3f} {ours:.3f} {ours / theirs:.2f} {whole:.2f}".split()
                sizes = f"{size / 1e9:.1f} GB", f"{page.stat().st_size / 1000:.0f} kB"
                rows.append([storage.name.lower(), f"{steps:,}", sizes[0], *figures, sizes[1]])
    print_table(rows)


if __name__ == "__main__":
    speed()
