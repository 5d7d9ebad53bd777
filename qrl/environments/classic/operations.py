"""Tasks of operations research, which never end."""

from math import comb

from qrl.environments.classic.base import Choices, ClassicTask, State


class Inventory(ClassicTask):
    """Probes many actions with noisy outcomes that lie close in value: how much to order for a store of `size` items.

    An order costs 4, and 2 an item. Each item in stock costs 0.25 a day, and sells for 5. The day's
    demand is binomial, with a mean of a quarter of the store. After Puterman, 1994, section 3.2.
    """

    description = "A store that orders stock against random demand"
    variables, sizes = ("stock",), (2, 12, 200)

    def extent(self) -> tuple[int, int]:
        return self.size + 1, (self.size + 1) ** 3 // 4

    def starts(self) -> list[State]:
        return [(stock,) for stock in range(self.size + 1)]

    def outcomes(self, state: State) -> Choices:
        return {f"order {order}": self._day(state[0] + order, order) for order in range(self.size - state[0] + 1)}

    def _day(self, stock: int, order: int) -> list[tuple[float, State, float]]:
        most, cost = self.size // 2, 4 * (order > 0) + 2 * order + 0.25 * stock
        sales = [(comb(most, demand) / 2**most, min(demand, stock)) for demand in range(most + 1)]
        return [(chance, (stock - sold,), 5 * sold - cost) for chance, sold in sales]


class Queues(ClassicTask):
    """Probes rarely visited states and a delayed effect: which of two queues, each of up to `size` jobs, to serve.

    In a step a job joins each with chance 0.25. One in the first costs 1 a step and is served with
    chance 0.8; one in the second costs 4 and is served with chance 0.5. A job that finds its queue full is
    lost. With no limit, serving the greater cost × rate is optimal (the cµ rule; Cox and Smith, 1961).
    """

    description = "One server that chooses between two queues, where a waiting job costs 1 or 4 a period"
    in_costs = True
    variables, sizes = ("first", "second"), (1, 8, 400)

    def extent(self) -> tuple[int, int]:
        return (self.size + 1) ** 2, 16 * (self.size + 1) ** 2

    def starts(self) -> list[State]:
        return [(first, second) for first in range(self.size + 1) for second in range(self.size + 1)]

    def outcomes(self, state: State) -> Choices:
        return {"serve first": self._step(state, (0.8, 0)), "serve second": self._step(state, (0, 0.5))}

    def _step(self, state: State, rates: tuple[float, float]) -> list[tuple[float, State, float]]:
        first, second = (
            [
                (served * joined, min(max(length - leaves, 0) + joins, self.size))
                for leaves, served in enumerate((1 - rate, rate))
                for joins, joined in enumerate((0.75, 0.25))
            ]
            for length, rate in zip(state, rates, strict=True)
        )
        return [(p * q, (a, b), -state[0] - 4 * state[1]) for p, a in first for q, b in second]
