import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from control_rig import Bench, record_of, write_bag

from mdp_expert_selector.analysis.intervals import compare, correlation_time, judge

pytest.importorskip("mcap")


def coin(means, seed=0):
    draw = random.Random(seed).random
    return lambda expert, _: float(draw() < means[expert])


@pytest.fixture
def report(cli, tmp_path):
    def run(topics, *arguments):
        bag = write_bag(tmp_path / f"bag{len(list(tmp_path.iterdir()))}", topics)
        status, out, errors = cli("report", bag, "--json", *arguments)
        assert status == 0, errors
        assert cli("report", bag)[0] == 0
        result = json.loads(out)
        return result, Path(result["page"]).read_text()

    return run


def test_totals_equal_the_nodes_own(report):
    record, ledger = record_of(coin({"a": 0.3, "b": 0.7}), 3000)
    result, page = report({"/selector/record": record + record[:3]}, "--csv", "blocks.csv")
    assert (result["steps"], result["best"]) == (3000, "b")
    with Path("blocks.csv").open() as file:
        blocks = list(csv.DictReader(file))
    for name, expert in result["experts"].items():
        assert expert["steps"] == ledger.steps[name]
        assert expert["mean_reward"] == pytest.approx(ledger.earned[name] / ledger.steps[name])
        assert sum(int(row["steps"]) for row in blocks if row["expert"] == name) == expert["steps"]
    assert "Estimated regret" in page
    assert "True regret" not in page
    assert "http" not in page


@pytest.mark.parametrize(("steps", "b"), [(0, 1), (1, 1), (10, 1), (3000, 0.5)])
def test_not_enough_data_is_an_answer(report, steps, b):
    result, page = report({"/selector/record": record_of(coin({"a": 0.5, "b": b}), steps)[0]})
    assert result["best"] is None
    assert "Not enough data" in page


def test_the_best_is_the_best_since_the_change(report):
    pay = lambda expert, step: float((expert == "a") == (step < 5000))  # noqa: E731
    assert report({"/selector/record": record_of(pay, 6000)[0]})[0]["best"] == "b"


def test_a_late_start_and_gaps_are_reported(report):
    record, _ = record_of(coin({"a": 0.3, "b": 0.7}), 3000)
    result, _ = report({"/selector/record": record[2:5] + record[6:9]})
    assert result["steps"] == 1500
    assert result["selectors"][0]["gaps"] == [
        "the recording began late: 500 steps are missing",
        "gap after step 750: 250 steps are missing",
        "no shutdown at step 1,500: the selector was killed, or the recording ended",
    ]


def test_robots_and_runs_are_kept_apart_and_a_restart_is_joined(report):
    first, ledger = record_of(coin({"a": 0.1, "b": 0.9}), 1000)
    resumed, _ = record_of(coin({"a": 0.1, "b": 0.9}), 500, state=ledger.selector.state())
    others = [record_of(coin({"a": 0.9, "b": 0.1}), 700)[0] for _ in range(2)]
    result, _ = report({"/one/s/record": first + resumed, "/two/s/record": others[0] + others[1]})
    found = [(each["selector"], each["steps"], each["best"]) for each in result["selectors"]]
    assert found == [("/one/s", 1500, "b"), ("/two/s", 700, "a"), ("/two/s", 700, "a")]
    assert (result["steps"], result["best"]) == (2900, None)


def test_locks_dropouts_and_parameters_are_shown(report):
    bench, pay = Bench(locks=["stop"]), {"a": 0.2, "b": 0.9}
    for experts, locked in (("ab", False), ("a", False), ("ab", True)):
        bench.control.lock("stop", bench.now, locked)
        bench.play(10, experts, pay)
    bench.configure(pin="a")
    bench.control.shutdown()
    _, page = report({"/selector/record": bench.published})
    for text in ('class="lock" x="66', "<title>dropout b", "pin = &#39;a&#39;"):
        assert text in page


def test_names_stay_text(report, cli, tmp_path):
    name = "=<script>[bold]x"
    record, _ = record_of(coin({"a": 0.3, "b": 0.7}), 500)
    _, page = report(
        {"/s/record": [t.replace('"b"', f'"{name}"') for t in record]}, "--csv", "b.csv"
    )
    assert "<script>" not in page
    assert f",'{name}," in Path("b.csv").read_text()
    assert name in cli("report", tmp_path / "bag0")[1]


def test_the_page_stays_small_with_many_experts(report):
    names = [f"expert{number}" for number in range(256)]
    record, _ = record_of(coin(dict.fromkeys(names, 0.5)), 30_000, experts=names, strategy="ucb")
    assert len(report({"/selector/record": record})[1]) < 2**21


def test_bad_bags_get_status_2(cli, tmp_path):
    record, _ = record_of(lambda *_: 0.0, 10)
    cases = {
        "/chatter  2": {"/chatter": ["hello", "{}"]},
        "format version 2": {"/r": [record[0].replace('"version":1', '"version":2', 1)]},
        "not as a selector writes it": {"/r": [record[0].replace('"kind"', '"sort"')]},
    }
    for number, (message, topics) in enumerate(cases.items()):
        bag = write_bag(tmp_path / str(number), topics)
        for command in ("report", "replay"):
            status, _, errors = cli(command, bag)
            assert (status, message in errors) == (2, True), errors
    assert "never written to" in cli("report", bag, "--out", bag / "page.html")[2]
    assert "no bag" in cli("report", "nowhere")[2]


def sticky(random, mean, steps, stay=0.8):
    """Keeps its value with probability `stay`, so its correlation time is (1 + stay)/(1 - stay)."""
    fresh = np.where(random.random(steps) > stay, np.arange(steps), 0)
    return (random.random(steps) < mean)[np.maximum.accumulate(fresh)].astype(float)


def test_correlation_time():
    rewards = sticky(np.random.default_rng(0), 0.5, 200_000)
    assert correlation_time(rewards) == pytest.approx(9, rel=0.1)


def test_intervals_cover_at_their_rate_and_equals_are_rarely_told_apart():
    random, covered, told = np.random.default_rng(0), [], []
    for _ in range(300):
        turns = {name: [sticky(random, 0.6, 1000) for _ in range(3)] for name in "ab"}
        low, high = judge(turns, episodic=False)["a"].interval
        covered.append(low <= 0.6 <= high)
        told.append(compare(turns)[1] >= 0.95)
    assert 0.92 <= np.mean(covered) <= 0.985
    assert np.mean(told) <= 0.08


def test_short_turns_and_slow_starts_do_not_mislead():
    random = np.random.default_rng(1)
    slow = [np.r_[np.zeros(100), sticky(random, 0.9, 3000)] for _ in range(8)]
    verdicts = judge({"slow": slow, "brief": [sticky(random, 0.5, 12) for _ in range(400)]}, False)
    assert verdicts["slow"].interval[0] < 0.9 < verdicts["slow"].interval[1]
    assert (verdicts["brief"].interval, verdicts["brief"].note) == (
        None,
        "blocks too short to tell",
    )
