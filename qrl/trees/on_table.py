"""What a tree loses on a task with a table.

With the optimal values as a potential, each pair costs its gap V*(s) - Q*(s, a), and a policy's discounted cost is its
loss. Discount 1 and the average reward are stood in for by a discount just below 1. So the search is approximate, and
the trees that it keeps are then evaluated exactly.
"""

import numpy as np
from scipy import sparse

from qrl.core.arrays import Bools, Floats, Ints
from qrl.planning.backups import Backups, arrange
from qrl.planning.end_components import first_best
from qrl.planning.evaluation import PolicyEvaluation
from qrl.planning.long_run import NEARLY_ONE
from qrl.planning.optimum import AverageOptimum, Optimum
from qrl.trees import equations
from qrl.trees.annealing import Objective
from qrl.trees.fitting import Pool
from qrl.trees.heap import CHOICES, CUT, LEAF, VARIABLE, Coding, States, assign, encode, named, single_leaf
from qrl.trees.tree import DecisionTree

_EVALUATIONS, _FEWEST_EVALUATIONS = 30_000, 100
_WORK = 2.5e9  # entries swept: a few seconds
_UNKNOWN = 1e200  # the loss of a policy whose equations could not be solved
_LARGE = 2000  # states, from which scikit-learn's tree is a first guess


class TableObjective(Objective):
    def __init__(
        self, optimum: Optimum, evaluation: PolicyEvaluation, scale: float, evaluations: int | None, effort: float
    ) -> None:
        mdp = self.mdp = optimum.mdp
        graph, self.optimum = mdp.graph, optimum
        self.budget, self._work = evaluations or int(effort * _EVALUATIONS), 0.0
        self._most_work = np.inf if evaluations else effort * _WORK
        codes = [encode(own, graph.acting, name in mdp.texts) for name, own in mdp.variables.items()]
        self.states = States(
            mdp.variables, mdp.texts, np.column_stack(codes).astype(np.uint16), graph.first_pair, graph.action
        )
        self.coding = Coding(np.array([name in mdp.texts for name in mdp.variables]), np.max(codes, axis=1) + 1)
        self.actions, self.noise = len(mdp.action_names), 1e-7 * scale
        self._fallbacks = np.argsort(-np.bincount(graph.action, minlength=self.actions), kind="stable")
        self._fallback = self._pairs(first_best(graph, -self._fallbacks.argsort()[graph.action].astype(float)))

        self._discount = _stand_in_discount(optimum)
        self._backups, self._leaks = _gap_equations(optimum, self._discount)
        self._unit = 1 - self._discount if mdp.criterion == "average" else 1.0
        self._start, self._starts = np.append(mdp.start, 0.0), np.flatnonzero(graph.starts)
        self._everywhere = np.append(self._starts, np.flatnonzero(graph.acting))
        self._losses: dict[int, tuple[float, bool]] = {}  # by policy, with whether it is exact
        self._solver = equations.Solver(evaluation.cheap_fill, mdp.horizon or 1 / (1 - self._discount))
        self._values, self._floor = np.zeros(mdp.states + 1), 0.0
        self._costs, self._weights = np.tile(self._backups.reward, (2, 1)), np.zeros((2, mdp.states + 1))
        self._chosen = self._pairs(optimum.probabilities > 0)
        self._floor = self._solve(self._chosen, np.inf)
        self._loss = 0.0
        self._appraise()
        self._weights[1], self._optimal = self._weights[0], self._chosen
        self._last: tuple[Ints | None, Ints, Ints] = None, self._chosen, self._chosen
        entries = len(self._backups.target) * mdp.states / graph.pairs
        self.rows = int(np.clip(5 * entries / (len(codes) * self.actions + 20), 100, 5000))

    @property
    def spent(self) -> float:
        return max(
            super().spent,
            min((self._work + self._solver.work) / self._most_work, self.evaluations / _FEWEST_EVALUATIONS),
        )

    def tree(self, nodes: Ints) -> DecisionTree:
        return named(nodes, self.states, self.mdp.graph.acting, self.mdp.action_names, self._fallbacks)

    def loss(self, nodes: Ints, bar: float) -> float:
        chosen = self._assigned(nodes)[1]
        changed = np.flatnonzero(chosen != self._chosen)
        if not self._is_reached[changed].any():
            return self._loss
        known, is_exact = self._losses.get(key := hash(chosen.tobytes()), (-np.inf, False))
        if is_exact or known > bar:
            return known
        # Where the first-order estimate is far above the bar, solving would seldom say otherwise.
        if self.estimate(nodes) > 4 * (bar - self._loss) + abs(self._loss) / 2:
            return np.inf
        loss = self._solve(chosen, bar) - self._floor
        self._losses[key] = loss, loss <= bar
        return loss

    def estimate(self, nodes: Ints) -> float:
        chosen, q = self._assigned(nodes)[1], self._costs[0]
        return self._unit * float(self._weights[0] @ (q[chosen] - q[self._chosen]))

    def accept(self, nodes: Ints) -> None:
        self._loss, (self._leaf, chosen) = self.loss(nodes, np.inf), self._assigned(nodes)
        matters, self._chosen = self._is_reached[chosen != self._chosen].any(), chosen
        if matters:
            self._appraise()

    def pool(self) -> Pool:
        _, _, codes, first_pair, action = self.states
        self._work += 10 * len(codes) + 5 * min(self.rows, len(codes)) * self.actions * codes.shape[1]
        return Pool(self._leaf, codes, first_pair, action, self.actions, self._chosen, self._weights, self._costs)

    def guesses(self, depth: int) -> list[Ints]:
        """Where evaluations are few, the search also starts from classifiers of the optimal actions."""
        if self.mdp.states < _LARGE or not depth:
            return []
        rows = np.flatnonzero(~self.mdp.graph.terminal)
        return [self._classifier(depth, rows, weight) for weight in (None, self._weights[1, rows])]

    def _classifier(self, depth: int, rows: Ints, weight: Floats | None) -> Ints:
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(max_depth=depth, random_state=0)
        fitted = model.fit(self.states.codes[rows], self.mdp.graph.action[self._optimal[rows]], weight).tree_
        nodes, pending = single_leaf(depth, self.actions), [(0, 1)]
        for theirs, node in pending:  # which grows
            if fitted.children_left[theirs] < 0:
                ranked = model.classes_[np.argsort(-fitted.value[theirs, 0], kind="stable")][: nodes.shape[1] - CHOICES]
                nodes[node, VARIABLE], nodes[node, CHOICES : CHOICES + len(ranked)] = LEAF, ranked
                continue
            variable, cut = fitted.feature[theirs], int(fitted.threshold[theirs])
            nodes[node, VARIABLE], nodes[node, CUT] = (
                variable,
                2 ** (cut + 1) - 1 if self.coding.is_text[variable] else cut,
            )
            pending += [(fitted.children_left[theirs], 2 * node), (fitted.children_right[theirs], 2 * node + 1)]
        return nodes

    def _pairs(self, chosen: Bools) -> Ints:
        """Returns each state's pair. A terminal state has any, and the last one is the redraw state's."""
        graph, pairs = self.mdp.graph, np.zeros(self.mdp.states + 1, np.int32)
        pairs[graph.state_of_pair[chosen]], pairs[-1] = np.flatnonzero(chosen), graph.unrolled.pairs - 1
        return pairs

    def _assigned(self, nodes: Ints) -> tuple[Ints, Ints]:
        if nodes is not self._last[0]:
            _, _, codes, first_pair, action = self.states
            self._last = nodes, np.empty(len(codes), np.int32), self._fallback.copy()
            assign(nodes, codes, self.coding.is_text, first_pair, action, self._fallback, *self._last[1:])
            self._work += 20 * len(codes)
        return self._last[1:]

    def _solve(self, chosen: Ints, bar: float) -> float:
        system = equations.follow(self._backups, self._leaks, chosen, self._starts)
        values, start = self._values[system.states], self._start[system.states]
        limits = (bar + self._floor) / self._unit, self.noise / self._unit / 10
        if not self._solver.solve(system.states, system.rows, values, start, *limits):
            return _UNKNOWN
        trapped = equations.worst_trapped(system, values) if self._can_lose_for_ever else 0.0
        return float(self._unit * (start @ values + trapped))

    def _appraise(self) -> None:
        """Works out the current policy's occupancy, and what each pair would cost it."""
        system = equations.follow(self._backups, self._leaks, self._chosen, self._starts)
        backward, visits = system.states[::-1], self._weights[0, system.states[::-1]]
        rows = equations.transposed(system.rows, self._start[system.states])
        self._solver.solve(backward, rows, visits, visits, np.inf, 1e-2 * self._solver.reach / len(visits))
        self._is_reached = np.zeros(len(self._chosen), bool)
        self._is_reached[backward], self._weights[0] = True, 0
        self._weights[0, backward] = np.nan_to_num(visits).clip(0)
        self._weights[0] += 1e-6 * self._weights[0].mean()

        system = equations.follow(self._backups, self._leaks, self._chosen, self._everywhere)
        values = self._values[system.states]
        tolerance = 1e-3 * max(self._loss, self.noise) / self._unit
        if self._solver.solve(system.states, system.rows, values, values, np.inf, tolerance):
            self._values[system.states] = values
        equations.back_up(self._backups, self._values, self._costs[0])
        self._work += len(self._backups.target)

    @property
    def _can_lose_for_ever(self) -> bool:
        return self.mdp.discount == 1 and self.mdp.criterion == "discounted" and not self.mdp.horizon


def _stand_in_discount(optimum: Optimum) -> float:
    mdp = optimum.mdp
    if mdp.criterion == "average":
        return NEARLY_ONE
    return mdp.discount if mdp.discount < 1 or mdp.horizon else 1 - min(1e-6, 1e-3 / optimum.horizon)


def _gap_equations(optimum: Optimum, discount: float) -> tuple[Backups, Floats]:
    """Returns them, and whether each pair can end the episode."""
    mdp, graph = optimum.mdp, optimum.mdp.graph.unrolled
    backups = arrange(mdp.with_discount(discount), np.arange(mdp.states), solve_loops=True)
    parts = backups.weight, backups.target.astype(np.int32), backups.first_entry.astype(np.int32)
    moves = sparse.csr_array(parts, (graph.pairs, mdp.states + 1))
    moves.sum_duplicates()
    moves.eliminate_zeros()
    potential = optimum.values + (optimum.gain / (1 - discount) if isinstance(optimum, AverageOptimum) else 0)
    potential = mdp.with_redraw(
        np.where(np.isfinite(potential), potential, mdp.reward_bounds[0] / (1 - discount + 1e-300))
    )
    gaps = potential[graph.state_of_pair] - backups.reward - moves @ potential
    rows = moves.indptr.astype(np.uint32), moves.indices.astype(np.uint32), moves.data
    return Backups(backups.first_pair, *rows, gaps), graph.any_outcome(graph.ends).astype(float)
