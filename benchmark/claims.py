"""How often what a report claims is true."""

from collections import Counter
from functools import partial

import numpy as np
import worlds
from common import print_table
from records import TOPIC, World, record, reward_of
from tasks import EXPERTS, TASKS, Task
from term_tasks import TERM_TASKS

from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.recording import Recording
from mdp_expert_selector.analysis.summary import summarise_one
from mdp_expert_selector.bags.storage import Stored
from mdp_expert_selector.experiments.parallel import in_parallel

HOUR, STEPS_PER_EPISODE, LONG = 36_000, 60, 6
SEEDS = range(3000, 3040)  # The comparison was tuned on other tasks.


class Doorway(Task):
    """A loop through a hall and a doorway of five steps, in which some experts get stuck."""

    def __init__(self, seed: int, steps: int) -> None:
        super().__init__(seed, steps)
        (self._speeds,), self._place, self._stuck = self.table(1, 0.5, 1.2), 0.0, 0
        self._jams = {expert: self.site.choice([0.0, 0.1, 0.3]) for expert in EXPERTS}

    def situation(self) -> object:
        return "doorway" if self._place < 5 else "hall"

    def step(self, expert: str) -> float:
        if self._stuck:
            self._stuck -= 1
            return 0.0
        if self._place < 5 and self.luck.random() < self._jams[expert]:
            self._stuck = self.luck.randint(20, 60)
        self._place = (self._place + (1.0 if self._place < 5 else self._speeds[expert])) % 80
        return self.luck.gauss(self._speeds[expert], 0.1)


class WarmUp(Task):
    """The baseline is the best, once it has driven for 5 to 100 s without a break."""

    def __init__(self, seed: int, steps: int) -> None:
        super().__init__(seed, steps)
        (self._speeds,), self._turn = self.table(1, 0.5, 0.9), 0
        self._warm_up = 50 * 20 ** self.site.random()

    def situation(self) -> object:
        return None

    def step(self, expert: str) -> float:
        self._turn = (self._turn + 1) * (expert == EXPERTS[0])
        speed = min(1.0, self._turn / self._warm_up) if self._turn else self._speeds[expert]
        return self.luck.gauss(speed, 0.2)


ROBOTS = {
    **TASKS,
    **TERM_TASKS,
    "Doorway": Doorway,
    "Warm-up": WarmUp,
    "Ladder": partial(World, worlds.slow_start),
    "Patchwork": partial(World, partial(worlds.shipped, "patchwork")),
    "Changing grid": partial(World, partial(worlds.shipped, "changing_grid")),
}


def alone(name: str, seed: int, steps: int, luck: int) -> float:
    task = ROBOTS[name](seed, steps)
    if hasattr(task, "luck") and name != "Yard":  # Its route is the same whoever drives.
        task.luck.seed(luck)
    baseline = getattr(task, "experts", EXPERTS)[0]
    paid = [reward_of(task, (task.situation(), task.step(baseline))[1]) for _ in range(steps)]
    return np.mean(paid[3000:] if name in ("Warm-up", "Ladder") else paid)  # once it has got going


def judge(name: str, seed: int) -> Counter:
    task, worths = ROBOTS[name](seed, HOUR), {}
    steps = HOUR // STEPS_PER_EPISODE if getattr(task, "episodic", False) else HOUR

    def watch(situation: tuple) -> None:
        if name in TASKS:
            worths.setdefault(situation, Counter())[tuple(task.worths().items())] += 1
            if task.now in task.changes:
                worths.clear()

    texts = record(task, steps, watch, seed=seed, **{"adaptive_ucb.trial_share": 0.05})
    stored = [Stored(TOPIC, text.encode()) for text in texts]
    (timeline,) = timelines(Recording("benchmark", lambda _: stored))
    summary, tally = summarise_one(timeline), Counter(runs=1)
    theirs = np.mean([alone(name, seed, steps, luck) for luck in range(LONG)])
    true = summary["mean_reward"] - theirs
    tally.update(large=int(is_large := true > abs(theirs) / 10))
    if interval := summary["baseline"]["interval"]:
        low, high = interval
        tally.update(given=1, covered=int(low <= true <= high), helped=int(low > 0))
        tally.update(shown=int(low > 0 and is_large), rightly=int(low > 0 and true > 0))
    for situation, seen in worths.items():
        expert, is_sure, _ = timeline.last_state.selector.verdict(situation)
        worth = dict(seen.most_common(1)[0][0])
        low, high = min(worth.values()), max(worth.values())
        is_right = is_sure and worth[expert] >= high - (high - low) / 10
        tally.update(places=1, sure=int(is_sure), surely=int(is_right))
    return tally


COLUMNS = [
    ("Interval given", "given", "runs"),
    ("Covers", "covered", "given"),
    ("A gain of a tenth is shown", "shown", "large"),
    ('"It helped" is true', "rightly", "helped"),
    ("Clear", "sure", "places"),
    ("Rightly", "surely", "sure"),
]

if __name__ == "__main__":
    rows = [["Task", *(title for title, _, _ in COLUMNS)]]
    for name in ROBOTS:
        tally = sum(in_parallel(judge, [(name, seed) for seed in SEEDS]), Counter())
        shares = [f"{tally[a] / tally[b]:.0%}" if tally[b] else "-" for _, a, b in COLUMNS]
        rows.append([name, *shares])
    print_table(rows)
