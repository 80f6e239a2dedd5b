"""Compare strategies and parameter values on a world, without ROS."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from mdp_expert_selector.cli.terminal import assignments, count, print_table, progress_bar
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection import STRATEGIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("world", nargs="?", default="paper_grid", help="a world file or its name")
    parser.add_argument(
        "--strategy",
        nargs="+",
        action="extend",
        choices=STRATEGIES,
        help="default: those named in --set, else all that can be run",
    )
    parser.add_argument("--steps", type=int, default=20_000, help="default: %(default)s")
    parser.add_argument("--seeds", type=count(10_000), default=20, help="default: %(default)s")
    parser.add_argument("--first-seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="one or more values of a parameter, such as ucb.initial_horizon=4,16,64",
    )
    parser.add_argument(
        "--situation",
        choices=["cell"],
        help="tell the selector the observed cell, so that it learns who is best where",
    )
    parser.add_argument(
        "--recurrent-state",
        type=int,
        metavar="CELL",
        help="switch only in this cell; cells count from 0, row by row from the top left",
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, as tcp://HOST:8786")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/simulation"),
        metavar="DIR",
        help="for regret.png and regret.csv (default: %(default)s)",
    )
    parser.add_argument(
        "--write-best", type=Path, metavar="FILE", help="save the winner as a ROS parameter file"
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mdp_expert_selector.experiments import plots, sweep
    from mdp_expert_selector.experiments.comparison import compare
    from mdp_expert_selector.experiments.parallel import on_cluster
    from mdp_expert_selector.experiments.simulation import Scenario
    from mdp_expert_selector.mdp.world_file import load_world
    from mdp_expert_selector.shipped import find_world

    best_file = arguments.write_best
    if best_file and (best_file.exists() or not best_file.parent.is_dir()):
        raise InputError(f"--write-best needs a new file in a folder that exists, not {best_file}")
    by_cell = arguments.situation == "cell"
    world = load_world(find_world(arguments.world))
    scenario = Scenario.of(world, arguments.steps, by_cell)
    typed = {name: text.split(",") for name, text in assignments(arguments.set).items()}
    named = [name for name in STRATEGIES if any(key.startswith(f"{name}.") for key in typed)]
    able = [name for name, kind in STRATEGIES.items() if kind.takes_situations or not by_cell]
    strategies = arguments.strategy or named or able
    candidates = sweep.candidates(strategies, world, typed, arguments.recurrent_state)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    arguments.out.mkdir(parents=True, exist_ok=True)
    workers = on_cluster(arguments.cluster) if arguments.cluster else nullcontext()
    with workers, progress_bar("Simulating") as progress:
        results = sweep.ranked(compare([(scenario, each) for each in candidates], seeds, progress))
    plots.plot_regret(results, arguments.out / "regret.png")
    sweep.write_csv(results, arguments.out / "regret.csv")
    if best_file:
        sweep.write_parameters(results[0].candidate, best_file)
    return {
        "steps": scenario.steps,
        "seeds": len(seeds),
        "out": str(arguments.out),
        "ranking": [
            {
                "candidate": result.candidate.label,
                "strategy": result.candidate.strategy,
                "parameters": result.candidate.parameters,
                "mean_reward": result.mean_reward.final(),
                "step_regret": result.step_regret.final(),
                "block_regret": result.block_regret.final(),
            }
            for result in results
        ],
    }


def show(result: dict[str, Any]) -> None:
    rows = [["Best first", "Reward per step", "Regret over steps", "Regret over blocks", "Blocks"]]
    for entry in result["ranking"]:
        regrets = (interval(entry[measure]) for measure in ("step_regret", "block_regret"))
        blocks = f"{entry['block_regret']['at']:,}"
        rows.append([entry["candidate"], interval(entry["mean_reward"], 4), *regrets, blocks])
    print_table(rows)
    seeds = (
        f"means of {result['seeds']} seeds with 95% intervals"
        if result["seeds"] > 1
        else "one seed"
    )
    print(f"\n{result['steps']:,} steps; {seeds}.")
    print(f"Plot and CSV: {result['out']}")


def interval(figure: dict[str, Any], digits: int = 1) -> str:
    margin = "" if figure["margin"] is None else f" ± {figure['margin']:,.{digits}f}"
    return f"{figure['mean']:,.{digits}f}{margin}"
