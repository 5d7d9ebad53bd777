from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import qrl
from tests.inventories import backorders, lost_sales
from tests.models import random_model, table

SOLVERS = [None, "value_iteration", "policy_iteration"]


def average(task):
    return replace(task, criterion="average")


def matrices(task):
    """Each pair's chance of going on to each state, and which state it belongs to."""
    graph, moves = task.graph, np.zeros((task.graph.pairs, task.states))
    np.add.at(moves, (graph.pair_of_outcome, graph.successor), task.probability * ~graph.ends)
    return moves, np.eye(task.states)[graph.state_of_pair]


def gains_by_linear_programme(task):
    """Puterman, section 9.3: the least g with g >= P g and g + h >= r + P h."""
    moves, own = matrices(task)
    rows = np.block([[moves - own, 0 * own], [-own, moves - own]])
    bounds = [(0, 0) if ended else (None, None) for ended in task.graph.terminal] * 2
    limits = np.append(np.zeros(len(own)), -task.expected(task.reward))
    return linprog(np.repeat([1, 0], task.states), rows, limits, bounds=bounds).x[: task.states]


@settings(max_examples=120)
@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3), st.integers(0, 1), st.sampled_from(SOLVERS))
def test_the_gain_is_that_of_a_linear_programme(seed, actions, successors, endings, solver):
    """With one successor most of these tasks are periodic, and many have several closed classes."""
    task = average(random_model(seed, 12, actions, successors, endings=endings))
    optimum, expected = qrl.solve(task, solver), gains_by_linear_programme(task)
    assert optimum.gain == pytest.approx(expected, abs=1e-6)
    assert optimum.error_bound < 1e-7
    assert qrl.evaluate(task, optimum.policy) == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_gain_and_bias_are_those_of_the_limiting_matrix(seed, successors):
    task = average(random_model(seed, 9, 1, successors))
    moves, reward, identity = matrices(task)[0], task.expected(task.reward), np.eye(9)
    limit = (identity + moves) / 2
    for _ in range(50):
        limit = limit @ limit
        limit /= limit.sum(axis=1, keepdims=True)
    optimum = qrl.solve(task)
    assert optimum.gain == pytest.approx(limit @ reward, abs=1e-7)
    bias = np.linalg.solve(identity - moves + limit, reward - limit @ reward)
    assert optimum.values == pytest.approx(bias, abs=1e-6, rel=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([1e-1, 1e-3]))
def test_the_error_bound_holds_at_a_loose_tolerance(seed, tolerance):
    task = average(random_model(seed))
    rough = qrl.solve(task, tolerance=tolerance)
    assert abs(rough.start_value - gains_by_linear_programme(task)[0]) <= rough.error_bound + 1e-8 <= tolerance + 1e-7


def test_a_prize_does_not_tempt_it_into_a_worse_class():
    task = average(table([(0, 0, 1, 1, 1000), (0, 1, 2, 1, 0), (1, 0, 1, 1, 1), (2, 0, 3, 1, 0), (3, 0, 2, 1, 2.2)]))
    optimum = qrl.solve(task)
    assert optimum.policy[0] == 1 and optimum.gain == pytest.approx([1.1, 1, 1.1, 1.1])


@pytest.mark.parametrize(
    ("lead_time", "penalty", "room", "optimal", "level", "base_stock"),
    [
        (1, 4, 16, 4.0407, 12, 4.163),
        (2, 4, 20, 4.3953, 16, 4.639),
        (3, 4, 23, 4.5987, 20, 4.975),
        (1, 19, 18, 6.6757, 15, 6.728),
        (2, 19, 24, 7.6644, 21, 7.842),
    ],
)
def test_zipkins_lost_sales(lead_time, penalty, room, optimal, level, base_stock):
    task = lost_sales(lead_time, penalty, room, largest_order=room)
    assert -qrl.solve(task).start_value == pytest.approx(optimal, abs=6e-5)
    assert -qrl.assess(task, lambda stock: max(level - sum(stock), 0)).value == pytest.approx(base_stock, abs=6e-4)


@pytest.mark.parametrize(("mean", "cost", "low", "high"), [(10, 35.022, 6, 40), (21, 50.406, 15, 65)])
def test_backorders_have_the_published_s_S_rule(mean, cost, low, high):
    task = backorders(mean)
    rule = qrl.assess(task, lambda stock: f"up to {high}" if stock <= low else "no order")
    assert [-qrl.solve(task).start_value, -rule.value, rule.score] == pytest.approx([cost, cost, 1], abs=6e-4)


def test_sutton_and_bartos_access_control():
    from scipy.stats import binom

    def outcomes(state):
        def after(free, reward):
            freed = enumerate(binom.pmf(range(11 - free), 10 - free, 0.06))
            return [(chance / 4, (free + more, next_), reward) for more, chance in freed for next_ in (1, 2, 4, 8)]

        return {"reject": after(state[0], 0)} | ({"accept": after(state[0] - 1, state[1])} if state[0] else {})

    task = qrl.environment(kind="python", function=outcomes, starts=[(10, 1)], criterion="average")
    assert qrl.solve(task).start_value == pytest.approx(2.7476, abs=1e-4)


def test_learners_are_scored_on_their_gain():
    task = qrl.environment(kind="classic", name="river_swim", criterion="average", discount=0.95)
    runs = qrl.learn(task, steps=3000, seeds=3)
    assert runs.summary.final_value[0] == pytest.approx(gains_by_linear_programme(task)[0])
    assert runs.summary.solved[0] == 3


@pytest.mark.parametrize("reward", [1, -1])
def test_an_unbounded_task_is_pointed_to_the_average(reward):
    with pytest.raises(qrl.InputError, match="criterion: average"):
        qrl.solve(table([(0, 0, 1, 1, reward), (1, 0, 0, 1, reward)], discount=1))


def test_a_horizon_has_no_long_run():
    with pytest.raises(qrl.InputError, match="no long run"):
        qrl.environment(kind="hanoi", horizon=3, criterion="average")


@pytest.mark.parametrize("name", ["model.npz", "model.csv"])
def test_an_exported_model_keeps_its_gain(tmp_path, name):
    task = lost_sales(2, 4, 8)
    qrl.export(task, tmp_path / name)
    again = qrl.environment(kind="table", path=tmp_path / name, **{"criterion": "average"} if "csv" in name else {})
    assert qrl.solve(again).start_value == pytest.approx(qrl.solve(task).start_value) and again.in_costs
