"""Fields read from bytes, against those that rclpy deserializes."""

import random

import pytest

fixtures = pytest.importorskip("test_msgs.message_fixtures")

from rclpy.serialization import deserialize_message, serialize_message
from tf_rig import tf_message

from mdp_expert_selector.nodes.common.cdr import field_reader
from mdp_expert_selector.nodes.common.messages import field_path, leaves, message_type

KINDS = "BasicTypes Strings Arrays BoundedSequences UnboundedSequences Nested MultiNested Builtins"


@pytest.mark.parametrize("name", KINDS.split())
def test_every_field_of_every_shape(name):
    draw, compared = random.Random(0), 0
    for message in fixtures.get_test_msg(name):
        kind, data = type(message), serialize_message(message)
        message = deserialize_message(data, kind)
        for text in [text for text, each in leaves(kind) if "/" not in each]:
            parts = text.split("[0]")
            text = "".join(f"{part}[{draw.randrange(4)}]" for part in parts[:-1]) + parts[-1]
            path = field_path(kind, text)
            expected, read = path.read(message), field_reader(kind, path)
            assert read(data) == (expected[0] if isinstance(expected, bytes) else expected), text
            assert read(data[: draw.randrange(len(data))]) in (None, read(data))
            compared += expected is not None
    assert compared


def test_big_endian():
    """A TFMessage starts with its count of links."""
    kind = message_type("std_msgs/msg/Int32")
    data = tf_message(*[("a", "b", (0, 0, 0), (0, 0, 0, 1))] * 3, little_endian=False)
    assert field_reader(kind, field_path(kind, "data"))(data) == 3


@pytest.mark.parametrize("name", KINDS.split()[2:7])
def test_every_item_of_every_list(name):
    def items(value, parts):
        if not parts:
            return [value[0] if isinstance(value, bytes) else value]
        found = getattr(value, parts[0].removesuffix("[*]"))
        return [x for own in (found if "*" in parts[0] else [found]) for x in items(own, parts[1:])]

    for message in fixtures.get_test_msg(name):
        kind, data = type(message), serialize_message(message)
        message = deserialize_message(data, kind)
        for text in [text.replace("[0]", "[*]") for text, each in leaves(kind) if "/" not in each]:
            found = field_reader(kind, field_path(kind, text))(data)
            assert (found if "*" in text else [found]) == items(message, text.split(".")), text
