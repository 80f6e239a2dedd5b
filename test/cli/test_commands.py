import csv
import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from control_rig import config_of

from mdp_expert_selector import Selector
from mdp_expert_selector.experiments.simulation import Scenario, simulate
from mdp_expert_selector.mdp.finite import FiniteMdp
from mdp_expert_selector.shipped import config_folder

CHAIN = "discount: 0.9\nrewards: [0, 1, 0]\ntransitions: [[0, .5, .5], [0, 0, 1], [0, 0, 1]]\n"


def test_simulate_ranks_values_and_writes_the_best(cli):
    arguments = ["--steps", 3000, "--seeds", 4, "--set", "ucb.initial_horizon=900,4"]
    status, out, errors = cli("simulate", *arguments, "--write-best", "best.yaml", "--json")
    ranking = json.loads(out)["ranking"]
    assert (status, "Simulating" in errors) == (0, True)
    assert [entry["parameters"]["ucb.initial_horizon"] for entry in ranking] == [4, 900]
    written = yaml.safe_load(Path("best.yaml").read_text())["/**/selector"]["ros__parameters"]
    assert config_of({"experts": ["a"], **written})[0].strategy == "ucb"
    with Path("runs/simulation/regret.csv").open() as file:
        last = [row for row in csv.DictReader(file) if row["measure"] == "step_regret"][-1]
    assert float(last["low"]) < ranking[1]["step_regret"]["mean"] < float(last["high"])
    assert Path("runs/simulation/regret.png").read_bytes().startswith(b"\x89PNG")
    assert cli("simulate", *arguments, "--write-best", "best.yaml")[0] == 2


def test_simulate_takes_the_range_of_rewards_from_the_tiles(cli):
    tiles = "tiles: {G: {reward: 2}, '#': {reward: -5}}"
    Path("w.yaml").write_text(f"map: [S.G, .#.]\n{tiles}\nexperts: {{a: URLD, b: DLRU}}")
    status, out, _ = cli("simulate", "w.yaml", "--steps", 500, "--seeds", 1, "--json")
    parameters = {entry["strategy"]: entry["parameters"] for entry in json.loads(out)["ranking"]}
    assert (status, parameters["ucb"]) == (0, {"reward.min": -5, "reward.max": 2})


def test_simulate_by_cell_beats_every_single_expert_where_it_can():
    """`left` is good in state 0 and `right` in state 1, and the state is drawn anew each step."""
    mdp = FiniteMdp(np.full((2, 2, 2), 0.5), np.eye(2)[:, :, None] * np.ones(2))
    experts = {"left": [[1, 0], [1, 0]], "right": [[0, 1], [0, 1]]}
    run = simulate(Scenario(experts, {0: mdp}, 2000, ["dry", "wet"]), Selector(experts), seed=0)
    assert (run.rewards.mean() > 0.95, run.regrets.sum() < -800) == (True, True)


def test_simulate_by_cell_runs_the_strategies_that_can(cli):
    status, out, _ = cli("simulate", "--situation", "cell", "--steps", 500, "--seeds", 1, "--json")
    (entry,) = json.loads(out)["ranking"]
    assert (status, entry["strategy"], entry["block_regret"]["at"] > 100) == (
        0,
        "adaptive_ucb",
        True,
    )


def test_simulate_by_cycles_with_one_seed(cli):
    status, out, _ = cli("simulate", "--steps", 500, "--seeds", 1, "--recurrent-state", 6)
    assert (status, "thompson" in out, "±" in out) == (0, True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "Shipped worlds"),
        (["--situation", "cell", "--strategy", "ucb"], "ucb cannot learn by situation"),
        (["--steps", 10**9], "20,000,000"),
        (["--set", "ucb.horizon=1"], "Did you mean"),
        (["--set", "ucb.initial_horizon=0"], "from 1"),
        (["--recurrent-state", 99], "does not recur"),
        (["--strategy", "ucb", "--set", "reward.max=0.5", "--seeds", 1], "from 0 to 0.5"),
    ],
)
def test_simulate_refuses(cli, arguments, message):
    status, _, errors = cli("simulate", *arguments)
    assert (status, message in errors) == (2, True), errors


def test_reproduce_in_small(cli):
    status, out, _ = cli("reproduce", "--runs", 2, "--blocks", 20)
    assert (status, "T0 ≥ 7 with K = 2, T0 ≥ 4,665" in out) == (0, True), out
    assert {path.stem for path in Path("runs/paper").glob("*.png")} == {
        f"figure{number}" for number in ("2", "4a", "4b", "5")
    }


def test_gittins_prints_chains_and_tables(cli):
    assert "20.37196" in cli("gittins", config_folder() / "chain.yaml")[1]
    assert "0.8001  0.6346" in cli("gittins", "--bernoulli", 2, "--discount", 0.9)[1]


@pytest.mark.parametrize(
    "text",
    [
        CHAIN,
        "discount: 0.9\nrewards: [0 1 0]\ntransitions:\n- [0. 0.5 0.5]\n- [0. 0. 1.]\n- [0 0 1]",
        "discount: .9\nrewards: [0. 1. 0.]\ntransitions: |\n [[0. .5 .5]\n  [0 0 1]\n  [0 0 1]]",
        "Discount: 90%\r\nREWARDS: 0 1 0\r\n"
        "transitions: |\r\n  0;1/2;5e-1\r\n\r\n  0\t0\t1\r\n  0,0,1",
    ],
)
def test_chain_files(cli, text):
    Path("chain.yaml").write_text(text)
    indices = json.loads(cli("gittins", "chain.yaml", "--json")[1])["indices"]
    assert indices == pytest.approx({"1": 0.310345, "2": 1, "3": 0}, abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".5, .5", ".5, .4", "transitions: row 1 sums to 0.9"),
        (".5, .5", "0,5, 0,5", "row 1: has 5 entries"),
        (".5, .5", ".5, .nan", "row 1: entry 3"),
        ("0.9", "1.0", "discount must lie"),
        ("rewards", "reward", "unknown key 'reward'"),
    ],
)
def test_bad_chain_files(cli, old, new, message):
    Path("chain.yaml").write_text(CHAIN.replace(old, new))
    status, _, errors = cli("gittins", "chain.yaml")
    assert (status, message in errors) == (2, True), errors
