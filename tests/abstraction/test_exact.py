from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qrl
from qrl.abstraction import homomorphism, solving
from qrl.core.mdp import MDP, Outcomes
from qrl.planning.solve import solve
from tests.models import random_model, table
from tests.workflow.driver import visible_text


def planted(seed, base, noise=0.0):
    """Each state has one to four copies. Each copy shuffles its actions, may repeat one, and leads to any copies."""
    rng, graph, rows = np.random.default_rng(seed), base.graph, []
    original = rng.permutation(np.arange(base.states).repeat(rng.integers(1, 5, base.states)))
    for state, own in enumerate(original):
        pairs = np.arange(graph.first_pair[own], graph.first_pair[own + 1])
        for action, pair in enumerate(rng.permutation(np.append(pairs, pairs[: rng.integers(2)]))):
            for outcome in range(graph.first_outcome[pair], graph.first_outcome[pair + 1]):
                copies = np.flatnonzero(original == graph.successor[outcome])
                chances = base.probability[outcome] * rng.dirichlet(np.ones(len(copies))) * (1 + noise * rng.normal())
                rows += [(state, action, *each, base.reward[outcome]) for each in zip(copies, chances, strict=True)]
    return table(rows, start=np.flatnonzero(~graph.terminal[original])), original


@given(
    st.integers(0, 10**6), st.sampled_from([0, 1e-13]), st.sampled_from(["discounted", "average"]), st.integers(0, 1)
)
def test_planted_copies_are_found_and_no_value_changes(seed, noise, criterion, endings):
    task, original = planted(seed, random_model(seed, states=12, endings=endings), noise)
    task = replace(task, criterion=criterion)
    merged = qrl.merge(task, clustering="exact")
    assert merged.mdp.states == len({*zip(merged.cluster, original, strict=True)}) == len({*original})
    direct, found = qrl.solve(task), qrl.solve(merged.mdp)
    assert found.values[merged.cluster] == pytest.approx(direct.values, abs=1e-7)
    assert found.start_value == pytest.approx(direct.start_value)
    lifted = pd.DataFrame({"state": np.array(task.state_names)[task.graph.state_of_pair], "action": task.graph.action})
    policy = lifted.assign(probability=merged.lift_policy(found.probabilities))
    assert qrl.assess(task, policy).value == pytest.approx(direct.start_value)


def refined_naively(task):
    graph, cluster = task.graph, [0] * task.states
    while True:
        behaviours = [set() for _ in cluster]
        for pair, reward in enumerate(task.expected(task.reward)):
            own = slice(*graph.first_outcome[pair : pair + 2])
            entered = np.where(graph.ends[own], task.states, np.array(cluster)[graph.successor[own]])
            chances = np.bincount(entered, task.probability[own], task.states + 1)
            behaviours[graph.state_of_pair[pair]].add((round(reward, 9), *chances.round(9)))
        finer = pd.factorize(pd.Series([*map(frozenset, behaviours)]))[0].tolist()
        if max(finer) == max(cluster):
            return finer
        cluster = finer


@given(st.integers(0, 10**6))
def test_it_is_the_coarsest_where_few_numbers_differ(seed):
    rng = np.random.default_rng(seed)
    moves = [(s, a, rng.integers(21), 0.5, rng.random() < 0.03) for s in range(20) for a in (0, 1) for _ in range(2)]
    task = table(moves, start=range(20))
    assert qrl.merge(task, clustering="exact").cluster.tolist() == refined_naively(task)


def test_a_collision_cannot_merge_unlike_states():
    """States 0 and 1 differ by a chance that no projection can see, and have very different values."""
    rows = [(0, 0, 2, 1, 0), (1, 0, 2, 1, 0), (1, 0, 3, 1e-20, 0), (2, 0, 4, 1, 1), (3, 0, 4, 1, -1e30)]
    assert qrl.merge(table(rows, start=[0, 1]), clustering="exact").mdp.states == 5


def test_a_long_chain_takes_no_quadratic_time():
    states = np.arange(300_000)
    rows = Outcomes(states, 0 * states, states + 1, np.ones(len(states)), -np.ones(len(states)))
    task = MDP.from_outcomes(rows, np.append(np.ones(len(states)), 0), action_names=["on"])
    assert homomorphism.homomorphism(task).cluster.max() == len(states)


@pytest.mark.parametrize("keys", [{"criterion": "average"}, {"discount": 1, "rewards": {"step": 0, "collision": 0}}])
def test_solving_through_the_merge_gives_the_same(monkeypatch, keys):
    task = qrl.environment(kind="pursuit", predators=2, size=4, **keys)
    monkeypatch.setattr(solving, "_LARGE", 0)
    direct, through = solve(task), qrl.solve(task)
    assert through.values == pytest.approx(direct.values, abs=1e-8) and through.error_bound < 1e-8
    assert qrl.assess(task, through).value == pytest.approx(direct.start_value)


@pytest.mark.parametrize(
    "method", ["sarsa", "q_lambda", "dyna_q", "prioritized_sweeping", "psrl", "mbie_eb", "options", "qualitative"]
)
def test_every_tabular_learner_takes_an_exact_merge(method):
    task = qrl.environment(kind="hanoi", disks=3, discount=0.9)
    runs = qrl.learn(task, method=method, merge={"clustering": "exact"}, steps=8000, seeds=2)
    row = runs.summary.iloc[0]
    assert (row.knows, row.clusters, row.solved) == ("model", 9, 2) and np.isfinite(row.regret)


def test_on_pursuit_it_needs_a_fifth_of_the_steps_and_the_report_says_so(tmp_path):
    task, tuned = qrl.environment(kind="pursuit", discount=0.9, tree=False), {"alpha": 1.0, "alpha_decay": 0.05}
    plain, exact = (
        qrl.learn(task, method="q_learning", name=name, merge=merge, steps=200_000, seeds=9, **tuned)
        for name, merge in (("plain", None), ("exact", {"clustering": "exact"}))
    )
    assert 5 * exact.summary.steps_to_solve[0] <= plain.summary.steps_to_solve[0] and exact.summary.solved[0] == 9
    text = " ".join(visible_text(qrl.report(plain, exact, path=tmp_path)).split())
    assert "took the 225 states to 36 clusters" in text and "our repair Helps" in text


def test_the_report_says_when_there_is_nothing_to_merge(tmp_path):
    runs = qrl.learn(random_model(0, states=5), method="q_learning", merge={"clustering": "exact"}, steps=50, seeds=1)
    assert "there was nothing to merge" in visible_text(qrl.report(runs, path=tmp_path))


@pytest.mark.parametrize("clustering", ["kmeans", "em"])
def test_refining_ends_optimal_where_the_listing_cannot(clustering):
    task = qrl.environment(kind="rooms", rows=1, columns=2, room_size=5, rough=0.3, layout_seed=1)
    listed, refined = (
        qrl.learn(
            task,
            method="q_learning",
            alpha=1.0,
            steps=60_000,
            seeds=4,
            merge={"episode": 5, "clusters": 1, "clustering": clustering, "refine": refine},
        ).summary.iloc[0]
        for refine in (False, True)
    )
    assert (listed.solved, refined.solved) == (0, 4) and refined.clusters > listed.clusters


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "psrl", "merge": {}}, "only q_learning and sarsa"),
        ({"method": "q_learning", "merge": {"clustering": "exact", "refine": True}}, "no effect"),
        ({"knows": "observations", "merge": {"clustering": "exact"}}, "no variables"),
    ],
)
def test_a_merge_that_cannot_work_is_refused(keys, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.learn(qrl.environment(kind="hanoi"), **keys)
