import csv
import json
import os
import random
import tracemalloc
from pathlib import Path

import pytest
from bag_rig import record_of, recording_of, texts_in, write_bag
from control_rig import Bench

from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.replay import replay


def coin(means, seed=0):
    draw = random.Random(seed).random
    return lambda expert, _: float(draw() < means[expert])


def test_totals_equal_the_nodes_own(report):
    record, run = record_of(coin({"a": 0.3, "b": 0.7}), 3000)
    result, page = report({"/selector/record": record + record[:3]}, "--csv", "blocks.csv")
    assert (result["steps"], result["best"]) == (3000, "b")
    with Path("blocks.csv").open() as file:
        blocks = list(csv.DictReader(file))
    for name, expert in result["experts"].items():
        totals = run.record.totals[name]
        assert expert["steps"] == totals.steps
        assert expert["mean_reward"] == pytest.approx(totals.earned / totals.steps)
        assert sum(int(row["steps"]) for row in blocks if row["expert"] == name) == expert["steps"]
    assert result["selectors"][0]["regret"]["true"] is False
    assert "regret" not in page
    assert "http" not in page


@pytest.mark.parametrize(("steps", "b"), [(0, 1), (1, 1), (10, 1), (3000, 0.5)])
def test_not_enough_data_is_an_answer(report, steps, b):
    result, page = report({"/selector/record": record_of(coin({"a": 0.5, "b": b}), steps)[0]})
    assert result["best"] is None
    assert ("not clear yet" if steps else "no steps were scored") in page
    assert "It helped" not in page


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
    first, run = record_of(coin({"a": 0.1, "b": 0.9}), 1000)
    resumed, _ = record_of(coin({"a": 0.1, "b": 0.9}), 500, state=run.selector.state())
    others = [record_of(coin({"a": 0.9, "b": 0.1}), 700)[0] for _ in range(2)]
    result, _ = report({"/one/s/record": first + resumed, "/two/s/record": others[0] + others[1]})
    found = [(each["selector"], each["steps"], each["best"]) for each in result["selectors"]]
    assert found == [("/one/s", 1500, "b"), ("/two/s", 700, "a"), ("/two/s", 700, "a")]
    assert (result["steps"], result["best"]) == (2900, None)


def test_locks_dropouts_and_parameters_are_shown(report):
    bench, pay = Bench(locks=["stop"]), {"a": 0.2, "b": 0.9}
    for experts, locked in (("ab", False), ("a", False), ("ab", True)):
        bench.lock("stop", locked)
        bench.play(10, experts, pay)
    bench.configure(pin="a")
    bench.control.shutdown()
    result, page = report({"/selector/record": bench.published})
    stop, dropout, rest = (
        each for each in result["selectors"][0]["incidents"] if each["what"] != "Start-up"
    )
    assert rest["what"] == "b was rested"
    assert (stop["what"], stop["cause"]) == ("Stopped", "the lock stop was engaged")
    assert stop["seconds"] == pytest.approx(10, abs=0.1)
    assert (dropout["what"], dropout["cause"], dropout["count"]) == (
        "b dropped out",
        "it fell silent",
        1,
    )
    assert {"stopped", "dropout"} <= texts_in(page)
    assert "pin = &#39;a&#39;" in page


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
        "format version 4": {"/r": [record[0].replace('"version":3', '"version":4', 1)]},
        "not as a selector writes it": {"/r": [record[0].replace('"kind"', '"sort"')]},
    }
    for number, (message, topics) in enumerate(cases.items()):
        bag = write_bag(tmp_path / str(number), topics)
        for command in ("report", "replay"):
            status, _, errors = cli(command, bag)
            assert (status, message in errors) == (2, True), errors
    assert "never written to" in cli("report", bag, "--out", bag / "page.html")[2]
    Path("learned.json").write_text("{}")
    assert "may be a checkpoint" in cli("report", bag, "--out", "learned.json")[2]
    assert "no bag" in cli("report", "nowhere")[2]


def test_late_rewards_are_in_the_means(report):
    bench = Bench(experts=["a"], reward__mode="events", locks=["bumper"])
    bench.play(7, "a", {"a": 0.2})
    bench.lock("bumper")
    bench.reward(-50.0)
    bench.control.shutdown()
    (expert,) = report({"/s/record": bench.published})[0]["experts"].values()
    assert expert["steps"] * expert["mean_reward"] == pytest.approx(bench.earned["a"])
    assert bench.earned["a"] < 0


def test_parts_of_a_run_in_the_wrong_order_all_count(report):
    record, _ = record_of(coin({"a": 0.3, "b": 0.7}), 3000)
    whole, shuffled = ({"/s/record": own} for own in (record, record[6:] + record[:8]))
    for name, expert in report(shuffled)[0]["experts"].items():
        assert expert["steps"] == report(whole)[0]["experts"][name]["steps"]


def test_a_batch_that_is_not_as_written_costs_only_itself(report):
    record, _ = record_of(coin({"a": 0.3, "b": 0.7}), 3000)
    for wrong in ('"rewards":["1",', '"rewards":[NaN,', '"rewards":[[', '"reward":['):
        spoiled = [*record[:4], record[4].replace('"rewards":[', wrong), *record[5:]]
        result, _ = report({"/s/record": spoiled})
        assert (result["steps"], len(result["damage"])) == (2750, 1)


@pytest.mark.parametrize("command", ["report", "replay"])
def test_control_characters_do_not_reach_the_terminal(cli, tmp_path, command):
    nasty = "\x1b]0;x\x07\x9b\r\u202e"
    record, _ = record_of(coin({"a": 0.3, "b": 0.7}), 500)
    renamed = [text.replace('"b"', json.dumps(f"b{nasty}")) for text in record]
    for number, topics in enumerate([{f"/s{nasty}/record": renamed}, {f"/other{nasty}": ["x"]}]):
        _, out, errors = cli(command, write_bag(tmp_path / str(number), topics))
        assert r"\x1b]0;x" in out + errors
        assert not set(nasty[0] + nasty[-4:]) & set(out + errors)


def test_a_folder_whose_name_is_not_utf8_is_reported(cli, tmp_path):
    bag = write_bag(tmp_path / os.fsdecode(b"caf\xe9"), {"/r": record_of(lambda *_: 0.0, 9)[0]})
    assert cli("report", bag)[0] == 0
    assert "caf?" in next(tmp_path.glob("*.html")).read_text()


def test_a_report_that_cannot_be_finished_leaves_the_earlier_one(cli, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/r": record_of(lambda *_: 0.0, 9)[0]})
    (page := tmp_path / "page.html").write_text("earlier")
    Path(f"{page}.draft").symlink_to("/dev/full")
    assert (cli("report", bag, "--out", page)[0], page.read_text()) == (2, "earlier")


@pytest.mark.parametrize("read", [timelines, lambda recording: replay(recording, {})])
def test_memory_grows_by_little_more_than_a_number_for_each_step(read):
    peaks = []
    for steps in (20_000, 60_000):
        recording = recording_of(record_of(coin({"a": 0.3, "b": 0.7}), steps)[0])
        tracemalloc.start()
        read(recording)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / 40_000 < 32


def pooled_report(cli, tmp_path, robots):
    records = {
        f"/{name}/selector/record": record_of(*run[:2], **run[2])[0] for name, run in robots.items()
    }
    bag = write_bag(tmp_path / "bag", records)
    return json.loads(cli("report", bag, "--json")[1])["pooled"], cli("report", bag)[1]


def noisy(a, b, seed):
    draw = random.Random(seed)
    return lambda expert, _: draw.gauss({"a": a, "b": b}[expert], 1.0)


def test_several_robots_get_one_verdict_whatever_their_levels(cli, tmp_path):
    robots = {f"r{n}": (noisy(10 * n, 10 * n + 0.2, n), 1500 * (n + 1), {}) for n in range(4)}
    verdict, text = pooled_report(cli, tmp_path, robots)
    assert (verdict["best"], len(verdict["robots"])) == ("b", 4)
    assert verdict["experts"]["b"] - verdict["experts"]["a"] == pytest.approx(0.2, abs=0.1)
    assert "Over all 4 robots, b is clearly the best" in text
    assert "Over all 4 robots" in (tmp_path / "bag-report.html").read_text()


def test_robots_with_different_rewards_are_not_pooled(cli, tmp_path):
    robots = {f"r{n}": (noisy(0, 1, n), 500, {"reward__weight": n}) for n in (1, 2)}
    verdict, text = pooled_report(cli, tmp_path, robots)
    assert (verdict["best"], "their rewards differ" in text) == (None, True)
