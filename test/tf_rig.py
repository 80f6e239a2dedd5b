"""TF's messages, serialized by the rosbags library."""

from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)


def tf_message(*links, little_endian=True, second=1):
    """Each link is a parent, a child, a translation and a quaternion."""
    make = lambda name, *values: STORE.types[name.replace("/", "/msg/")](*values)  # noqa: E731
    transforms = [
        make(
            "geometry_msgs/TransformStamped",
            make("std_msgs/Header", make("builtin_interfaces/Time", second, 2), parent),
            child,
            make(
                "geometry_msgs/Transform",
                make("geometry_msgs/Vector3", *translation),
                make("geometry_msgs/Quaternion", *rotation),
            ),
        )
        for parent, child, translation, rotation in links
    ]
    message = make("tf2_msgs/TFMessage", transforms)
    return bytes(STORE.serialize_cdr(message, message.__msgtype__, little_endian=little_endian))
