import numpy as np
import pytest

import qrl
from qrl.environments.classic.kind import TASKS
from qrl.reporting.tables.states import by_state
from qrl.structure.modify import dangers


def classic(name, **keys):
    return qrl.environment(kind="classic", name=name, **keys)


def best(task, state):
    return task.action_names[qrl.solve(task).policy[task.find([state], "")[0]]]


@pytest.mark.parametrize("name", TASKS)
def test_each_has_variables_that_tell_its_states_apart_and_grows_as_it_says(name):
    small, large = classic(name), classic(name, size=2 * TASKS[name].sizes[1])
    assert not by_state(small).drop(columns="state").duplicated().any()
    assert small.states < large.states == pytest.approx(large.settings.size().states, rel=0.5)


def test_river_swim_and_the_windy_gridworld_have_their_known_values():
    assert qrl.solve(classic("river_swim", discount=0.9)).start_value == pytest.approx(1530.963998)
    assert qrl.solve(classic("windy", discount=1)).start_value == pytest.approx(-15)


def test_deep_sea_has_one_way_to_its_treasure_and_shuffles_its_actions():
    first, second = (classic("deep_sea", size=12, layout_seed=seed, discount=1) for seed in (0, 1))
    assert qrl.solve(first).start_value == pytest.approx(0.99)
    assert first.start_value(qrl.evaluate(first)) == pytest.approx(2**-12 - 0.005)
    ways = [[best(task, f"({depth},{depth})") for depth in range(12)] for task in (first, second)]
    assert set(ways[0]) == {"a", "b"}
    assert ways[0] != ways[1]


def test_the_best_inventory_policy_orders_up_to_one_level_from_below_another():
    """Scarf's (s, S) policy."""
    task = classic("inventory", size=16)
    orders = np.array([int(best(task, stock).split()[1]) for stock in range(17)])
    assert len(set((orders + np.arange(17))[orders > 0])) == 1
    assert (np.diff(np.sign(orders)) <= 0).all()


def test_far_from_their_limits_queues_follow_the_c_mu_rule():
    task = classic("queues", size=25, discount=0.9)
    assert [best(task, state) for state in ("(3,3)", "(3,0)")] == ["serve second", "serve first"]


def test_leaving_the_racetrack_is_a_danger():
    task = classic("racetrack")
    assert dangers(task.graph).any()
    assert (task.graph.successor[dangers(task.graph)] == 0).all()


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(qrl.InputError, match="size: should be from 2 to the limit of 200 for inventory"):
        classic("inventory", size=10**6)
