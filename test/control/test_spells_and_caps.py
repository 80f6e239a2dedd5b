"""Spells and caps as the node runs them: its locks, its diagnostics, its status and its record."""

import pytest
from bag_rig import recording_of
from control_rig import PAY, Bench, config_of

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.cli import watch
from mdp_expert_selector.control.goals import Goal, Status
from mdp_expert_selector.control.status import read_status, status_of
from mdp_expert_selector.record.legend import Legend
from mdp_expert_selector.selection.adaptive.strategy import AdaptiveUcb

QUICK = {"baseline__seconds": 2, "reward__period": 0.2}
BUMPS = {
    "rewards": ["speed", "bump"],
    "reward__bump__mode": "events",
    "reward__bump__weight": -0.01,
}


def spell_times(bench):
    return [each["time"] - 100 for each in bench.events("choose") if each["reason"] == "baseline"]


def assert_replays(bench):
    bench.control.shutdown()
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.steps) == (None, sum(bench.steps.values()))


@pytest.mark.parametrize(
    ("given", "share"),
    [({}, 0.25), ({"strategy": "ucb"}, 0), ({"lockstep": True, "observation.type": "a/B"}, 0)],
)
def test_they_are_on_by_default_on_a_robot(given, share):
    assert config_of({"experts": ["a"], **given})[0].baseline.share == share


def test_none_in_the_first_two_minutes_under_a_pin_or_a_lock_and_all_replays():
    bench = Bench(locks=["rush"], lock__rush__effect="no_trials", **QUICK)
    bench.lock("rush", False)
    bench.play(150, pay=PAY)
    assert 120 <= min(spell_times(bench)) < 130
    for change in (bench.configure, lambda pin: bench.lock("rush", bool(pin))):
        change(pin="b")
        before = len(spell_times(bench))
        bench.play(20, pay=PAY)
        assert len(spell_times(bench)) == before
        change(pin="")
        bench.play(20, pay=PAY)
        assert len(spell_times(bench)) > before
    assert bench.control.learner.trial_steps < 0.1 * sum(bench.steps.values())
    assert_replays(bench)


def test_a_loss_is_on_the_diagnostics_and_in_watch(monkeypatch, capsys):
    begin = AdaptiveUcb.begin
    monkeypatch.setattr(AdaptiveUcb, "begin", lambda self, among, at: begin(self, among[-1:], at))
    bench = Bench(**QUICK)
    bench.play(170, pay={"a": 0.9, "b": 0.2})
    assert "earned less than its baseline, so a drives most of the time" in bench.problems()
    figures = status_of(bench.control, config_of({"experts": ["a"]})[0], Legend({}), bench.record)
    assert (figures["comparison/high"] < 0, figures["spells/share"]) == (True, 0.8)
    status = read_status({key: str(value) for key, value in figures.items()})
    watch.show({"selectors": {"/selector": {**status, "age": 0, "problems": ""}}})
    assert "Against a alone, after " in (text := capsys.readouterr().out)
    assert "against 0.9 (difference -0." in text


@pytest.mark.parametrize(("bumping", "text"), [("b", "is reached"), ("ab", "even the safest")])
def test_a_cap_is_live_and_is_on_the_diagnostics(bumping, text):
    bench, ticks = Bench(**BUMPS), iter(range(10**6))

    def sense():
        bench.reward(PAY.get(bench.driver, 0.0), "speed")
        if next(ticks) % 100 == 0 and bench.driver and bench.driver in bumping:
            bench.reward(1.0, "bump")

    bench.play(20, each=sense)
    bench.configure(reward__bump__max_per_hour=2)
    bench.play(20, each=sense)
    assert text in bench.problems()
    assert bumping == "ab" or bench.driver == "a"
    bench.configure(reward__bump__max_per_hour=-1)
    bench.play(3, each=sense)
    assert (bench.problems(), bench.driver) == ("", "b")
    assert_replays(bench)


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"reward__speed__max_per_hour": 1}, "is for a term that counts events"),
        ({"reward__bump__max_per_hour": -0.5}, "must be 0 or more"),
        ({"reward__bump__max_per_hour": 1, "strategy": "ucb"}, "would not hold under ucb"),
    ],
)
def test_a_cap_that_cannot_hold_is_refused(given, error):
    with pytest.raises(InputError, match=error):
        Bench(**BUMPS, **given)


def run_goals(bench, count, seconds, bump_every, ending=Status.SUCCEEDED):
    def pay():
        bench.reward(1.0, "speed")

    bench.play(0.3, each=pay)
    for number in range(count):
        bench.control.goal_status([Goal(b"%d" % number, 1, Status.EXECUTING)], bench.now)
        bench.play(seconds / 2, each=pay)
        if number % bump_every == 0:
            bench.reward(1, "bump")
        bench.play(seconds / 2, each=pay)
        bench.control.goal_status([Goal(b"%d" % number, 1, ending)], bench.now)
        bench.play(0.1, each=pay)
    return bench.selector.oversight.watch.allowances["bump"]


BY_GOAL = {**BUMPS, "episodic": True, "episode__action": "go"}


@pytest.mark.parametrize(("cap", "is_reached"), [(450, False), (150, True)])
def test_with_episodes_a_cap_is_still_per_hour(cap, is_reached):
    bench = Bench(**BY_GOAL, reward__bump__max_per_hour=cap)
    allowance = run_goals(bench, 61, seconds=2, bump_every=5)  # 360 bumps an hour
    assert allowance.is_used_up == is_reached
    assert_replays(bench)


@pytest.mark.parametrize("weight", [-0.01, -5.0])
@pytest.mark.parametrize("why", ["cancelled", "locked"])
def test_a_cap_counts_each_event_of_an_unscored_episode_once(weight, why):
    given = {**BY_GOAL, "reward__bump__weight": weight, "reward__bump__max_per_hour": 60}
    bench = Bench(**given, locks=["docked"], lock__docked__effect="no_learning")
    bench.lock("docked", why == "locked")
    ending = Status.CANCELED if why == "cancelled" else Status.SUCCEEDED
    assert run_goals(bench, 10, 1, bump_every=1, ending=ending).spent == pytest.approx(10)
