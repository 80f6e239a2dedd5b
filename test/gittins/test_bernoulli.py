import numpy as np
import pytest

from mdp_expert_selector import InputError
from mdp_expert_selector.gittins import (
    bernoulli_index,
    bernoulli_lookup,
    bernoulli_table,
    gittins_indices,
)

PUBLISHED = {
    (1, 1): 0.7029,
    (2, 2): 0.6346,
    (3, 3): 0.6010,
    (10, 2): 0.8695,
    (2, 1): 0.8001,
    (3, 1): 0.8452,
    (1, 2): 0.5001,
    (1, 3): 0.3796,
}


def test_published_values():
    table = bernoulli_table(10, 0.9)
    for (alpha, beta), index in PUBLISHED.items():
        assert bernoulli_index(alpha, beta, 0.9) == pytest.approx(index, abs=6e-5)
        assert table[alpha + beta - 2][alpha - 1] == pytest.approx(index, abs=1e-4)
    assert bernoulli_index(1, 1, 0.99) == pytest.approx(0.8699, abs=6e-5)


def test_fractional_counts_equal_elimination_on_the_information_states():
    states = [(wins, pulls - wins) for pulls in range(26) for wins in range(pulls + 1)]
    number, chain = {state: n for n, state in enumerate(states)}, np.zeros((len(states),) * 2)
    means = [(0.7 + wins) / (3.1 + wins + losses) for wins, losses in states]
    for n, (wins, losses) in enumerate(states):
        chain[n, number.get((wins + 1, losses), n)] += means[n]
        chain[n, number.get((wins, losses + 1), n)] += 1 - means[n]
    exact = gittins_indices(chain, means, 0.5)[0]
    assert bernoulli_index(0.7, 2.4, 0.5) == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize("discount", [0.5, 0.99])
@pytest.mark.parametrize(
    ("successes", "pulls"), [(0, 0), (0.4, 1), (7.5, 30), (300, 500), (3e8, 1e9)]
)
def test_lookup_is_close_however_many_pulls(discount, successes, pulls):
    exact = bernoulli_index(1 + successes, 1 + pulls - successes, discount)
    assert bernoulli_lookup(discount)(successes, int(pulls)) == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("arguments", [(0, 1, 0.9), (1, np.nan, 0.9), (np.inf, 1, 0.9), (1, 1, 0)])
def test_bad_arguments(arguments):
    with pytest.raises(InputError):
        bernoulli_index(*arguments)
