"""A second week with the real node: a new weight, a new term, and a shipped table."""

import pytest
from bag_rig import recording_of
from checkpoint_rig import drive, running

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from robot_rig import BASE, experts, last_speed, pay_for_b
from std_msgs.msg import String
from test_check import check

from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.record.checkpoint import read_file


def table(path, robot, best):
    with running(path, robot, reward__period=BASE["reward.period"]) as run:
        drive(run.selector, lambda expert, _, draw: draw.gauss(expert == best, 0.1), 500)
    return str(path)


def replayed(ros, selector, record):
    ros.stop(selector)
    ros.until(lambda: '"shutdown"' in record[-1].data)
    return replay(recording_of([batch.data for batch in record]), {})


def test_a_weight_is_live_without_another_reward_and_is_in_the_checkpoint(ros, tmp_path):
    path, sent, _ = table(tmp_path / "c.json", "us", "b"), ros.listen(Twist, "action"), experts(ros)
    record = ros.listen(String, "selector/record", latched=True)
    selector = ros.start("selector_node", {**BASE, "checkpoint.path": path})
    last_speed(ros, sent, 2)
    assert ros.set("selector", reward__weight=-1).successful
    last_speed(ros, sent, 1)
    assert [outcome.difference for outcome in replayed(ros, selector, record)] == [None]
    assert read_file(tmp_path / "c.json").meaning.reward["reward.weight"] == -1


def test_a_frozen_robot_drives_by_a_shipped_table_until_it_may_learn(ros, tmp_path):
    own, shipped = table(tmp_path / "c.json", "us", "b"), table(tmp_path / "new.json", "them", "a")
    before, sent, _ = read_file(tmp_path / "c.json"), ros.listen(Twist, "action"), experts(ros)
    record, _ = ros.listen(String, "selector/record", latched=True), pay_for_b(ros)
    given = {"checkpoint.path": own, "checkpoint.initial": shipped, "checkpoint.period": 0.05}
    selector = ros.start("selector_node", {**BASE, **given, "learning": False})
    ros.until(lambda: int(ros.health()["steps"]) > 20)
    assert ({each.linear.x for each in sent} - {0}, read_file(tmp_path / "c.json")) == ({1}, before)
    assert ros.set("selector", learning=True).successful
    ros.until(lambda: read_file(tmp_path / "c.json").initial)
    last_speed(ros, sent, 2)
    assert [outcome.difference for outcome in replayed(ros, selector, record)] == [None, None]
    assert read_file(tmp_path / "c.json").history == before.history


def test_check_says_what_would_be_kept_while_a_selector_has_the_file(ros, tmp_path):
    terms = {"rewards": ["pay", "power"], "reward.pay.topic": "reward"}
    path = table(tmp_path / "c.json", "us", "b")
    with running(path):
        _, output = check(ros, {**BASE, **terms, "checkpoint.path": path})
    assert "The term pay keeps what was learned of it as reward.\n" in output
    assert "The term power is new, and starts unknown.\n" in output
