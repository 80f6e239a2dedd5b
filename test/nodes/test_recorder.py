import signal

import pytest
from bag_rig import read_bag

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")
mcap = pytest.importorskip("mcap.reader")

from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Imu
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray


def record(ros, bag):
    ros.publisher(String, "latched", latched=True).publish(String(data="old news"))
    ros.keep_publishing(Imu, "imu", lambda: Imu(orientation_covariance=[2.0] * 9), reliable=False)
    ros.keep_publishing(MarkerArray, "markers", lambda: MarkerArray(markers=[Marker(text="é")]))
    recorder = ros.start(
        "recorder_node", {"bag": str(bag), "topics": ["latched", "imu", "markers"]}
    )
    ros.until(
        lambda: list(bag.glob("*.yaml")) and sum(map(bool, read_bag(bag).counts.values())) == 3
    )
    return recorder


def test_other_libraries_validate_and_decode_the_bag(ros, tmp_path):
    bag = tmp_path / "bag"
    assert ros.stop(record(ros, bag), signal.SIGTERM) == 0
    total = read_bag(bag).counts.total()
    with (bag / "bag_0.mcap").open("rb") as file:
        reader = mcap.make_reader(file, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        assert reader.get_summary().statistics.message_count == total
        assert len(list(reader.iter_messages())) == total
    with AnyReader([bag]) as reader:
        assert reader.message_count == total
        decoded = {
            connection.topic.rpartition("/")[2]: reader.deserialize(data, connection.msgtype)
            for connection, _, data in reader.messages()
        }
    assert decoded["latched"].data == "old news"
    assert decoded["imu"].orientation_covariance.tolist() == [2] * 9
    assert decoded["markers"].markers[0].text == "é"


def test_a_killed_recorder_leaves_its_messages_and_is_never_overwritten(ros, tmp_path):
    bag = tmp_path / "bag"
    recorder = record(ros, bag)
    before = read_bag(bag).counts
    ros.stop(recorder, signal.SIGKILL)
    after = read_bag(bag).counts
    assert after >= before
    second = ros.start("recorder_node", {"bag": str(bag)})
    assert (ros.ended(second), read_bag(bag).counts) == (2, after)
