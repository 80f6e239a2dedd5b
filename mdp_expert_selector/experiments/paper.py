"""The experiments of §4 of the paper."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from mdp_expert_selector.experiments import plots
from mdp_expert_selector.experiments.comparison import ShowProgress, compare
from mdp_expert_selector.experiments.simulation import Candidate, Scenario
from mdp_expert_selector.experiments.sweep import write_csv
from mdp_expert_selector.mdp.bounds import least_initial_horizon
from mdp_expert_selector.mdp.chain import Chain, gaps
from mdp_expert_selector.mdp.gridworld import Change, Gridworld
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.selection.blocks import horizon
from mdp_expert_selector.shipped import config_folder

INITIAL_HORIZONS = (4, 16, 64, 256)
GROWTH = 0.1


def expert_table(world: Gridworld) -> dict[str, dict[str, float]]:
    """The paper's Figure 3, with K computed in each of the ways that it might be meant."""
    mdp = world.mdp(world.dynamics)
    chains = {name: Chain.induced(mdp, f) for name, f in world.train(world.experts).items()}
    gap = gaps({name: chain.steady_reward for name, chain in chains.items()})
    return {
        name: {
            "steady_reward": chain.steady_reward,
            "gap": gap[name],
            "k_by_eigenvalue": 2 / (1 - chain.second_eigenvalue),
            "k_by_modulus": 2 / (1 - chain.mixing_rate),
            "least_c": chain.mixing_factor,
            "least_k": chain.least_mixing_constant,
        }
        for name, chain in chains.items()
    }


def reproduce(
    folder: Path, progress: ShowProgress, runs: int = 10, blocks: int = 2000
) -> dict[str, Any]:
    """Write the figures, and return their numbers. Figure 5 runs five times as many blocks."""
    world = load_world(config_folder() / "worlds" / "paper_grid.yaml")
    change_block = 5 * blocks // 2
    change = Change(_steps(change_block, 4), False, {"key_map": world.experts["e3"]})
    entries = [
        (
            Scenario.of(world, _steps(blocks, first)),
            Candidate("ucb", {"ucb.initial_horizon": first}),
        )
        for first in INITIAL_HORIZONS
    ]
    changing = Scenario.of(replace(world, changes=(change,)), _steps(5 * blocks, 4))
    *steady, changed = compare([*entries, (changing, Candidate("ucb"))], range(runs), progress)
    by_horizon = dict(zip(INITIAL_HORIZONS, steady, strict=True))
    table = expert_table(world)

    plots.plot_world(world, folder / "figure2.png")
    figures = {name: plots.new_figure() for name in ("figure4a", "figure4b", "figure5")}
    regret, reward, after_change = (figure.add_subplot() for figure in figures.values())
    curves = {f"T0 = {first}": result.block_regret for first, result in by_horizon.items()}
    plots.draw_curves(regret, curves, "Block", "Regret, summed over blocks")
    reward.axhline(table["e1"]["steady_reward"], color="grey", linestyle="--", label="best expert")
    curves = {f"T0 = {first}": result.mean_reward for first, result in by_horizon.items()}
    plots.draw_curves(reward, curves, "Step", "Mean reward so far")
    reward.set_xlim(0, entries[0][0].steps)
    after_change.axvline(change_block, color="grey", linestyle="--", label="e3 becomes right")
    curves = {"T0 = 4": changed.block_regret}
    plots.draw_curves(after_change, curves, "Block", "Regret, summed over blocks")
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png")
    write_csv(steady, folder / "figure4.csv")
    write_csv([changed], folder / "figure5.csv")

    gap = {name: row["gap"] for name, row in table.items()}
    before = changed.block_regret.mean[changed.block_regret.at <= change_block][-1]
    return {
        "experts": table,
        "least_initial_horizon": {
            "k_of_2": least_initial_horizon(gap, dict.fromkeys(gap, 2)),
            **{
                column: least_initial_horizon(gap, {name: table[name][column] for name in gap})
                for column in ("k_by_modulus", "least_k")
            },
        },
        "figure4": {
            first: {"block_regret": r.block_regret.final(), "step_regret": r.step_regret.final()}
            for first, r in by_horizon.items()
        },
        "figure5": {"before_change": float(before), "block_regret": changed.block_regret.final()},
    }


def _steps(blocks: int, initial_horizon: int) -> int:
    return sum(horizon(block, initial_horizon, GROWTH) for block in range(blocks))
