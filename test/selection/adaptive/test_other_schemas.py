"""Experience under other terms, steps and features: a robot's own, and its peers'."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selection_rig import play

from mdp_expert_selector import Feature, InputError, Schema, Selector
from mdp_expert_selector.selection.adaptive.packing import unpack_table
from mdp_expert_selector.selection.conversion import Conversion

EXPERTS, WEIGHTS = ["careful", "fast"], {"speed": 1.0, "bump": -50.0}
LOAD = Feature("load")


def cells(size, *more):
    return Schema(0.1, [Feature("place", size), *more])


def make(schema=None, weights=WEIGHTS, experts=EXPERTS):
    return Selector(experts, weights=weights, events={"bump"} & weights.keys(), schema=schema)


def drive(selector, steps, where, seed=0):
    """A ring of 16 m at 1 m in ten steps. The fast expert bumps in its second half."""

    def pay(expert, step, draw):
        is_fast = expert == "fast"
        is_bump = is_fast and step % 160 >= 80 and draw.random() < 0.04
        terms = {
            "speed": draw.gauss(0.5 + 0.5 * is_fast, 0.1),
            "bump": is_bump,
            "power": 3.0 - is_fast,
        }
        return {term: terms[term] for term in selector.weights}

    play(selector, pay, steps, lambda step: where(step % 160 / 10), seed)
    return selector


def at(size):
    return lambda metres: int(metres // size)


def ends(selector, where):
    return [selector.best(where(metres)) for metres in (3.5, 12.5)]


def table_of(selector):
    return unpack_table(selector.evidence()["table"])


@pytest.fixture(scope="module")
def veteran():
    return drive(make(cells(2)), 16_000, at(2))


CHANGES = {
    "coarser": (cells(4), at(4)),
    "finer": (cells(1), at(1)),
    "far finer": (cells(0.25), at(0.25)),
    "uneven": (cells(3), at(3)),
    "a label after": (cells(2, LOAD), lambda m: (int(m // 2), "heavy")),
    "a number before": (Schema(0.1, [LOAD, Feature("place", 2)]), lambda m: (7, int(m // 2))),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("how", ["restore", "merge"])
def test_other_features_start_from_what_the_rows_say(veteran, change, how):
    schema, where = CHANGES[change]
    selector = make(schema)
    if how == "restore":
        assert selector.restore(veteran.state())
    else:
        selector.merge("veteran", veteran.evidence())
    assert ends(selector, where) == ["fast", "careful"]
    drive(selector, 3000, where)
    is_right = [(selector.best(where(m + 0.5)) == "fast") == (m < 8) for m in range(16)]
    assert sum(is_right) >= 14
    twin = make(schema)
    assert twin.restore(selector.state()) == []
    assert drive(twin, 500, where, 1).state() == drive(selector, 500, where, 1).state()


def test_a_dropped_feature_does_not_flatter_the_expert_that_drove_the_easy_part(veteran):
    blind = make(Schema(0.1, []))
    blind.restore(veteran.state())
    assert blind.best() == "careful"
    assert blind.estimates()["fast"].mean == pytest.approx(1.0 - 50 * 0.04 / 2, abs=0.45)


def test_joined_rows_are_the_standardised_means():
    """Against direct standardisation by hand, where every row is long."""
    selector, steps = Selector([*"ab"], schema=Schema(0.1, [LOAD])), {}
    pay = {("x", "a"): 1.0, ("y", "a"): 5.0, ("x", "b"): 2.0, ("y", "b"): 3.0}
    for (label, expert), count in zip(pay, (90, 30, 60, 180), strict=True):
        steps[label, expert] = 10 * count
    order = [key for key, count in steps.items() for _ in range(count // 10)]
    random.Random(0).shuffle(order)
    for label, expert in order:
        play(
            selector, lambda e, *_, x=label: pay[x, e], 10, lambda _, x=label: x, available=[expert]
        )
        selector.interrupt()
    blind = Selector([*"ab"], schema=Schema(0.1, []))
    blind.restore(selector.state())
    time = {"x": 1500 / 3600, "y": 2100 / 3600}
    for expert in "ab":
        mean = sum(time[label] * pay[label, expert] for label in time)
        effective = 1 / sum(time[label] ** 2 / steps[label, expert] for label in time)
        row = table_of(blind).experts.index(expert)
        assert blind.estimates()[expert].mean == pytest.approx(mean, rel=0.02)
        assert table_of(blind).rows.steps[row] == pytest.approx(effective, rel=0.05)


@given(st.integers(-(10**6), 10**6), st.floats(0.3, 30), st.integers(1, 2))
def test_a_cell_is_cut_into_pieces_that_overlap_it_and_add_up(cell, size, width):
    old, new = (Schema(0.1, [Feature("place", each, width)]) for each in (1.0, size))
    pieces = Conversion(old, new).pieces((cell,) * width, 9)
    assert sum(share for _, share in pieces) == pytest.approx(1)
    for labels, _ in pieces:
        assert all(n * size < cell + 1 and (n + 1) * size > cell for n in labels)


def test_another_period_keeps_each_terms_amount_per_second(veteran):
    slow = make(Schema(0.4, cells(2).features), {"speed": 1.0, "bump": -50.0 / 4})
    slow.restore(veteran.state())
    before, after = (each.forecast(lambda _: "fast")[0] for each in (veteran, slow))
    assert [after["speed"], after["bump"] / 4, after[""]] == pytest.approx(
        [before["speed"], before["bump"], before[""]], abs=0.002, rel=0.05
    )
    assert table_of(slow).rows.steps.sum() == pytest.approx(16_000 / 4, rel=0.01)


@pytest.mark.parametrize(("term", "weight", "mean"), [("power", -1.0, 2.0), ("bump", -50.0, 0.02)])
def test_a_new_term_is_unknown_and_then_is_not_diluted_by_the_steps_without_it(term, weight, mean):
    before = drive(make(cells(2), {"speed": 1.0}), 30_000, at(2))
    selector = make(cells(2), {"speed": 1.0, term: weight})
    assert selector.restore(before.state()) == [f"The term {term} is new, and starts unknown."]
    assert selector.forecast(lambda _: "fast")[0][term] is None
    drive(selector, 5000, at(2))
    peer = make(cells(2), selector.weights)
    peer.merge("selector", selector.evidence())
    for each in (selector, peer):  # Diluted, it would be a seventh. Few bumps leave it uncertain.
        found = each.forecast(lambda _: "fast")[0]
        assert found["speed"] == pytest.approx(1.0, rel=0.02)
        assert mean / 2 < found[term] < 2 * mean
    assert selector.evidence()["changes"] == 0


def test_the_noise_of_a_new_term_is_measured_only_where_it_was():
    selector = make(None, {"speed": 1.0, "power": 1.0}, ["fast"])
    selector.restore(drive(make(None, {"speed": 1.0}, ["fast"]), 5000, lambda _: None).state())
    table = table_of(drive(selector, 5000, lambda _: None))
    assert np.allclose(table.rows.scatter[:, table.columns.index(("power", 0))], 0)


def test_peers_share_the_terms_that_they_have_in_common_and_none_is_taken_for_odd():
    selector = make(cells(2))
    for seed in range(4):
        weights = {"bump": -1.0, "power": 1.0} if seed == 0 else {"speed": 7.0}
        peer = make(cells(2), weights, ["fast"] if seed == 0 else EXPERTS)
        selector.merge(f"peer{seed}", drive(peer, 4000, at(2), seed).evidence())
    assert selector.forecast(lambda _: "fast")[0]["bump"] == pytest.approx(0.02, rel=0.3)
    assert selector.estimates(1)["fast"].mean > 0.7 > 0 > selector.estimates(6)["fast"].mean
    with pytest.raises(InputError, match=r"none of our terms\. It has power"):
        selector.merge("stranger", drive(make(cells(2), {"power": 1.0}), 100, at(2)).evidence())


def test_a_selector_that_takes_one_number_adds_up_the_terms_of_others(veteran):
    restored, peer = Selector(EXPERTS), Selector(EXPERTS)
    restored.restore(veteran.state())
    peer.merge("veteran", veteran.evidence())
    assert ends(restored, at(2)) == ends(peer, at(2)) == ["fast", "careful"]


def test_without_waiting_the_old_weights_hold_until_it_has_caught_up(veteran):
    selector, waited = veteran.copy(), veteran.copy()
    selector.configure(weights={"bump": -1.0}, wait=False)
    waited.configure(weights={"bump": -1.0})
    while selector.best(6) == "careful":
        assert selector.catch_up()
    assert (selector.catch_up(), selector.estimates(6)) == (False, waited.estimates(6))


@pytest.mark.parametrize(
    "make_schema",
    [
        lambda: Schema(-1.0),
        lambda: Schema(0.1, [LOAD, LOAD]),
        lambda: Schema(0.1, [Feature("place", float("nan"))]),
        lambda: Schema(0.1, [Feature("zone", 0.0, 2)]),
        lambda: {"period": 0.1},
    ],
)
def test_a_schema_that_makes_no_sense_is_refused(make_schema):
    with pytest.raises(InputError):
        make(make_schema())
