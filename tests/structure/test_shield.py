from pathlib import Path

import pytest

import qrl
from qrl.structure.shield import Shield
from tests.models import table

MINE = {
    "method": "python",
    "path": Path(__file__).parents[2] / "docs/examples/expected_sarsa.py",
    "class": "ExpectedSarsa",
}


@pytest.mark.parametrize(("name", "value"), [("CliffWalkingSlippery-v1", -46.352672), ("FrozenLake8x8-v1", 0.374656)])
def test_the_best_shielded_value(name, value):
    assert Shield.of(qrl.environment(kind="gymnasium", id=name)).value == pytest.approx(value, abs=1e-6)


def test_no_fall_from_the_cliff_is_offered_even_at_the_start():
    task = qrl.environment(kind="gymnasium", id="CliffWalkingSlippery-v1")
    offered = Shield.of(task).offered & (task.graph.state_of_pair <= 36)
    assert (task.reward[offered[task.graph.pair_of_outcome]] == -1).all()


def test_it_withholds_a_step_that_is_safe_but_leads_where_none_is():
    rows = [(0, 0, 1, 1, 0), (0, 1, 2, 1, 1), (1, 0, 2, 0.9, 1), (1, 0, 3, 0.1, 0)]
    assert Shield.of(table(rows)).offered[:2].tolist() == [False, True]


def test_it_is_refused_where_it_bars_the_goal_or_cannot_keep_a_start_safe():
    with pytest.raises(qrl.InputError, match="shield: it would bar the goal"):
        qrl.learn(qrl.environment(kind="gymnasium", id="FrozenLake-v1"), shield=True)
    with pytest.raises(qrl.InputError, match="shield: no way of acting from the start '0'"):
        Shield.of(table([(0, 0, 1, 0.9, 1), (0, 0, 2, 0.1, 0)]))


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": name} for name in ("q_learning", "dyna_q", "prioritized_sweeping", "psrl", "mbie_eb", "options")),
        *({"knows": knows} for knows in ("graph", "nothing", "observations")),
        {"method": "sarsa", "merge": {"episode": 3}},
        MINE,
    ],
    ids=str,
)
def test_a_shielded_learner_meets_no_danger_and_is_scored_in_the_whole_task(settings):
    task = qrl.environment(kind="gymnasium", id="FrozenLake8x8-v1")
    runs = qrl.learn(task, shield=True, seeds=1, steps=1500, **settings)
    assert (runs.summary.bad_entries[0], runs.summary.knows[0]) == (0, "model" if "merge" in settings else "graph")
    policy = runs.policy().probability.to_numpy()
    assert not policy[~Shield.of(task).offered].any()
    assert runs.summary.final_value[0] <= 0.374657
    assert qrl.learn(task, seeds=1, steps=1500, method="q_learning").summary.bad_entries[0] > 0


def test_shielded_predators_never_collide():
    task = qrl.environment(kind="pursuit", predators=2, size=5)
    entries = [qrl.learn(task, method="independent_q", shield=on, seeds=1, steps=5000) for on in (True, False)]
    assert entries[0].summary.bad_entries[0] == 0 < entries[1].summary.bad_entries[0]


def test_an_agent_in_the_users_loop_has_no_graph_to_shield_it():
    simulator = qrl.to_gymnasium(qrl.environment(kind="hanoi"))
    with pytest.raises(qrl.InputError, match="needs a built-in learner that knows nothing"):
        qrl.agent(simulator.observation_space, simulator.action_space, method="q_learning", shield=True)
