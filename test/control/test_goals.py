import pytest
from control_rig import Bench

from mdp_expert_selector.control.goals import Goal, Status


class Server:
    def __init__(self):
        self.bench = Bench(
            episodic=True, action__type="none", episode__action="go", published=False
        )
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
    assert (server.bench.credits(), server.bench.driver) == ([], "a")


@pytest.mark.parametrize("refusal", [Status.ABORTED, Status.CANCELED])
def test_a_refused_preemption_is_no_failure_and_causes_no_switch(refusal):
    server = Server()
    server.tell(one=Status.EXECUTING)
    for name in ("two", "three", "four"):
        server.tell(**{name: Status.EXECUTING})
        server.tell(**{name: refusal})
    assert server.bench.names == ["a"]
    server.tell(14, one=Status.SUCCEEDED)
    assert server.bench.credits() == [("a", pytest.approx(60 / 80))]


def test_a_goal_that_another_node_chose_the_controller_for_is_not_scored():
    server = Server()
    server.tell(one=Status.EXECUTING)
    server.bench.connect(is_obeyed=False)
    server.tell(one=Status.ABORTED)
    assert server.bench.notes("unscored episode") == [("a", "overruled")]
    assert (server.bench.credits(), server.bench.names) == ([], ["a", "a"])


@pytest.mark.parametrize("rescue", ["cancel", "preempt"])
def test_an_expert_whose_goals_always_need_rescuing_does_not_keep_them(rescue):
    server = Server()
    server.tell(goal0=Status.EXECUTING)
    for number in range(40):
        ending = Status.CANCELED if rescue == "cancel" else Status.ABORTED
        ending = Status.SUCCEEDED if server.bench.driver == "b" else ending
        server.tell(**{f"goal{number}": ending, f"goal{number + 1}": Status.EXECUTING})
    assert server.bench.steps["b"] > 30


def test_a_goal_that_its_server_has_forgotten_is_not_scored():
    server = Server()
    server.tell(one=Status.EXECUTING)
    server.goals.clear()
    server.tell(two=Status.EXECUTING)
    server.tell(60, two=Status.SUCCEEDED)
    assert server.bench.credits() == [("a", pytest.approx(0.5))]


def test_at_shutdown_the_best_known_is_named_last():
    server = Server()
    server.tell(one=Status.EXECUTING)
    server.tell(one=Status.SUCCEEDED)
    assert server.bench.driver == "b"
    server.bench.control.shutdown()
    assert server.bench.names[-2:] == ["a", ""]
