import re
from dataclasses import replace

import numpy as np
import pytest

from mdp_expert_selector import InputError
from mdp_expert_selector.experiments.paper import expert_table
from mdp_expert_selector.mdp.grid_run import GridRun
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.shipped import find_world

PAPER = load_world(find_world("paper_grid"))
CLEAN = "map: |\n  S . #\n  . . G\nexperts: {a: URLD, b: DLRU}\n"
ROWS = "map:\n  - {}\n  - {}\nexperts: {{a: URLD}}\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "world.yaml").write_bytes(text.encode(encoding))
        return load_world(tmp_path / "world.yaml")

    return load


def test_the_papers_table():
    table = expert_table(PAPER).values()
    column = lambda name, digits=0: [round(row[name], digits) for row in table]  # noqa: E731
    assert column("steady_reward", 4) == [0.7381, 0.0280, 0.0802, 0.0870]
    assert column("k_by_eigenvalue") == [101, 1656, 201, 100]
    assert column("k_by_modulus") == [307, 1656, 201, 683]
    assert column("least_k", 1) == pytest.approx([29, 56, 5.7, 8.1], rel=0.02)
    assert column("least_c", 2)[0] == 2.03


def test_moves_slips_traps_and_sensors():
    mdp = PAPER.mdp(replace(PAPER.dynamics, sensor_noise=0.2))
    assert mdp.transitions[6, 0, [2, 7, 5, 10]] == pytest.approx([0.97, 0.01, 0.01, 0.01])
    assert mdp.transitions[5, 1, [5, 6]] == pytest.approx([0.98, 0.02])
    assert mdp.transitions[0, 0, [1, 4]] == pytest.approx([0.5, 0.5])
    assert mdp.observations[6, [6, 2]] == pytest.approx([0.8, 0.05])


def test_changes_come_on_time_and_add_up(load):
    world = load(CLEAN + "changes:\n- {at: 50%, key_map: b}\n- {at: 2, slip: 1/2}\n")
    run, seen = GridRun(world, steps=10, seed=0), []
    for _ in range(6):
        seen.append((run.dynamics.key_map, run.dynamics.slip))
        run.step(0)
    assert seen == [("URLD", 0.03)] * 2 + [("URLD", 0.5)] * 3 + [("DLRU", 0.5)]
    assert list(world.schedule(0)) == [2]


def test_a_tile_may_pay_by_chance(load):
    world = load("map: [SS]\nexperts: {a: URLD}\ntiles: {s: {reward: 4, chance: 25%}}")
    run = GridRun(world, 0, seed=0)
    rewards = [run.step(0) for _ in range(4000)]
    assert set(rewards) == {0, 4}
    assert np.mean(rewards) == pytest.approx(1, abs=0.1)


def test_no_regret_is_claimed_without_a_steady_state(load):
    run = GridRun(load("map: ['#S#']\nexperts: {a: URLD}\ntrap: 1"), 0, seed=0)
    run.step(0)
    assert run.regret is None


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff# My world\n" + CLEAN,
        CLEAN.replace(" . #", ",.,#").replace(" . G", "\t.\tG"),
        CLEAN.replace("S . #", "s.#\n").replace("map", "Map").replace("URLD", "u r l d"),
        ROWS.format("S.#  # the top", "'..G'  # G").replace("}", ", b: DLRU}"),
        "map: ['S.#', [., ., G]]\nexperts: {a: [U, R, L, D], b: DLRU}\nslip: 3e-2",
    ],
)
def test_other_ways_of_typing_give_the_same_world(load, text):
    assert load(text) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(". . G", ". G"), "map: row 2 has 2 tiles, but row 1 has 3"),
        (CLEAN.replace("G", "X"), "row 2, column 3: unknown tile 'X'"),
        (CLEAN.replace("S", "."), "no start tile"),
        (CLEAN.replace("|", ">"), "write 'map: |'"),
        (CLEAN.replace("DLRU", "DLRX"), "experts: b: 'DLRX' is not a key map"),
        (CLEAN + "slipp: 0", "unknown key 'slipp'. Did you mean 'slip'?"),
        (CLEAN + "slip: 0,03", "use a decimal point"),
        (CLEAN + "slip: .nan", "slip: '.nan' is not a finite number"),
        (CLEAN + "slip: 2", "slip must be a number from 0 to 1"),
        (CLEAN + "slip: 0\nslip: 1", "line 6: 'slip' is given twice"),
        (CLEAN + "discount: 1", "discount must be"),
        (CLEAN + "changes: [{at: 0.5}]", "change 1: 'at' is a step"),
        (CLEAN + "changes: [{at: 5, key_map: c}]", "change 1: key_map: 'c' is not a key map"),
        ("My world\n" + CLEAN, "line 2 is not valid YAML"),
        (f"map: [{'S' * 1025}]\nexperts: {{a: URLD}}", "2 to 1024"),
        ("", "'map' is missing"),
        (CLEAN + "tiles:\n  G: {reward: 2}\n  #: {reward: -5}", "line 7: YAML takes this #"),
        (CLEAN + "tiles:\n  G:\n    chance: 1\n  # :\n    reward: -5", "line 8: YAML takes"),
        (CLEAN + "tiles: {G: {reward: 2}, #: {reward: -5}}", "line 5: YAML takes this #"),
        (ROWS.format("S . # G", ". . # ."), "line 2: YAML takes this #"),
        (ROWS.format("s . #", "g . #").replace("\n", "\r\n"), "line 2: YAML takes this #"),
        (ROWS.format("S . # #  # the top", ". G"), "line 2: YAML takes this #"),
        (ROWS.format("S, G", ".; .; # G"), "line 3: YAML takes this #"),
        (ROWS.format("S . G", "# . ."), "quote a row that starts with #"),
        (ROWS.format("[S, #, G]", "[., ., .]"), "quote a # that starts no comment"),
    ],
)
def test_mistakes_are_named_with_their_place(load, text, message):
    with pytest.raises(InputError, match="world.yaml: .*" + re.escape(message)):
        load(text)


REGIONS = "regions:\n  map: |\n    . x x\n    . . y\n  key_maps: {X: b, y: 'r, u, l, d'}\n"


def test_a_region_has_its_own_key_map_which_experts_do_not_know(load):
    plain, world = load(CLEAN), load(CLEAN + REGIONS + "slip: 0\n")
    assert world.regions == {1: "DLRU", 2: "DLRU", 5: "RULD"}
    moves = world.mdp(replace(world.dynamics, key_map="DRLU")).transitions
    assert (moves[0, 0, 3], moves[1, 0, 4], moves[1, 1, 0], moves[5, 1, 2]) == (1, 1, 1, 1)
    trained = replace(world, dynamics=plain.dynamics).train(world.experts)
    assert np.array_equal(trained["a"], plain.train(plain.experts)["a"])


def test_a_goal_may_return_the_robot_to_the_start(load):
    world = load("map: [S.G]\nexperts: {a: URLD}\nslip: 0\ntiles: {G: {restart: yes}}")
    run = GridRun(world, 0, seed=0)
    assert [run.step(1) for _ in range(6)] == [0.1, 1, 0.1] * 2
    assert run.steady_rewards["a"] == pytest.approx(0.4)


def test_no_expert_gets_far_alone_on_the_patchwork():
    assert max(GridRun(load_world(find_world("patchwork")), 0, 0).steady_rewards.values()) < 0.012


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "    . . y\n",
            "    . . y\n    . . y\n",
            "has 3 rows of 3, but the world's map has 2 rows of 3",
        ),
        (". . y", ". z y", "row 2, column 2: unknown region 'Z'"),
        ("X: b", "X: c", "region 'X': 'c' is not a key map"),
        ("X: b", "XX: b", "a region is one character"),
        ("key_maps", "keys", "unknown key 'keys'"),
        (REGIONS, "regions: |\n  x x\n  y y\n", "give a 'map'"),
    ],
)
def test_bad_regions_are_named(load, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(CLEAN + REGIONS.replace(old, new))
