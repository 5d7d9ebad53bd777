from pathlib import Path

import numpy as np
import pytest

import qrl
from qrl.agents.common.counts import counts_of
from qrl.agents.qualitative.tabular.memory import Changes
from qrl.reporting.comparison import comparison

MINE = {
    "method": "python",
    "path": Path(__file__).parents[2] / "docs/examples/expected_sarsa.py",
    "class": "ExpectedSarsa",
}
TWO_DOORS = "....#....\n.........\n....#....\n.........\n....#...G"
LEARNERS = [
    *({"method": name} for name in ("q_learning", "q_lambda", "dyna_q", "psrl", "mbie_eb", "options")),
    {"method": "prioritized_sweeping", "initial_value": "optimistic"},
    *({"knows": knows} for knows in ("graph", "nothing", "observations")),
    {"method": "q_learning", "merge": {"clusters": 100}},
    MINE,
]


@pytest.mark.parametrize("settings", LEARNERS, ids=str)
def test_a_learner_begins_where_it_ended_though_all_states_have_new_numbers(grid, settings):
    runs = qrl.learn(grid(TWO_DOORS), seeds=1, steps=3000 if "knows" in settings else 30_000, **settings)
    later = qrl.learn(grid("#" + TWO_DOORS[1:]), after=runs, steps=2000)
    # Options keep their ways, and take a few steps to work out what those are worth.
    assert later.results.scores[0, 5 if settings.get("method") == "options" else 0] > 0.9
    assert later.summary.final_score[0] > 0.9


@pytest.mark.parametrize("knows", ["graph", "nothing", "observations"])
@pytest.mark.parametrize(
    "change",
    [
        {"text": TWO_DOORS, "goal": [0, 0]},
        {"text": TWO_DOORS.replace("\n.........\n....#...G", "\n....#....\n....#...G")},
        {"text": TWO_DOORS, "rough": 0.4},
    ],
    ids=["moved goal", "closed door", "changed rewards"],
)
def test_qualitative_solves_a_changed_task(grid, knows, change):
    runs = qrl.learn(grid(TWO_DOORS, slip=0.1), knows=knows, seeds=1, steps=2500)
    assert qrl.learn(grid(**change, slip=0.1), after=runs, seeds=2, steps=2500).summary.solved[0] == 2


def test_it_finds_a_gain_that_lies_off_its_old_path(grid):
    plan = "S.....G\n.#####.\n.~~~~~."
    runs = qrl.learn(grid(plan, legend={"~": -5}, step_reward=-2), knows="nothing", seeds=3, steps=5000)
    later = qrl.learn(grid(plan, legend={"~": 1.9}, step_reward=-2), after=runs, steps=1000)
    assert later.results.scores[:, 0].max() < 0.9
    assert later.summary.solved[0] == 3


def test_after_a_moved_goal_a_warm_start_is_clearly_sooner():
    first, moved = (qrl.environment(kind="rooms", room_size=6, slip=0.2, goal=goal) for goal in (None, [1, 1]))
    warm = qrl.learn(moved, after=qrl.learn(first, knows="nothing", seeds=1, steps=3300), seeds=12, steps=4000).results
    from_scratch = qrl.learn(moved, knows="nothing", seeds=12, steps=3300).results
    assert [claim.sign for claim in comparison(warm, from_scratch)] == [1]


def test_changes_of_probabilities_and_of_rewards_are_told_apart():
    def counts(successors, rewards):
        state = np.arange(4).repeat(30)
        return counts_of(4, 1, state, 0 * state, np.repeat(rewards, 30), np.repeat(successors, 30), state < 0)

    changes = Changes.between(counts([1, 2, 3, 0], [1.0, 1, 1, 1]).listed, counts([1, 0, 3, 0], [1.0, 1, 2, 1]), 1.0)
    assert changes.moves.tolist() == [False, True, False, False]
    assert changes.rewards.tolist() == [False, False, True, False]


def test_the_tuned_settings_carry_on_through_a_chain(grid):
    runs = qrl.learn(grid(TWO_DOORS), method="q_learning", alpha=[0.001, 1.0], seeds=1, tuning_seeds=1, steps=5000)
    for _ in range(2):
        runs = qrl.learn(grid(TWO_DOORS), method="q_learning", after=runs, steps=10)
        assert (runs.settings["alpha"], runs.results.scores[0, 0]) == (1.0, 1.0)


HOOKED = """
import numpy as np

class Hooked:
    def __init__(self, task, rng):
        self.q = np.zeros((task.states, task.actions))
    def act(self, state, legal):
        return legal[0]
    def observe(self, state, action, reward, next_state, next_legal):
        self.q[state, 1] = 1
    def action_values(self):
        return self.q
    def carry_over(self, earlier, states, actions):
        self.q[states >= 0] = 2 * earlier.q[states[states >= 0]][:, actions]
"""


def test_a_users_class_needs_a_hook_only_for_new_states(grid, write):
    short, long = grid("#S.G"), grid(".S.G")
    with pytest.raises(qrl.InputError, match="needs a method carry_over"):
        qrl.learn(long, after=qrl.learn(short, seeds=1, steps=10, **MINE))
    hooked = {"method": "python", "path": write("hooked.py", HOOKED), "class": "Hooked"}
    later = qrl.learn(long, after=qrl.learn(short, seeds=1, steps=10, **hooked), steps=1).policy()
    assert later.q[later.action == "right"].tolist() == [0, 1, 2]


def test_mistakes_are_refused(grid):
    runs = qrl.learn(grid(TWO_DOORS), method="q_learning", seeds=1, steps=10)
    for task, settings, why in [
        (runs.task, {"method": "sarsa"}, "method: a warm start keeps the earlier settings"),
        (runs.task, {"alpha": 0.1}, "alpha: a warm start keeps the earlier settings"),
        (qrl.environment(kind="hanoi"), {}, "nothing carries over"),
        (qrl.environment(kind="gymnasium", id="CartPole-v1"), {}, "both tasks need a table"),
    ]:
        with pytest.raises(qrl.InputError, match=why):
            qrl.learn(task, after=runs, **settings)
