"""Bags as users have them. Other libraries write them."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard
from bag_rig import read_bag, record_of, recording_of, serialized
from mcap import writer as mcap

from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.bags.reader import read_texts
from mdp_expert_selector.bags.storage import Stored, Survey


def batches_of(recording):
    return [batch for _, batch in recording.batches()]


TOPIC = "/robot/renamed/record"
RECORD, _ = record_of(lambda expert, step: float(step % 3), 6000)
BATCHES = batches_of(recording_of(RECORD))
MESSAGES = [
    message
    for text in RECORD
    for message in [
        *[("/camera", random.Random(text[-99:]).randbytes(9000))] * 3,
        (TOPIC, serialized(text)),
    ]
]
TYPES = {"/camera": "sensor_msgs/msg/Image", TOPIC: "std_msgs/msg/String"}


def write_mcap(path, messages=MESSAGES, **options):
    with path.open("wb") as file:
        writer = mcap.Writer(file, **{"chunk_size": 20_000, **options})
        writer.start("ros2")
        channels = {
            topic: writer.register_channel(topic, "cdr", writer.register_schema(kind, "", b""))
            for topic, kind in TYPES.items()
        }
        for time, (topic, data) in enumerate(messages):
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def write_sqlite(path, messages=MESSAGES, journal="DELETE"):
    database = sqlite3.connect(path)
    database.executescript(
        f"PRAGMA journal_mode = {journal}; PRAGMA wal_autocheckpoint = 0;"
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data);"
    )
    database.executemany("INSERT INTO topics VALUES (NULL, ?, ?)", TYPES.items())
    rows = [(list(TYPES).index(topic) + 1, data) for topic, data in messages]
    database.executemany("INSERT INTO messages VALUES (NULL, ?, 0, ?)", rows)
    database.commit()
    return database


def sqlite_file(path, messages=MESSAGES):
    write_sqlite(path, messages).close()
    return path


def packed(path):
    target = Path(f"{path}.zstd")
    target.write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    return target


BY_MESSAGE = [(topic, zstandard.compress(data)) for topic, data in MESSAGES]
WRITERS = {
    "zstd chunks": lambda d: write_mcap(d / "b.mcap"),
    "lz4 chunks": lambda d: write_mcap(d / "b.mcap", compression=mcap.CompressionType.LZ4),
    "plain chunks": lambda d: write_mcap(d / "b.mcap", compression=mcap.CompressionType.NONE),
    "no index": lambda d: write_mcap(d / "b.mcap", index_types=mcap.IndexType.NONE),
    "no chunks": lambda d: write_mcap(d / "b.mcap", use_chunking=False),
    "mcap by file": lambda d: packed(write_mcap(d / "b.mcap")),
    "mcap by message": lambda d: write_mcap(d / "b.mcap", BY_MESSAGE),
    "sqlite": lambda d: sqlite_file(d / "b #1?.db3"),
    "sqlite by file": lambda d: packed(sqlite_file(d / "b.db3")),
    "sqlite by message": lambda d: sqlite_file(d / "b.db3", BY_MESSAGE),
}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_form_reads_the_same_and_is_not_written_to(tmp_path, write):
    file = write(tmp_path)
    before = snapshot(tmp_path)
    for path in (tmp_path, file):
        recording = read_recording(path)
        assert (batches_of(recording), recording.damage) == (BATCHES, [])
    assert read_bag(file).counts == {"/camera": 3 * len(RECORD), TOPIC: len(RECORD)}
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("zeros", [0, 50_000])
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_power_cut_loses_only_the_end(tmp_path, write, zeros):
    file = write(tmp_path)
    data = file.read_bytes()
    for share in (0.5, 0.613, 0.8):
        file.write_bytes(data[: int(len(data) * share)] + bytes(zeros))
        recording = read_recording(tmp_path)
        batches = batches_of(recording)
        assert batches == BATCHES[: len(batches)]
        assert len(batches) >= (share - 0.25) * len(BATCHES)  # zstd's blocks are 128 kB
        assert "damaged" in recording.damage[0]


def figures(batch):
    rewards = [(e.expert, r) for e in batch.events for r in getattr(e, "rewards", [])]
    return [(name, round(reward, 8)) for name, reward in rewards]


def test_in_a_chunk_with_a_wrong_checksum_the_batches_that_add_up_are_kept(tmp_path):
    file = write_mcap(tmp_path / "b.mcap", compression=mcap.CompressionType.NONE, chunk_size=2**30)
    file.write_bytes(file.read_bytes().replace(b'"rewards":[0', b'"rewards":[8', 1))
    batches = batches_of(recording := read_recording(file))
    assert list(map(figures, batches)) == list(map(figures, BATCHES[1:]))
    assert "is damaged" in recording.damage[0]


@pytest.mark.parametrize("has_summary", [True, False])
@pytest.mark.parametrize("form", ["zstd chunks", "lz4 chunks", "plain chunks", "no index"])
def test_a_flipped_bit_changes_no_figure_and_costs_only_its_chunk(tmp_path, form, has_summary):
    file, draw = WRITERS[form](tmp_path), random.Random(0)
    data = file.read_bytes()[: None if has_summary else -30]
    for _ in range(60):
        spoiled = bytearray(data)
        spoiled[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
        file.write_bytes(spoiled)
        batches = batches_of(recording := read_recording(file))
        assert all(figures(batch) == figures(BATCHES[batch.number]) for batch in batches)
        assert recording.damage or batches == BATCHES
        assert len(batches) >= len(BATCHES) - (2 if recording.damage else 0)


def test_the_checksum_of_an_unchunked_file_is_verified(tmp_path):
    file = write_mcap(tmp_path / "b.mcap", use_chunking=False, enable_data_crcs=True)
    assert read_recording(file).damage == []
    file.write_bytes(file.read_bytes().replace(b'"rewards":[0', b'"rewards":[8', 1))
    assert "checksum is wrong" in read_recording(file).damage[0]


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
@pytest.mark.parametrize("form", ["plain chunks", "no index", "no chunks", "sqlite"])
def test_a_bad_stretch_in_the_middle_does_not_cost_the_rest(tmp_path, form, filler):
    file = WRITERS[form](tmp_path)
    data = bytearray(file.read_bytes())
    middle = len(data) // 8192 * 4096
    data[middle : middle + 32768] = filler * 32768
    file.write_bytes(data)
    batches = batches_of(recording := read_recording(file))
    assert (batches[-1], recording.damage != []) == (BATCHES[-1], True)
    assert len(batches) >= len(BATCHES) - 5


def test_a_write_ahead_log_left_by_a_crash_is_read(tmp_path):
    (tmp_path / "live").mkdir()
    database = write_sqlite(tmp_path / "live" / "b.db3", journal="WAL")
    crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    database.close()
    before = snapshot(crashed)
    assert batches_of(read_recording(crashed)) == BATCHES
    assert snapshot(crashed) == before


def test_splits_are_read_in_numeric_order_and_an_empty_one_is_named(tmp_path):
    for split in range(13):
        write_mcap(tmp_path / f"b_{split}.mcap", MESSAGES[8 * split : 8 * split + 8])
    (tmp_path / "b_13.mcap").touch()
    assert list(read_texts(tmp_path, survey := Survey())) == [
        Stored(TOPIC, t.encode()) for t in RECORD
    ]
    assert survey.damage[0].startswith("b_13.mcap")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("name", "total", "some"),
    [
        ("talker", 20, {"/rosout": 10, "/topic": 10}),
        ("wbag", 6074, {"AAA": 804, "BBB": 742, "DDD": 753, "HHH": 726}),
        ("multiple_files", 3177, {"/chatter": 3177}),
        ("bag_with_topics_and_service_events", 10, {"/test_topic1": 1, "/test_topic2": 1}),
    ],
)
def test_bags_written_by_rosbag2(cli, storage, name, total, some):
    """rosbag2's own test data, in a folder with one subfolder per storage format."""
    if "ROSBAG2_TEST_BAGS" not in os.environ:
        pytest.skip("set ROSBAG2_TEST_BAGS to a copy of rosbag2's test bags")
    status, out, errors = cli(
        "report", Path(os.environ["ROSBAG2_TEST_BAGS"], storage, name), "--json"
    )
    counts = json.loads(out)["counts"]
    assert (status, sum(counts.values())) == (2, total)
    assert some.items() <= counts.items()
    assert "damaged" not in errors


def test_mcap_is_read_without_its_library_which_rosdep_cannot_install(tmp_path):
    bag = next((Path(__file__).parents[1] / "data").glob("version_2/*/*.mcap*"))
    hidden = "import sys; sys.modules['mcap'] = None; import mdp_expert_selector.cli as c; "
    command = [sys.executable, "-c", hidden + "sys.exit(c.main())", "report", bag, "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["steps"] > 100
