import pytest

pytest.importorskip("rclpy")
gymnasium = pytest.importorskip("gymnasium")

import numpy as np
from geometry_msgs.msg import Vector3Stamped

ARRAYS = dict.fromkeys(["observation.type", "action.type"], "sensor_msgs/msg/JointState")


@pytest.mark.parametrize(
    ("name", "action", "flags"),
    [("CartPole-v1", 1, (1, 0)), ("Pendulum-v1", np.float32([1]), (0, 1))],
)
def test_returns_equal_those_without_ros(ros, tmp_path, name, action, flags):
    table = tmp_path / "table.yaml"
    table.write_text(
        "observation: position[0]\nactions: {push: {position: [1]}}\nrows:\ndefault: push"
    )
    events, rewards = ros.record(), ros.listen(Vector3Stamped, "reward")
    ros.start("expert_node", {**ARRAYS, "table": str(table)}, "a")
    ros.start("selector_node", {**ARRAYS, "experts": ["a"], "lockstep": True, "episodic": True})
    simulator = ros.start("gymnasium_node", {"environment": name, "episodes": 3, "seed": 5})
    assert ros.ended(simulator) == 0

    environment, expected = gymnasium.make(name), []
    for episode in range(3):
        environment.reset(seed=None if episode else 5)
        total, ends = 0, [False]
        while not any(ends):
            _, reward, *ends, _ = environment.step(action)
            total += reward
        expected.append(total)
    returns = lambda: [reward for event in events("rewards") for reward in event["rewards"]]  # noqa: E731
    ros.until(lambda: len(returns()) == 3)
    assert returns() == pytest.approx(expected)
    assert {(r.vector.y, r.vector.z) for r in rewards} <= {(0, 0), flags}


@pytest.mark.parametrize(("name", "message"), [("Nope-v0", "Nope"), ("Blackjack-v1", "only Box")])
def test_an_unusable_environment_is_named(ros, name, message):
    simulator = ros.start("gymnasium_node", {"environment": name})
    assert (ros.ended(simulator), message in simulator.output) == (2, True)
