"""Every solver against textbooks and analytic cases."""

import numpy as np
import pytest

import qrl
from tests.models import table


@pytest.fixture(params=["modified_policy_iteration", "value_iteration", "policy_iteration"])
def solve(request):
    return lambda task: qrl.solve(task, request.param)


def test_sutton_and_bartos_gridworld(solve):
    rows = []
    for state, (action, (dx, dy)) in ((s, a) for s in range(25) for a in enumerate([(0, 1), (1, 0), (0, -1), (-1, 0)])):
        x, y = state % 5 + dx, state // 5 + dy
        moved = (5 * y + x, 1, 0) if 0 <= x < 5 and 0 <= y < 5 else (state, 1, -1)
        rows.append((state, action, *{1: (21, 1, 10), 3: (13, 1, 5)}.get(state, moved)))
    task = table(rows)
    assert qrl.evaluate(task)[:5].round(1).tolist() == [3.3, 8.8, 4.4, 5.3, 1.5]
    assert solve(task).values[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]


def test_russell_and_norvigs_world(solve, grid):
    rewards = {"step_reward": -0.04, "goal_reward": 1, "hole_reward": -1}
    task = grid("...G\n.#.*\nS...", slip=0.2, walls="bump", discount=1, **rewards)
    expected = [0.812, 0.868, 0.918, 0, 0.762, 0.660, 0, 0.705, 0.655, 0.611, 0.388]
    assert solve(task).values.round(3).tolist() == expected


def test_windy_gridworld(solve):
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    rows = [
        (10 * y + x, action, 10 * np.clip(y + dy - wind[x], 0, 6) + np.clip(x + dx, 0, 9), 1, -1)
        for y, x in np.ndindex(7, 10)
        for action, (dx, dy) in enumerate([(0, 1), (1, 0), (0, -1), (-1, 0)])
        if (x, y) != (7, 3)
    ]
    assert solve(table(rows, start=[30], discount=1)).start_value == pytest.approx(-15)


def test_gambler(solve):
    rows = [
        (capital, stake, capital + sign * stake, chance, capital + sign * stake == 100)
        for capital in range(1, 100)
        for stake in range(min(capital, 100 - capital) + 1)
        for sign, chance in ((1, 0.4), (-1, 0.6))
    ]
    optimum = solve(table(rows, start=[50], discount=1))
    assert optimum.values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert (optimum.policy[1:100] > 0).all()  # staking nothing ties, but never wins


def test_corridor(solve, grid):
    assert solve(grid("S..G", step_reward=0, goal_reward=1, discount=0.9)).values == pytest.approx([0.81, 0.9, 1, 0])


@pytest.mark.parametrize("discount", [0, 0.9, 1])
def test_no_reward_gives_no_value(solve, grid, discount):
    assert not solve(grid("S.\n.G", step_reward=0, discount=discount)).values.any()


def test_a_long_path_is_exact_at_discount_one(solve, grid):
    optimum = solve(grid("S" + "." * 4786 + "G", discount=1))
    assert optimum.start_value == -4787
    assert 0 < optimum.error_bound < 1e-8


@pytest.mark.parametrize(
    "rows",
    [
        [(0, 0, 1, 1, 0), (1, 0, 1, 1, 1)],
        [(0, 0, 3, 1, 0), (0, 1, 1, 1, -1), (1, 0, 0, 1, 2)],
        [(0, 0, 1, 0.5, 0), (0, 0, 2, 0.5, 0), (1, 0, 2, 1, 0), (1, 1, 1, 1, 1), (2, 0, 2, 1, -1)],
    ],
    ids=["alone", "a lap that gains", "beside a trap"],
)
def test_earning_for_ever_is_refused(solve, rows):
    with pytest.raises(qrl.InputError, match="unbounded, as state '1'"):
        solve(table(rows, discount=1))


def test_resting_for_free_beats_a_costly_ending(solve):
    optimum = solve(table([(0, 0, 1, 1, -5), (0, 1, 0, 1, 0)], discount=1))
    assert (optimum.start_value, optimum.policy[0]) == (0, 1)


def test_a_trap_is_worth_minus_infinity_and_avoided(solve):
    rows = [(0, 0, 1, 0.01, -1), (0, 0, 2, 0.99, -1), (0, 1, 2, 1, -50), (1, 0, 1, 1, -1)]
    assert solve(table(rows, discount=1)).values.tolist() == [-50, -np.inf, 0]


def test_a_loss_too_small_to_see_in_one_step_does_not_enter_the_policy(solve):
    """Both actions almost never end, and only the second pays when it does."""
    rows = [(0, 0, 1, 2**-41, 0), (0, 0, 0, 1 - 2**-41, 0), (0, 1, 1, 2**-41, 1), (0, 1, 0, 1 - 2**-41, 0)]
    task = table(rows, discount=1)
    optimum = solve(task)
    assert qrl.evaluate(task, optimum.policy)[0] == pytest.approx(optimum.start_value)
    assert abs(optimum.start_value - 1) <= optimum.error_bound > 0


def test_where_all_actions_tie_the_policy_still_reaches_the_goal(solve):
    lake = qrl.environment(kind="gymnasium", id="FrozenLake-v1", options={"is_slippery": False}, discount=1)
    optimum = solve(lake)
    assert optimum.tied[:4].all()
    assert qrl.evaluate(lake, optimum.policy)[0] == 1
