"""Did it help? Each truth here is worked out by hand, or exactly from the world's chain."""

import math
import random

import numpy as np
import pytest
from bag_rig import record_of, recording_of, write_bag
from control_rig import Bench

from mdp_expert_selector.analysis.arrays import long_run_variance
from mdp_expert_selector.analysis.gain.route import Route
from mdp_expert_selector.analysis.gain.zones import Zones
from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.pieces import cut
from mdp_expert_selector.analysis.summary import summarise_one
from mdp_expert_selector.experiments.simulation import Scenario
from mdp_expert_selector.mdp.chain import steady_rewards
from mdp_expert_selector.mdp.sampling import Environment
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.shipped import find_world


def summary_of(*run, **given):
    (timeline,) = timelines(recording_of(record_of(*run, **given)[0]))
    return summarise_one(timeline)


def holds(summary, alone):
    low, high = summary["baseline"]["interval"]
    return low <= summary["mean_reward"] - alone <= high


def noisy(means, seed=0, noise=0.3):
    draw = random.Random(seed)
    return lambda expert, _: draw.gauss(means[expert], noise)


class Loop:
    """Two corridors of 10 m. The reward is the speed, or else 1 for each lap."""

    def __init__(self, speeds, per_lap=False):
        self.metres, self._speeds, self._per_lap = 0.0, speeds, per_lap
        self._draw = random.Random(0)

    def where(self, _):
        return (("hall", "aisle")[int(self.metres // 10) % 2],)

    def pay(self, expert, step):
        speed = self._speeds[self.where(step)[0]][expert] * self._draw.uniform(0.8, 1.2)
        laps, self.metres = divmod(self.metres + speed / 10, 20)
        return laps if self._per_lap else speed


def test_the_report_opens_with_the_gain(report, cli, tmp_path):
    result, page = report({"/s/record": record_of(noisy({"a": 0.3, "b": 0.8}), 3000)[0]})
    baseline, mean = result["baseline"], result["selectors"][0]["mean_reward"]
    assert (baseline["name"], baseline["missing"]) == ("a", "")
    assert 0.2 < baseline["interval"][0] < mean - 0.3 < baseline["interval"][1] < 0.85
    assert baseline["gain"] == pytest.approx(mean - 0.3, abs=0.05)
    claim = f"It helped, unless a needs over {baseline['longest_turn']} steps to get going: +0."
    assert page.split("<h2")[1].startswith(f' class="good">{claim}')
    assert cli("report", tmp_path / "bag0")[1].startswith(claim)


def test_any_expert_can_be_the_baseline(report, cli, tmp_path):
    record = record_of(noisy({"a": 0.3, "b": 0.8}, noise=0.01), 3000)[0]
    result, page = report({"/s/record": record}, "--baseline", "b")
    cost = -0.5 * result["experts"]["a"]["steps"] / 3000
    assert (result["baseline"]["name"], result["baseline"]["gain"]) == (
        "b",
        pytest.approx(cost, abs=0.005),
    )
    assert "It helped" not in page
    status, _, errors = cli("report", tmp_path / "bag0", "--baseline", "c")
    assert (status, "unknown baseline 'c'. Choose from: a, b" in errors) == (2, True)


@pytest.mark.parametrize(
    ("steps", "means", "given", "missing"),
    [
        (0, {}, {}, "no steps were scored"),
        (60, {"a": 0, "b": 1}, {}, "it takes 100 steps, and there are 60"),
        (500, {"a": 0, "b": 0}, {}, "the reward was always 0"),
        (500, {"a": 0}, {"experts": ["a"]}, "only a drove"),
        (30, {"a": 0, "b": 1}, {"episodic": True}, "it takes 2 episodes of a, which had 1"),
    ],
)
def test_it_says_what_is_missing(steps, means, given, missing):
    baseline = summary_of(lambda expert, _: means[expert], steps, **given)["baseline"]
    assert (baseline["interval"], baseline["missing"]) == (None, missing)


def test_a_baseline_that_never_drove_has_no_gain(report):
    bench = Bench()
    bench.play(20, "a", {"a": 0.5})
    bench.control.shutdown()
    baseline = report({"/s/record": bench.published}, "--baseline", "b")[0]["baseline"]
    assert (baseline["gain"], baseline["interval"], baseline["missing"]) == (
        None,
        None,
        "b never drove",
    )


def test_the_interval_covers_at_its_level_although_poor_starts_are_given_up():
    draw, covered = random.Random(0), []
    for seed in range(40):
        means = {name: draw.random() for name in "abc"}
        summary = summary_of(noisy(means, seed, noise=0.6), 2000, experts=[*"abc"])
        covered += [holds(summary, means["a"])] if summary["baseline"]["interval"] else []
    assert len(covered) >= 36
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
@pytest.mark.parametrize("episodic", [False, True])
def test_a_clearly_poor_baseline_is_not_mistaken_for_rare_penalties(noise, episodic):
    summary = summary_of(noisy({"a": 0.2, "b": 0.8}, noise=noise), 3000, episodic=episodic)
    assert summary["baseline"]["gain"] == pytest.approx(
        summary["mean_reward"] - 0.2, abs=noise + 0.001
    )
    assert summary["baseline"]["interval"][0] > 0.4


def test_nor_is_one_that_has_fallen():
    draw = random.Random(0)
    summary = summary_of(
        lambda e, t: draw.gauss(0.6 if e == "b" else 0.8 if t < 3000 else 0.1, 0.01), 6000
    )
    assert holds(summary, 0.45)
    assert summary["baseline"]["interval"][0] > 0.05


def test_a_reward_that_outweighs_all_others_is_named(report):
    pay = noisy({"a": 0.2, "b": 0.8})
    result, page = report({"/r": record_of(lambda e, t: 1e6 if t == 900 else pay(e, t), 2000)[0]})
    assert (result["baseline"]["outlier"]["reward"], "One reward, of 1,000,000" in page) == (
        1e6,
        True,
    )


def test_thousands_of_labels_in_no_order_need_no_chain():
    draw, steps = np.random.default_rng(0), np.arange(50_000)
    places = draw.integers(0, 5000, len(steps))
    pieces = cut(draw.normal(size=len(steps)), (steps, np.roll(places, -1) % 2), (steps, places))
    assert not Route(Zones(pieces, 0), draw).is_steered


def test_a_baseline_that_drives_only_the_easy_places_is_not_flattered():
    pay = {"hall": {"a": 2.0, "b": 1.5}, "aisle": {"a": -1.0, "b": 0.0}}
    zone, draw = lambda step: ("hall", "aisle")[step // 50 % 2], random.Random(0)
    summary = summary_of(lambda e, t: draw.gauss(pay[zone(t)][e], 0.1), 6000, lambda t: (zone(t),))
    assert summary["experts"]["a"]["mean_reward"] > summary["mean_reward"]
    assert holds(summary, 0.5)
    assert summary["baseline"]["interval"][0] > 0.2
    assert summary["best"] is None, "a earned most, but only because of where it drove"


@pytest.mark.parametrize("per_lap", [False, True])
def test_a_slow_baseline_would_spend_longer_where_it_is_slow(per_lap):
    loop = Loop({"hall": {"a": 0.6, "b": 1.2}, "aisle": {"a": 1.5, "b": 1.0}}, per_lap)
    summary, lap_steps = summary_of(loop.pay, 45_000, loop.where), 100 / 0.6 + 100 / 1.5
    alone = 1 / lap_steps if per_lap else 200 / lap_steps
    assert holds(summary, alone)
    assert summary["baseline"]["interval"][0] > 0
    assert summary["mean_reward"] - summary["baseline"]["gain"] == pytest.approx(alone, rel=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_the_patchwork_against_its_exact_chain(seed):
    scenario = Scenario.of(load_world(find_world("patchwork")), 1, by_cell=True)
    world, experts = Environment(scenario.phases[0], seed), scenario.experts
    summary = summary_of(
        lambda expert, _: world.step(experts[expert][world.observation].argmax()),
        8000,
        lambda _: scenario.situations[world.observation],
        experts=list(experts),
    )
    assert holds(summary, steady_rewards(scenario.phases[0], experts)["amber"])
    assert summary["baseline"]["interval"][0] > summary["mean_reward"] / 3


def test_each_side_of_a_change_has_its_own_baseline():
    draw = random.Random(0)
    summary = summary_of(lambda e, t: draw.gauss(0.5 if e == "b" else t < 4000, 0.2), 8000)
    assert holds(summary, 0.5)
    assert summary["baseline"]["gain"] == pytest.approx(0.25, abs=0.05)


def test_shifting_and_scaling_the_reward_scales_the_gain():
    gains = []
    for shift, scale in ((0, 1), (50, 1e-3)):
        pay = noisy({"a": 0.3, "b": 0.8})
        baseline = summary_of(lambda *step: shift + scale * pay(*step), 2000)["baseline"]  # noqa: B023
        gains.append(np.divide([baseline["gain"], *baseline["interval"]], scale))
    assert gains[1] == pytest.approx(gains[0], abs=0.01)


def test_episodes_have_a_gain_per_episode(report):
    record = record_of(noisy({"a": 0.2, "b": 0.9}), 300, episodic=True)[0]
    result, page = report({"/s/record": record})
    assert holds(result["selectors"][0], 0.2)
    assert "reward per episode over a alone" in page


def test_a_bag_of_several_robots_has_one_gain(report):
    runs = [record_of(noisy({"a": 0, "b": n}, n), 1000 * n)[0] for n in (1, 2)]
    result, page = report({f"/robot{n}/s/record": run for n, run in enumerate(runs)})
    first, second = (each["baseline"]["gain"] for each in result["selectors"])
    assert result["baseline"]["gain"] == pytest.approx((first + 2 * second) / 3)
    assert "That is over all 2 runs" in page
    other = record_of(noisy({"a": 0, "b": 1}), 1000, reward__weight=2.0)[0]
    result, _ = report({"/one/record": runs[0], "/two/record": other})
    assert (result["baseline"]["gain"], result["baseline"]["missing"]) == (
        None,
        "the runs have different rewards",
    )


@pytest.mark.parametrize("huge", [1e100, 1e-300])
def test_extreme_rewards_still_give_json(cli, tmp_path, huge):
    record = record_of(
        lambda e, t: huge * (t % 97 == 0) * (1 + (e == "b")), 1500, lambda t: (t // 30 % 3,)
    )[0]
    assert cli("report", write_bag(tmp_path / "bag", {"/r": record}), "--json")[0] == 0


def test_time_shares_are_those_of_the_run_if_the_baseline_drove_it_all():
    places = np.random.default_rng(0).choice(3, 300, p=[0.5, 0.3, 0.2])
    lengths, is_new = (places + 1) * 10, np.r_[True, np.diff(places) != 0]
    starts = (np.cumsum(lengths) - lengths)[is_new]
    pieces = cut(np.zeros(lengths.sum()), (np.array([0]), np.array([0])), (starts, places[is_new]))
    shares = Route(Zones(pieces, 0), np.random.default_rng(0)).time_shares()
    assert shares.mean(axis=0) == pytest.approx(np.bincount(places, lengths) / lengths.sum())


def test_the_long_run_variance_of_an_autoregression():
    noise = np.random.default_rng(0).standard_normal(200_000)
    series = np.convolve(noise, 0.8 ** np.arange(60))[: len(noise)] + np.linspace(0, 5, len(noise))
    variance = long_run_variance(series, np.ones(len(series), int))
    assert math.isclose(variance, 1 / (1 - 0.8) ** 2, rel_tol=0.12)
