"""A weight that changes while the robot runs."""

import pytest
from bag_rig import recording_of
from control_rig import PAY, Bench, settled

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay


@pytest.mark.parametrize("learning", [True, False])
def test_it_takes_effect_without_another_reward_and_replays(learning):
    bench = settled()
    bench.configure(learning=learning)
    bench.configure(reward__weight=-2)
    bench.play(0.2)
    assert (bench.driver, bench.selector.estimates()["b"].mean) == (
        "a",
        pytest.approx(-1.8, abs=0.1),
    )
    bench.play(20, pay=PAY)
    assert bench.credits()[-1][1] == pytest.approx(-2 * PAY[bench.credits()[-1][0]])
    bench.control.shutdown()
    (outcome,) = replay(recording_of(bench.published), {})
    assert (outcome.difference, outcome.steps) == (None, sum(bench.steps.values()))


def test_with_episodes_it_ranks_the_past_ones_anew():
    terms = {"rewards": ["speed", "job"], "reward__job__mode": "events"}
    bench = Bench(episodic=True, episode__grace=0, **terms)
    for _ in range(30):
        bench.play(
            0.5, each=lambda: bench.reward({"a": 1.0, "b": 4.0}.get(bench.driver, 0), "speed")
        )
        bench.reward(float(bench.driver == "a"), "job")
        bench.control.end_episode(bench.now)
    assert bench.selector.best() == "b"
    bench.configure(reward__job__weight=10)
    bench.play(0.1)
    assert bench.selector.estimates()["a"].mean == pytest.approx(10.5, abs=0.15)


def test_a_strategy_that_knows_only_the_sum_takes_only_a_small_change():
    bench = Bench(strategy="ucb")
    bench.configure(reward__weight=1.1)
    with pytest.raises(InputError, match="ucb knows only the sum"):
        bench.configure(reward__weight=1.3)
    bench.play(1, pay=PAY)
    assert bench.credits()[0] == ("a", pytest.approx(0.22))
