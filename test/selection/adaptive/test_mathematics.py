"""The table and the fit, against methods that share no code with them."""

import random
from collections import defaultdict

import numpy as np
import pytest
from scipy import optimize, stats

from mdp_expert_selector.selection.adaptive import regression, relevance
from mdp_expert_selector.selection.adaptive.conditions import LongRunVariance
from mdp_expert_selector.selection.adaptive.design import design_for
from mdp_expert_selector.selection.adaptive.experience import (
    FIRST_COLUMNS,
    VISITS,
    Column,
    join,
)
from mdp_expert_selector.selection.adaptive.journal import ConditionStart, Stretch, tabulate
from mdp_expert_selector.selection.adaptive.packing import pack_briefly, pack_table, unpack_table
from mdp_expert_selector.selection.adaptive.regression import Observations, Prior, regress
from mdp_expert_selector.selection.adaptive.work import finish

COLUMNS = [*FIRST_COLUMNS, Column("speed")]
SPEED = 2


def table_of(journal, count=None):
    count = len(journal) if count is None else count
    return finish(
        join([finish(tabulate(journal, [ConditionStart(0, 1)], ["speed"], COLUMNS, count))])
    )


def by_row(table, values):
    rows = table.rows
    names = zip(rows.situation, rows.expert, strict=True)
    keys = [(table.situations[s], table.experts[e]) for s, e in names]
    return dict(zip(keys, values.tolist(), strict=True))


def random_journal(seed, length=300, side=3, goes_on=False):
    draw = random.Random(seed)
    return [
        Stretch(
            (draw.randrange(side), draw.randrange(side)),
            draw.choice("abc"),
            steps := draw.randint(1, 20),
            goes_on,
            [0.0, 0.0, draw.gauss(1e3 * steps, 1)],
        )
        for _ in range(length)
    ]


@pytest.mark.parametrize("cut", [1, 77, 299])
def test_rows_add_whatever_the_parts(cut):
    journal, samples = random_journal(cut), defaultdict(list)
    table = finish(join([table_of(journal[cut:]), table_of(journal[:cut])]))
    for stretch in journal:
        samples[stretch[:2]].append((stretch.steps, stretch.sums[SPEED]))
    sums, scatter = (by_row(table, f[:, SPEED]) for f in (table.rows.sums, table.rows.scatter))
    for key, own in samples.items():
        steps, amounts = np.array(own).T
        variance = np.cov(amounts / steps, aweights=steps, ddof=0)
        assert (sums[key], scatter[key]) == pytest.approx((amounts.sum(), variance * steps.sum()))


def test_a_visit_is_shared_and_what_follows_is_noted():
    journal = [
        Stretch(("hall",), "a", 10, True, [0, 0, 1.0]),
        Stretch(("hall",), "b", 30, True, [0, 0, 2.0]),
        Stretch(("door",), "a", 20, True, [0, 0, 4.0]),
        Stretch(("ramp",), "a", 20, False, [0, 0, 8.0]),
        Stretch(("dock",), "a", 20, True, [0, 0, 16.0]),
        Stretch(("hall",), "b", 0, False, [0, 0, 32.0]),
    ]
    table = table_of(journal)
    hall_a, hall_b, door, ramp, _, _ = [stretch[:2] for stretch in journal]
    visits, sums = (by_row(table, table.rows.sums[:, column]) for column in (VISITS, SPEED))
    after = by_row(table, table.rows.sums_after[:, SPEED])
    assert [visits[key] for key in (hall_a, hall_b, door)] == pytest.approx([0.25, 0.75, 1])
    assert [after[key] for key in (hall_a, hall_b, door, ramp)] == [2, 4 + 8, 8, 0]
    assert (sums[hall_b], table.links.exits.sum()) == (2 + 32, 2)


def test_a_table_survives_packing_exactly_and_sharing_nearly():
    table = table_of(random_journal(0, goes_on=True))
    exact, brief = unpack_table(pack_table(table)), unpack_table(pack_briefly(table))
    for ours, theirs in zip((*table.rows, *table.links), (*exact.rows, *exact.links), strict=True):
        assert np.array_equal(ours, theirs)
    means = [each.rows.sums[:, SPEED] / each.rows.steps for each in (table, brief)]
    assert np.abs(means[0] - means[1]).max() < 0.01 * means[0].std()


@pytest.fixture
def problem(monkeypatch):
    """A design, its covariance, and true effects. The variances are held at their priors."""
    monkeypatch.setattr(regression, "PRIOR_GROUPS", 1e12)
    design = finish(design_for(table_of(random_journal(1, 400, side=8)), 1))
    views, generator = design.views, np.random.default_rng(0)
    variances = np.where(views.by_expert, 0.5, 1.0) * views.share
    covariance = sum(v * (g[:, None] == g) for v, g in zip(variances, design.groups, strict=True))
    effects = generator.multivariate_normal(np.zeros(len(covariance)), covariance)
    return design, covariance, effects, generator


def test_the_regression_is_close_to_the_exact_gaussian_process(problem):
    design, covariance, effects, generator = problem
    steps = generator.uniform(1, 30, len(effects))
    amount = generator.normal((5 + effects) * steps, np.sqrt(2 * steps))
    found = finish(regress(design, Observations(amount, steps, 2.0), Prior(1.0, 0.5)))
    mean, noisy = amount.sum() / steps.sum(), covariance + np.diag(2 / steps)
    exact = mean + covariance @ np.linalg.solve(noisy, amount / steps - mean)
    assert np.std(found.fitted - exact) < 0.35 * np.std(exact - 5 - effects)


def test_and_for_counts_to_the_most_likely_rates(problem):
    design, covariance, effects, generator = problem
    steps, precision = generator.uniform(50, 500, len(effects)), np.linalg.inv(covariance)
    count = generator.poisson(0.01 * np.exp(effects) * steps).astype(float)
    found = finish(regress(design, Observations(count, steps, 1.0), Prior(1.0, 0.5), True))

    def cost(x):
        expected = steps * np.exp(found.mean + x)
        return expected.sum() - count @ x + x @ precision @ x / 2, expected - count + precision @ x

    exact = optimize.minimize(cost, 0 * effects, jac=True, method="L-BFGS-B").x + found.mean
    assert np.std(np.log(found.fitted) - exact) < 0.35 * np.std(exact - effects)


def test_the_variances_find_out_which_view_matters():
    table = table_of(random_journal(2, 3000, side=16))
    design, rows = finish(design_for(table, 1)), table.rows
    amount = np.random.default_rng(0).normal(rows.expert * rows.steps, np.sqrt(rows.steps))
    found = finish(regress(design, Observations(amount, rows.steps, 1.0), Prior(1.0, 1.0)))
    error, alone = (np.std(mean - rows.expert) for mean in (found.fitted, amount / rows.steps))
    assert error < 0.7 * alone


def test_the_bayes_factor_of_a_place():
    values, noises, slab = np.array([0.3, -1.0, 2.0]), np.array([0.5, 1.0, 0.2]), 0.7
    (found,) = relevance.evidence(Observations(values, np.ones(3), noises), np.zeros(3, int), slab)
    slabbed, plain = (
        stats.multivariate_normal(cov=np.diag(noises + extra) + 1e6).logpdf(values)
        for extra in (slab, 0)
    )
    assert found == pytest.approx(slabbed - plain, abs=1e-4)


def test_a_channel_counts_where_there_is_evidence_and_elsewhere_as_far_as_that_is_common():
    rare, common = relevance.chances([12.0] + [-2.0] * 30), relevance.chances([5.0] * 30)
    assert (rare[0] > 0.99, rare[-1] < 0.1, common[-1] > 0.9) == (True, True, True)


@pytest.mark.parametrize("memory", [0.0, 0.8])
def test_the_long_run_variance_of_correlated_noise(memory):
    draw, noise, value = random.Random(0), LongRunVariance(), 0.0
    for _ in range(5000):
        noise.add(sum(value := memory * value + draw.gauss(0, 1) for _ in range(16)), 16)
    assert noise.value() == pytest.approx(1 / (1 - memory) ** 2, rel=0.2)
