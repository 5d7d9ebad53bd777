"""Finding trees for a task, and what they are truly worth."""

from dataclasses import dataclass, field

import numpy as np

from qrl.agents.online import OnlineAgent
from qrl.analysis.scoring import SOLVED, ScoreScale
from qrl.analysis.statistics import mean_interval
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MAX_OUTCOMES, MDP
from qrl.core.settings import TreeSettings
from qrl.environments.live import LiveSimulator, keeping_global_generators
from qrl.planning.long_run import evaluation_of
from qrl.planning.optimum import Optimum
from qrl.runs.evaluators import SCORING_SEEDS, play
from qrl.simulation.rng import Stream, generator
from qrl.trees.annealing import Search
from qrl.trees.live import LiveObjective, Recorded, Visits
from qrl.trees.on_log import advised_tree
from qrl.trees.on_table import TableObjective
from qrl.trees.tree import DecisionTree, LiveTree

DEFAULT_DEPTH = 5
MAX_TREE_ACTIONS = 1000
_FRESH_EPISODES, _FEWER_EPISODES = 100, 20  # at least, for the tree; and for the smaller ones
_MOST_SHOWN = 3000  # visited states


@dataclass(frozen=True)
class Valued:
    tree: DecisionTree
    value: float
    low: float  # the ends of its 95% interval, which equal the value if that is exact
    high: float


@dataclass(frozen=True)
class Grown:
    trees: list[Valued] = field(default_factory=list)  # by their leaves; the last is the result, if there is one
    depth: int | None = None  # that was asked for
    is_optimal: bool = False
    evaluations: int = 0
    steps: int = 0  # of a simulator
    teacher: str = ""  # the learner that it came from, on a live task
    visited: Floats | None = None  # there, some of its states, indexed [state, variable]

    @property
    def result(self) -> Valued:
        return self.trees[-1]


def obstacle(mdp: MDP) -> str:
    """Says why a task can have no tree, if it cannot."""
    if not mdp.variables:
        return (
            "a tree tests variables, and this task has none. For a table or a log, give variables: a file with a "
            "column state and one for each variable; or columns: {state: [x, y], next_state: [next_x, next_y]}. "
            "In Python rules, make every state a number, or a named tuple with the same fields"
        )
    if mdp.logged is not None and (choices := mdp.states * len(mdp.action_names)) > MAX_OUTCOMES:
        return f"the log's states times its actions are {choices:,}; the limit is {MAX_OUTCOMES:,}"
    if len(mdp.action_names) > MAX_TREE_ACTIONS:
        return f"the task has {len(mdp.action_names):,} actions; the limit is {MAX_TREE_ACTIONS:,}"
    return ""


def grow_on_table(optimum: Optimum, scale: ScoreScale, settings: TreeSettings) -> Grown:
    mdp, size = optimum.mdp, scale.size or abs(scale.optimal) or 1.0
    if reason := obstacle(mdp):
        raise InputError(f"tree: {reason}")
    if mdp.logged is not None:
        if settings.evaluations is not None or settings.seed:
            raise InputError("tree: on a log it does not search, so evaluations and seed have no effect; remove them")
        return Grown([Valued(*advised_tree(mdp, _depth(settings)))], settings.depth)
    evaluation, trees = evaluation_of(mdp), list[Valued]()
    objective = TableObjective(
        optimum, evaluation, size, settings.evaluations, effort=0.4 if settings.depth is None else 1
    )
    enough = 0.999 * (1 - SOLVED) * scale.size if settings.depth is None else 0
    found = Search(objective, _depth(settings), settings.seed).run(max(enough, objective.noise))

    equal = scale.resolution + optimum.error_bound + 1e-10 * size
    for tree in sorted(map(objective.tree, found), key=lambda tree: len(tree.leaves)):
        if trees and settings.depth is None and scale.solved(np.array(trees[-1].value)):
            break
        value = evaluation.start_value(tree.probabilities(mdp))
        if not trees or value > trees[-1].value + equal:
            trees = [*(each for each in trees if len(each.tree.leaves) < len(tree.leaves)), Valued(tree, *[value] * 3)]
    return Grown(trees, settings.depth, bool(trees[-1].value >= scale.optimal - equal), objective.evaluations)


def grow_live(
    simulator: LiveSimulator, agent: OnlineAgent, teacher: str, scale: ScoreScale, settings: TreeSettings
) -> Grown:
    """The values come from episodes that chose nothing: the result is picked before any of them is played."""
    task, trees = simulator.task, list[Valued]()
    with keeping_global_generators():
        objective = LiveObjective(simulator, agent, settings.seed, settings.evaluations)
        near = (1 - SOLVED) * abs(objective.aim - scale.random) if task.target is None else objective.aim - task.target
        enough = max(near, objective.noise) if settings.depth is None else -np.inf
        found = Search(objective, _depth(settings), settings.seed).run(enough)
        *smaller, result = map(objective.tree, found)
        smaller = [*{len(tree.leaves): tree for tree in smaller if len(tree.leaves) < len(result.leaves)}.values()]

        count = max(task.episodes, _FRESH_EPISODES)
        seeds, steps = generator(settings.seed, Stream.TREE).integers(*SCORING_SEEDS, count).tolist(), objective.steps
        for tree in [*sorted(smaller, key=lambda tree: len(tree.leaves)), result]:
            record = Recorded(LiveTree(tree, task))
            returns = [
                play(simulator, record, seed)[0] for seed in seeds[: count if tree is result else _FEWER_EPISODES]
            ]
            trees.append(Valued(tree, *map(float, mean_interval(np.array(returns)))))
            steps += len(record.shown)
    visited: Visits = record.visits(task).thinned(_MOST_SHOWN)
    return Grown(trees, settings.depth, False, objective.evaluations, steps, teacher, visited.variables)


def _depth(settings: TreeSettings) -> int:
    return DEFAULT_DEPTH if settings.depth is None else settings.depth
