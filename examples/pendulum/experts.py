"""The laws as callables for expert_node: `experts:swing`, `experts:heavy` and so on."""

from collections.abc import Callable

import laws
from sensor_msgs.msg import JointState


def on_messages(law: laws.Law) -> Callable[[JointState], JointState]:
    return lambda observation: JointState(position=[law(observation.position)])


swing = on_messages(laws.swing)
no_gyro = on_messages(laws.SwingWithoutGyro())
heavy = on_messages(laws.Network())
balance = on_messages(laws.balance)
