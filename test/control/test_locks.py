import pytest
from control_rig import PAY, Bench, settled


def test_a_lock_stops_at_once_and_nothing_is_credited_under_it():
    bench = settled(locks=["stop"])
    bench.lock("stop", True)
    assert bench.sent == ["stop"]
    steps = bench.steps
    bench.play(3, pay=PAY)
    assert (bench.sent, bench.steps) == (["stop"] * 3, steps)
    bench.lock("stop", False)
    bench.play(0.2, pay=PAY)
    assert bench.sent[-1] == "b"


@pytest.mark.parametrize(("heard", "wait"), [(False, 4.9), (True, 0.06)])
def test_nothing_moves_until_each_lock_is_heard_or_discovery_is_over(heard, wait):
    bench = Bench(locks=["stop"])
    if heard:
        bench.lock("stop", False)
    bench.play(wait)
    assert bench.sent == []
    bench.play(0.2)
    assert bench.sent


def test_a_lock_with_a_timeout_is_engaged_while_silent():
    bench = Bench(locks=["beat"], lock__beat__timeout=0.3)
    bench.play(10)
    assert bench.sent == []
    bench.play(1, each=lambda: bench.lock("beat", False))
    assert bench.sent[-1] == "a"
    bench.play(0.32)
    assert bench.sent[-1] == "stop"


def test_a_joystick_locks_while_it_publishes():
    bench = settled(locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.lock("joy")
    bench.play(0.4)
    assert set(bench.sent) == {"stop"}
    bench.play(0.2)
    assert bench.sent[-1] != "stop"


def test_a_late_copy_of_a_release_does_not_undo_the_next_press():
    bench = settled(locks=["stop"])
    for engaged, channel in [(False, 1), (True, 1), (False, 2)]:
        bench.lock("stop", engaged, channel)
    bench.play(2)
    assert set(bench.sent) == {"stop"}
    bench.lock("stop", False, 2)  # someone else really releases it
    bench.play(0.2)
    assert bench.sent[-1] != "stop"


def test_a_flag_that_nobody_publishes_is_engaged_before_and_after_it_had_a_publisher():
    bench = Bench(locks=["stop"])
    bench.connect(published_locks=[])
    bench.play(60)
    assert (bench.sent, "nobody publishes it" in bench.problems()) == ([], True)
    bench.connect(published_locks=["stop"])
    bench.play(1)
    assert bench.sent == [], "a latched true may be on its way"
    bench.lock("stop", False)
    bench.play(1)
    assert bench.driver
    bench.connect(published_locks=[])
    assert bench.sent[-1] == "stop"


@pytest.mark.parametrize("timeout", [0.0, 0.3])
def test_an_optional_flag_is_open_without_a_publisher_unless_its_last_word_was_true(timeout):
    bench = Bench(locks=["stop"], lock__stop__optional=True, lock__stop__timeout=timeout)
    bench.connect(published_locks=[])
    bench.play(5.1)
    assert bench.driver
    bench.lock("stop")
    bench.connect(published_locks=[])
    bench.play(60)
    assert bench.sent[-3:] == ["stop"] * 3


@pytest.mark.parametrize("optional", [False, True])
def test_a_lock_that_was_engaged_before_the_start_stays_so_until_heard_to_open(optional):
    bench = Bench(engaged=["stop"], locks=["stop"], lock__stop__optional=optional)
    bench.play(60)
    assert (bench.sent, "not been heard to open" in bench.problems()) == ([], True)
    bench.lock("stop", False)
    bench.play(0.2)
    assert bench.driver


def test_a_heartbeat_from_before_a_freeze_is_not_trusted():
    bench = Bench(locks=["beat"], lock__beat__timeout=5.0)
    bench.lock("beat", False)
    bench.play(1)
    bench.now += 60
    bench.play(1)
    assert bench.sent[-3:] == ["stop"] * 3


@pytest.mark.parametrize(
    "given",
    [{}, {"lock__stop__optional": True}, {"lock__stop__optional": True, "lock__stop__timeout": 1}],
)
def test_a_lock_that_is_open_does_not_stop_the_robot_by_saying_so(given):
    bench = Bench(locks=["stop"], **given)
    bench.connect(published_locks=[] if given else ["stop"])
    bench.play(6)
    bench.connect(published_locks=["stop"])
    bench.play(0.3)
    bench.lock("stop", False)
    bench.play(0.3)
    assert set(bench.sent) == {"a"}
