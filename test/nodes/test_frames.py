import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rosbags")

from tf_rig import tf_message

from mdp_expert_selector.nodes.selector.frames import Frames

STILL = (0, 0, 0, 1)


@pytest.mark.parametrize("seed", range(10))
def test_positions_agree_with_products_of_matrices(seed):
    draw = np.random.default_rng(seed)
    names, poses, links = ["f" * size for size in range(1, 10)], [np.eye(4)], []
    for number, name in enumerate(names[1:], 1):
        parent, shift = draw.integers(number), draw.normal(size=3)
        turn, matrix = Rotation.from_quat(draw.normal(size=4)), np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = turn.as_matrix(), shift
        poses.append(poses[parent] @ matrix)
        links.append((names[parent], name, shift, turn.as_quat()))
    for frame, fixed in draw.integers(len(names), size=(10, 2)):
        frames = Frames(names[frame], "/" + names[fixed], timeout=0)
        frames.take(tf_message(*links, little_endian=bool(seed % 2)), 0.0)
        expected = (np.linalg.inv(poses[fixed]) @ poses[frame])[:2, 3]
        assert frames.position(0.0) == pytest.approx(tuple(expected))


def test_a_position_is_lost_with_any_link_that_is_not_static():
    frames = Frames("laser", "map", timeout=1)
    frames.take(tf_message(("base", "laser", (1, 0, 0), STILL)), None)
    assert frames.position(0.0) is None
    assert frames.take(tf_message(("odom", "base", (1, 0, 0), STILL)), 5.0)
    assert frames.position(5.0) is None
    assert frames.take(tf_message(("map", "odom", (1, 2, 0), STILL)), 5.5)
    assert not frames.take(tf_message(("base", "wheel", (1, 0, 0), STILL)), 5.5)
    assert (frames.position(5.9), frames.position(6.1)) == ((3, 2), None)


def test_a_loop_or_a_cut_message_gives_no_position():
    frames = Frames("a", "map", timeout=0)
    message = tf_message(("a", "b", (1, 0, 0), STILL), ("b", "a", (1, 0, 0), STILL))
    for size in range(len(message) + 1):
        frames.take(message[:size], 0.0)
        assert frames.position(0.0) is None


def located(timeout=0):
    frames = Frames("base", "map", timeout)
    frames.take(
        tf_message(("map", "odom", (1, 1, 0), STILL), ("odom", "base", (4, 0, 0), STILL)), 0
    )
    assert frames.position(0) == (5, 1)
    return frames


@pytest.mark.parametrize(
    "link",
    [
        ("base", "base", (0, 0, 0), STILL),
        ("", "odom", (0, 0, 0), STILL),
        ("map", "odom", (np.nan, 0, 0), STILL),
        ("map", "odom", (np.inf, 0, 0), STILL),
        ("map", "odom", (0, 0, 0), (0, 0, 0, 0)),
        ("map", "odom", (0, 0, 0), (0, 0, 0.2, 1)),
    ],
)
def test_what_tf2_ignores_is_ignored(link):
    (frames := located()).take(tf_message(link), 0.1)
    assert frames.position(0.1) == (5, 1)


def test_an_older_stamp_counts_only_once_the_clock_has_plainly_been_set_back():
    frames, found = located(), []
    for now in (1, 2, 3.5):
        frames.take(tf_message(("odom", "base", (9, 0, 0), STILL), second=0), now)
        found.append(frames.position(now))
    assert found == [(5, 1), (5, 1), (10, 1)]


@pytest.mark.parametrize(
    "rival", [("map", "odom", (9, 1, 0), STILL), ("map", "base", (5, 1, 0), STILL)]
)
def test_two_sources_are_named_but_a_jump_of_the_localization_is_not(rival):
    frames = located()
    own = tf_message(("map", "odom", (1, 1, 0), STILL), ("odom", "base", (4, 0, 0), STILL))
    for tick in range(100):
        frames.take(tf_message(rival) if tick % 5 == 4 else own, tick / 10)
    assert (frames.position(10), "has two sources" in frames.faults(10)[0]) == (None, True)
    for tick in range(100, 200):
        frames.take(tf_message(("map", "odom", (1 + tick // 150, 1, 0), STILL)), tick / 10)
        frames.take(tf_message(("odom", "base", (4 + tick, 0, 0), STILL)), tick / 10)
        assert tick < 130 or frames.position(tick / 10)


@pytest.mark.parametrize("first", [0, 90])
def test_a_link_that_has_come_steadily_is_lost_without_a_timeout(first):
    frames = located()
    for tick in range(first, 100):
        frames.take(tf_message(("odom", "base", (4, 0, 0), STILL)), tick / 10)
    assert (frames.position(11), frames.position(frames.due)) == ((5, 1), None)
    assert frames.faults(13) == ["the transform to base has fallen silent. Restart its node"]


def test_a_link_on_both_topics_is_named_and_the_others_go_with_their_publishers():
    (frames := located()).take(tf_message(("map", "odom", (6, 1, 0), STILL)), None)
    frames.take(tf_message(("map", "odom", (1, 1, 0), STILL)), 1)
    assert (frames.position(1), "odom has two sources" in frames.faults(1)[0]) == ((5, 1), True)
    frames.lose(is_static=True)
    assert frames.faults(1) == []
    frames.lose(is_static=False)
    assert frames.position(1) is None
