import numpy as np
import pytest

from mdp_expert_selector import InputError, Selector
from mdp_expert_selector.experiments.simulation import Scenario, simulate
from mdp_expert_selector.mdp import bounds
from mdp_expert_selector.mdp.chain import Chain, NotErgodicError, gaps, steady_rewards
from mdp_expert_selector.mdp.finite import FiniteMdp, value_iteration
from mdp_expert_selector.selection.blocks import horizon
from mdp_expert_selector.selection.ucb import confidence_bound


def random_problem(seed):
    """Noisy sensors, coin-flip rewards and random experts. The first action pays best."""
    random = np.random.default_rng(seed)
    chance = random.uniform(0, 0.2, (4, 2, 4)) + np.array([0.8, 0])[:, None]
    mdp = FiniteMdp(
        random.dirichlet(np.ones(4), (4, 2)),
        [1, 0],
        reward_chances=np.stack([chance, 1 - chance], axis=-1),
        observations=random.dirichlet(np.ones(3), 4),
        start=np.full(4, 0.25),
    )
    return mdp, {"good": random.dirichlet([20, 1], 3), "poor": random.dirichlet([1, 9], 3)}


@pytest.mark.parametrize("seed", range(3))
def test_steady_reward_equals_a_long_simulation(seed):
    mdp, experts = random_problem(seed)
    run = simulate(Scenario(experts, {0: mdp}, 40_000), Selector(["poor"]), seed)
    assert run.rewards.mean() == pytest.approx(steady_rewards(mdp, experts)["poor"], abs=0.01)


def test_value_iteration_equals_the_best_of_all_policies():
    mdp, _ = random_problem(0)
    states, values = np.arange(4), []
    for policy in np.ndindex(2, 2, 2, 2):
        system = np.eye(4) - 0.9 * mdp.transitions[states, policy]
        values.append(np.linalg.solve(system, mdp.expected_rewards[states, policy]))
    assert value_iteration(mdp, 0.9).max(axis=1) == pytest.approx(np.max(values, axis=0), abs=1e-9)


def test_two_states_in_closed_form():
    chain = Chain([[0.9, 0.1], [0.3, 0.7]], [0, 1])
    chain.check_ergodic()
    assert chain.stationary == pytest.approx([0.75, 0.25])
    assert (chain.mixing_rate, chain.mixing_factor) == pytest.approx((0.6, 1.5))
    assert chain.least_mixing_constant == pytest.approx(0.75 / 0.4)


def test_chains_that_break_the_assumptions_say_how():
    with pytest.raises(NotErgodicError, match="2 closed classes"):
        Chain(np.eye(2), [0, 1]).steady_reward  # noqa: B018
    with pytest.raises(NotErgodicError, match="1 states are transient"):
        Chain([[0.5, 0.5], [0, 1]], [0, 1]).check_ergodic()
    cycle = Chain(np.roll(np.eye(3), 1, axis=1), [0, 0, 3])
    assert cycle.steady_reward == pytest.approx(1)
    with pytest.raises(NotErgodicError, match="period 3"):
        cycle.mixing_constant  # noqa: B018


@pytest.mark.parametrize("seed", range(3))
def test_corollary_1_bounds_the_bias_of_every_block(seed):
    mdp, experts = random_problem(seed)
    chain = Chain.induced(mdp, experts["good"])
    expected = [np.linalg.matrix_power(chain.transitions, t) @ chain.rewards for t in range(30)]
    for length in range(1, 31):
        bias = abs(np.mean(expected[:length], axis=0) - chain.steady_reward).max()
        assert bias <= chain.least_mixing_constant / length + 1e-9
        assert bias <= bounds.block_bias_bound(chain.mixing_factor, chain.mixing_rate, length)


@pytest.mark.parametrize("seed", range(2))
def test_simulated_runs_respect_the_bounds(seed):
    mdp, experts = random_problem(seed)
    steady = steady_rewards(mdp, experts)
    mixing = {name: Chain.induced(mdp, f).mixing_constant for name, f in experts.items()}
    first = bounds.least_initial_horizon(gaps(steady), mixing)
    horizons = [horizon(block, first, 0.1) for block in range(150)]
    scenario, regrets, pulls = Scenario(experts, {0: mdp}, sum(horizons)), [], []
    for run_seed in range(10):
        selector = Selector(experts, "ucb", initial_horizon=first, mixing_constant=mixing)
        run = simulate(scenario, selector, run_seed)
        regrets.append(run.block_regrets().sum())
        pulls.append(run.block_experts.count("poor"))
        width = confidence_bound(pulls[-1], 150, mixing["poor"], first)
        assert abs(selector.estimates()["poor"].mean - steady["poor"]) <= width
    decomposed = bounds.regret_decomposition(
        gaps(steady), mixing, {"poor": np.mean(pulls)}, horizons
    )
    assert (
        0
        < np.mean(regrets)
        <= decomposed
        <= bounds.ucb_regret_bound(gaps(steady), mixing, horizons)
    )


def test_proposition_4_says_which_horizon_would_do():
    gap, mixing = {"a": 0, "b": 0.71, "c": 0.65}, dict.fromkeys("abc", 2)
    with pytest.raises(bounds.PreconditionError, match="fails for c; T0 = 7 would"):
        bounds.ucb_regret_bound(gap, mixing, [6, 6])
    with pytest.raises(InputError, match="one best expert"):
        bounds.ucb_regret_bound({"a": 0, "b": 0}, mixing, [6])
    by_hand = (32 * np.log(2) / 0.25**2 + 1 + np.pi**2 / 3) * 0.625 + 2 * (1 / 16 + 1 / 20)
    assert bounds.ucb_regret_bound({"a": 0, "b": 0.5}, mixing, [16, 20]) == pytest.approx(by_hand)
