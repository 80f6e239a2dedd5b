"""Reading speed against rosbags, the size of the page, and how often the intervals are right."""

import json
import os
import struct
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import worlds
from common import print_table
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from mdp_expert_selector.analysis.recording import Recording, read_recording
from mdp_expert_selector.analysis.report import write_report
from mdp_expert_selector.analysis.summary import summarise_one
from mdp_expert_selector.analysis.timeline import timelines
from mdp_expert_selector.bags.storage import Stored
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.declarations import Declarations
from mdp_expert_selector.experiments.parallel import in_parallel
from mdp_expert_selector.experiments.simulation import Scenario
from mdp_expert_selector.mdp.chain import steady_rewards
from mdp_expert_selector.mdp.sampling import Environment
from mdp_expert_selector.record.writer import RecordWriter

TOPIC, SEEDS = "/selector/record", 200
GRID = partial(worlds.shipped, "paper_grid")


def record(scenario: Scenario, strategy: str, seed: int) -> list[str]:
    """What a selector node would publish."""
    declared = Declarations({"experts": list(scenario.experts), "strategy": strategy})
    config, published, everyone = read_config(declared), [], frozenset(scenario.experts)
    selector = config.make_selector()
    writer = RecordWriter(selector, declared.values, published.append, time.time)
    writer.open(resumed=False)
    learner = Learner(config, selector, writer, Clock([1]))
    actions = {expert: table.argmax(axis=1).tolist() for expert, table in scenario.experts.items()}
    environment = Environment(scenario.phases[0], seed)
    for _ in range(scenario.steps):
        expert = learner.choose(everyone).expert
        learner.credit(environment.step(actions[expert][environment.observation]))
    writer.flush()
    return published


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
        texts = record(GRID(None, steps), "adaptive_ucb", 0)
        for storage in (StoragePlugin.MCAP, StoragePlugin.SQLITE3):
            with tempfile.TemporaryDirectory() as folder:
                bag, page = Path(folder, "bag"), Path(folder, "page.html")
                write_bag(bag, texts, storage)
                theirs, ours = (seconds(partial(read, bag)) for read in (with_rosbags, with_ours))
                whole = seconds(partial(write_report, bag, page))
                size = sum(file.stat().st_size for file in bag.iterdir())
                figures = f"{theirs:.3f} {ours:.3f} {ours / theirs:.2f} {whole:.2f}".split()
                sizes = f"{size / 1e9:.1f} GB", f"{page.stat().st_size / 1000:.0f} kB"
                rows.append([storage.name.lower(), f"{steps:,}", sizes[0], *figures, sizes[1]])
    print_table(rows)


def verdicts(family: Callable, strategy: str, seed: int) -> Counter:
    scenario = family(np.random.default_rng(seed), 20_000)
    steady = steady_rewards(scenario.phases[0], scenario.experts)
    stored = [Stored(TOPIC, text.encode()) for text in record(scenario, strategy, seed)]
    summary = summarise_one(timelines(Recording("benchmark", lambda _: stored))[0])
    best = summary["best"]
    tally = Counter(
        experts=len(steady), named=bool(best), right=best == max(steady, key=steady.get)
    )
    for name, expert in summary["experts"].items():
        if interval := expert["current"]["interval"]:
            tally.update(given=1, covered=int(interval[0] <= steady[name] <= interval[1]))
    return tally


def coverage() -> None:
    rows = [["World", "Strategy", "Intervals given", "That cover", "Best named", "Rightly"]]
    families = {"Paper's grid": GRID, "Random MDP": worlds.random_mdp}
    families |= {"Rare rewards": worlds.rare_rewards, "Slow start": worlds.slow_start}
    for name, family in families.items():
        for strategy in ("adaptive_ucb", "ucb"):
            jobs = [(family, strategy, seed) for seed in range(SEEDS)]
            t = sum(in_parallel(verdicts, jobs), Counter(runs=SEEDS))
            pairs = [
                ("given", "experts"),
                ("covered", "given"),
                ("named", "runs"),
                ("right", "named"),
            ]
            rows.append(
                [name, strategy, *(f"{t[a] / t[b]:.0%}" if t[b] else "-" for a, b in pairs)]
            )
    print_table(rows)


if __name__ == "__main__":
    speed()
    coverage()
