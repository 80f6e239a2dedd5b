"""Robots that merge each other's evidence."""

import base64
import json
import random
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selection_rig import play, share

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.selection.adaptive import progress
from mdp_expert_selector.selection.adaptive.packing import pack_briefly, unpack_table

EXPERTS = [*"abcd"]
ZONES = {"hall": (0.2, 0.9, 0.4, 0.5), "aisle": (0.7, 0.1, 0.3, 0.4), "ramp": (0.2, 0.3, 0.8, 0.1)}
BEST = ["b", "a", "c"]
PLACES = {"told": lambda step: [*ZONES][step // 60 % 3], "blind": lambda step: None}


def drive(selector, steps, seed=0, how="told", means=lambda m: m, noise=0.2):
    """Returns the share of the steps in which the best drove."""
    zone = lambda step: PLACES[how](step) or "hall"  # noqa: E731
    table = {name: dict(zip(EXPERTS, means(own), strict=True)) for name, own in ZONES.items()}
    pay = lambda expert, step, draw: draw.gauss(table[zone(step)][expert], noise)  # noqa: E731
    best = {name: max(own, key=own.get) for name, own in table.items()}
    choices = play(selector, pay, steps, PLACES[how], seed)
    return sum(c.expert == best[zone(step)] for step, c in enumerate(choices)) / steps


def veterans(count, steps=3000, **how):
    selectors = [Selector(EXPERTS) for _ in range(count)]
    for seed, selector in enumerate(selectors):
        drive(selector, steps, 100 + seed, **how)
    return selectors


def tell(selector, others, name="peer"):
    for number, other in enumerate(others):
        selector.merge(f"{name}{number}", json.loads(json.dumps(other.evidence())))
    return selector


def bests(selector):
    return [selector.best(zone) for zone in ZONES]


def rolled(means):
    return (*means[1:], means[0])


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("how", PLACES)
def test_a_new_robot_starts_from_what_the_others_know(how, count):
    newcomer = tell(Selector(EXPERTS), veterans(count, how=how))
    first = PLACES[how](0)
    assert newcomer.estimates(first)["b"].mean == pytest.approx(0.9, abs=0.1)
    assert (newcomer.best(first), newcomer.choose(situation=first)) == ("b", "b")
    assert drive(newcomer, 540, how=how) > 0.85


def test_without_a_situation_it_has_their_overall_best():
    fleet = veterans(3, means=lambda m: (*m[:3], m[3] + 0.4))
    newcomer = tell(Selector(EXPERTS), fleet)
    assert (newcomer.best(), newcomer.estimates()["d"].mean) == ("d", pytest.approx(0.73, abs=0.1))


def test_the_consensus_of_equals_is_the_mean_of_all_their_steps():
    fleet, rewards = [Selector(["a"]) for _ in range(5)], []
    for seed, selector in enumerate(fleet):
        play(
            selector,
            lambda _, __, draw: rewards.append(draw.gauss(7, 1)) or rewards[-1],
            2000,
            seed=seed,
        )
    estimate = tell(Selector(["a"]), fleet).estimates()["a"]
    assert estimate.mean == pytest.approx(sum(rewards) / len(rewards), abs=0.01)


def test_repeats_reordering_and_relays_count_nothing_twice():
    first, second = veterans(2)
    own = first.evidence()
    tell(first, [second], "relayed")
    assert first.evidence() == own
    once, often = tell(Selector(EXPERTS), [first, second]), Selector(EXPERTS)
    often.merge("peer1", veterans(1, 200)[0].evidence())
    for name, sender in [("peer1", second), ("peer0", first)] * 3:
        often.merge(name, sender.evidence())
    for name, estimate in once.estimates("hall").items():
        assert often.estimates("hall")[name] == pytest.approx(estimate)


def test_experts_are_matched_by_name():
    other = tell(Selector(["new", "c", "b"]), veterans(2))
    assert [other.best(zone, available=["b", "c"]) for zone in ("hall", "ramp")] == ["b", "c"]
    assert other.estimates("hall")["new"] is None


@pytest.mark.parametrize("how", PLACES)
@pytest.mark.parametrize("count", [1, 20])
def test_a_robot_that_differs_finds_out(how, count):
    odd = tell(Selector(EXPERTS), veterans(count, 1500, how=how))
    drive(odd, 3000, how=how, means=rolled)
    assert drive(odd, 3000, 1, how=how, means=rolled) > 0.8


def test_and_peers_never_overrule_its_own_clear_evidence():
    (odd,) = veterans(1, 6000, means=rolled)
    assert bests(odd) == bests(tell(odd, veterans(20, 1500))) == ["a", "d", "b"]


def test_a_peer_that_only_earns_less_still_helps():
    lower = veterans(3, means=lambda m: [each - 1 for each in m])
    assert drive(tell(Selector(EXPERTS), lower), 3000) > 0.75


BROKEN = {
    "inverted": {"means": lambda m: [-each for each in m]},
    "huge": {"means": lambda m: [1e30 * each for each in rolled(m)]},
    "tiny": {"means": lambda m: [1e-9 * each for each in rolled(m)], "noise": 1e-12},
    "sure": {"means": rolled, "noise": 1e-6, "steps": 30_000},
    "stuck": {"means": lambda m: [5.0] * 4, "noise": 0},
    "loud": {"noise": 1e6},
}


@pytest.mark.parametrize("fault", BROKEN)
@pytest.mark.parametrize("sound", [0, 1, 3])
def test_one_broken_peer_cannot_steer_the_others(fault, sound):
    broken, fleet = veterans(1, **BROKEN[fault]), veterans(sound)
    (veteran,) = veterans(1, 6000)
    assert bests(tell(tell(veteran, broken, "broken"), fleet)) == BEST
    newcomer = tell(tell(Selector(EXPERTS), broken, "broken"), fleet)
    assert sound < 3 or bests(newcomer) == BEST
    drive(newcomer, 3000)
    assert drive(newcomer, 3000, 1) > 0.8


@pytest.mark.parametrize("how", PLACES)
def test_a_change_that_several_have_seen_spreads_and_old_evidence_does_not_undo_it(how):
    parked, *fleet = veterans(8, how=how)
    tell(parked, fleet)
    drive(parked, 600, how=how)
    old, hall = [each.evidence() for each in fleet], PLACES[how](0)
    for seed, witness in enumerate(fleet[:3]):
        drive(witness, 3000, seed, how=how, means=rolled)
    assert tell(parked, fleet[:1]).best(hall) == "b", "one peer is not several"
    assert tell(parked, fleet).best(hall) == "a"
    assert tell(Selector(EXPERTS), fleet).best(hall) == "a"
    assert drive(parked, 1500, how=how, means=rolled) > 0.75
    for number, evidence in enumerate(old):
        parked.merge(f"peer{number}", evidence)
    assert parked.best(hall) == "a"
    assert drive(parked, 1500, 1, how=how, means=rolled) > 0.75


def forged(selector, changes=0, times=1.0, pace=1.0, noise=1.0):
    """Evidence that claims more driving, another pace, or other noise."""
    table = unpack_table(selector.evidence()["table"])
    table = table.scaled(times + 0 * table.rows.steps)
    rows = table.rows._replace(sums=table.rows.sums.copy(), scatter=noise * table.rows.scatter)
    rows.sums[:, 0] *= pace
    text = pack_briefly(replace(table, rows=rows))
    return {**selector.evidence(), "table": text, "changes": changes}


@pytest.mark.parametrize("how", PLACES)
@pytest.mark.parametrize(
    "lie",
    [
        lambda honest, _: forged(honest, times=1e5, pace=1e-4),
        lambda _, odd: forged(odd, changes=1),
        lambda _, odd: forged(odd, times=50, noise=2500),
    ],
)
@pytest.mark.parametrize("sound", [0, 6])
def test_nor_can_its_pace_alarms_or_steps_even_beside_a_false_alarm(how, lie, sound):
    veteran, honest, *fleet = veterans(2 + sound, how=how)
    hall, own = PLACES[how](0), tell(veteran, fleet).evidence()
    veteran.merge("false alarm", forged(honest, changes=1))
    veteran.merge("broken", lie(honest, *veterans(1, how=how, means=rolled)))
    assert (veteran.best(hall), veteran.evidence()) == ("b", own)
    assert veteran.estimates(hall)["b"].mean == pytest.approx(0.9, abs=0.1)
    assert drive(veteran, 1500, how=how) > 0.85


def test_a_second_change_spreads_too():
    newcomer = Selector(EXPERTS)
    for number, peer in enumerate([*veterans(6), *veterans(2, means=rolled)]):
        newcomer.merge(f"peer{number}", forged(peer, changes=1 + (number >= 6)))
    assert newcomer.best("hall") == "a"


def test_episodes_are_shared_too_but_not_with_steps():
    fleet = [Selector(EXPERTS, episodic=True) for _ in range(3)]
    for seed, selector in enumerate(fleet):
        drive(selector, 100, seed, how="blind")
    assert drive(tell(Selector(EXPERTS, episodic=True), fleet), 40, how="blind") > 0.8
    with pytest.raises(InputError, match="it is of episodes, not steps"):
        tell(Selector(EXPERTS), fleet)


def test_under_a_budget_the_fleet_can_prove_a_rival():
    cautious = tell(Selector(EXPERTS, trial_share=0.01), veterans(3, how="blind"))
    assert share(play(cautious, lambda e, *_: ZONES["hall"][EXPERTS.index(e)], 1000), "b") > 0.95


def test_a_restored_selector_goes_on_exactly():
    original, copy = tell(Selector(EXPERTS), veterans(3)), Selector(EXPERTS)
    drive(original, 700)
    copy.restore(json.loads(json.dumps(original.state())))
    assert drive(copy, 900, 1) == drive(original, 900, 1)
    assert copy.state() == original.state()


def test_evidence_is_bounded_whatever_was_learned():
    selector, draw = Selector([f"e{n}" for n in range(40)]), random.Random(0)
    for step in range(6000):
        selector.choose(situation=f"{draw.getrandbits(800):x}" if step % 2 else step)
        selector.update(draw.random())
    evidence = selector.evidence()
    assert len(json.dumps(evidence)) < 500_000
    assert Selector(selector.experts).merge("big", evidence)


def test_the_limit_on_peers(monkeypatch):
    monkeypatch.setattr(progress, "MAX_PEERS", 2)
    monkeypatch.setattr(progress, "GONE", 100)
    selector, fleet = Selector(EXPERTS), veterans(3, 100)
    with pytest.raises(InputError, match="the limit is 2 peers"):
        tell(selector, fleet)
    drive(selector, 100)
    selector.merge("peer2", fleet[2].evidence())
    assert selector.peers == ["peer1", "peer2"]


@pytest.mark.parametrize("call", [lambda s: s.evidence(), lambda s: s.merge("x", {})])
def test_other_strategies_say_that_they_cannot(call):
    with pytest.raises(InputError, match="Use the strategy adaptive_ucb"):
        call(Selector(EXPERTS, "ucb"))


SOUND = veterans(1, 500)[0].evidence()
TABLE = zlib.decompress(base64.b64decode(SOUND["table"]))
ANYTHING = st.none() | st.floats() | st.integers() | st.text() | st.lists(st.text(), max_size=3)


def with_bytes(changes, length):
    table = bytearray(TABLE[:length])
    for place, byte in changes.items():
        table[place % len(table)] = byte
    return {"table": base64.b64encode(zlib.compress(table)).decode()}


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from([*SOUND]), ANYTHING, max_size=2)
    | st.integers(-320, 101).map(lambda n: {"weights": {"": 10.0**n}})
    | st.builds(
        with_bytes,
        st.dictionaries(st.integers(0, 9999), st.integers(0, 255), max_size=9),
        st.sampled_from([len(TABLE)] * 9 + [5, 60]),
    ),
    st.booleans(),
)
def test_damaged_evidence_is_refused_whole_or_does_no_harm(changes, has_driven):
    selector = veterans(1, 200)[0] if has_driven else Selector(EXPERTS)
    before = selector.state()
    try:
        selector.merge("peer", {**SOUND, **changes})
    except InputError:
        assert selector.state() == before
    drive(selector, 200)
    assert json.dumps([selector.state(), selector.estimates()], allow_nan=False)
