import gymnasium
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import qrl
from qrl.analysis.risk import Risk
from tests.inventories import lost_sales
from tests.logs import chain, draw_log, nearly
from tests.workflow.driver import visible_text

MACHINE = """state,action,next_state,probability,cost
new,run,new,0.5,0
new,run,worn,0.5,0
worn,run,worn,1,3
worn,mend,new,1,4
"""


@pytest.fixture
def machine(write):
    return qrl.environment(kind="table", path=write("machine.csv", MACHINE), start="new", criterion="average")


class Predictor:
    def predict(self, state):
        return "mend" if state == "worn" else "run"


@pytest.mark.parametrize(
    "policy",
    [
        lambda state: "mend" if state == "worn" else "run",
        lambda state, legal: legal[-1],
        {"new": "run", "worn": "mend"},
        pd.DataFrame({"state": ["new", "worn"], "action": ["run", "mend"]}),
        Predictor(),
        [0, 1],
    ],
)
def test_every_form_of_one_policy_has_its_value(machine, policy):
    result = qrl.assess(machine, policy)
    assert [result.value, result.low, result.high, result.score] == pytest.approx([-4 / 3] * 3 + [1])
    assert qrl.evaluate(machine, policy) == pytest.approx([-4 / 3] * 2)


def test_a_function_may_give_probabilities_but_not_draw_them(machine):
    mixed = qrl.assess(machine, lambda state: {"run": 0.5, "mend": 0.5} if state == "worn" else "run")
    assert mixed.value == pytest.approx(-3.5 / 2)
    rng = np.random.default_rng(0)
    with pytest.raises(qrl.InputError, match="two answers"):
        qrl.assess(machine, lambda state, legal: legal[rng.integers(len(legal))])


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda state: "mend", "'mend' is not among the legal actions of state 'new', which are run"),
        ({"new": "run"}, "no state 'worn'"),
        (lambda state: 1 / 0, "ZeroDivisionError"),
        ("run", "should be a function"),
    ],
)
def test_a_wrong_policy_is_told_why(machine, policy, message):
    with pytest.raises(qrl.InputError, match=message):
        qrl.assess(machine, policy)


def test_it_need_not_cover_what_it_never_reaches():
    task = qrl.environment(kind="hanoi", disks=2, discount=1)
    best, state, lookup = qrl.solve(task).policy, int(task.start.argmax()), {}
    while best[state] >= 0:
        lookup[task.state_names[state]] = task.action_names[best[state]]
        state = task.graph.successor[task.graph.pair_of(np.array([state]), np.array([best[state]]))[0]]
    assert len(lookup) == 3 and qrl.assess(task, lookup).value == -3


def test_a_function_sees_the_time_of_a_horizon(write):
    task = qrl.environment(kind="table", path=write("machine.csv", MACHINE), start="worn", horizon=3, discount=1)
    assert qrl.assess(task, lambda state, time: "mend" if (state, time) == ("worn", 1) else "run").value == -7


def test_a_classifier_is_given_the_variables():
    task = qrl.environment(kind="gymnasium", id="Taxi-v4")
    optimum, acting = qrl.solve(task), ~task.graph.terminal
    fitted = DecisionTreeClassifier().fit(pd.DataFrame(task.variables)[acting], np.array(optimum.policy)[acting])
    assert qrl.assess(task, fitted).value == pytest.approx(6.32746431)


def test_a_function_speaks_as_gymnasium_does_on_a_table_and_live():
    lake = {"kind": "gymnasium", "id": "FrozenLake-v1", "discount": 1}
    best = qrl.solve(qrl.environment(**lake | {"discount": 0.99})).policy.tolist()
    exact = qrl.assess(qrl.environment(**lake, horizon=100), best.__getitem__)
    live = qrl.assess(qrl.environment(**lake, live=True, episodes=600), best.__getitem__)
    assert live.low < exact.value < live.high and len(live.returns) == 600
    assert exact.returns.mean() == pytest.approx(exact.value, abs=0.015) and {*exact.returns} == {0, 1}


def test_an_agent_is_assessed_on_the_table_of_its_simulator(tmp_path):
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    agent, (seen, _) = qrl.agent(env.observation_space, env.action_space, seed=0), env.reset(seed=0)
    for _ in range(1500):
        after, reward, ended, cut, _ = env.step(action := agent.act(seen))
        agent.observe(seen, action, reward, after, ended, cut)
        seen = env.reset()[0] if ended or cut else after
    task = qrl.environment(kind="gymnasium", id="FrozenLake-v1", options={"is_slippery": False})
    agent.save(tmp_path / "agent.npz")
    saved = qrl.learn(task, method="fixed", path=tmp_path / "agent.npz")
    assert qrl.assess(task, agent).value == saved.value == pytest.approx(0.99**5)


def test_a_lookup_file_may_name_variables(write):
    task = lost_sales(2, 4, 20)
    rows = "".join(f"{on_hand};{4 * (on_hand <= 8)}\r\n" for on_hand in range(21))
    path = write("rule.csv", f"\ufeffOn_hand;Action\r\n{rows}")
    expected = qrl.assess(task, lambda stock: 4 * (stock.on_hand <= 8)).value
    assert qrl.learn(task, method="fixed", path=path).value == pytest.approx(expected)


def test_the_best_candidate_of_a_fixed_policy_is_taken(write):
    path = write("rule.py", "def policy(stock, level):\n    return max(level - sum(stock), 0)\n")
    found = qrl.learn(lost_sales(2, 4, 20, 20), method="fixed", path=path, options={"level": [*range(13, 20)]})
    assert found.summary.tuned[0] == "level: 16" and found.summary.final_cost[0] == pytest.approx(4.639, abs=1e-3)


def test_risk_by_hand():
    assert Risk.of(np.arange(1.0, 101), high_is_bad=False) == (5, 50, 95, 3)
    assert Risk.of(np.arange(1.0, 101), high_is_bad=True).mean_of_worst_5_percent == 98
    assert Risk.of(np.array([-np.inf, 1, 2]), high_is_bad=False).mean_of_worst_5_percent == -np.inf


def test_a_geometric_wait_has_its_percentiles():
    rows = {"wait": [(0.1, "over", -1), (0.9, "on", -1)]}
    task = qrl.environment(kind="python", function=lambda s: rows if s == "on" else {}, starts=["on"], discount=1)
    assert Risk.of(-qrl.assess(task).returns, True)[:3] == pytest.approx((1, 7, 29), abs=1)


@pytest.mark.parametrize("criterion", ["discounted", "average"])
def test_the_losses_add_up_to_the_gap(tmp_path, criterion):
    task = lost_sales(2, 4, 16, criterion=criterion, tree=False)
    today = qrl.assess(task, lambda stock: min(max(14 - sum(stock), 0), 12), name="today")
    text = visible_text(qrl.report(today, path=tmp_path))
    lost = pd.read_csv(tmp_path / "python" / "losses_by_choice.csv")["loss"]
    assert lost.sum() == pytest.approx(qrl.solve(task).start_value - today.value) and lost.is_monotonic_decreasing
    assert "The best policy costs" in text
    assert today.returns.mean() == pytest.approx(today.value, rel=0.01)


def test_on_a_log_the_interval_covers_the_truth():
    truth, covered = chain(3, 2), 0
    for seed in range(40):
        log = draw_log(truth, nearly(truth, truth.graph.action == 1, 0.6), 200, seed, noise=1.0)
        result = qrl.assess(qrl.environment(kind="log", data=log, discount=1), lambda state: 0)
        covered += result.low <= 3 <= result.high
        assert result.high - result.low < 1.3
    assert covered >= 36


def test_a_log_says_where_it_cannot_tell(tmp_path):
    rows = [("ill", "rest", 1, "weak"), ("weak", "rest", 1, "well"), ("ill", "work", 0, "well")] * 40
    task = qrl.environment(kind="log", data=pd.DataFrame(rows, columns=["state", "action", "reward", "next_state"]))
    known, bold = (qrl.assess(task, {"ill": "rest", "weak": action}, name=action) for action in ("rest", "work"))
    assert bold.high - bold.low > known.high - known.low + 0.9
    text = visible_text(qrl.report(known, bold, path=tmp_path))
    assert "in 1 state it does what the log never tried" in text and "Where the log cannot tell" in text
    assert "step" not in text.lower()
