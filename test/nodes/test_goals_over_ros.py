"""The shipped Nav2 config, against a real action server."""

import pytest

pytest.importorskip("test_msgs")

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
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

    def end(self, goal, how):
        if how == "canceled":
            self.wait(goal[0].cancel_goal_async())
        goal[1].set_result(how)
        self.wait(goal[0].get_result_async())


def test_goals_are_episodes_and_only_experts_names_are_published(ros):
    navigator, events = Navigator(ros), ros.record()
    names = ros.listen(String, "controller_selector", latched=True)
    navigator.end(navigator.begin(), "abort")  # before the selector's time
    ros.start("selector_node", {"checkpoint.path": ""}, config=config_folder() / "nav2.yaml")
    ros.until(lambda: names)
    ros.diagnosed("drives")

    def notes(what):
        return [note for note in events("note") if note["what"] == what]

    def begin():
        """The server keeps one status, so the selector must see the goal before it ends."""
        count, goal = len(notes("goal")), navigator.begin()
        ros.until(lambda: len(notes("goal")) > count)
        return goal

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
    assert len(notes("unscored episode")) == 2
    assert {name.data for name in names} == {FIRST, SECOND}
    navigator.client.destroy()
    navigator.server.destroy()
