"""The checkpoint's file: what is wrong with it or with the disk never loses anything."""

import os
import time
from pathlib import Path

import pytest
from checkpoint_rig import drive, running
from selection_rig import steady

from mdp_expert_selector.record import checkpoint_file
from mdp_expert_selector.record.checkpoint import read_file
from mdp_expert_selector.selection import STRATEGIES


def saved(path, **given):
    with running(path, **given) as run:
        drive(run.selector, steady(0.2, 0.9, noise=0), 200)
    assert run.failure == ""
    return path.read_bytes()


def test_what_was_learned_comes_back(tmp_path):
    saved(tmp_path / "deep" / "c.json")
    with running(tmp_path / "deep" / "c.json", experts=["b", "new", "a"]) as run:
        assert (run.selector.best(), "keeps all of it" in run.notes) == ("b", True)


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda data: data[:100], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"\xff" + data, "damaged"),
        (lambda data: data.replace(b"0.2", b"0.3"), "damaged"),
        (lambda data: data.replace(b'"version": 3', b'"version": 9', 1), "version 9"),
        (lambda data: data.replace(b'"data"', b'"x"'), "damaged"),
        (lambda data: b"[]", "damaged"),
    ],
)
def test_an_unusable_file_is_set_aside_and_the_error_clears_with_the_next(tmp_path, spoil, why):
    path = tmp_path / "c.json"
    spoiled = spoil(saved(path))
    for _ in range(2):
        path.write_bytes(spoiled)
        with running(path, only_looks=True) as run:
            assert "would be set aside" in run.problems()
        with running(path) as run:
            assert (run.keeper.has_resumed, why in run.problems()) == (False, True)
        assert run.problems() == ""
    assert [file.read_bytes() for file in tmp_path.glob("*set-aside*")] == [spoiled, spoiled]


@pytest.mark.parametrize(
    "opening", [b"", b'{"data": [', b'{"format": "mdp_expert_selector.checkpoint"']
)
def test_a_huge_file_that_is_no_checkpoint_is_not_read(tmp_path, opening):
    with (path := tmp_path / "huge").open("wb") as file:
        file.write(opening)
        file.truncate(2**39 if b"format" in opening else 2**30)
    read_before = int(Path("/proc/self/io").read_text().split()[1])
    with pytest.raises(ValueError, match="is no checkpoint"):
        read_file(path)
    assert int(Path("/proc/self/io").read_text().split()[1]) - read_before < 2**20


def test_nor_is_a_pipe_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="is no checkpoint"):
        read_file(tmp_path / "pipe")


@pytest.mark.parametrize(
    "other",
    [{"strategy": "ucb"}, {"episodic": True}, {"strategy": "thompson", "reward.max": 5}],
)
def test_what_another_strategy_learned_is_kept_for_its_return(tmp_path, other):
    saved(path := tmp_path / "c.json")
    with running(path, **other) as run:
        assert "is kept in it, but not used" in run.notes
        drive(run.selector, steady(0.9, 0.2, noise=0), 300)
    for given, best in (({}, "b"), (other, "a"), ({}, "b")):
        with running(path, **given) as run:
            assert (run.selector.best(), run.keeper.has_resumed) == (best, True)
    assert not list(tmp_path.glob("*set-aside*"))


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"reward.weight": 1.01}, True),
        ({"reward.weight": -1}, False),
        ({"reward.field": "x"}, False),
    ],
)
def test_a_strategy_that_knows_only_the_sum_needs_the_same_reward(tmp_path, change, is_kept):
    saved(path := tmp_path / "c.json", strategy="ucb")
    with running(path, strategy="ucb", **change) as run:
        assert run.selector.has_driven is is_kept
    with running(path, strategy="ucb") as run:
        assert run.selector.best() == "b"


def test_a_full_disk_is_reported_and_keeps_the_old_file(tmp_path):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    content = saved(path := tmp_path / "c.json")
    Path(f"{path}.draft").symlink_to("/dev/full")
    with running(path) as run:
        pass
    assert ("No space left" in run.failure, path.read_bytes()) == (True, content)


def test_a_write_that_hangs_is_a_problem_until_one_succeeds(tmp_path, monkeypatch):
    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    monkeypatch.setattr(checkpoint_file, "LEAST_OVERDUE", 0.0)
    os.mkfifo(draft := tmp_path / "c.json.draft")
    with running(tmp_path / "c.json", checkpoint__period=0.01) as run:
        run.keeper.save()
        until(lambda: "has not been written for several periods" in run.problems())
        draft.read_bytes()
        until(lambda: "several periods" not in run.problems())
        draft.unlink(missing_ok=True)
    assert (run.failure, run.problems()) == ("", "")


def test_two_selectors_do_not_share_a_file(tmp_path):
    with running(tmp_path / "c"):
        with running(tmp_path / "c") as second:
            assert "another selector" in second.problems()
        assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_expert_that_is_left_out_for_a_while_keeps_its_knowledge(tmp_path, strategy):
    saved(path := tmp_path / "c.json", strategy=strategy)
    for experts in (["a", "typo"], ["a"], ["a", "b"]):
        with running(path, strategy=strategy, experts=experts) as run:
            drive(run.selector, lambda *_: 0.2, 20 * ("b" not in experts))
    assert run.selector.estimates()["b"].mean == pytest.approx(0.9)


def test_a_file_that_cannot_be_claimed_is_read_and_written_once_it_can(tmp_path):
    content = saved(path := tmp_path / "c.json")
    (claim := Path(f"{path}.lock")).unlink()
    claim.mkdir()  # cannot be opened for writing even by root, like any file on a read-only disk
    with running(path) as run:
        assert (run.selector.best(), "cannot write" in run.problems()) == ("b", True)
        claim.rmdir()
        run.selector.reset()
    assert (run.failure, path.read_bytes() != content) == ("", True)
