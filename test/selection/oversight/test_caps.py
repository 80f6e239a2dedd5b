"""At most so many events, whatever their weight."""

import pytest
from selection_rig import play

from mdp_expert_selector import Feature, InputError, Schema, Selector
from mdp_expert_selector.selection import Reason
from mdp_expert_selector.selection.schema import Term

HOUR, CAP = 36_000, 60 / 36_000
RISKS = {"hall": 0.001, "yard": 0.003, "ward": 0.02}  # of the fast expert, per step


def zone(step):
    return list(RISKS)[step // 100 % 3]


def drive(selector, steps, safe_risk=0.0):
    """Returns the mean speed, the bumps per step, and the choices."""
    steps_seen = []

    def pay(expert, step, draw):
        risk = RISKS[zone(step)] if expert == "fast" else safe_risk
        steps_seen.append({"speed": 0.5 + 0.5 * (expert == "fast"), "bump": draw.random() < risk})
        return steps_seen[-1]

    choices = play(selector, pay, steps, zone)
    speed, bumps = (sum(each[term] for each in steps_seen) / steps for term in ("speed", "bump"))
    return speed, bumps, choices


def make(weight=-1.0, experts=("careful", "fast"), **more):
    return Selector(experts, weights={"speed": 1, "bump": weight}, events=["bump"], **more)


@pytest.mark.parametrize("weight", [-1.0, 0.0])
@pytest.mark.parametrize("share", [0, 0.25])
def test_it_spends_the_allowance_where_that_buys_most(weight, share):
    speed, bumps, choices = drive(
        make(weight, at_most={"bump": CAP}, baseline_share=share), 3 * HOUR
    )
    assert CAP / 2 < bumps < 1.15 * CAP
    assert speed > 0.7
    late = [choice.expert == "fast" for choice in choices[HOUR:]]
    in_zone = {z: sum(f for n, f in enumerate(late) if zone(n) == z) for z in RISKS}
    assert in_zone["ward"] < in_zone["hall"] / 5


def test_a_reckless_baseline_does_not_spend_it_all_in_its_spells():
    selector = make(experts=["fast", "careful"], at_most={"bump": CAP}, baseline_share=0.25)
    assert drive(selector, 2 * HOUR)[1] < 1.2 * CAP


@pytest.mark.parametrize("learning", [True, False])
def test_while_it_is_used_up_only_the_safest_drives(learning):
    drive(selector := make(), 6000)
    selector.learning = learning
    selector.configure(at_most={"bump": 0})
    choices = drive(selector, 6000)[2]
    first = next(n for n, choice in enumerate(choices) if choice.reason is Reason.SAFEST)
    assert set(choices[first:]) == {("careful", Reason.SAFEST)}
    assert not selector.oversight.watch.allowances["bump"].is_broken
    selector.configure(at_most={"bump": None})
    assert selector.best("hall") == "fast"


def test_it_knows_when_even_the_safest_breaks_it():
    drive(selector := make(at_most={"bump": 1 / HOUR}), 9000, safe_risk=0.002)
    assert selector.oversight.watch.allowances["bump"].is_broken


def test_a_late_event_counts_and_neither_a_reset_nor_a_restart_forgives_it():
    selector, restarted = make(at_most={"bump": CAP}), make(at_most={"bump": CAP})
    selector.amend("fast", {"bump": 40})
    selector.reset()
    restarted.restore(selector.state())
    restarted.choose()
    assert restarted.choice == ("careful", Reason.SAFEST)


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"at_most": {"speed": 1}}, "unknown event to cap"),
        ({"at_most": {"bump": -1}}, "0 or more"),
        ({"at_most": {"bump": float("nan")}}, "0 or more"),
        ({"at_most": 3}, "by term"),
        ({"at_most": {"bump": 1}, "strategy": "ucb"}, "cannot keep a cap"),
    ],
)
def test_mistakes_are_named(given, error):
    with pytest.raises(InputError, match=error):
        make(**given)


def capped(name="bump", features=(), **given):
    terms = {"speed": Term(True, ("odom",)), name: Term(False, ("bumper",))}
    own = {"weights": {"speed": 1, name: -5}, "events": [name], "at_most": {name: 1e-4}}
    return Selector(["careful", "fast"], schema=Schema(0.1, features, terms), **own, **given)


def speeds(expert, step, draw):
    return {"speed": draw.gauss(0.5 + 0.5 * (expert == "fast"), 0.05)}


def test_a_late_event_that_uses_up_the_allowance_ends_the_block():
    play(selector := capped(), speeds, 1000)
    selector.interrupt()
    selector.amend(selector.choose(), {"bump": 3})
    selector.update({"speed": 1.0})
    selector.choose()
    assert selector.choice.reason is Reason.SAFEST


def test_neither_a_new_name_nor_a_shipped_table_changes_what_is_owed():
    owing, other, renamed = capped(), capped(), capped("hit")
    play(owing, lambda *step: {**speeds(*step), "bump": 1}, 5)
    renamed.restore(owing.state())
    assert renamed.oversight.used_up == ["hit"]
    other.become(owing.copy())
    owing.become(capped())
    assert (owing.oversight.used_up, other.oversight.used_up) == (["bump"], [])


def test_the_comparison_outlasts_a_new_feature():
    spells = {"baseline_share": 0.25, "baseline_steps": 50}
    before, after = capped(**spells), capped(features=[Feature("zone")], **spells)
    play(before, speeds, 3000)
    after.restore(before.state())
    assert after.comparison() == before.comparison()
    assert after.comparison()["reward"].interval[0] > 0.3


@pytest.mark.parametrize(("after", "is_broken"), [(0, False), (40, True)])
def test_what_the_last_driver_left_behind_is_not_held_against_the_safest(after, is_broken):
    selector = capped()
    play(selector, lambda e, t, g: {**speeds(e, t, g), "bump": t == 0 or after < t < after + 9}, 60)
    assert selector.oversight.watch.allowances["bump"].is_broken == is_broken
