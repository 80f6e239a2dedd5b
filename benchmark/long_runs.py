"""Time and peak memory of `report` and `replay` on days of a robot's record."""

import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from common import print_table

from mdp_expert_selector.bags.storage import STRING, Topic
from mdp_expert_selector.bags.writer import BagWriter
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.validation.declarations import Declarations

TOPIC = Topic("/selector/record", STRING, "string data", "")
MEANS = {"a": 0.5, "b": 0.7, "c": 0.6, "d": 0.3}
MEASURE = """import resource, sys, time
from mdp_expert_selector.cli import main
start = time.perf_counter(); status = main(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{time.perf_counter() - start:.0f} s, {peak:.0f} MB"); sys.exit(status)"""


@contextmanager
def bag_writer(path: Path, now: Callable[[], float]) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes a message of the record."""
    bag = BagWriter(path, "mcap")

    def publish(text: str) -> None:
        data = b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"
        bag.write(TOPIC, data, int(now() * 1e9))

    yield publish
    bag.close()


def write_bag(path: Path, days: int) -> None:
    """Ten steps and two batches a second, as with the default parameters."""
    draw, now = random.Random(0), [1.8e9]
    config = read_config(declared := Declarations({"experts": list(MEANS)}))
    selector, everyone = config.make_selector(), frozenset(MEANS)
    with bag_writer(path, lambda: now[0]) as publish:
        writer = RecordWriter(selector, declared.values, publish, lambda: now[0])
        writer.open(resumed=False)
        learner = Learner(config, selector, writer, Clock([1]))
        for step in range(1, days * 864_000 + 1):
            now[0] += 0.1
            reward = draw.gauss(MEANS[learner.choose(everyone).expert], 0.2)
            learner.credit(reward, {"reward": reward})
            if step % 5 == 0:
                writer.flush()


def measure(*arguments: object) -> str:
    command = [sys.executable, "-c", MEASURE, *map(str, arguments)]
    return subprocess.check_output(command, text=True).splitlines()[-1]


if __name__ == "__main__":
    rows = [["Days", "Steps", "report", "replay"]]
    for days in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            bag, page = Path(folder, "bag"), Path(folder, "page.html")
            write_bag(bag, days)
            costs = measure("report", bag, "--out", page), measure("replay", bag)
        rows.append([days, f"{days * 864_000:,}", *costs])
    print_table(rows)
