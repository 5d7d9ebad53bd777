"""Each update and estimator alone, against literal or brute-force values."""

import heapq

import numpy as np
import pytest
from scipy.stats import dirichlet_multinomial, t

from qrl.agents.baselines.psrl import draw_rewards
from qrl.agents.common.counts import TransitionCounts, record
from qrl.agents.common.heap import Heap, pop, promote
from qrl.agents.prior import PriorKnowledge
from qrl.agents.qualitative.tabular.count_sharing import even_weights, fit_novelty, fitted_sharing
from qrl.agents.qualitative.tabular.evidence import gather
from qrl.agents.qualitative.tabular.exploring import RoundPosterior, bonus, moments
from qrl.agents.qualitative.tabular.mixture import GRID, UNIFORM, fit_mixture, posterior_moments, shrink
from qrl.agents.qualitative.tabular.probabilities import _shrink
from qrl.agents.qualitative.tabular.rewards import Estimate, RewardEstimator, RewardPosterior, _smooth, _test
from qrl.agents.qualitative.tabular.roles import Level
from qrl.agents.registry import parse_learner
from tests.models import table


def after(steps, **settings):
    """The action values of three states with two actions each, at discount 0.5."""
    prior = PriorKnowledge(np.array([0, 2, 4, 6]), np.array([0, 1] * 3), 0.5, (0, 8))
    agent = parse_learner({"epsilon": 0, **settings}).agent(prior, np.random.default_rng(0))
    for state, action, reward, next_state, terminated in steps:
        agent.observe_pair(state, 2 * state + action, float(reward), next_state, terminated, False)
    return agent.core.table.q.tolist()


STEPS = [(1, 1, 8, 2, True), (0, 0, 1, 1, False), (0, 0, 1, 1, False)]


@pytest.mark.parametrize("method", ["q_learning", "sarsa"])
def test_temporal_differences_with_a_decaying_step_size(method):
    # The targets are 8, then twice 1 + 0.5 × 4. The step sizes are 1/2, 1/2 and 1/4.
    assert after(STEPS, method=method, alpha=0.5, alpha_decay=1) == [1.875, 0, 0, 4, 0, 0]


def test_the_td_bonus():
    # 0.5 × (8 + 0), then 0.5 × (3 + 4).
    assert after(STEPS[:2], method="q_learning", alpha_decay=0, shaping="td_bonus") == [3.5, 0, 0, 4, 0, 0]


def test_a_step_that_is_not_greedy_cuts_the_traces():
    steps = [(1, 1, 8, 2, True), (0, 0, 0, 1, False), (1, 0, 2, 2, True)]
    assert after(steps, method="q_lambda", alpha=1, **{"lambda": 1}) == [4, 0, 2, 8, 0, 0]


def test_sweeping_holds_the_values_of_its_counted_model():
    steps = [(0, 0, 1, 1, False), (0, 0, 3, 2, True), (0, 0, 2, 1, False), (1, 0, 6, 2, True)]
    assert after(steps, method="prioritized_sweeping") == pytest.approx([2 + 2 / 3 * 0.5 * 6, 0, 6, 0, 0, 0])


def test_dyna_replays_its_way_to_the_same_values():
    steps = [(0, 0, 1, 1, False), (1, 0, 6, 2, True)]
    assert after(steps, method="dyna_q", planning_steps=200) == pytest.approx([4, 0, 6, 0, 0, 0])


def test_the_heap_pops_as_heapq_does():
    priorities, heap = np.random.default_rng(0).random((2, 50)), Heap.empty(50)
    for (_, state), priority in np.ndenumerate(priorities):
        promote(heap, state, priority)
    assert [pop(heap) for _ in range(50)] == heapq.nlargest(50, range(50), key=priorities.max(axis=0).__getitem__)


@pytest.mark.parametrize("own", [(4, 1), (0, 9)])
def test_shrinkage_is_the_posterior_mean_of_a_mixture_of_dirichlets(own):
    own, prior, shared, share = np.array(own, float), np.array([1.5, 0.5]), np.array([80.0, 20.0]), 0.9
    weights = np.array([share, 1 - share]) * [dirichlet_multinomial.pmf(own, a, own.sum()) for a in (shared, prior)]
    expected = weights / weights.sum() @ [(a + own) / (a + own).sum() for a in (shared, prior)]
    typical = np.zeros(1)
    mean, *_ = _shrink(Level(np.array([0, 2]), np.arange(2)), own, prior, shared, typical, share)
    assert (*mean, *typical) == pytest.approx((*expected, weights[0] / weights.sum()))


def test_a_reward_hypothesis_is_scored_by_leaving_one_outcome_out():
    key, own = np.array([0, 0, 0, 1, 1, 2]), np.array([1.0, 2, 6, 5, 9, 4])
    errors = [(np.mean(own[(key == key[at]) & (np.arange(6) != at)]) - own[at]) ** 2 for at in range(5)]
    means, error = _test(key, 4, np.zeros(6, int), own, np.array([7.0]))
    assert means == pytest.approx([3, 7, 4, np.nan], nan_ok=True)
    assert error == pytest.approx([np.mean([7, *errors])])


def test_an_unseen_state_takes_the_reward_of_its_neighbours():
    field, path = np.full(3, np.nan), (np.array([0, 1, 3, 4]), np.array([1, 0, 2, 1]))
    _smooth(*path, np.array([0, 2]), np.array([2.0, 6.0]), 4.0, field)
    assert field == pytest.approx([2, 4, 6])


def counts_of(steps, states=6, actions=2):
    counts = TransitionCounts.empty(states, states * actions, room=len(steps))
    for state, action, reward, next_state in steps:
        record(counts, state, actions * state + action, float(reward), next_state, False)
    return counts


def test_a_pairs_variance_is_that_of_samples_from_its_posterior():
    """Its outcomes pay about 1 and -2 and have the prior counts 3 and 1. Then the first is seen to pay 3."""
    task, values = (
        table([(0, 0, 1, 0.75, 1), (0, 0, 2, 0.25, -2), (1, 0, 2, 1, 0)], discount=0.5),
        np.array([0.0, 8, 0]),
    )
    paid = RewardPosterior(task.reward, np.array([0.5, 0.1, 1]), np.full(3, 0.5), np.ones(3, bool), 0.5)
    estimate = Estimate(task, paid, np.array([4.0, 1]), np.ones(2, bool))
    posterior = RoundPosterior.of(estimate, values, 99.0, 2.0, np.zeros(2), room=1)
    record(posterior.counts, 0, 0, 3.0, 1, False)
    mean, variance, _ = moments(posterior, 0, 1.0)

    rng = np.random.default_rng(0)
    chances, rewards = rng.dirichlet([4, 1], 10**5), rng.normal([2, -2], np.sqrt([0.25, 0.1]), (10**5, 2))
    assert mean == pytest.approx(0.8 * 2 - 0.2 * 2)
    assert variance == pytest.approx((chances * (rewards + np.array([4, 0]))).sum(axis=1).var(), rel=0.02)


def test_the_bonus_follows_the_variance_up_to_what_is_plausible():
    assert [bonus(variance, 3.0, 0.5) for variance in (0.0, 2.0, 5.0)] == [0, 2, 3]


def test_a_reward_is_as_uncertain_as_its_noise_and_its_count_say():
    task = table([(0, 0, 1, 1, 0), (1, 0, 0, 1, 0)])
    rewards = np.random.default_rng(0).normal(5, 3, 400)
    evidence = gather(task.graph, counts_of([(0, 0, reward, 1) for reward in rewards], 2, 1))
    found = RewardEstimator(task.graph, np.zeros(2, int), (4, 6), np.zeros(2, bool), pooled=False).estimate(evidence)
    assert (found.mean[0], found.variance[0]) == pytest.approx((rewards.mean(), rewards.var(ddof=1) / 400))


def test_the_novelty_of_a_chinese_restaurant_process_is_recovered():
    rng, steps = np.random.default_rng(0), []
    for state in range(300):
        tables = []
        for seated in range(20):
            tables.append(len(set(tables)) if rng.random() < 2 / (2 + seated) else rng.choice(tables))
        steps += [(state, 0, 0, int(successor)) for successor in tables]
    assert fit_novelty(counts_of(steps, 300, 1)) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("regular", [True, False])
def test_the_way_back_is_lent_only_where_that_has_predicted_steps(regular):
    """On a ring, one action undoes the other. With random successors, nothing does."""
    rng, size = np.random.default_rng(0), 200
    moves = (np.arange(size)[:, None] + [-1, 1]) % size if regular else rng.integers(size, size=(size, 2))
    steps = [(state, action, 0, moves[state, action]) for state in range(size) for action in (0, 1)]
    counts, weights = counts_of(steps[1:], size), even_weights(2, pooled=True)
    for _ in range(20):
        shared = fitted_sharing(counts, np.arange(0, 2 * size + 1, 2), np.array([0, 1] * size), weights, 0.1)
    untried = shared.probability[(shared.pair == 0) & (shared.code == 2 * moves[0, 0])].sum()
    assert (untried > 0.8, weights.max() < 0.1) == (regular, not regular)


def coins(chances, tries):
    """The counts of a pair for each chance, which leads to state 0 with that chance and else to state 1."""
    heads = np.random.default_rng(0).random((len(chances), tries)) < np.array(chances)[:, None]
    return counts_of([(state, 0, 0, int(not head)) for state, row in enumerate(heads) for head in row], len(chances), 1)


def chances_of_heads(counts):
    mixture, size = UNIFORM.copy(), len(counts.tries)
    for _ in range(20):
        fit_mixture(counts, mixture)
    shared = fitted_sharing(counts, np.arange(size + 1), np.zeros(size, int), even_weights(1, pooled=False), 1.0)
    heads = shared.code == 0
    return np.bincount(shared.pair[heads], shrink(shared, counts.tries, mixture).probability[heads], size)


def test_under_a_uniform_mixture_the_posterior_is_a_beta_distribution():
    mean, variance = posterior_moments(UNIFORM, np.array([0.0, 3.0]), np.array([0.0, 9.0]))
    assert mean == pytest.approx([1 / 2, 4 / 14], abs=0.005)
    assert variance == pytest.approx([1 / 12, 4 * 10 / (14**2 * 15)], rel=0.05)


def test_the_mixture_finds_the_probabilities_that_occur_and_few_steps_then_tell_them_apart():
    chances = [0.2, 0.8] * 100
    counts, mixture = coins(chances, 15), UNIFORM.copy()
    for _ in range(20):
        fit_mixture(counts, mixture)
    near = [mixture[np.abs(GRID - chance) < 0.06].sum() for chance in (0.2, 0.8)]
    assert near == pytest.approx([0.2, 0.8], abs=0.1)
    assert np.median(np.abs(chances_of_heads(counts) - chances)) < 0.02  # a frequency is off by 0.07


def test_a_probability_close_to_a_common_one_is_told_apart_in_the_end():
    assert chances_of_heads(coins([0.5] * 5 + [0.52], 40_000)) == pytest.approx([0.5] * 5 + [0.52], abs=0.006)


def test_mbie_adds_its_bonus_to_the_counted_model():
    # The range is 8, so the bonus is 2 after one try and 1 after four. An untried pair is worth (8 + 2) / (1 - 0.5).
    prior = PriorKnowledge(np.array([0, 2, 4]), np.array([0, 1] * 2), 0.5, (0, 8))
    agent = parse_learner({"method": "mbie_eb", "beta": 0.25}).agent(prior, np.random.default_rng(0))
    for reward in (1.0, 2.0, 3.0, 6.0):
        agent.observe_pair(0, 0, reward, 1, False, False)
    agent.observe_pair(0, 1, 7.0, 1, True, False)
    assert agent.core.table.q == pytest.approx([3 + 1 + 0.5 * 20, 7 + 2, 20, 20], rel=1e-3)
    assert agent.policy()[:2].tolist() == [0, 1]  # its best guess has no bonus


def test_psrl_draws_rewards_from_students_t():
    prior, rewards = (
        PriorKnowledge(np.arange(2), np.zeros(1, int), 0.5, (-10, 10)),
        np.array([1.0, 2, 0, 3, 4, 2, 1, 3]),
    )
    sums = np.array([np.full(10**5, number) for number in (8, rewards.sum(), (rewards**2).sum())])
    drawn = draw_rewards(sums[0], sums[1:], np.zeros(10**5), prior, 0.01, np.random.default_rng(0))
    mean = rewards.sum() / 8.01
    spread = np.sqrt(((rewards**2).sum() - 8.01 * mean**2 + 0.01 * 100) / 8.01**2)
    assert np.quantile(drawn, [0.05, 0.5, 0.95]) == pytest.approx(
        t.ppf([0.05, 0.5, 0.95], 8.01, mean, spread), abs=0.02
    )
