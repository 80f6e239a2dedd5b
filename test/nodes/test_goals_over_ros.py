"""The shipped Nav2 config, against a real action server."""

import time
from functools import partial

import pytest

pytest.importorskip("test_msgs")

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from robot_rig import SimulatedTime
from std_msgs.msg import String
from test_msgs.action import Fibonacci

from mdp_expert_selector.shipped import config_folder

FIRST, SECOND = "FollowPath", "RegulatedPurePursuit"


class Navigator:
    """Runs each goal until the test says how it ends."""

    def __init__(self, ros):
        self.ros, self.running = ros, []
        self.server = ActionServer(
            ros.node,
            Fibonacci,
            "navigate_to_pose",
            self.execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self.client = ActionClient(ros.node, Fibonacci, "navigate_to_pose")
        ros.until(self.client.server_is_ready)

    async def execute(self, handle):
        self.running.append(ending := Future(executor=self.ros.executor))
        getattr(handle, await ending)()
        return Fibonacci.Result()

    def wait(self, future):
        self.ros.until(future.done)
        return future.result()

    def begin(self):
        count = len(self.running)
        handle = self.wait(self.client.send_goal_async(Fibonacci.Goal()))
        self.ros.until(lambda: len(self.running) > count)
        return handle, self.running[-1]

    def begin_seen(self, events):
        """The server keeps one status, so the selector must see the goal before it ends."""
        count, goal = len(notes(events, "goal")), self.begin()
        self.ros.until(lambda: len(notes(events, "goal")) > count)
        return goal

    def end(self, goal, how):
        if how == "canceled":
            self.wait(goal[0].cancel_goal_async())
        goal[1].set_result(how)
        self.wait(goal[0].get_result_async())


@pytest.fixture
def navigator(ros):
    yield (navigator := Navigator(ros))
    navigator.client.destroy()
    navigator.server.destroy()


def start(ros, **parameters):
    given = {"checkpoint.path": "", **parameters}
    return ros.start("selector_node", given, config=config_folder() / "nav2_by_goal.yaml")


def notes(events, what):
    return [note for note in events("note") if note["what"] == what]


def test_goals_are_episodes_and_only_experts_names_are_published(ros, navigator):
    events = ros.record()
    names = ros.listen(String, "controller_selector", latched=True)
    navigator.end(navigator.begin(), "abort")  # before the selector's time
    start(ros)
    ros.diagnosed(f"{FIRST} drives")

    begin = partial(navigator.begin_seen, events)
    navigator.end(begin(), "canceled")
    preempted, newer = begin(), begin()
    navigator.end(preempted, "abort")
    navigator.end(newer, "succeed")
    ros.until(lambda: names[-1].data == SECOND)
    navigator.end(begin(), "abort")
    ros.until(lambda: len(events("rewards")) == 2)
    success, failure = events("rewards")
    assert (success["expert"], 0.3 < success["rewards"][0] < 1) == (FIRST, True)
    assert (failure["expert"], failure["rewards"]) == (SECOND, [0])
    assert len(notes(events, "unscored episode")) == 2
    assert {name.data for name in names} == {FIRST, SECOND}


def test_an_overruled_goal_has_no_score_and_shutdown_names_the_best(ros, navigator):
    events, names = ros.record(), ros.listen(String, "controller_selector", latched=True)
    operator, selector = ros.publisher(String, "controller_selector", latched=True), start(ros)
    ros.diagnosed(f"{FIRST} drives")
    navigator.end(navigator.begin_seen(events), "succeed")
    goal = navigator.begin_seen(events)
    operator.publish(String(data="Docking"))
    ros.diagnosed("another node chose 'Docking'")
    navigator.end(goal, "abort")
    (unscored,) = ros.until(lambda: notes(events, "unscored episode"))
    assert (unscored["about"], unscored["cause"]) == (SECOND, "overruled")
    ros.until(lambda: names[-1].data == SECOND)
    assert ros.stop(selector) == 0
    ros.until(lambda: names[-1].data == FIRST)
    assert [event["expert"] for event in events("rewards")] == [FIRST]


def test_a_first_clock_near_todays_date_is_no_long_wait(ros, navigator):
    events, selector = ros.record(), start(ros, use_sim_time=True)
    ros.listen(String, "controller_selector", latched=True)
    ros.diagnosed("/clock is silent")
    SimulatedTime(ros, start=time.time())
    ros.diagnosed(f"{FIRST} drives")
    navigator.end(navigator.begin_seen(events), "succeed")
    assert ros.until(lambda: events("rewards"))[0]["rewards"][0] > 0.3
    assert ros.stop(selector) == 0
