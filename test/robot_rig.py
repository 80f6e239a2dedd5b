"""Two experts and a reward, for tests of the free-running selector over real DDS."""

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64

SPEEDS = {"a": 1.0, "b": 2.0}
# Timeouts are long, so that a loaded machine does not look like a failure.
BASE = {"experts": ["a", "b"], "action.type": "geometry_msgs/msg/Twist", "reward.period": 0.02}
BASE |= {"expert.a.timeout": 2, "expert.b.timeout": 2, "reward.timeout": 5}


def twist(speed):
    message = Twist()
    message.linear.x = speed
    return message


def speeds(messages):
    return [message.linear.x for message in messages]


def experts(ros, **profile):
    return {
        name: ros.keep_publishing(Twist, f"{name}/action", lambda s=speed: twist(s), **profile)
        for name, speed in SPEEDS.items()
    }


def pay_for_b(ros, **profile):
    active = ros.active()
    ros.keep_publishing(Float64, "reward", lambda: Float64(data=float(active() == "b")), **profile)
    return active


def last_speed(ros, sent, speed):
    ros.until(lambda: speeds(sent[-1:]) == [speed])


def quiet(ros, sent):
    """Nothing is sent while the selector reports twice."""
    reports, count = ros.listen(DiagnosticArray, "/diagnostics"), len(sent)
    ros.until(lambda: sum(ros.namespace in r.status[0].name for r in reports) >= 2)
    return len(sent) == count


class SimulatedTime:
    """Publishes /clock at about the speed of real time. Set `now` to make it jump."""

    def __init__(self, ros, start=1000.0):
        self.now = start
        self.timer = ros.keep_publishing(Clock, "clock", self._tick, period=0.02)

    def _tick(self):
        self.now += 0.02
        return Clock(clock=Time(seconds=self.now).to_msg())
