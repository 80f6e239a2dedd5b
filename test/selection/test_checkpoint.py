from pathlib import Path

import pytest

from mdp_expert_selector import Selector
from mdp_expert_selector.selection.checkpoint import Checkpoint

REWARD = {"reward.field": "data"}


def trained(strategy="adaptive_ucb"):
    selector = Selector(["a", "b"], strategy)
    for _ in range(200):
        selector.update({"a": 0.2, "b": 0.9}[selector.choose()])
    return selector


def saved(path, selector):
    checkpoint = Checkpoint(path, REWARD)
    checkpoint.load(selector)
    assert checkpoint.close(selector, timeout=60) is None
    return path.read_bytes()


def test_what_was_learned_comes_back(tmp_path):
    saved(tmp_path / "deep" / "c.json", trained())
    selector = Selector(["b", "new", "a"])
    assert Checkpoint(tmp_path / "deep" / "c.json", REWARD).load(selector)
    assert selector.best() == "b"


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda data: data[:100], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"\xff" + data, "damaged"),
        (lambda data: data.replace(b"0.2", b"0.3"), "damaged"),
        (lambda data: data.replace(b'"version": 1', b'"version": 9', 1), "version 9"),
        (lambda data: data.replace(b'"data"', b'"x"'), "another reward"),
    ],
)
def test_an_unusable_file_is_set_aside(tmp_path, spoil, why):
    path = tmp_path / "c.json"
    spoiled = spoil(saved(path, trained()))
    for _ in range(2):
        path.write_bytes(spoiled)
        checkpoint, selector = Checkpoint(path, REWARD), Selector(["a", "b"])
        assert not checkpoint.load(selector)
        assert why in checkpoint.problems["load"]
        checkpoint.close(selector, timeout=60)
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
    checkpoint = Checkpoint(path, REWARD)
    checkpoint.load(selector)
    assert "No space left" in checkpoint.close(selector, timeout=60)
    assert path.read_bytes() == content


def test_two_selectors_do_not_share_a_file(tmp_path):
    first, second = Checkpoint(tmp_path / "c", REWARD), Checkpoint(tmp_path / "c", REWARD)
    first.load(trained())
    second.load(trained())
    second.close(trained(), timeout=60)
    assert "another selector" in second.problems["load"]
    assert not (tmp_path / "c").exists()
