"""Naming Nav2's controller by place, against a stand-in for its behaviour tree."""

import pytest
from bag_rig import recording_of
from control_rig import Bench

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.control.goals import Goal, Status

BY_PLACE = {"action.type": "none", "reward.during": "go", "situations": ["zone"]}
BY_GOAL = {"action.type": "none", "episodic": True, "episode.action": "go"}
SPEEDS = {"hall": {"a": 0.5, "b": 1.0}, "aisle": {"a": 0.5, "b": 0.2}}
REACH = 1.5  # metres along a path within which a new controller finds the robot


class Server:
    def __init__(self, tell):
        self.goals, self._tell, self._count = [], tell, 0

    def begin(self):
        """A goal that is running is preempted."""
        self._count += 1
        self.goals = [*self.goals[-1:], Goal(b"%d" % self._count, self._count, Status.EXECUTING)]
        self._tell(self.goals)
        if len(self.goals) > 1 and self.goals[0].status == Status.EXECUTING:
            self.end(Status.ABORTED, 0)

    def end(self, status, place=-1):
        self.goals[place] = self.goals[place]._replace(status=status)
        self._tell(self.goals)


class Nav2:
    """It plans every `period` seconds, and loses a goal if a switch comes too late on a path."""

    def __init__(self, period=1.0, **given):
        self.bench = bench = Bench(**{"baseline.share": 0, **given})
        bench.connect(has_controller_server=True)
        self.go = Server(lambda goals: bench.control.goal_status(goals, bench.now))
        self.follow = Server(lambda goals: bench.control.path_status(goals, bench.now))
        self.lost, self.driven, self._period = 0, [], period
        self.stand(1)

    def stand(self, seconds):
        self.bench.play(seconds, "", {"": 0.0})

    def drive(self, metres=20.0, ending=Status.SUCCEEDED):
        bench, done, planned_at, along = self.bench, 0.0, self.bench.now, 0.0
        self.go.begin(), self.follow.begin()
        name = bench.driver
        while done < metres:
            zone = "hall" if done % 10 < 5 else "aisle"
            if "zone" in bench.control.situation.features:
                bench.see("zone", zone)
            bench.play(0.02, "", {bench.driver: (speed := SPEEDS[zone][name])})
            done, along = done + speed * 0.02, along + speed * 0.02
            self.driven.append((zone, name))
            if bench.now >= planned_at + self._period:
                planned_at, along = bench.now, 0.0
                self.follow.begin()
            if bench.driver != name:
                name, self.lost = bench.driver, self.lost + (along > REACH)
                self.follow.begin()
        self.follow.end(ending)
        if ending == Status.SUCCEEDED:
            self.go.end(ending)

    def share(self, zone, name):
        return self.driven.count((zone, name)) / sum(own == zone for own, _ in self.driven)


def test_under_the_stock_tree_it_switches_by_place_and_all_replays():
    nav2 = Nav2(**BY_PLACE)
    for _ in range(10):
        nav2.drive(), nav2.stand(3)
    assert (nav2.share("hall", "b") > 0.8, nav2.share("aisle", "a") > 0.8) == (True, True)
    assert (nav2.lost, nav2.bench.problems()) == (0, "")
    nav2.bench.control.shutdown()
    assert replay(recording_of(nav2.bench.published), {})[0].difference is None


@pytest.mark.parametrize("period", [3, 10, 999])
@pytest.mark.parametrize("given", [BY_PLACE, {"action.type": "none"}, BY_GOAL])
def test_no_switch_by_choice_loses_a_goal_under_a_tree_that_seldom_plans(period, given):
    nav2 = Nav2(period, **given)
    for _ in range(8):
        nav2.drive(), nav2.stand(1)
    assert (nav2.lost, {name for _, name in nav2.driven}) == (0, {"a", "b"})


def test_such_a_tree_is_named_and_a_trial_that_cannot_end_is_paid_for():
    nav2 = Nav2(999, **BY_PLACE, adaptive_ucb__trial_share=0.05)
    nav2.go.begin(), nav2.follow.begin(), nav2.stand(20)
    assert "seldom plans anew" in nav2.bench.problems()
    nav2.follow.end(Status.SUCCEEDED), nav2.go.end(Status.SUCCEEDED)
    drivers = [nav2.drive() or nav2.driven[-1][1] for _ in range(40)]
    assert drivers[10:].count("b") == 1


def test_only_a_controllers_own_driving_is_scored():
    nav2 = Nav2(**BY_PLACE, pin="a")
    bench = nav2.bench

    def scored_in(seconds):
        before = bench.steps["a"]
        nav2.stand(seconds)
        return round((bench.steps["a"] - before) / 10)

    assert scored_in(5) == 0
    nav2.go.begin()
    assert scored_in(5) == 0, "the planner is at work"
    nav2.follow.begin()
    assert scored_in(5) == 5
    nav2.follow.end(Status.CANCELED)
    assert scored_in(5) == 0, "a recovery for the planner"
    nav2.follow.begin(), nav2.follow.end(Status.ABORTED)
    assert scored_in(5) == 5, "a recovery for the controller"
    nav2.go.end(Status.ABORTED)
    assert (scored_in(5), [e["steps"] for e in bench.events("stood still")]) == (0, [300])
    nav2.go.begin(), nav2.follow.begin(), nav2.stand(1)
    nav2.follow.end(Status.CANCELED), nav2.go.end(Status.ABORTED)
    assert len(bench.events("stood still")) == 1


def test_a_controller_that_gives_up_on_its_goals_does_not_lead():
    nav2 = Nav2(999, **BY_PLACE)
    for _ in range(60):
        nav2.drive(4, Status.ABORTED if nav2.bench.driver == "b" else Status.SUCCEEDED)
        nav2.go.end(Status.ABORTED if nav2.follow.goals[-1].status == 6 else Status.SUCCEEDED)
    assert nav2.bench.selector.best("hall") == "a"


@pytest.mark.parametrize(("follows", "scores"), [(None, []), (Status.CANCELED, []), (6, [0])])
def test_by_goal_an_abort_counts_only_if_the_controller_gave_up(follows, scores):
    nav2 = Nav2(**BY_GOAL)
    nav2.go.begin(), nav2.stand(1)
    if follows:
        nav2.follow.begin(), nav2.stand(1), nav2.follow.end(follows)
    nav2.go.end(Status.ABORTED), nav2.stand(1)
    assert [reward for _, reward in nav2.bench.credits()] == scores


def test_a_name_that_nav2_lacks_is_never_sent_not_even_at_the_end():
    nav2 = Nav2(**BY_PLACE)
    nav2.bench.connect(missing_experts=["a"])
    nav2.bench.names.clear()
    nav2.drive()
    nav2.bench.now += 60
    nav2.stand(1), nav2.bench.control.shutdown()
    assert set(nav2.bench.names) - {""} == {"b"}


def test_with_commands_too_steps_are_scored_only_during_a_goal():
    bench = Bench(reward__during="go")
    go = Server(lambda goals: bench.control.goal_status(goals, bench.now))
    bench.play(3, pay={"a": 1, "b": 1}), go.begin()
    bench.play(3, pay={"a": 1, "b": 1}), go.end(Status.SUCCEEDED)
    bench.play(3, pay={"a": 1, "b": 1})
    assert (sum(bench.steps.values()), bool(bench.driver)) == (pytest.approx(30, abs=2), True)
    with pytest.raises(InputError, match=r"set episode\.action"):
        Bench(reward__during="go", episodic=True)


def test_under_another_action_nothing_is_tried_and_a_cap_still_counts():
    bench = Bench(**BY_PLACE, reward__mode="events", reward__weight=-1, reward__max_per_hour=2)
    Server(lambda goals: bench.control.path_status(goals, bench.now)).begin()
    bench.play(30, "")
    bench.reward(5.0)
    assert (set(bench.names), "cap on reward" in bench.problems()) == ({"a"}, True)
    assert sum(bench.steps.values()) == 0


def test_neither_a_start_nor_a_shutdown_switches_on_a_stale_path():
    nav2 = Nav2(999, **BY_PLACE, pin="b")
    nav2.go.begin(), nav2.follow.begin(), nav2.stand(5), nav2.bench.configure(pin="")
    nav2.bench.control.shutdown()
    assert [name for name in nav2.bench.names if name][-1] == "b"
    late = Bench(**BY_PLACE)
    late.connect(missing_experts="ab"), late.names.clear()
    late.control.path_status([Goal(b"0", -5.0, Status.EXECUTING)], late.now)
    late.connect(missing_experts="", has_controller_server=True), late.play(5, "")
    assert late.names == []


def test_nobody_is_named_if_none_that_nav2_has_could_take_over_under_a_ban():
    bench = Bench(**BY_PLACE, expert__b__not_in=["ward"])
    bench.connect(missing_experts=["a"]), bench.see("zone", "hall"), bench.play(3, "")
    assert "b" not in bench.names


@pytest.mark.parametrize(("zone", "named"), [("ward", ["a"]), ("hall", [])])
def test_after_a_start_in_mid_goal_only_a_ban_names_a_controller_at_once(zone, named):
    bench = Bench(**BY_PLACE, expert__b__not_in=["ward"])
    bench.connect(has_controller_server=True, missing_experts=["a", "b"])
    bench.see("zone", zone)
    bench.control.goal_status([Goal(b"goal", -5, Status.EXECUTING)], bench.now)
    bench.control.path_status([Goal(b"path", -5, Status.EXECUTING)], bench.now)
    bench.names.clear()
    bench.connect(missing_experts=[])
    bench.play(1, "", {"": 0.0, "a": 0.0})
    assert list(filter(None, bench.names)) == named
