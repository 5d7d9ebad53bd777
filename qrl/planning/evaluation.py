"""The exact value of any policy: the solution of v = r + W v, where W holds discounted probabilities.

Sparse graphs such as maps are solved by elimination. Dense ones, where elimination would fill in but
walks mix fast, are solved by a Krylov method whose residual is checked. Where every step leads to a
later state, as with a horizon, one pass of substitution does.

At discount 1 the system is singular wherever the policy can stay for ever. Such a loop is worth 0
if it is free, +inf if a lap of it gains, and -inf otherwise.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import bicgstab, gcrotmk

from qrl.core.arrays import Bools, Floats, Ints, mask, owners
from qrl.core.compiled import kernel
from qrl.core.mdp import MDP
from qrl.planning.backups import Backups, arrange
from qrl.planning.elimination import Chain, Fill, TooDense, eliminate, plan_elimination, substitute
from qrl.planning.optimum import Optimum

_SMALL = 1000  # states, up to which elimination is cheap however it fills in
_DENSE = 200  # links a state, from which it is not
_MAP_LIKE_WIDTH = 6  # times the square root of the states


class PolicyEvaluation:
    """Evaluates many policies of one task. A policy gives each pair's probability in its state.

    Where a state's probabilities fall short of 1 the episode stops, which is worth 0.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self._backups = arrange(mdp, np.arange(mdp.states), solve_loops=False)
        self._terminating = mdp.expected(mdp.graph.ends)

    def values(self, policy: Floats) -> Floats:
        return self._evaluate(self._backups, policy, self.mdp.discount)

    def start_value(self, policy: Floats) -> float:
        return self.mdp.start_value(self.values(policy))

    def losses(self, policy: Floats, optimum: Optimum) -> Floats:
        """Splits what a policy loses among its pairs: V* - V = Σ d(s) π(a | s) [V*(s) - Q*(s, a)]."""
        taken = self.occupancy(policy)[self.mdp.graph.state_of_pair] * policy
        return taken * np.where(taken > 0, optimum.gaps, 0)

    def occupancy(self, policy: Floats) -> Floats:
        """Returns the expected discounted visits to each state from the start: d = start + Wᵀ d.

        At discount 1, a loop that the policy never leaves counts only on entering it.
        """
        chain = self._chain(self._backups, policy, self.mdp.discount)
        chain = chain.stopped(~_leads_to(chain.matrix(), chain.leak > 0))
        return np.maximum(self._solve(chain.visits_from(self.mdp.start), transposed=True)[: self.mdp.states], 0)

    def episode_lengths(self, policy: Floats) -> Floats:
        """Returns the expected number of steps from each state, undiscounted. NaN where no method can tell."""
        if not self._terminating.any():
            return np.full(self.mdp.states, np.inf)
        try:
            return self._evaluate(self._counting_steps, policy, 1.0)
        except TooDense:
            return np.full(self.mdp.states, np.nan)

    @cached_property
    def _counting_steps(self) -> Backups:
        counting = replace(self.mdp, reward=np.ones_like(self.mdp.reward), discount=1.0)
        return arrange(counting, np.arange(self.mdp.states), solve_loops=False)

    def _chain(self, backups: Backups, policy: Floats, discount: float) -> Chain:
        leak = 1 - discount + discount * self._terminating
        if len(backups.reward) > len(policy):  # the redraw state
            policy, leak = np.append(policy, 1.0), np.append(leak, 0.0)
        return _follow(backups, leak, policy)

    def _evaluate(self, backups: Backups, policy: Floats, discount: float) -> Floats:
        chain = self._chain(backups, policy, discount)
        return (self._solve(chain) if discount < 1 else self._solve_undiscounted(chain))[: self.mdp.states]

    def _solve_undiscounted(self, chain: Chain) -> Floats:
        matrix, (loop, trapped), count = chain.matrix(), chain.classes(), len(chain.reward)
        pays = trapped & mask(loop[chain.reward > 0], count)[loop]
        costs = trapped & mask(loop[chain.reward < 0], count)[loop]
        gains = pays & ~costs
        if (pays & costs).any():
            roots = np.unique(loop, return_index=True)[1]
            laps = chain.reward + matrix @ self._solve(chain.stopped(~trapped | mask(roots, count)))
            gains |= pays & (laps[roots] > 1e-9 * np.abs(chain.reward).max())[loop]
        winning, losing = _leads_to(matrix, gains), _leads_to(matrix, costs & ~gains)
        values = self._solve(chain.stopped(trapped | winning | losing))
        values[losing], values[winning] = -np.inf, np.inf
        return values

    def _solve(self, chain: Chain, transposed: bool = False) -> Floats:
        if self._is_triangular:
            return substitute(chain, not transposed)
        values = None if self._is_sparse else _iterate(chain)
        return eliminate(self._fill, chain) if values is None else values

    def _first_of_state(self) -> Ints:
        """Where each state's entries begin."""
        return self._backups.first_entry[self._backups.first_pair].astype(np.int32)

    @cached_property
    def _is_triangular(self) -> bool:
        return bool((self._backups.target > owners(self._first_of_state())).all())

    @cached_property
    def _links(self) -> sparse.csr_array:
        first, target = self._first_of_state(), self._backups.target.astype(np.int32)
        leads = sparse.csr_array((np.ones(first[-1], bool), target, first), (len(first) - 1,) * 2)
        leads.sum_duplicates()
        return leads + leads.T

    @cached_property
    def _is_sparse(self) -> bool:
        """Whether the widest front of a search, which bounds the cuts that elimination needs, is narrow."""
        links = self._links
        size = links.shape[0]
        if (size <= _SMALL and links.nnz <= _DENSE * size) or links.nnz <= 4 * size:
            return True
        part = csgraph.connected_components(links, directed=False)[1]
        depth = csgraph.dijkstra(links, unweighted=True, indices=np.argmax(part == np.bincount(part).argmax()))
        return np.bincount(depth[np.isfinite(depth)].astype(int)).max() <= _MAP_LIKE_WIDTH * size**0.5

    @property
    def cheap_fill(self) -> Fill | None:
        """The pattern in which any policy's equations can be eliminated, unless it is too dense or one sweep does."""
        return self._fill if not self._is_triangular and self._is_sparse else None

    @cached_property
    def _fill(self) -> Fill:
        return plan_elimination(self._links)


def _iterate(chain: Chain) -> Floats | None:
    """Krylov solves, each for what the last left over. None if the residual stays above rounding."""
    system = sparse.eye_array(len(chain.reward), format="csr") - chain.matrix()
    values, residual, size = np.zeros_like(chain.reward), chain.reward, np.abs(chain.reward).max()
    # From a guess of 0, BiCGSTAB breaks down if the residual is a left eigenvector, as the visits from everywhere are.
    uneven = np.random.default_rng(0).random(len(values))
    for method, rounds, tries in ((bicgstab, 1000, 3), (gcrotmk, 100, 2)):
        for _ in range(tries):
            with np.errstate(all="ignore"):
                scaled = residual / (size or 1)
                step = method(system, scaled, uneven * scaled, rtol=1e-6, atol=1e-13, maxiter=rounds)[0]
                left = chain.reward - system @ (attempt := values + size * step)
            if not np.abs(left).max() <= np.abs(residual).max():
                break
            values, residual = attempt, left
            if np.abs(residual).max() <= min(1e-3 * size, 1e-11 * size + 1e-13 * np.abs(values).max()):
                return values
    return None


def _leads_to(matrix: sparse.csr_array, targets: Bools) -> Bools:
    if not targets.any():
        return targets
    return np.isfinite(csgraph.dijkstra(matrix.T, indices=np.flatnonzero(targets), min_only=True))


@kernel
def _follow(backups: Backups, pair_leak: Floats, policy: Floats) -> Chain:
    states = len(backups.first_pair) - 1
    first: Ints = np.zeros(states + 1, np.int32)
    target, weight = np.empty(len(backups.target), np.int32), np.empty(len(backups.target))
    reward, leak = np.zeros(states), np.zeros(states)
    size = 0
    for state in range(states):
        rest = 1.0
        for pair in range(backups.first_pair[state], backups.first_pair[state + 1]):
            if policy[pair] > 0:
                rest -= policy[pair]
                reward[state] += policy[pair] * backups.reward[pair]
                leak[state] += policy[pair] * pair_leak[pair]
                for entry in range(backups.first_entry[pair], backups.first_entry[pair + 1]):
                    target[size], weight[size] = backups.target[entry], policy[pair] * backups.weight[entry]
                    size += 1
        if rest > 1e-9:
            leak[state] += rest
        first[state + 1] = size
    return Chain(first, target[:size], weight[:size], reward, leak)
