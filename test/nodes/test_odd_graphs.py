"""A Discovery Server, a base that is no ROS node, and remappings that must apply once."""

import os
import socket
import sys

import pytest

pytest.importorskip("rclpy")

import rclpy
from geometry_msgs.msg import Twist
from robot_rig import BASE, experts
from ros_rig import CLI, ENTRY
from std_msgs.msg import Float64

PROFILE = """<dds><profiles xmlns="http://www.eprosima.com">
<participant profile_name="server" is_default_profile="true"><rtps>
<prefix>44.53.00.5f.45.50.52.4f.53.49.4d.41</prefix>
<builtin><discovery_config><discoveryProtocol>SERVER</discoveryProtocol></discovery_config>
<metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address><port>{}</port></udpv4>
</locator></metatrafficUnicastLocatorList></builtin></rtps></participant></profiles></dds>"""
ROBOT = """
import rclpy; from geometry_msgs.msg import Twist
rclpy.init(); node = rclpy.create_node("base"); out = node.create_publisher(Twist, "odom", 10)
node.create_timer(0.05, lambda: out.publish(Twist())); rclpy.spin(node)
"""


def test_a_base_without_a_node_listens_and_a_chain_of_remappings_applies_once(ros):
    base = rclpy.create_node("_CREATED_BY_BARE_DDS_APP_", context=ros.context)
    base.create_subscription(Twist, f"{ros.namespace}/wheels", lambda _: None, 10)
    ros.keep_publishing(Float64, "pay", Float64), experts(ros)
    rules = "-r action:=wheels -r wheels:=x -r reward:=pay -r pay:=y"
    ros.prelude = f"import sys; sys.argv += {rules.split()}; "
    ros.start("selector_node", {**BASE, "reward.type": ""})
    ros.until(lambda: int(ros.health()["steps"]) > 200)
    assert ros.health()["message"].endswith("drives")
    base.destroy_node()


def test_through_a_discovery_server_types_and_selectors_are_found(ros, tmp_path):
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("that server is Fast DDS's")
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (profile := tmp_path / "server.xml").write_text(PROFILE.format(port))
    names = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
    env = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT"}
    server = "import rclpy, time; rclpy.init(); node = rclpy.create_node('server'); time.sleep(999)"
    others = [ros.run([sys.executable, "-c", server], env=env | dict.fromkeys(names, str(profile)))]
    env |= {"ROS_DISCOVERY_SERVER": f"127.0.0.1:{port}", "ROS_SUPER_CLIENT": "False"}
    others.append(ros.run([sys.executable, "-c", ROBOT], env=env))
    try:
        settings = "--ros-args -p experts:=[a] -p rewards:=[odom] -p reward.odom.field:=wrong"
        selector = ros.run(
            [sys.executable, "-c", ENTRY.format("selector_node"), *settings.split()], env=env
        )
        ros.until(lambda: "reward.odom.field of geometry_msgs/msg/Twist" in selector.output)
        watch = ros.run([*CLI, "watch", "--json"], env=env)
        assert (ros.ended(watch), '"/selector"' in watch.output) == (0, True)
    finally:
        for process in others:
            process.kill()
