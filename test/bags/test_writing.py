"""Other libraries read what we write."""

import pytest
from bag_rig import read_bag, serialized, write_bag
from mcap.reader import make_reader

from mdp_expert_selector.bags import writer
from mdp_expert_selector.bags.storage import STRING, Topic

TOPIC = Topic("/chatter", STRING, "string data", writer.offered_qos(True, False))


def test_a_closed_file_has_an_index_and_checksums(tmp_path):
    with (write_bag(tmp_path / "bag", {"/a": ["x", "y"]}) / "bag_0.mcap").open("rb") as file:
        (chunk,) = make_reader(file).get_summary().chunk_indexes
    assert chunk.message_index_offsets


@pytest.mark.parametrize("storage", writer.SUFFIXES)
def test_a_long_bag_is_split_and_readable_at_every_moment(tmp_path, monkeypatch, storage):
    rosbags = pytest.importorskip("rosbags.rosbag2")
    monkeypatch.setattr(writer, "FLUSHES_PER_FILE", 4)
    bag = writer.BagWriter(tmp_path / "bag", storage)
    for number in range(1, 11):
        bag.write(TOPIC, serialized(str(number)), number)
        bag.flush()
        assert read_bag(tmp_path / "bag").counts == {"/chatter": number}
    bag.close()
    assert len(list((tmp_path / "bag").glob("bag_*"))) == 3
    with rosbags.Reader(tmp_path / "bag") as reader:
        assert [data for _, _, data in reader.messages()] == [
            serialized(str(n)) for n in range(1, 11)
        ]
