"""Selectors that exchange evidence over real DDS."""

import subprocess
import sys

import pytest
from bag_rig import recording_of
from network_rig import lose, network

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from robot_rig import BASE, experts, last_speed
from std_msgs.msg import Float64, String

from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.record.checkpoint import read_file
from mdp_expert_selector.record.resuming import selector_of


def test_a_newcomer_starts_from_a_latched_bulletin_and_mistakes_are_named(ros):
    topic, new = f"{ros.namespace}/fleet", {"action.topic": "new", "checkpoint.path": ""}
    fleet, sent = {**BASE, "fleet.topic": topic, "fleet.period": 0.2}, ros.listen(Twist, "new")
    active, _ = ros.active(), (experts(ros), ros.listen(Twist, "action"))
    pay = ros.keep_publishing(Float64, "reward", lambda: Float64(data=float(active() == "b")))
    bulletins = ros.listen(String, topic)
    ros.start("selector_node", {**fleet, "pin": "a"})  # so that a is surely known to be worse
    ros.start(
        "selector_node", {**fleet, **new, "reward.topic": "other", "action.topic": "x"}, "odd"
    )
    ros.diagnosed("/odd is ignored: it has none of our terms. It has reward (other data")
    for pin in "ab":
        assert ros.set("selector", pin=pin).successful
        ros.until(lambda pin=pin: int(ros.health()[f"expert {pin}"].split()[-4]) > 50)
    ros.more(bulletins, 4)

    pay.cancel()  # so that the newcomer can have it only from the fleet
    record = ros.listen(String, "new/record", latched=True)
    newcomer = ros.start(
        "selector_node", {**fleet, **new, "adaptive_ucb.trial_share": 0, "reward.weight": 3}, "new"
    )
    last_speed(ros, sent, 2)
    pay.reset()
    ros.until(lambda: int(ros.health("new")["steps"]))
    ros.keep_publishing(String, topic, lambda: String(data="?"), period=0.2)
    ros.diagnosed("malformed or oversized fleet messages were dropped", "new")
    health = ros.health("new")
    assert (health["peers"], int(health["dropped fleet messages"]) > 0) == ("1", True)
    ros.stop(newcomer)
    ros.until(lambda: '"shutdown"' in record[-1].data)
    (outcome,) = replay(recording_of([batch.data for batch in record]), {})
    assert (outcome.difference, outcome.unchecked_steps, outcome.steps > 0) == (None, 0, True)


# A robot that stays in the zone that it was last told, where the expert of that name is best.
ROBOT = """
import sys, threading, rclpy
from std_msgs.msg import Float64, String
from geometry_msgs.msg import Twist
rclpy.init(); node = rclpy.create_node("robot", namespace=sys.argv[1]); zone = [sys.argv[2]]
threading.Thread(target=lambda: zone.append(input()), daemon=True).start()
pay, where = node.create_publisher(Float64, "reward", 10), node.create_publisher(String, "zone", 10)
outs = {name: node.create_publisher(Twist, name + "/action", 10) for name in "abc"}
def act():
    where.publish(String(data=zone[-1]))
    for name, out in outs.items():
        command = Twist(); command.linear.x = float(ord(name)); out.publish(command)
reward = lambda m: pay.publish(Float64(data=float(m.linear.x == ord(zone[-1][0]))))
node.create_timer(0.015, act); node.create_subscription(Twist, "action", reward, 10)
try: rclpy.spin(node)
except Exception: pass
"""


def test_three_hosts_agree_after_loss_a_partition_and_a_kill(ros, tmp_path):
    parameters = {**BASE, "experts": [*"abc"], "expert.c.timeout": 2, "situations": ["zone"]}
    parameters |= {"reward.period": 0.03, "fleet.topic": "/fleet", "fleet.period": 0.5}
    parameters |= {"checkpoint.period": 0.5}
    paths = [tmp_path / f"{number}.json" for number in range(3)]

    def start(number):
        own = {**parameters, "checkpoint.path": str(paths[number])}
        return ros.start("selector_node", own, namespace=f"/r{number}", via=hosts[number])

    def knows(number, *zones):
        """Its checkpoint has the right expert for each zone, and no peer but the other two."""
        if not paths[number].exists():
            return False
        selector = selector_of(read_file(paths[number]))
        assert set(selector.peers) <= {f"/r{n}/selector" for n in range(3) if n != number}
        found = [(selector.best(zone), selector.estimates(zone)[zone[0]]) for zone in zones]
        return [best for best, own in found if own and own.mean > 0.7] == [z[0] for z in zones]

    def move(number, zone):
        robots[number].stdin.write(f"{zone}\n".encode())
        robots[number].stdin.flush()

    with network(3) as hosts:
        robots, selectors = [], []
        for number, (host, zone) in enumerate(zip(hosts, "abc", strict=True)):
            lose(host, 20)
            command = [*host, sys.executable, "-c", ROBOT, f"/r{number}", zone]
            robots.append(ros.run(command, stdin=subprocess.PIPE))
            selectors.append(start(number))
        ros.until(lambda: all(knows(number, *"abc") for number in range(3)))

        lose(hosts[0], 100)
        move(1, "b2")
        ros.until(lambda: knows(2, "b2"))
        assert not knows(0, "b2")
        lose(hosts[0], 20)

        selectors[2].kill()
        ros.ended(selectors[2])
        paths[2].unlink()
        start(2)
        ros.until(lambda: all(knows(number, *"abc", "b2") for number in range(3)))
        ros.end_all()  # Cyclone DDS takes long to close once its network interface has gone.
