import pytest
from control_rig import Bench

from mdp_expert_selector.control.goals import Goal, Status


@pytest.fixture
def bench():
    return Bench(episodic=True, reward__mode="events", strategy="ucb", reward__max=100)


def finish(bench, reward):
    bench.control.reward(reward, bench.now)
    bench.control.end_episode(bench.now)
    bench.play(0.3)


def test_one_expert_drives_an_episode_and_gets_its_return(bench):
    bench.play(30)
    bench.control.reward(2.0, bench.now)
    bench.configure(learning=False)
    bench.configure(learning=True)
    bench.play(30)
    assert set(bench.sent) == {"a"}
    finish(bench, 3.0)
    assert (bench.credits(), bench.control.driver) == ([("a", 5)], "b")


@pytest.mark.parametrize("mode", ["events", "samples"])
def test_a_reward_just_after_the_end_goes_to_who_earned_it(mode):
    bench = Bench(episodic=True, reward__mode=mode)
    bench.play(1)
    bench.control.end_episode(bench.now)
    bench.play(0.1)
    bench.control.reward(7.0, bench.now)
    bench.play(1)
    assert (bench.credits(), bench.control.driver) == ([("a", 7)], "b")


def test_an_episode_that_two_experts_drove_is_not_scored(bench):
    bench.play(1)
    bench.play(1, "b")
    bench.play(5)
    assert bench.control.driver == "b"
    finish(bench, 1.0)
    assert bench.credits() == []


def test_a_locked_episode_is_not_scored():
    bench = Bench(episodic=True, locks=["stop"])
    bench.play(6)
    for engaged in (True, False):
        bench.control.lock("stop", bench.now, engaged)
        bench.play(1)
    finish(bench, 1.0)
    assert bench.credits() == []


def test_the_first_expert_to_wake_does_not_always_win(bench):
    for _ in range(2):
        bench.play(0.1, "a")
        bench.play(1)
        bench.play(1, "")
        bench.control.reward(1.0, bench.now)
        bench.control.end_episode(bench.now)
        bench.play(1, "")
    assert bench.credits() == [("a", 1), ("b", 1)]


class Server:
    def __init__(self):
        self.bench = Bench(episodic=True, action__type="none", episode__action="go")
        self.goals = {}
        self.bench.play(0.1, "")

    def tell(self, seconds_later=1, accepted_at=1.0, **statuses):
        self.bench.play(seconds_later, "")
        for name, status in statuses.items():
            self.goals[name] = self.goals.get(name, Goal(name, accepted_at, 0))._replace(
                status=status
            )
        self.bench.control.goal_status(list(self.goals.values()), self.bench.now)


def test_goals_are_scored_by_success_and_time():
    server = Server()
    server.tell(one=Status.EXECUTING)
    server.tell(20, one=Status.SUCCEEDED)
    assert server.bench.names[-1] == "b", "the next name is out before the next goal"
    server.tell(two=Status.ACCEPTED)
    server.tell(two=Status.ABORTED)
    assert server.bench.credits() == [("a", pytest.approx(60 / 80)), ("b", 0)]


@pytest.mark.parametrize(
    "story",
    [
        [{"one": Status.CANCELED}, {"two": Status.EXECUTING}],
        [{"one": Status.CANCELING}, {"one": Status.ABORTED}, {"two": Status.EXECUTING}],
        [{"two": Status.EXECUTING}, {"one": Status.ABORTED}],
        [{"two": Status.ACCEPTED, "one": Status.ABORTED}],
    ],
)
def test_cancelled_and_preempted_goals_are_no_failures(story):
    server = Server()
    for statuses in [{"one": Status.EXECUTING}, *story]:
        server.tell(**statuses)
    server.tell(two=Status.SUCCEEDED)
    ((expert, earned),) = server.bench.credits()
    assert (expert, earned > 0.9) == ("a", True)


def test_goals_from_before_start_up_are_ignored():
    server = Server()
    server.tell(accepted_at=-5, done=Status.ABORTED, running=Status.EXECUTING)
    server.tell(running=Status.SUCCEEDED)
    assert (server.bench.credits(), server.bench.names) == ([], ["a"])


def test_experts_that_fall_silent_out_of_phase_on_arrival_keep_their_episodes(bench):
    for _ in range(4):
        bench.play(1)
        bench.play(0.04, "b")
        bench.play(0.7, "")
        finish(bench, 1.0)
    assert [expert for expert, _ in bench.credits()] == ["a", "b", "a", "b"]


def test_an_expert_that_always_fails_in_mid_episode_gets_ever_fewer(bench):
    for _ in range(30):
        bench.play(61)
        bench.play(1, "a")
        finish(bench, 1.0)
    assert len(bench.credits()) >= 25


def test_an_episode_that_began_under_a_lock_is_not_scored():
    bench = Bench(episodic=True, locks=["joy"], lock__joy__type="geometry_msgs/Twist")
    bench.play(6, each=lambda: bench.control.lock("joy", bench.now))
    bench.play(1)
    finish(bench, 100.0)
    assert (bench.credits(), "a" in bench.sent) == ([], True)


def test_shutting_down_in_the_grace_keeps_the_episode(bench):
    bench.play(1)
    bench.control.reward(4.0, bench.now)
    bench.control.end_episode(bench.now)
    bench.control.shutdown()
    assert bench.credits() == [("a", 4)]
