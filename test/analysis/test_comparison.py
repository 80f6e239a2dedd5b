"""Did it help? Each truth here is worked out by hand."""

import json
import random
from pathlib import Path

import pytest
from bag_rig import record_of, write_bag
from control_rig import PAY, Bench

DATA = Path(__file__).parents[1] / "data" / "version_2"
SPELLS = {"baseline.share": 0.25, "baseline.seconds": 6}
TERMS = {"rewards": ["speed", "bump"], "reward.bump.mode": "events", "reward.bump.weight": -0.1}


def noisy(means, seed=0, noise=0.3):
    draw = random.Random(seed)
    return lambda expert, _: draw.gauss(means[expert], noise)


def with_bumps(seed=0, glitch_every=10**9):
    """b is a fifth faster, and bumps 360 times an hour to a's 72."""
    draw = random.Random(seed)

    def pay(expert, step):
        speed = 5000 if step % glitch_every == 333 else draw.gauss({"a": 1, "b": 1.2}[expert], 0.1)
        return {"speed": speed, "bump": float(draw.random() < {"a": 0.002, "b": 0.01}[expert])}

    return pay


def holds(comparison, alone):
    return comparison["interval"][0] <= comparison["selector"] - alone <= comparison["interval"][1]


def test_the_report_opens_with_the_reward_and_each_term(report, cli, tmp_path):
    record, run = record_of(with_bumps(glitch_every=3000), 12_000, **SPELLS, **TERMS)
    result, page = report({"/s/record": record})
    baseline, (speed, bump) = result["baseline"], result["baseline"]["terms"].values()
    assert (baseline["name"], baseline["missing"], baseline["basis"]) == ("a", "", "spells")
    assert [holds(baseline, 1 - 0.002), holds(speed, 1), holds(bump, 72)] == [True] * 3
    assert baseline["interval"] == pytest.approx(run.selector.comparison()["reward"].interval)
    assert baseline["glitches"] == {"speed": {"count": 4, "largest": 5000}}
    assert page.split("<h2")[1].startswith(' class="good">It helped: +0.1')
    headline, first, second, *rest = cli("report", tmp_path / "bag0")[1].splitlines()
    assert (headline[:15], first[:10], " an hour against " in second) == (
        "It helped: +0.1",
        "  speed +1",
        True,
    )
    assert "4 glitches in speed" in " ".join(rest)


def test_the_gain_is_the_runs_mean_less_the_baselines(report):
    result, _ = report({"/s/record": record_of(noisy({"a": 0.3, "b": 0.8}), 5013, **SPELLS)[0]})
    assert result["baseline"]["selector"] == pytest.approx(result["selectors"][0]["mean_reward"])
    assert result["baseline"]["gain"] == pytest.approx(
        result["baseline"]["selector"] - 0.3, abs=0.03
    )


@pytest.mark.parametrize(
    ("steps", "given", "missing"),
    [
        (0, SPELLS, "no steps were scored"),
        (1000, SPELLS, "a has had no spell of driving alone yet"),
        (1680, SPELLS, "it takes 4 spells of a, which has had 2"),
        (
            3000,
            {"baseline.share": 0},
            "a had no spells of driving alone, since baseline.share is 0",
        ),
        (3000, {"experts": ["a"]}, "only a drove"),
    ],
)
def test_it_says_what_is_missing(report, steps, given, missing):
    baseline = report({"/r": record_of(noisy({"a": 0, "b": 1}), steps, **given)[0]})[0]["baseline"]
    assert (baseline["interval"], baseline["missing"]) == (None, missing)


def test_an_older_bag_has_no_gain_and_says_why(cli):
    baseline = json.loads(cli("report", DATA / "warehouse", "--json")[1])["baseline"]
    assert (baseline["gain"], "gave careful no spells" in baseline["missing"]) == (None, True)


@pytest.mark.parametrize("pinned", "ab")
def test_pinned_stretches_are_compared_as_they_are(report, cli, tmp_path, pinned):
    bench = Bench(baseline__share=0, reward__period=1)
    for pin in ("", pinned):
        bench.configure(pin=pin)
        bench.play(310, pay=PAY)
    bench.control.shutdown()
    result, page = report({"/r": bench.published}, "--baseline", pinned)
    assert (result["baseline"]["basis"], "not randomised" in page) == ("pinned", True)
    expected = result["selectors"][0]["mean_reward"] - PAY[pinned]
    assert result["baseline"]["gain"] == pytest.approx(expected, abs=0.005)
    status, _, errors = cli("report", tmp_path / "bag0", "--baseline", "c")
    assert (status, "unknown baseline 'c'. Choose from: a, b" in errors) == (2, True)


@pytest.mark.parametrize("order", [1, -1])
def test_so_is_a_second_bag_of_the_baseline_alone(cli, tmp_path, order):
    learning = record_of(with_bumps(), 6000, **TERMS, **{"baseline.share": 0})[0]
    alone = record_of(with_bumps(1), 6000, **TERMS, experts=["a"], reward__speed__weight=3)[0]
    bags = [
        write_bag(tmp_path / name, {"/r": own}) for name, own in (("A", learning), ("B", alone))
    ]
    baseline = json.loads(cli("report", *bags[::order], "--json")[1])["baseline"]
    assert (baseline["basis"], holds(baseline, 1 - 0.002), baseline["interval"][0] > 0.1) == (
        "other bag",
        True,
        True,
    )
    assert holds(baseline["terms"]["bump"], 72)
    assert cli("report", *bags[::order])[1].startswith(
        "It helped, by a comparison that was not randomised"
    )


def test_episodes_have_a_gain_per_episode(report):
    result, page = report({"/r": record_of(noisy({"a": 0.2, "b": 0.9}), 300, episodic=True)[0]})
    assert (holds(result["baseline"], 0.2), "reward per episode over a alone" in page) == (
        True,
        True,
    )


def test_a_bag_of_several_robots_has_one_gain(report):
    runs = [record_of(noisy({"a": 0, "b": n}, n), 3000 * n, **SPELLS)[0] for n in (1, 2)]
    result, page = report({f"/robot{n}/s/record": run for n, run in enumerate(runs)})
    first, second = (each["baseline"]["gain"] for each in result["selectors"])
    assert result["baseline"]["gain"] == pytest.approx((first + 2 * second) / 3)
    assert "That is over all 2 runs" in page
    other = record_of(noisy({"a": 0, "b": 1}), 3000, reward__weight=2.0, **SPELLS)[0]
    baseline = report({"/one/record": runs[0], "/two/record": other})[0]["baseline"]
    assert (baseline["gain"], baseline["missing"]) == (None, "the runs have different rewards")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("huge", [1e99, 1e-300])
def test_extreme_rewards_still_give_json(cli, tmp_path, huge):
    pay = lambda e, t: huge * (t % 97 == 0) * (1 + (e == "b"))  # noqa: E731
    record = record_of(pay, 3000, lambda t: (t // 30 % 3,), **SPELLS)[0]
    assert cli("report", write_bag(tmp_path / "bag", {"/r": record}), "--json")[0] == 0
