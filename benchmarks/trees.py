"""The search for trees: beside published results, beside scikit-learn at 100,000 states, and on live tasks.

Three of the tasks of Vos and Verwer (2023) are written out here from their rules. A value is scaled so that the random
policy has 0 and the optimum 1, at discount 0.99.
"""

import math
import time
from collections import namedtuple
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import qrl
from benchmarks.timing import heading, row, timed
from qrl.core.mdp import MDP
from tests.inventories import lost_sales

SEEDS = 5
# The better of OMDT and dtPaynt by depth, each given up to 1,200 s, as published by Andriushchenko and others (2025).
PUBLISHED = {"FrozenLake 8×8": (0.9469, 0.9760), "Network": (0.6009, 0.9055), "Tic-tac-toe": (0.6540, 0.6162)}
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
Board = namedtuple("Board", [f"{what}_{cell}" for cell in range(9) for what in ("free", "cross", "circle")])
Outcomes = list[tuple[float, Any, float]]


def network(running: tuple[int, ...]) -> dict[str, Outcomes]:
    """Seven computers in a binary tree. Each that runs earns 1, and fails with its parent. A reboot costs 0.45."""
    usual = [(0.95 if runs else 0.05) * (not each or running[(each - 1) // 2]) for each, runs in enumerate(running)]

    def after(rebooted: int | None) -> Outcomes:
        chances = [1.0 if each == rebooted else chance for each, chance in enumerate(usual)]
        reward = sum(running) - 0.45 * (rebooted is not None)
        return [
            (math.prod(p if runs else 1 - p for runs, p in zip(state, chances, strict=True)), state, reward)
            for state in product((0, 1), repeat=len(running))
        ]

    return {f"reboot {each}": after(each) for each in range(len(running))} | {"wait": after(None)}


def tic_tac_toe(board: Board | str) -> dict[int, Outcomes]:
    """Crosses begin, and circles answer at random. A win pays 1. A loss, or a move onto a taken cell, costs 1."""
    if isinstance(board, str):
        return {}
    marks = [board[3 * cell : 3 * cell + 3].index(1) for cell in range(9)]

    def move(marks: list[int], cell: int, player: int) -> Outcomes:
        marks = [player if each == cell else mark for each, mark in enumerate(marks)]
        free = [each for each, mark in enumerate(marks) if not mark]
        if any(all(marks[each] == player for each in line) for line in LINES):
            return [(1.0, "over", 1 if player == 1 else -1)]
        if player == 2:
            return [(1.0, Board(*(int(mark == what) for mark in marks for what in range(3))), 0)]
        return [(1 / len(free), *move(marks, each, 2)[0][1:]) for each in free] or [(1.0, "over", 0)]

    return {cell: [(1.0, "over", -1)] if marks[cell] else move(marks, cell, 1) for cell in range(9)}


def against_published() -> None:
    tasks = [
        qrl.environment(kind="gymnasium", id="FrozenLake8x8-v1"),
        qrl.environment(kind="python", function=network, starts=[(1,) * 7]),
        qrl.environment(kind="python", function=tic_tac_toe, starts=[Board(*(1, 0, 0) * 9)]),
    ]
    qrl.tree(tasks[0], depth=2)  # compiles
    heading("Trees", "Task", "Depth", "Published", "qrl, worst and best seed", "CPU seconds, at most")
    for (name, published), task in zip(PUBLISHED.items(), tasks, strict=True):
        for depth, theirs in enumerate(published, 3):
            values, seconds = [], []
            for seed in range(SEEDS):
                began, tree = time.process_time(), qrl.tree(task, depth, seed=seed)
                seconds.append(time.process_time() - began)
                values.append((tree.value - tree.scale.random) / (tree.scale.optimal - tree.scale.random))
            row(name, depth, f"{theirs:.4f}", f"{min(values):.4f}, {max(values):.4f}", f"{max(seconds):.1f}")


def classifier_value(task: MDP, depth: int) -> float:
    """Of scikit-learn's tree for the optimal actions, which takes its likeliest legal one."""
    graph, acting = task.graph, ~task.graph.terminal
    rows, actions = np.column_stack([*task.variables.values()])[acting], np.array(qrl.solve(task).policy)[acting]
    fitted = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(rows, actions)
    chances = np.zeros((task.states, len(task.action_names)))
    chances[np.ix_(acting, fitted.classes_)] = fitted.predict_proba(rows)
    return qrl.assess(task, (chances - 1e-9 * np.arange(chances.shape[1]))[graph.state_of_pair, graph.action]).value


def at_scale() -> None:
    grid = {"rows": 1, "columns": 1, "room_size": 316, "slip": 0.2, "rough": 0.3, "discount": 0.999}
    tasks = {
        "Lost sales, lead time 5": lost_sales(5, 4, 26, 10),
        "MountainCar in bins": qrl.environment(kind="gymnasium", id="MountainCar-v0", bins=316, samples=2),
        "Rough open grid": qrl.environment(kind="rooms", **grid),
    }
    heading("Depth 4", "Task", "States", "Optimum", "qrl", "scikit-learn", "Seconds")
    for name, task in tasks.items():
        seconds, tree = timed(partial(qrl.tree, task, 4))
        values = (f"{value:.4g}" for value in (tree.scale.optimal, tree.value, classifier_value(task, 4)))
        row(name, f"{task.states:,}", *values, f"{seconds:.0f}")


def live() -> None:
    heading("Live", "Task", "Threshold", "Returns", "Leaves", "Most steps", "Most seconds")
    for name in ("CartPole-v1", "Acrobot-v1", "MountainCar-v0"):
        runs = qrl.learn(qrl.environment(kind="gymnasium", id=name, episodes=20), steps=3000, seeds=2, progress=False)
        seconds, trees = zip(*(timed(partial(qrl.tree, runs, seed=seed)) for seed in range(SEEDS)), strict=True)
        values, leaves = sorted(tree.value for tree in trees), sorted(tree.leaves for tree in trees)
        found = f"{values[0]:.1f} to {values[-1]:.1f}", f"{leaves[0]} to {leaves[-1]}"
        row(name, trees[0].scale.optimal, *found, f"{max(tree.steps for tree in trees):,}", f"{max(seconds):.0f}")


if __name__ == "__main__":
    against_published()
    at_scale()
    live()
