"""Each formula of the default strategy, against another way to compute it."""

import numpy as np
import pytest
from selection_rig import play, steady

from mdp_expert_selector import Selector
from mdp_expert_selector.selection.adaptive import atlas, shelf
from mdp_expert_selector.selection.adaptive.beliefs import fit
from mdp_expert_selector.selection.adaptive.cusum import LongRunVariance
from mdp_expert_selector.selection.adaptive.layout import RUN
from mdp_expert_selector.selection.adaptive.payments import Payments
from mdp_expert_selector.selection.adaptive.sums import Sums
from mdp_expert_selector.selection.adaptive.views import groups_of
from mdp_expert_selector.selection.adaptive.worth import DISCOUNT


def summed(rewards, lengths):
    sums = Sums()
    for stretch in zip(rewards, lengths, strict=True):
        sums.add(*stretch)
    return sums


def test_sums_add_up_as_the_stretches_would():
    random = np.random.default_rng(0)
    rewards, lengths = random.normal(size=30), random.integers(1, 50, 30)
    sums = summed(rewards[:10], lengths[:10])
    sums.include(summed(rewards[10:], lengths[10:]), each=2.0, per_step=-0.3)
    rewards[10:] += 2.0 - 0.3 * lengths[10:]
    mean = rewards.sum() / lengths.sum()
    scatter = ((rewards - mean * lengths) ** 2).sum()
    assert (sums.mean, sums.scatter) == pytest.approx((mean, scatter))


def test_the_noise_of_unequal_stretches_is_unbiased():
    random, lengths = np.random.default_rng(0), np.array([3, 10, 40])
    draws = [summed(random.normal(5 * lengths, 2 * lengths**0.5), lengths) for _ in range(4000)]
    assert np.mean([sums.scatter / sums.freedom for sums in draws]) == pytest.approx(4, rel=0.05)


def test_the_fit_is_the_mean_of_the_joint_gaussian_posterior():
    priors = {"a": (0.3, 0.5, 0.1), "b": (-0.2, 0.1, 0.1), "c": (0.1, 2.0, 1.0)}
    measured, level = {"a": (1.0, 0.2), "b": (2.0, 0.05)}, (0.5, 3.0, 1.0)
    means = np.array([level[0] + mean for mean, _, _ in priors.values()])
    covariance = level[1] + np.diag([variance for _, variance, _ in priors.values()])
    values, noises = np.array(list(measured.values())).T
    weights = np.linalg.solve(covariance[:2, :2] + np.diag(noises), values - means[:2])
    beliefs = fit(measured, priors, level).beliefs
    assert [b.mean for b in beliefs.values()] == pytest.approx(means + covariance[:, :2] @ weights)


def test_worth_solves_the_equations_of_the_semi_mdp():
    random, known = np.random.default_rng(0), atlas.Atlas()
    chain, pay, stay = random.dirichlet(np.ones(4), 4), random.normal(size=4), [3, 9, 1, 20]
    counts, here = np.zeros((4, 4)), 0
    for _ in range(5000):
        there = int(random.choice(4, p=chain[here]))
        known.leave(known.enter((here,)), pay[here], stay[here], (there,))
        counts[here, there] += 1
        here = there
    visits = counts.sum(axis=1)
    excess = pay - (visits @ pay) / (visits @ stay) * np.array(stay)
    worth = np.linalg.solve(np.eye(4) - DISCOUNT * counts / visits[:, None], excess)
    assert [known.worth.values[s,] for s in range(4)] == pytest.approx(worth, abs=0.05)


def test_the_long_run_variance_of_an_autoregression():
    """x' = ρx + ε has long-run variance 1 / (1 - ρ)²."""
    noise, value = LongRunVariance(), 0.0
    for shocks in np.random.default_rng(0).normal(size=(4000, 16)):
        noise.add(sum(value := 0.5 * value + shock for shock in shocks), 16)
    assert noise.value() == pytest.approx(4, rel=0.25)


@pytest.mark.parametrize(("kind", "wait"), [("noise", np.pi), ("payments", 50)])
def test_the_wait_between_payments(kind, wait):
    random, payments = np.random.default_rng(0), Payments()
    draws = random.normal(size=50_000) if kind == "noise" else random.random(50_000) < 1 / 50
    for reward in 7.0 * draws - 3:
        payments.add(reward)
    assert payments.wait == pytest.approx(wait, rel=0.08)


def test_running_totals_equal_the_sums_over_places_after_changes_and_evictions(monkeypatch):
    monkeypatch.setattr(atlas, "MAX_SITUATIONS", 20)
    monkeypatch.setattr(shelf, "MAX_OPEN", 3)
    selector, where = Selector(list("abc")), lambda step: (step // 9 % 5, step // 70 % 6)
    for means in ((0.2, 0.8, 0.5), (0.6, -0.5, 0.1)):
        play(selector, steady(*means), 4000, where)
    known = RUN.read(selector.state()["progress"]).atlas
    expected, places = {}, [*known.places.opened.values(), *known.places.packed]
    for place in places:
        for group in groups_of(place.situation):
            for name, (weight, value) in place.share.effects.items():
                expected[group, name] = np.add(
                    expected.get((group, name), 0), (weight, weight * value)
                )
    kept = {
        (group, name): (weight, known.pool.totals[group][name])
        for group, weights in known.pool.weights.items()
        for name, weight in weights.items()
    }
    for key in kept.keys() | expected.keys():
        assert kept.get(key, (0, 0)) == pytest.approx(expected.get(key, (0, 0)), abs=1e-4)
    shares = [place.share for place in places]
    assert known.noise.scatter == pytest.approx(sum(share.scatter for share in shares))
    assert known.overall.totals["a"].steps == sum(share.steps for share in shares)
