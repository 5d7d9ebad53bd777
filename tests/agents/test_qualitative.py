from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import qrl
from qrl.agents.prior import prior_knowledge
from qrl.agents.qualitative.tabular import rounds
from qrl.agents.registry import parse_learner
from tests import models

MISLEADING = [models.cheap_lane, models.one_way_lane, models.trap, models.slippery_door, models.costly_shortcut]
STUDIES = Path(__file__).parents[2] / "workflow" / "studies"


def summary(task, **settings):
    return qrl.learn(task, progress=False, **settings).summary.iloc[0]


@pytest.fixture(scope="module")
def rooms():
    return qrl.environment(kind="rooms", slip=0.2, rough=0.3, layout_seed=7)


def test_the_graph_that_it_gets_holds_no_numbers(rooms):
    prior = prior_knowledge("graph", rooms, qrl.modify(rooms))
    assert all(getattr(prior.graph, part.name).dtype.kind in "ib" for part in fields(prior.graph))


@pytest.mark.parametrize("settings", [{}, {"pooling": False}, {"knows": "nothing"}])
def test_it_cannot_peek(rooms, settings):
    """Given the same steps, it acts and plans alike in two tasks whose numbers have nothing in common."""
    rng, learner = np.random.default_rng(0), parse_learner(settings)
    weights = rng.random(len(rooms.reward))
    probability = weights / np.bincount(rooms.graph.pair_of_outcome, weights)[rooms.graph.pair_of_outcome]
    other = replace(rooms, probability=probability, reward=rng.permutation(rooms.reward))
    priors = (models.runner_for(task, 1).prior(learner, 0) for task in (rooms, other))
    first, second = (learner.agent(prior, np.random.default_rng(1)) for prior in priors)
    untaught, simulator = first.policy(), qrl.to_gymnasium(rooms)
    state, _ = simulator.reset(seed=0)
    for _ in range(1500):
        pair = first.choose_pair(state)
        assert second.choose_pair(state) == pair
        after, reward, terminated, *_ = simulator.step(rooms.graph.action[pair])
        for agent in (first, second):
            agent.observe_pair(state, pair, reward, after, terminated, False)
        state = simulator.reset()[0] if terminated else after
    assert (first.policy() == second.policy()).all()
    assert (first.policy() != untaught).any()


def test_it_needs_few_steps_and_pooling_halves_them(rooms):
    pooled, alone = (summary(rooms, steps=10_000, seeds=9, pooling=pooling).steps_to_solve for pooling in (True, False))
    assert pooled <= min(2 * rooms.states, alone / 2)
    assert alone < np.inf


def test_with_no_graph_it_beats_prioritized_sweeping(rooms):
    sweeping = summary(
        rooms, method="prioritized_sweeping", initial_value="optimistic", known_after=3, steps=40_000, seeds=5
    )
    assert summary(rooms, knows="nothing", steps=25_000, seeds=5).steps_to_solve < sweeping.steps_to_solve < np.inf


def test_a_plain_grid_is_solved_before_the_first_step():
    assert summary(qrl.environment(kind="maze"), steps=100, seeds=2).steps_to_solve == 0


@pytest.mark.parametrize("knows", ["graph", "nothing"])
@pytest.mark.parametrize("fixed_start", [False, True])
@pytest.mark.parametrize("build", MISLEADING)
def test_it_ends_optimal_where_the_shape_misleads(build, fixed_start, knows):
    task, cell = build()
    task = models.starting_at(task, task.find([cell], "")[0]) if fixed_start else task
    runs = qrl.learn(task, knows=knows, steps=100 * task.graph.pairs, seeds=3, progress=False)
    assert runs.summary.loc[0, "solved"] == 3
    assert runs.summary.loc[0, "steps_to_solve"] > 0


@pytest.mark.parametrize("fixed_start", [False, True])
def test_it_ends_optimal_with_no_structure_where_pooling_costs_at_most_four_times_the_steps(fixed_start):
    for task in (models.river_swim(), *map(models.random_model, (11, 12, 13))):
        task = models.starting_at(task, 0) if fixed_start else task
        pooled, alone = (qrl.learn(task, steps=25_000, seeds=8, pooling=pooling).results for pooling in (True, False))
        assert pooled.solved.all() and alone.solved.all()
        assert np.log1p(pooled.steps_to_solve).mean() - np.log1p(alone.steps_to_solve).mean() <= np.log(4)


@pytest.mark.parametrize("knows", ["graph", "nothing"])
@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "gymnasium", "id": "FrozenLake-v1", "discount": 1},
        {"kind": "hanoi", "disks": 3, "discount": 1},
        {"kind": "pursuit", "size": 3, "predators": 2, "capture": "supported", "discount": 0.9},
    ],
)
def test_it_works_on_any_model(keys, knows):
    assert summary(qrl.environment(**keys), knows=knows, steps=100_000, seeds=2).final_score > 0.97


def test_noisy_rewards_are_averaged():
    rows = [(0, action, 1, 0.5, action / 4 + noise) for action in range(4) for noise in (-1, 1)]
    assert summary(models.table(rows), steps=4000, seeds=10).solved == 10


def test_an_icy_cell_unlike_its_neighbours_leaves_its_group():
    task, _ = models.trap()
    graph, outlier = task.graph, task.find([(3, 3)], "")[0]
    icy = np.where(graph.origin == outlier, np.where(graph.intended, 0.02, 0.49), task.probability)
    groups = qrl.learn(replace(task, probability=icy), steps=200_000, seeds=1).results.runs[0].groups
    assert (groups == groups[outlier]).sum() == 1
    assert np.bincount(groups).max() > 70


def test_a_door_unlike_the_others_gets_its_own_probabilities():
    """It lets a step through once in 50, so from most starts the way round is better."""
    task, start = models.slippery_door()
    task = models.starting_at(task, task.find([start], "")[0])
    (door,) = np.flatnonzero((task.layout.cells[:, 0] == 5) & (task.layout.cells[:, 1] < 5))
    pairs = task.graph.state_of_pair == door
    learned = qrl.learn(task, steps=100_000, seeds=1).q()[pairs].max()
    smooth = qrl.environment(kind="rooms", rows=2, columns=2, room_size=5, slip=0.2, goal=[10, 0])
    assert learned == pytest.approx(qrl.solve(task).values[door], rel=0.25)
    assert learned < 2 * qrl.solve(smooth).values[door]


@pytest.mark.parametrize("knows", ["graph", "nothing"])
def test_noise_ten_times_the_gap_locks_no_seed_onto_the_worse_action(knows):
    chain = qrl.environment(
        kind="python", path=STUDIES / "suite_tasks.py", function="noisy_chain", options={"noise": 10}
    )
    assert summary(chain, knows=knows, steps=60_000, seeds=10).solved == 10


@pytest.mark.parametrize("knows", ["graph", "nothing"])
def test_it_stops_exploring_once_nothing_that_matters_is_uncertain(knows):
    runs = qrl.learn(qrl.environment(kind="classic", name="windy"), knows=knows, steps=100_000, seeds=1)
    regret = runs.curves["regret"].to_numpy()
    assert regret[-1] - regret[-4] <= 0.002 * (runs.results.steps[-1] - runs.results.steps[-4])


def test_it_keeps_catching_the_prey_while_it_learns():
    task = qrl.environment(kind="pursuit", discount=0.9)
    captures = qrl.learn(task, steps=25_000, seeds=1).results.runs[0].statistics.lengths[:, 0]
    assert captures.min() > 20  # in each 1,000 cycles; the optimum makes 116


@pytest.mark.parametrize("knows", ["graph", "nothing"])
def test_many_quiet_outcomes_do_not_hide_that_an_unlucky_one_is_noisy(knows):
    """In Blackjack a card's reward is certain, and sticking's is not."""
    task = models.blackjack()
    values = qrl.learn(task, knows=knows, steps=60_000, seeds=2).results.values[:, -1]
    assert values.min() > qrl.solve(task).start_value - 0.01


def test_a_guess_that_the_policy_rests_on_is_tried_though_a_huge_penalty_dwarfs_it():
    """The short cut is guessed to pay 2, like the other way into state 2, and the long way collects more bonuses."""
    rows = [(0, 0, 1, 1, -1), (0, 1, 2, 1, -3), (1, 2, 2, 1, 2), (2, 3, 3, 1, -1000), (2, 4, 3, 1, 1)]
    task = models.table(rows, discount=0.99)
    assert qrl.learn(task, steps=3000, seeds=2).summary.solved[0] == 2


def test_a_new_plan_after_a_stall_also_solves_the_task(monkeypatch):
    """As in a large model, where a stall does not end the round."""
    monkeypatch.setattr(rounds, "CONSTANTS", rounds.CONSTANTS._replace(large_model=0, revisit_limit=2))
    plans = []
    monkeypatch.setattr(
        "qrl.agents.qualitative.tabular.agent.replanned", lambda *given: plans.append(1) or rounds.replanned(*given)
    )
    task = qrl.environment(kind="rooms", room_size=5, slip=0.2, rough=0.3)
    assert qrl.learn(task, knows="nothing", seeds=2, steps=8000).summary.solved[0] == 2
    assert plans
