import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from control_rig import config_of

from mdp_expert_selector import Selector
from mdp_expert_selector.control.meaning import meaning_of
from mdp_expert_selector.record.checkpoint import Checkpoint, Meaning
from mdp_expert_selector.record.checkpoint_file import CheckpointFile, check_fit
from mdp_expert_selector.selection import STRATEGIES

REWARD = Meaning({"reward.field": "data"}, {})


def trained(strategy="adaptive_ucb"):
    selector = Selector(["a", "b"], strategy)
    for _ in range(200):
        selector.update({"a": 0.2, "b": 0.9}[selector.choose()])
    return selector


def saved(path, selector):
    checkpoint = CheckpointFile(path, REWARD)
    checkpoint.load(selector)
    assert checkpoint.close(selector) == ""
    return path.read_bytes()


def test_what_was_learned_comes_back(tmp_path):
    saved(tmp_path / "deep" / "c.json", trained())
    selector = Selector(["b", "new", "a"])
    assert CheckpointFile(tmp_path / "deep" / "c.json", REWARD).load(selector)
    assert selector.best() == "b"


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
def test_an_unusable_file_is_set_aside(tmp_path, spoil, why):
    path = tmp_path / "c.json"
    spoiled = spoil(saved(path, trained()))
    for _ in range(2):
        path.write_bytes(spoiled)
        checkpoint, selector = CheckpointFile(path, REWARD), Selector(["a", "b"])
        assert not checkpoint.load(selector)
        assert why in checkpoint.problems()[0]
        checkpoint.close(selector)
    assert [file.read_bytes() for file in tmp_path.glob("*set-aside*")] == [spoiled, spoiled]


def test_another_strategys_file_is_set_aside(tmp_path):
    content = saved(tmp_path / "c.json", trained("ucb"))
    saved(tmp_path / "c.json", Selector(["a", "b"]))
    assert next(tmp_path.glob("*set-aside*")).read_bytes() == content


def test_a_full_disk_is_reported_and_keeps_the_old_file(tmp_path):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    path, selector = tmp_path / "c.json", trained()
    content = saved(path, selector)
    Path(f"{path}.draft").symlink_to("/dev/full")
    checkpoint = CheckpointFile(path, REWARD)
    checkpoint.load(selector)
    assert "No space left" in checkpoint.close(selector)
    assert path.read_bytes() == content


def test_two_selectors_do_not_share_a_file(tmp_path):
    first, second = CheckpointFile(tmp_path / "c", REWARD), CheckpointFile(tmp_path / "c", REWARD)
    first.load(trained())
    second.load(trained())
    second.close(trained())
    assert "another selector" in second.problems()[0]
    assert not (tmp_path / "c").exists()


def test_a_file_of_another_reward_is_set_aside_and_the_warning_clears_with_the_next(tmp_path):
    saved(tmp_path / "c.json", trained())
    checkpoint, selector = (
        CheckpointFile(tmp_path / "c.json", Meaning({"reward.field": "x"}, {})),
        trained(),
    )
    checkpoint.load(selector)
    assert "another reward: reward.field was 'data'" in checkpoint.problems()[0]
    checkpoint.close(selector)
    assert checkpoint.problems() == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_expert_that_is_left_out_for_a_while_keeps_its_knowledge(tmp_path, strategy):
    known = trained(strategy)
    saved(tmp_path / "c.json", known)
    for experts in (["a", "typo"], ["a"], ["a", "b"]):
        selector, checkpoint = (
            Selector(experts, strategy),
            CheckpointFile(tmp_path / "c.json", REWARD),
        )
        checkpoint.load(selector)
        for _ in range(20 * ("b" not in experts)):
            selector.choose(["a"])
            selector.update(0.2)
        checkpoint.close(selector)
    assert selector.estimates()["b"].mean == pytest.approx(known.estimates()["b"].mean)
    assert selector.state()["experts"].keys() == {"a", "b"}


def test_a_file_that_cannot_be_claimed_is_read_and_written_once_it_can(tmp_path):
    content = saved(path := tmp_path / "c.json", trained())
    (claim := Path(f"{path}.lock")).unlink()
    claim.mkdir()  # cannot be opened for writing even by root, like any file on a read-only disk
    checkpoint, selector = CheckpointFile(path, REWARD), Selector(["a", "b"])
    assert checkpoint.load(selector)
    assert (selector.best(), "cannot write" in checkpoint.problems()[0]) == ("b", True)
    claim.rmdir()
    selector.reset()
    assert (checkpoint.close(selector), path.read_bytes() != content) == ("", True)


@pytest.mark.parametrize(
    ("then", "now", "difference"),
    [
        ({}, {"situations": ["zone"]}, ""),
        ({"situations": ["zone"]}, {}, "other situations: situations was ['zone']"),
        ({"situations": ["x", "y"]}, {"situations": ["y", "x"]}, "other situations"),
        ({"situations": ["x"]}, {"situations": ["x"], "situation.x.resolution": 2}, "was 0.0"),
        ({"situations": ["x"]}, {"situations": ["x"], "situation.x.timeout": 2}, ""),
        ({"rewards": ["x", "y"]}, {"rewards": ["y", "x"], "reward.x.type": "a/B"}, ""),
        ({"rewards": ["x", "y"]}, {"rewards": ["x"]}, "another reward: reward.y.topic was 'y'"),
        ({"rewards": ["x"]}, {"rewards": ["x", "y"]}, "reward.y.topic was not set"),
        ({"rewards": ["x"]}, {"rewards": ["x"], "reward.x.absolute": True}, "another reward"),
        ({}, {"reward.weight": -1}, "another reward"),
    ],
)
def test_which_changes_outdate_what_was_learned(then, now, difference):
    before, after = (meaning_of(config_of({"experts": ["a"], **g})[0], str) for g in (then, now))
    with pytest.raises(ValueError, match=re.escape(difference)) if difference else nullcontext():
        check_fit(Checkpoint(before, {}), after)
