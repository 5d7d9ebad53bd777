"""Two textbook inventories, as rules."""

from collections import namedtuple

from scipy.stats import poisson

import qrl


def lost_sales(lead_time, penalty, room, largest_order=12, **settings):
    """Zipkin (2008): Poisson(5) demand and a holding cost of 1. `room` bounds what is on hand and on order."""
    stock = namedtuple("Stock", ["on_hand", *(f"due_in_{days}" for days in range(1, lead_time))])
    chances = poisson.pmf(range(60), 5).tolist()
    days = []  # for each stock on hand: the chance of each remainder, and the mean reward with it
    for on_hand in range(room + 1):
        sold_out = sum(chances[on_hand:])
        lost = sum(units * chance for units, chance in enumerate(chances[on_hand:])) / sold_out
        days.append(
            [
                (sold_out, 0, -penalty * lost),
                *((chances[on_hand - left], left, -left) for left in range(1, on_hand + 1)),
            ]
        )

    def outcomes(state):
        def after(order):
            arriving, *later = *state[1:], order
            return [(chance, stock(left + arriving, *later), reward) for chance, left, reward in days[state[0]]]

        return {order: after(order) for order in range(min(largest_order, room - sum(state)) + 1)}

    start = stock(*[0] * lead_time)
    return qrl.environment(kind="python", function=outcomes, starts=[start], **{"criterion": "average"} | settings)


def backorders(mean, lowest=-20, highest=80, **settings):
    """Zheng and Federgruen (1991): holding costs 1, a backorder 9 and an order 64. Orders arrive at once."""
    chances = poisson.pmf(range(4 * mean), mean).tolist()

    def period(level, paid):
        left = [level - demand for demand in range(len(chances))]
        return [(p, max(each, lowest), -paid - max(each, -9 * each)) for p, each in zip(chances, left, strict=True)]

    def outcomes(stock):
        orders = {f"up to {level}": period(level, 64) for level in range(max(stock + 1, 0), highest + 1)}
        return {"no order": period(stock, 0)} | orders

    return qrl.environment(kind="python", function=outcomes, starts=[0], **{"criterion": "average"} | settings)
