"""Each update and estimator alone, against literal or brute-force values."""

import heapq

import numpy as np
import pytest
from scipy.stats import dirichlet_multinomial

from qrl.learning.counts import TransitionCounts, record
from qrl.learning.heap import Heap, pop, promote
from qrl.learning.prior import PriorKnowledge
from qrl.learning.qualitative.exploring import raised, upside
from qrl.learning.qualitative.intended import guess_intended
from qrl.learning.qualitative.probabilities import _shrink
from qrl.learning.qualitative.rewards import _smooth, _test
from qrl.learning.qualitative.roles import Level
from qrl.learning.registry import parse_learner
from tests.models import table


def after(steps, **settings):
    """The action values of three states with two actions each, at discount 0.5."""
    prior = PriorKnowledge(np.array([0, 2, 4, 6]), np.array([0, 1] * 3), 0.5, (0, 8))
    agent = parse_learner({"epsilon": 0, **settings}).agent(prior, np.random.default_rng(0))
    for state, action, reward, next_state, terminated in steps:
        agent.observe(state, 2 * state + action, float(reward), next_state, terminated, False)
    return agent.action_values().tolist()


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
    own, prior, lent, share = np.array(own, float), np.array([1.5, 0.5]), np.array([80.0, 20.0]), 0.9
    weights = np.array([share, 1 - share]) * [dirichlet_multinomial.pmf(own, a, own.sum()) for a in (lent, prior)]
    expected = weights / weights.sum() @ [(a + own) / (a + own).sum() for a in (lent, prior)]
    typical = np.zeros(1)
    mean, *_ = _shrink(Level(np.array([0, 2]), np.arange(2)), own, prior, lent, typical, share)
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


def test_optimism():
    assert [raised(-5.0, times, -1.0, 2.0) for times in (0.0, 1.0, 3.0)] == [-1, -3, -4.5]
    gamble = table([(0, 0, 1, 0.25, 0), (0, 0, 2, 0.75, 1), (1, 0, 2, 1, 10)], discount=0.5)
    assert upside(gamble, np.array([0.0, 10, 0])).tolist() == [5 - 2, 0]


def test_a_step_one_way_tells_the_way_back_once_that_has_held_elsewhere():
    counts = TransitionCounts.empty(6, 12)
    for state, action in [(0, 1), (1, 1), (2, 1), (3, 0), (2, 0), (1, 0), (4, 1)]:
        record(counts, state, 2 * state + action, 0.0, state + 2 * action - 1, False)
    layout = np.arange(0, 13, 2), np.array([0, 1] * 6)
    assert [guess_intended(*layout, counts, pooled).code[10] for pooled in (True, False)] == [2 * 4, -1]
