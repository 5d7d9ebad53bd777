"""A policy as a few readable rules."""

from dataclasses import dataclass
from pathlib import Path

from qrl.analysis.scoring import ScoreScale
from qrl.api.runs import Runs
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.settings import TreeSettings, validate
from qrl.reporting.decision import about_tree
from qrl.stages.grow_tree import grow_tree
from qrl.study.task import Live, Task
from qrl.trees.export import as_text, read_tree
from qrl.trees.growing import Grown, grow_on_table
from qrl.trees.tree import DecisionTree


@dataclass(frozen=True, repr=False)
class Tree:
    task: Task | Live
    scale: ScoreScale
    settings: TreeSettings
    grown: Grown

    @property
    def policy(self) -> DecisionTree:
        return self.grown.result.tree

    @property
    def value(self) -> float:
        return self.grown.result.value

    @property
    def low(self) -> float:
        return self.grown.result.low

    @property
    def high(self) -> float:
        return self.grown.result.high

    @property
    def score(self) -> float:
        return self.scale.score_of(self.value)

    @property
    def leaves(self) -> int:
        return len(self.policy.leaves)

    @property
    def depth(self) -> int:
        return self.policy.depth

    @property
    def steps(self) -> int:
        """Those of the simulator that finding and scoring it took."""
        return self.grown.steps

    def __repr__(self) -> str:
        mdp = None if isinstance(self.task, Live) else self.task
        return as_text(self.policy) + about_tree(self.grown, self.scale, mdp)


def tree(task: MDP | Runs, depth: int | None = None, evaluations: int | None = None, seed: int = 0) -> Tree:
    """Searches for a good policy in the form of a small decision tree over the task's variables.

    Parameters
    ----------
    task
        A task with variables. For a live one, give what `learn` returned for it.
    depth
        The most tests on the way to a leaf, from 0 to 8. Without it, the result has the fewest leaves found that solve
        the task, to depth 5, or else is the best found.
    evaluations, seed
        How many trees the search may try, by default as many as take some seconds. The same seed gives the same tree.

    Returns
    -------
    The tree, with its `.value`, `.score`, `.leaves` and `.depth`. On a table the value is exact. On a live task it is a
    mean over fresh episodes, from `.low` to `.high`, and `.steps` counts the simulator's. On a log the tree is advice,
    as cautious as that of `recommend`, and a leaf may say "(as before)". Print it, or give it to `plot`, `export`,
    `assess` or `report`.

    Examples
    --------
    >>> def outcomes(worn):
    ...     return {"run": [(0.5, worn, -worn), (0.5, min(worn + 1, 9), -worn)], "mend": [(1, 0, -5)]}
    >>> qrl.tree(qrl.environment(kind="python", function=outcomes, starts=[0], criterion="average"))
    if number <= 1:
        run
    else:
        mend
    This rule, with 2 leaves, costs 1.4 a period. That is the optimum, so no policy does better.
    """
    settings = validate(TreeSettings, {"depth": depth, "evaluations": evaluations, "seed": seed})
    if isinstance(task, Live):
        raise InputError("task: on a live task a tree comes from a learner's runs, as in qrl.tree(qrl.learn(task))")
    if isinstance(task, Runs) and isinstance(task.task, Live):
        grown = grow_tree(settings, True, task.problem, task.task.settings, {task.name: task.results.runs})
        return Tree(task.task, task.problem.scale, settings, grown)
    table = Task.of(task.task if isinstance(task, Runs) else task)
    scale = ScoreScale.of(table.optimum)
    return Tree(table, scale, settings, grow_on_table(table.optimum, scale, settings))


def load_tree(path: str | Path) -> DecisionTree:
    """Opens a tree that was exported as .json, for `assess`, `evaluate` or `export`."""
    return read_tree(Path(path).expanduser())
