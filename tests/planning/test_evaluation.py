from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qrl
from qrl.core.graph import REDRAW
from qrl.environments.horizon import with_horizon
from qrl.planning.evaluation import PolicyEvaluation
from qrl.planning.solve import solve
from tests.models import random_model, table

SEEDS = st.integers(0, 10**6)


def dense_values(task, policy):
    graph = task.graph
    weight = policy[graph.pair_of_outcome] * task.probability
    onward = np.zeros((task.states, task.states + 1))
    np.add.at(onward, (graph.origin, graph.successor), weight * ~graph.ends)
    onward = onward[:, :-1] + np.outer(onward[:, REDRAW], task.start)
    reward = np.bincount(graph.origin, weight * task.reward, task.states)
    return np.linalg.solve(np.eye(task.states) - task.discount * onward, reward)


def with_redraws(task):
    successor = np.where((np.arange(len(task.reward)) % 7 == 0) & ~task.graph.ends, REDRAW, task.graph.successor)
    return replace(task, graph=replace(task.graph, successor=successor))


@given(SEEDS, st.sampled_from([0.5, 0.99]), st.integers(0, 2), st.booleans())
def test_any_policy_matches_a_dense_solve(seed, discount, endings, redraws):
    task = random_model(seed, states=12, discount=discount, endings=endings)
    task = with_redraws(task) if redraws else task
    policy = np.random.default_rng(seed).dirichlet(np.ones(3), 12).ravel()
    assert PolicyEvaluation(task).values(policy) == pytest.approx(dense_values(task, policy), abs=1e-9)


@given(SEEDS, st.sampled_from([0.5, 1]), st.integers(0, 2), st.integers(1, 4))
def test_with_a_horizon_values_and_visits_match_a_dense_solve(seed, discount, endings, horizon):
    task = with_horizon(with_redraws(random_model(seed, states=6, discount=discount, endings=endings)), horizon)
    policy = np.random.default_rng(seed).dirichlet(np.ones(3), task.graph.pairs // 3).ravel()
    evaluation, values = PolicyEvaluation(task), dense_values(task, policy)
    assert evaluation.values(policy) == pytest.approx(values, abs=1e-9)
    earned = np.bincount(task.graph.state_of_pair, policy * task.expected(task.reward), task.states)
    assert evaluation.occupancy(policy) @ earned == pytest.approx(task.start @ values, abs=1e-9)


def test_visits_from_an_even_start_need_no_second_method(monkeypatch):
    monkeypatch.setattr("qrl.planning.evaluation.gcrotmk", None)
    task = random_model(0, states=1200, discount=1 - 2**-10)
    visits = PolicyEvaluation(task).occupancy(np.full(task.graph.pairs, 1 / 3))
    assert visits.sum() == pytest.approx(2**10)


def test_a_thick_graph_matches_a_dense_solve():
    task = random_model(0, states=1200, discount=0.999)
    policy = np.full(task.graph.pairs, 1 / 3)
    assert PolicyEvaluation(task).values(policy) == pytest.approx(dense_values(task, policy), abs=1e-7)


@given(SEEDS, st.sampled_from([0.3, 0.95, 0.9999]), st.integers(0, 2), st.booleans(), st.sampled_from([0.1, 1e-6]))
def test_value_iteration_keeps_its_error_bound(seed, discount, endings, redraws, tolerance):
    task = random_model(seed, states=12, discount=discount, endings=endings)
    task = with_redraws(task) if redraws else task
    exact, rough = qrl.solve(task, "policy_iteration"), qrl.solve(task, tolerance=tolerance)
    assert rough.error_bound <= tolerance
    assert np.abs(rough.values - exact.values).max() <= rough.error_bound + 1e-7


@given(SEEDS, st.integers(1, 3))
def test_the_solvers_agree_at_discount_one(seed, successors):
    task = random_model(seed, states=10, actions=2, successors=successors, discount=1, endings=1)
    task = replace(task, reward=-0.1 - np.abs(task.reward))
    assert solve(task).values == pytest.approx(solve(task, "policy_iteration").values)


@pytest.mark.parametrize(("lap", "value"), [((0, 0), -3), ((-1, 0), -np.inf), ((1, -2), -np.inf), ((2, -1), np.inf)])
def test_a_policy_that_never_ends(lap, value):
    task = table([(0, 0, 1, 1, -3), (1, 0, 2, 1, lap[0]), (2, 0, 1, 1, lap[1])], discount=1)
    assert qrl.evaluate(task)[0] == value


def test_astronomically_long_episodes_keep_their_digits():
    """Climbing 30 rungs, each by one chance in ten, with a fall to the bottom otherwise."""
    rows = [row for rung in range(30) for row in ((rung, 0, rung + 1, 0.1, -1), (rung, 0, 0, 0.9, -1))]
    assert qrl.evaluate(table(rows, discount=1))[0] == pytest.approx(-sum(10.0**k for k in range(1, 31)), rel=1e-12)
