import numpy as np
import pytest

import qrl
from qrl.agents.options.method import Options
from qrl.agents.prior import prior_knowledge

TWO_ROOMS = "S..#...\n.......\n...#..G"


def agent_on(task, **settings):
    prior = prior_knowledge("graph", task, qrl.modify(task))
    return Options(method="options", **settings).agent(prior, np.random.default_rng(0))


def pair(task, state, action):
    return task.graph.pair_of(task.find([state], ""), np.array([task.action_names.index(action)]))[0]


def entry(task, agent, state, action, target):
    pairs, targets = agent.core.options.entries(task.graph.first_pair)
    (found,) = np.flatnonzero((pairs == pair(task, state, action)) & (targets == task.find([target], "")))
    return found


def test_options_begin_as_shortest_paths_and_are_offered_beside_their_targets(grid):
    task = grid(TWO_ROOMS, discount=0.5)
    agent = agent_on(task)
    options, three_steps = agent.core.options, entry(task, agent, (0, 1), "right", (3, 1))
    assert (options.on_the_way[three_steps], options.arriving[three_steps]) == (-1.75, 0.125)
    offered = np.diff(options.first_slot)[task.find([(0, 0), (3, 1), (4, 0)], "")]
    assert offered.tolist() == [1, 1, 2]  # the door; the goal; both


def test_one_step_teaches_every_option_that_the_state_offers(grid):
    task = grid(TWO_ROOMS, discount=0.5)
    agent = agent_on(task, alpha=1.0)
    (state, after), options = task.find([(5, 0), (5, 1)], ""), agent.core.options
    agent.observe_pair(state, pair(task, (5, 0), "down"), -3.0, after, False, False)
    for target in ((3, 1), (6, 2)):  # each two more steps away
        assert options.on_the_way[entry(task, agent, (5, 0), "down", target)] == -3 + 0.5 * -1.5


def test_an_option_that_runs_to_its_end_teaches_its_first_step(grid):
    task = grid("S..G", discount=0.5)
    agent = agent_on(task, alpha=1.0, greedy_after=0)
    for state, reward in enumerate([-1.0, -2.0, -8.0]):
        agent.observe_pair(state, agent.choose_pair(state), reward, state + 1, state == 2, False)
    assert agent.core.options.on_the_way[entry(task, agent, (0, 0), "right", (3, 0))] == -1 - 0.5 * 2 - 0.25 * 8


@pytest.mark.parametrize(
    "settings", [{}, {"skills": "louvain"}, {"skills": "eigenoptions"}, {"subgoals": "random"}, {"subgoals": [[2, 2]]}]
)
def test_all_skills_improve_on_shortest_paths_until_they_solve_rough_rooms(settings):
    task = qrl.environment(kind="rooms", rows=2, columns=2, room_size=5, slip=0.1, rough=0.3)
    runs = qrl.learn(task, method="options", seeds=3, steps=400_000, **settings)
    assert runs.results.scores[:, 0].max() < 0.9
    assert runs.summary.solved[0] == 3


@pytest.mark.parametrize("skills", ["subgoals", "louvain", "eigenoptions"])
@pytest.mark.parametrize(
    "settings",
    [{"kind": "classic", "name": "inventory", "size": 2}, {"kind": "maze", "width": 3, "height": 3, "horizon": 6}],
)
def test_it_learns_tasks_with_no_goal_or_a_horizon(settings, skills):
    runs = qrl.learn(qrl.environment(**settings, discount=0.9), method="options", skills=skills, seeds=1, steps=10**5)
    assert runs.summary.final_score[0] > 0.9


def test_subgoals_are_refused_with_other_skills():
    with pytest.raises(qrl.InputError, match="subgoals: has no effect"):
        qrl.learn(qrl.environment(kind="rooms"), method="options", skills="louvain", subgoals="random")
