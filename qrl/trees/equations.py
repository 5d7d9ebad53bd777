"""The value and the occupancy of one of many similar policies, quickly.

    x = c + W x   for the values,     d = start + Wᵀ d   for the occupancy

Only the states that the policy reaches take part, in depth-first postorder, so that one Gauss-Seidel sweep solves a
policy without cycles. That sweep preconditions BiCGSTAB (van der Vorst, 1992), which starts from the last solution.
Where that converges slowly and the task resembles a map, elimination takes over.
"""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints, mask, owners, totals
from qrl.core.compiled import hot_loop, kernel, unsigned, vectorised
from qrl.planning.backups import Backups, pair_value
from qrl.planning.elimination import Chain, Fill, eliminate
from qrl.trees.heap import signed

_MOST_SWEEPS = 800


class System(NamedTuple):
    states: Ints
    rows: Backups  # one pair for each of the states, which are renumbered
    leaks: Floats  # whether each can end the episode


class Solver:
    """It counts its work, in entries swept. `reach` bounds the steps over which an error adds up."""

    def __init__(self, fill: Fill | None, reach: float) -> None:
        self.fill, self.reach, self.work, self._lead = fill, reach, 0.0, 0
        self._cost = (
            np.inf if fill is None else 2 * (np.diff(fill.first_later) ** 2.0).sum() + 200 * len(fill.order) + 5e4
        )

    def solve(self, states: Ints, rows: Backups, x: Floats, start: Floats, bar: float, tolerance: float) -> bool:
        """Returns whether it succeeded. It need not finish where start · x is above the bar."""
        sweep = len(rows.target) + 5 * len(x)
        most = int(min(self._cost / sweep + 4, _MOST_SWEEPS))
        self.work += 6 * sweep
        if self.fill is None or self._lead > -10:
            sweeps = iterate(rows, x, start, bar, self.reach, tolerance, most)
            self.work, self._lead = self.work + sweeps * sweep, min(self._lead + (1 if sweeps < most else -2), 10)
            if self.fill is None or sweeps < most:
                return sweeps < most
        x[:], self.work = _eliminated(self.fill, states, rows), self.work + self._cost
        return True


def _eliminated(fill: Fill, states: Ints, rows: Backups) -> Floats:
    """The states that take no part come last, and lead nowhere."""
    size, count = len(fill.order), len(states)
    old, new = np.append(states, np.flatnonzero(~mask(states, size))), np.empty(size, np.int32)
    new[old] = np.arange(size)
    first, reward = np.full(size + 1, len(rows.target), np.int32), np.zeros(size)
    first[: count + 1], reward[:count] = rows.first_entry, rows.reward
    chain = Chain(first, rows.target.view(np.int32), rows.weight, reward, 1 - totals(owners(first), rows.weight, size))
    return eliminate(fill._replace(order=new[fill.order], rank=fill.rank[old]), chain)[:count]


@kernel
def follow(backups: Backups, leaks: Floats, chosen: Ints, sources: Ints) -> System:
    """Returns the equations of the states that the chosen pairs lead to."""
    place, count, entries = np.full(len(chosen), -1, np.int32), 0, 0
    states, path, cursor = (
        np.empty(len(chosen), np.uint32),
        np.empty(len(chosen), np.uint32),
        np.empty(len(chosen), np.uint32),
    )
    for source in sources:
        if place[source] != -1:
            continue
        depth, path[0], cursor[0], place[source] = 0, source, backups.first_entry[chosen[source]], -2
        while depth >= 0:
            state, entry = path[depth], cursor[depth]
            end = backups.first_entry[chosen[state] + 1]
            while entry != end and place[backups.target[entry]] != -1:
                entry = unsigned(entry + 1)
            if entry == end:
                states[count], place[state], count, depth = state, count, count + 1, depth - 1
                entries += signed(end - backups.first_entry[chosen[state]])
            else:
                cursor[depth], after, depth = entry, backups.target[entry], depth + 1
                path[depth], cursor[depth], place[after] = after, backups.first_entry[chosen[after]], -2

    first, own_leaks = np.zeros(count + 1, np.uint32), np.empty(count)
    rows, size = Backups(first, first, np.empty(entries, np.uint32), np.empty(entries), np.empty(count)), unsigned(0)
    for row in range(count):
        pair = chosen[states[row]]
        for entry in range(backups.first_entry[pair], backups.first_entry[pair + 1]):
            rows.target[size], rows.weight[size] = place[backups.target[entry]], backups.weight[entry]
            size = unsigned(size + 1)
        first[row + 1], rows.reward[row], own_leaks[row] = size, backups.reward[pair], leaks[pair]
    return System(states[:count], rows, own_leaks)


@kernel
def transposed(rows: Backups, start: Floats) -> Backups:
    """Returns the occupancy's equations, with the states in the opposite order."""
    count = len(start)
    first = np.zeros(count + 2, np.uint32)
    for after in rows.target:
        first[count + 1 - after] += 1
    for row in range(count):
        first[row + 2] += first[row + 1]
    target, weight, given = np.empty_like(rows.target), np.empty_like(rows.weight), np.empty(count)
    for row in range(count):
        given[count - 1 - row] = start[row]
        for entry in range(rows.first_entry[row], rows.first_entry[row + 1]):
            slot = unsigned(count - rows.target[entry])
            target[first[slot]], weight[first[slot]] = count - 1 - row, rows.weight[entry]
            first[slot] += 1
    return Backups(first[:-1], first[:-1], target, weight, given)


@kernel
def iterate(rows: Backups, x: Floats, start: Floats, bar: float, reach: float, tolerance: float, most: int) -> int:
    """Improves `x` in place. Returns the sweeps that it took, which are `most` or more if it failed.

    The error of start · x is taken to be `reach` times the greatest residual. It stops when that is within the
    tolerance, or when start · x is clearly above the `bar`.
    """
    count = len(x)
    free = Backups(rows.first_pair, rows.first_entry, rows.target, rows.weight, np.zeros(count))
    residual, shadow, direction, image, other = (
        np.empty(count),
        np.empty(count),
        np.zeros(count),
        np.zeros(count),
        np.empty(count),
    )
    sweeps, rho, alpha, omega = 0, 0.0, 1.0, 1.0
    while sweeps < most:
        if rho == 0 or omega == 0:  # at first, and after a breakdown
            _change(rows, x, residual)
            for row in range(count):
                x[row] -= residual[row]
            _change(rows, x, residual)
            for row in range(count):
                shadow[row] = residual[row] = -residual[row]
                direction[row] = image[row] = 0.0
            sweeps, rho, alpha, omega = sweeps + 2, 1.0, 1.0, 1.0
        error = reach * _greatest(residual)
        if error <= max(tolerance, _dot(start, x) - bar, 1e-14 * reach * _greatest(x)):
            return min(sweeps, most - 1)
        before, rho = rho, _dot(shadow, residual)
        beta = rho / before * alpha / omega
        for row in range(count):
            direction[row] = residual[row] + beta * (direction[row] - omega * image[row])
        _change(free, direction, image)
        alpha = rho / _dot(shadow, image)
        if not abs(alpha) < 1e15 or rho == 0:
            rho = 0.0
            continue
        for row in range(count):
            residual[row] -= alpha * image[row]
        _change(free, residual, other)
        omega, sweeps = _dot(other, residual) / (_dot(other, other) + 1e-300), sweeps + 2
        for row in range(count):
            x[row] += alpha * direction[row] + omega * residual[row]
            residual[row] -= omega * other[row]
    return sweeps


@hot_loop
def worst_trapped(system: System, x: Floats) -> float:
    """Returns the greatest `x` of a state from which the episode cannot end, or 0. It overwrites the leaks."""
    rows, leaks, has_changed = system.rows, system.leaks, True
    while has_changed:
        has_changed, worst = False, 0.0
        for row in range(len(x)):
            if leaks[row] == 0:
                for entry in range(rows.first_entry[row], rows.first_entry[row + 1]):
                    leaks[row] = max(leaks[row], leaks[rows.target[entry]])
                has_changed, worst = has_changed or leaks[row] > 0, max(worst, x[row])
    return worst


@hot_loop
def back_up(backups: Backups, x: Floats, q: Floats) -> None:
    for pair in range(len(q)):
        q[pair] = pair_value(backups, unsigned(pair), x)


@hot_loop
def _change(rows: Backups, x: Floats, change: Floats) -> None:
    """Fills in x minus what a Gauss-Seidel sweep makes of it."""
    for row in range(len(x)):
        change[row] = x[row]
    for row in range(len(x)):
        change[unsigned(row)] = pair_value(rows, unsigned(row), change)
    for row in range(len(x)):
        change[row] = x[row] - change[row]


@vectorised
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for row in range(len(one)):
        total += one[row] * other[row]
    return total


@hot_loop
def _greatest(numbers: Floats) -> float:
    greatest = 0.0
    for number in numbers:
        greatest = max(greatest, abs(number)) if number == number else np.inf
    return greatest
