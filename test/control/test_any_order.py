"""Safety and honesty hold whatever happens, in whatever order."""

import pytest
from control_rig import Bench, recording_of
from hypothesis import given, settings
from hypothesis import strategies as st

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay

EXPERT = st.sampled_from("abc")
EVENT = st.one_of(
    st.tuples(st.just("suggest"), EXPERT, st.sampled_from([True, True, True, False])),
    st.tuples(
        st.just("play"), st.sampled_from([0.02, 0.1, 0.7]), st.sampled_from(["abc", "b", ""])
    ),
    st.tuples(st.just("wait"), st.sampled_from([0.01, 0.11, 0.6, 5, -3])),
    st.tuples(st.just("lock"), st.sampled_from([True, False, False])),
    st.tuples(st.just("reward")),
    st.tuples(st.just("end")),
    st.tuples(st.just("reset"), st.none() | EXPERT),
    st.tuples(st.just("set"), st.just("pin"), st.just("") | EXPERT),
    st.tuples(st.just("set"), st.sampled_from(["learning", "expert.a.enabled"]), st.booleans()),
)
# Each reward names the expert whose command is in force, in a way that survives sums and means.
SIGNATURE = {"a": 1.0, "b": 1e4, "c": 1e8, "stop": -1e12}


@pytest.mark.parametrize("episodic", [False, True])
@pytest.mark.parametrize("mode", ["samples", "events"])
@settings(max_examples=120)
@given(st.lists(EVENT, min_size=15, max_size=60), st.sampled_from(["adaptive_ucb", "thompson"]))
def test_locks_hold_and_rewards_go_to_the_driver(episodic, mode, events, strategy):
    bench = Bench(
        experts=["a", "b", "c"],
        locks=["stop"],
        strategy=strategy,
        episodic=episodic,
        reward__mode=mode,
        episode__grace=0,
    )
    control, locked, paid = bench.control, False, dict.fromkeys(SIGNATURE, 0.0)

    def pay():
        control.tick(bench.now)
        moving = bench.sent[-1] if bench.sent else "stop"
        # Within an episode, a reward during a pause is still the due of its one driver.
        if moving != "stop" or not episodic:
            paid[moving] += SIGNATURE[moving]
            control.reward(SIGNATURE[moving], bench.now)

    control.lock("stop", bench.now, False)
    bench.play(0.2, "abc")
    for kind, *details in events:
        before = len(bench.sent)
        if kind == "suggest":
            bench.suggest(*details)
            assert details[1] or details[0] not in bench.sent[before:]
        elif kind == "play":
            bench.play(*details, each=pay)
        elif kind == "wait":
            bench.now += details[0]
        elif kind == "lock":
            control.lock("stop", bench.now, locked := details[0])
        elif kind == "reward":
            pay()
        elif kind == "end" and episodic:
            control.end_episode(bench.now)
        elif kind == "reset":
            control.reset(*details)
        elif kind == "set":
            try:
                control.configure({details[0]: details[1]})
            except InputError as error:
                assert "pinned and disabled" in str(error)
        if locked:
            assert set(bench.sent[before:]) <= {"stop"}
            assert bench.sent[-1:] in ([], ["stop"])

    bench.play(0.6, "")
    assert bench.sent[-1:] in ([], ["stop"]), "the robot was left moving"
    for expert, reward in bench.credits():
        assert reward % SIGNATURE[expert] == 0
        assert 0 <= reward < 1e4 * SIGNATURE[expert]
    assert all(bench.ledger.earned[expert] <= paid[expert] for expert in "abc")
    assert replay(recording_of(bench.published), {})[0].difference is None
