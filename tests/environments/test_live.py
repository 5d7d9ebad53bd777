from types import SimpleNamespace

import numpy as np
import pytest

import qrl
from qrl.study.score_matrix import ScoreMatrix

WALK = """
import random
import gymnasium
import numpy as np
from gymnasium.spaces import *


class Walk(gymnasium.Env):
    action_space = Discrete(2, start=-1)

    def __init__(self, space="MultiDiscrete([5])"):
        self.observation_space, self.at = eval(space), np.zeros(1, int)

    def reset(self, *, seed=None, options=None):
        self.at[0] = random.randrange(2)
        return self.at, {}

    def step(self, action):
        self.at[0] = max(self.at[0] + 2 * action + 1, 0)  # in place
        return self.at, -1, self.at[0] == 4, False, {}


gymnasium.register("Walk-v0", Walk, reward_threshold=-4)
gymnasium.register("Doubled-v0", lambda: gymnasium.wrappers.TransformReward(Walk(), lambda reward: 2 * reward))
"""


@pytest.fixture
def walk(write):
    folder = write("walk.py", WALK).parent
    return lambda name="Walk-v0", **keys: qrl.environment(
        kind="gymnasium", id=f"walk:{name}", folder=folder, episodes=20, episode_limit=30, **keys
    )


@pytest.mark.parametrize("method", ["qualitative", "q_learning", "psrl"])
def test_a_simulator_with_no_table_is_learned_live_and_repeatably(walk, method):
    first, second = (qrl.learn(walk(), method=method, steps=300, seeds=2) for _ in range(2))
    row = first.summary.iloc[0]
    assert (row.knows, row.solved) == ("observations" if method == "qualitative" else "nothing", 2)
    assert row.final_value == -row.mean_steps and np.isnan(row.regret)
    assert first.curves.equals(second.curves)
    last = first.curves.iloc[-1]
    assert last.value_low < last.value < last.value_high
    assert first.agent(1).act([3], explore=False) == 0


def test_wrappers_count_and_with_no_target_nothing_is_called_solved(walk):
    row = qrl.learn(walk("Doubled-v0"), method="q_learning", steps=300, seeds=1).summary.iloc[0]
    assert (row.final_value, row.solved) == (-2 * row.mean_steps, 0) and np.isnan(row.final_score)


def test_solved_means_reaching_the_target_and_not_coming_near(walk):
    best = qrl.learn(walk(), method="q_learning", steps=300, seeds=1).summary.loc[0, "final_value"]
    runs = (qrl.learn(walk(target=best + more), method="q_learning", steps=300, seeds=1) for more in (0, 0.01))
    assert [each.summary.loc[0, "solved"] for each in runs] == [1, 0]


def test_scoring_teaches_nothing():
    few, many = (qrl.environment(kind="gymnasium", id="Blackjack-v1", episodes=episodes) for episodes in (2, 30))
    agents = (qrl.learn(task, method="sarsa", steps=200, seeds=1).agent() for task in (few, many))
    assert np.array_equal(*(agent.agent.pair_values() for agent in agents))


def test_a_tabular_learner_goes_through_bins_and_its_agent_keeps_them(walk):
    task = walk(options={"space": "Box(-0.5, 4.5, (1,))"}, live=True, bins=5)
    runs = qrl.learn(task, method="q_learning", steps=300, seeds=1)
    assert runs.summary.loc[0, "solved"] == 1
    assert runs.agent().act([2.2], explore=False) == 0


def test_a_table_can_be_stepped_live_with_its_masks():
    task = qrl.environment(kind="gymnasium", id="Taxi-v4", live=True, episodes=2, options={"fickle_passenger": True})
    assert qrl.learn(task, method="q_learning", steps=30, seeds=1).summary.loc[0, "final_value"] == -200  # no -10


@pytest.mark.parametrize(
    ("keys", "learner", "message"),
    [
        ({"options": {"space": "Box(0, 255, (84, 84, 3), np.uint8)"}}, {}, "limit of 128 variables, not an image"),
        ({"options": {"space": "Box(0, 1, (129,))"}}, {}, "129 variables; the limit is 128"),
        ({"options": {"space": "Text(3)"}}, {}, "should be Discrete, MultiDiscrete"),
        ({"options": {"space": "MultiDiscrete([2])"}}, {}, "step .*is not in its space"),
        ({"options": {"space": "Box(0, 4, (1,))"}}, {"method": "sarsa"}, "needs bins"),
        ({}, {"knows": "graph"}, "needs a table"),
        ({}, {"method": "q_learning", "merge": {}}, "needs a table"),
        ({"horizon": 5}, {}, "horizon: has no effect without live: false"),
        ({}, {"steps": 10**9}, "the limit is 100,000,000"),
    ],
)
def test_what_cannot_be_learned_live_is_refused(walk, keys, learner, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.learn(walk(**keys), **{"steps": 200, "seeds": 1} | learner)


def test_calls_that_need_a_table_are_refused(walk):
    with pytest.raises(qrl.InputError, match="target: has no effect without live"):
        qrl.environment(kind="gymnasium", id="Taxi-v4", target=5)
    with pytest.raises(qrl.InputError, match="itself stops after 200 steps"):
        qrl.environment(kind="gymnasium", id="MountainCar-v0", episode_limit=300)
    with pytest.raises(qrl.InputError, match="has no table"):
        qrl.solve(walk())


@pytest.mark.parametrize(
    ("keys", "state", "variables"),
    [
        ({"kind": "gymnasium", "id": "Taxi-v4"}, "328", {"row": 3, "column": 1, "passenger": 2, "destination": 0}),
        ({"kind": "hanoi", "disks": 3}, "CAB", {"peg_3": 2, "peg_2": 0, "peg_1": 1}),
        ({"kind": "pursuit", "size": 5}, "(2,-1)", {"x": 2, "y": -1}),
        ({"kind": "rooms", "horizon": 2}, "(4,3) at step 1", {"x": 4, "y": 3, "time": 1}),
    ],
)
def test_states_have_variables(keys, state, variables):
    task = qrl.environment(**keys)
    assert {name: numbers[task.state_names.index(state)] for name, numbers in task.variables.items()} == variables


def test_a_python_states_items_are_its_variables(write):
    rules = "STARTS = [((1, 2), 'red')]\ndef outcomes(s): return {} if s == 'end' else {'go': [(1, 'end', 1)]}"
    variables = qrl.environment(kind="python", path=write("rules.py", rules)).variables
    assert {name: numbers[0] for name, numbers in variables.items()} == {"item_0_0": 1, "item_0_1": 2, "item_1": 0}


def test_a_live_task_does_not_crowd_learners_out_of_the_comparison_across_tasks():
    def results(name, learners):
        own = [SimpleNamespace(name=learner) for learner in learners]
        return SimpleNamespace(name=name, live=name == "live", learners=own, scale=SimpleNamespace(has_scores=True))

    live, table = results("live", ["a"]), results("table", ["a", "b"])
    assert ScoreMatrix.of([live, table]).learners == ["a", "b"]
    assert ScoreMatrix.of([live]).environments == ["live"]
