import numpy as np
import pytest

from mdp_expert_selector.analysis.intervals import compare, correlation_time, judge


def sticky(random, mean, steps, stay=0.8):
    """Keeps its value with probability `stay`, so its correlation time is (1 + stay)/(1 - stay)."""
    fresh = np.where(random.random(steps) > stay, np.arange(steps), 0)
    return (random.random(steps) < mean)[np.maximum.accumulate(fresh)].astype(float)


def test_correlation_time():
    rewards = sticky(np.random.default_rng(0), 0.5, 200_000)
    assert correlation_time(rewards) == pytest.approx(9, rel=0.1)


def test_intervals_cover_at_their_rate_and_equals_are_rarely_told_apart():
    random, covered, told = np.random.default_rng(0), [], []
    for _ in range(300):
        turns = {name: [sticky(random, 0.6, 1000) for _ in range(3)] for name in "ab"}
        low, high = judge(turns, episodic=False)["a"].interval
        covered.append(low <= 0.6 <= high)
        told.append(compare(turns)[1] >= 0.95)
    assert 0.92 <= np.mean(covered) <= 0.985
    assert np.mean(told) <= 0.08


def test_short_turns_and_slow_starts_do_not_mislead():
    random = np.random.default_rng(1)
    slow = [np.r_[np.zeros(100), sticky(random, 0.9, 3000)] for _ in range(8)]
    verdicts = judge({"slow": slow, "brief": [sticky(random, 0.5, 12) for _ in range(400)]}, False)
    assert verdicts["slow"].interval[0] < 0.9 < verdicts["slow"].interval[1]
    assert (verdicts["brief"].interval, verdicts["brief"].note) == (
        None,
        "blocks too short to tell",
    )
