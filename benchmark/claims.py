"""How often what a report claims is true."""

from collections import Counter
from functools import partial

import numpy as np
import worlds
from common import print_table
from records import TOPIC, World, record
from tasks import TASKS, Task

from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.recording import Recording
from mdp_expert_selector.analysis.summary import summarise_one
from mdp_expert_selector.analysis.timeline import Timeline
from mdp_expert_selector.bags.storage import Stored
from mdp_expert_selector.experiments.parallel import in_parallel
from mdp_expert_selector.mdp.chain import Chain, steady_rewards

HOUR, STEPS_PER_EPISODE, WORLD_STEPS = 36_000, 60, 20_000
SEEDS = range(3000, 3050)  # The report was tuned on other seeds.
NEAR = 1500  # steps; a reported change is real if a true one lies this close to where it was seen
WORLDS = {
    "Patchwork": partial(worlds.shipped, "patchwork"),
    "Paper's grid": partial(worlds.shipped, "paper_grid"),
    "Changing grid": partial(worlds.shipped, "changing_grid"),
    "Random MDP": worlds.random_mdp,
    "Changing MDP": worlds.changing_mdp,
    "Low noise": worlds.low_noise,
    "Rare rewards": worlds.rare_rewards,
    "Slow start": worlds.slow_start,
}


def reported(texts: list[str]) -> tuple[Timeline, dict]:
    stored = [Stored(TOPIC, text.encode()) for text in texts]
    (timeline,) = timelines(Recording("benchmark", lambda _: stored))
    return timeline, summarise_one(timeline)


def judge_gain_and_changes(summary: dict, alone: float, changes: list[int]) -> Counter:
    true, interval = summary["mean_reward"] - alone, summary["baseline"]["interval"]
    tally = Counter(runs=1, positive=int(true > 0), changes=len(changes))
    if interval:
        low, high = interval
        tally.update(given=1, covered=int(low <= true <= high), helped=int(low > 0))
        tally.update(rightly=int(low > 0 and true > 0))
    steps = [change["step"] for change in summary["changes"]]
    found = sum(any(abs(step - true) < NEAR for step in steps) for true in changes)
    return tally + Counter(reported=len(steps), real=min(found, len(steps)))


def alone_on(name: str, seed: int, steps: int, luck: int) -> float:
    task: Task = TASKS[name](seed, steps)
    task.luck.seed(luck)
    return np.mean([(task.situation(), task.step("e1"))[1] for _ in range(steps)])


def on_a_task(name: str, share: float, seed: int) -> Counter:
    task, worths = TASKS[name](seed, HOUR), {}
    steps = HOUR // STEPS_PER_EPISODE if task.episodic else HOUR

    def watch(situation: tuple) -> None:
        worths.setdefault(situation, Counter())[tuple(task.worths().items())] += 1
        if task.now in task.changes:
            worths.clear()

    timeline, summary = reported(record(task, steps, watch, **{"adaptive_ucb.trial_share": share}))
    alone = np.mean(
        [alone_on(name, seed, steps, luck) for luck in range(30 if task.episodic else 2)]
    )
    tally, selector = (
        judge_gain_and_changes(summary, alone, task.changes),
        timeline.last_state.selector,
    )
    for situation, seen in worths.items():
        expert, is_sure, _ = selector.verdict(situation)
        worth = dict(seen.most_common(1)[0][0])
        low, high = min(worth.values()), max(worth.values())
        is_right = is_sure and worth[expert] >= high - (high - low) / 10
        tally.update(places=1, sure=int(is_sure), surely=int(is_right))
    return tally


def on_a_world(name: str, strategy: str, seed: int) -> Counter:
    world = World(WORLDS[name], seed, WORLD_STEPS)
    experts, spans = world.scenario.experts, list(world.scenario.spans())
    _, summary = reported(record(world, WORLD_STEPS, strategy=strategy))
    phases = [steady_rewards(mdp, experts) for *_, mdp in spans]
    alone = np.average(
        [each[world.experts[0]] for each in phases], weights=[b - a for a, b, _ in spans]
    )
    tally, steady = judge_gain_and_changes(summary, alone, world.changes), phases[-1]
    for expert, figures in summary["experts"].items():
        interval = figures["current"]["interval"]
        tally.update(experts=1, steady=bool(interval))
        tally.update(steadily=int(bool(interval) and interval[0] <= steady[expert] <= interval[1]))
    if best := summary["best"]:
        for_good = steady[best] == max(steady.values())
        if summary["best_within"] is None:
            tally.update(for_good=1, right_for_good=int(for_good))
        else:
            chains = {
                expert: Chain.induced(spans[-1][2], table) for expert, table in experts.items()
            }
            start, steps = chains.pop(best).stationary, summary["best_within"]
            is_right = all(
                in_a_turn(chain, start, steps) <= steady[best] for chain in chains.values()
            )
            tally.update(within=1, right_within=int(is_right), also_for_good=int(for_good))
    return tally


def in_a_turn(chain: Chain, start: np.ndarray, steps: int) -> float:
    """An expert's exact mean reward over a turn that begins in this distribution."""
    total = 0.0
    for _ in range(steps):
        total, start = total + start @ chain.rewards, start @ chain.transitions
    return total / steps


def shares(tally: Counter, *pairs: str) -> list[str]:
    fractions = (map(tally.__getitem__, pair.split("/")) for pair in pairs)
    return [f"{top / bottom:.0%}" if bottom else "-" for top, bottom in fractions]


def tallies(judge: object, cases: list[tuple]) -> dict[tuple, Counter]:
    return {
        case: sum(in_parallel(judge, [(*case, seed) for seed in SEEDS]), Counter())
        for case in cases
    }


if __name__ == "__main__":
    on_tasks = tallies(on_a_task, [(name, share) for share in (1.0, 0.05) for name in TASKS])
    blind = ["Paper's grid", "Random MDP", "Rare rewards", "Slow start"]
    cases = [(name, "adaptive_ucb") for name in WORLDS] + [(name, "ucb") for name in blind]
    on_worlds = tallies(on_a_world, cases)

    rows = [["Task", "Interval given", "Covers", '"It helped"', "Rightly", "Clear", "Rightly"]]
    gain = (
        "given/runs",
        "covered/given",
        "rightly/positive",
        "rightly/helped",
        "sure/places",
        "surely/sure",
    )
    for (name, how), tally in {**on_tasks, **on_worlds}.items():
        label = name + {0.05: ", with a budget", "ucb": ", ucb"}.get(how, "")
        rows.append([label, *shares(tally, *gain)])
    print_table(rows)

    rows = [["World", "Steady interval", "Covers", "Best named", "Rightly"]]
    rows[0] += ["Best within short turns", "Rightly", "And in the long run"]
    best = ("for_good/runs", "right_for_good/for_good", "within/runs", "right_within/within")
    for (name, how), tally in on_worlds.items():
        if name in blind:
            figures = shares(
                tally, "steady/experts", "steadily/steady", *best, "also_for_good/within"
            )
            rows.append([f"{name}, {how}", *figures])
    print_table(rows)

    total = sum([*on_tasks.values(), *on_worlds.values()], Counter())
    print(
        f"In these {total['runs']:,} runs the world changed {total['changes']:,} times.",
        f"The reports named {total['reported']:,} changes,",
        f"of which {shares(total, 'real/reported')[0]} were real.",
    )
