import random
from collections import Counter

import numpy as np
import pytest

import qrl
from qrl.agents.baselines.independent_q import chase
from qrl.core.graph import REDRAW
from qrl.environments.pursuit import pursuit_of

COUNTING = {"discount": 1, "rewards": {"step": -1, "capture": -1, "collision": -1, "penalty": -1}}
STEPS = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0), "stay": (0, 0)}


def test_the_published_values_on_eleven_by_eleven():
    rules = {"size": 11, "prey_stays": 0.8, "moves_first": "predators", "rewards": {"step": 0, "capture": 10}}
    task = qrl.environment(kind="pursuit", discount=0.8, **rules)
    wandering = qrl.evaluate(task)[task.find([(5, 5), (3, 1), (1, 1)], "")]
    assert wandering == pytest.approx([0.0057241414, 0.1819507639, 1.1945854778], abs=1e-8)
    optimal = qrl.solve(task.with_discount(0.9)).values[task.find([*((x, 0) for x in range(1, 6)), (5, 5)], "")]
    assert optimal.round(3).tolist() == [10, 8.780, 7.839, 6.997, 6.251, 3.883]


def test_one_predators_capture_times():
    task = qrl.environment(kind="pursuit", **COUNTING)
    on_the_reports_rewards = qrl.solve(qrl.environment(kind="pursuit", discount=0.9)).policy
    chasing = np.append(chase(pursuit_of(task).offsets), -1)
    policies = (qrl.solve(task).policy, on_the_reports_rewards, chasing, None)
    cycles = [-task.start_value(qrl.evaluate(task, policy)) for policy in policies]
    assert cycles == pytest.approx([8.61714, 8.61728, 10.02843, 469.6805], abs=1e-5, rel=1e-7)


def test_a_prey_that_rescales_its_remaining_moves():
    task = qrl.environment(kind="pursuit", prey_blocked="rescales", **COUNTING)
    assert set(task.probability.round(9)) == {0.2, 0.25, 1}
    assert -qrl.solve(task).start_value == pytest.approx(8.573, abs=5e-4)


def test_the_reports_update_on_leaving_the_zone_adds_the_discount():
    task = qrl.environment(kind="pursuit", size=7, discount=0.9)
    keys = {"method": "independent_q", "zone": 1, "alpha": 1, "epsilon": 1, "leave_zone_reward": -7, "steps": 20_000}
    least = [qrl.learn(task, leave_zone_update=update, seeds=1, **keys).q().min() for update in ("ending", "report")]
    assert least == pytest.approx([-7, -6.1])


@pytest.mark.parametrize(("capture", "cycles"), [("same_cell", 6.14506), ("supported", 12.51267)])
def test_two_predators_capture_times(capture, cycles):
    task = qrl.environment(kind="pursuit", predators=2, capture=capture, **COUNTING)
    assert -qrl.solve(task).start_value == pytest.approx(cycles, abs=1e-5)


class Torus:
    """The rules once more, in absolute coordinates."""

    def __init__(self, size, supported):
        self.size, self.supported, self.random = size, supported, random.Random(0)

    def scatter(self):
        self.prey, *self.predators = self.random.sample([(x, y) for x in range(self.size) for y in range(self.size)], 3)
        self.flee()

    def moved(self, cell, step):
        return (cell[0] + step[0]) % self.size, (cell[1] + step[1]) % self.size

    def around_prey(self):
        return [self.moved(self.prey, step) for step in STEPS.values() if step != (0, 0)]

    def flee(self):
        if self.random.random() >= 0.2:
            self.prey = self.random.choice([cell for cell in self.around_prey() if cell not in self.predators])

    def cycle(self, moves):
        support = all(cell in self.around_prey() for cell in self.predators)
        self.predators = [self.moved(cell, STEPS[move]) for cell, move in zip(self.predators, moves, strict=True)]
        if self.predators[0] == self.predators[1]:
            return "scattered", -1
        if self.prey in self.predators:
            return ("captured", 1) if support or not self.supported else ("scattered", -0.2)
        self.flee()
        return self.seen(), -0.1

    def seen(self):
        half = self.size // 2
        offsets = [
            [(a - b + half) % self.size - half for a, b in zip(cell, self.prey, strict=True)] for cell in self.predators
        ]
        return "".join(f"({x},{y})" for x, y in offsets)


@pytest.mark.parametrize("capture", ["same_cell", "supported"])
def test_the_model_matches_a_plain_simulator(capture):
    task = qrl.environment(kind="pursuit", size=4, predators=2, capture=capture)
    names, rows = [*task.state_names, "scattered"], task.outcomes()
    assert names[REDRAW] == "scattered"
    model = {
        (names[s], a, names[after], r): p for s, a, after, p, r in zip(*(c.tolist() for c in rows[:5]), strict=True)
    }
    torus, starts, seen = Torus(4, capture == "supported"), Counter(), Counter()
    for _ in range(150_000):
        torus.scatter()
        state, action = torus.seen(), torus.random.randrange(25)
        starts[state] += 1
        seen[state, action, *torus.cycle(task.action_names[action].split("+"))] += 1

    assert set(seen) <= set(model)
    tries = Counter()
    for key, count in seen.items():
        tries[key[:2]] += count
    misfit = sum((seen[key] - tries[key[:2]] * p) ** 2 / (tries[key[:2]] * p) for key, p in model.items())
    assert misfit == pytest.approx(len(model) - len(tries), rel=0.05)  # chi-squared, against its degrees of freedom
    expected = 150_000 * task.start[:-1]
    assert ((np.array([starts[name] for name in names[:-2]]) - expected) ** 2 / expected).mean() < 1.3
