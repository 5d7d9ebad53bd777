import numpy as np
import pandas as pd
import pytest

import qrl
from qrl.analysis.held_out import HeldOut, halves

HEADER = "state,action,reward,next_state,terminal\n"


def log(write, text, **settings):
    return qrl.environment(kind="log", path=write("log.csv", text), **{"discount": 1} | settings)


def test_the_model_is_the_counts_and_an_action_never_taken_is_not_offered(write):
    task = log(write, HEADER + "a,try,-1,a,0\n" * 3 + "a,try,-1,b,0\nb,pay,-2,z,1\n")
    assert qrl.solve(task).start_value == pytest.approx(-6)
    assert (task.tries.tolist(), task.graph.pairs) == ([4, 1], 2)
    assert "5 logged steps" in task.estimated


def test_where_a_log_merely_stops_nothing_has_ended(write):
    task = log(write, HEADER + "a,far,-10,z,1\na,near,-1,b,0\nb,on,-1,c,0\n")
    assert qrl.solve(task).start_value == -10
    assert "2 steps" in task.remarks[0]
    assert qrl.solve(log(write, "s,a,r,sp,truncated\na,far,-10,z,0\na,near,-1,b,1\n")).start_value == -10


def test_episodes_begin_where_they_did_in_the_log(write):
    in_order = log(write, HEADER + "a,x,0,b,0\nb,x,1,,1\n" * 3 + "b,x,1,,1\n")
    shuffled = log(write, "episode,step,s,a,r,sp\n1,1,b,x,1,z\n2,0,b,x,1,z\n1,0,a,x,0,b\n")
    assert dict(zip(in_order.state_names, in_order.start, strict=True)) == {"a": 0.75, "b": 0.25, "(end)": 0}
    assert dict(zip(shuffled.state_names, shuffled.start, strict=True)) == {"a": 0.5, "b": 0.5, "z": 0}


def test_numbers_that_pandas_wrote_as_floats_are_the_same_states(write):
    frame = pd.DataFrame({"s": [0, 1], "a": 0, "r": [1, 2], "sp": [1, None], "done": [False, True]})
    assert qrl.solve(log(write, frame.to_csv())).start_value == 3
    assert qrl.solve(qrl.environment(kind="log", data=frame, discount=1)).start_value == 3


def bandit(means, pulls):
    rng = np.random.default_rng(0)
    state, action = np.divmod(np.arange(200 * len(means)).repeat(pulls), len(means))
    steps = {"s": state, "a": action, "r": rng.normal(np.array(means)[action]), "sp": "end", "done": 1}
    return qrl.environment(kind="log", data=pd.DataFrame(steps))


def test_held_out_steps_expose_a_lucky_optimum_and_confirm_a_real_one():
    noise, signal = bandit([0] * 5, 4), bandit([0, 3], 20)
    assert qrl.solve(noise).start_value > 0.5
    assert abs(HeldOut.of(noise).plan) < 0.15
    assert (HeldOut.of(signal).plan, HeldOut.of(signal).behaviour) == pytest.approx((3, 1.5), abs=0.06)


def test_the_halves_share_no_step_but_a_states_only_one(write):
    task = log(write, HEADER + "a,x,0,b,0\nb,x,1,z,1\n" + "a,y,1,z,1\n" * 4, horizon=2)
    first, second = halves(task, np.random.default_rng(0))
    assert (first + second - task.counts).tolist() == [0, 0, 1] * 2
    assert HeldOut.of(task).plan == 1


def test_the_report_gives_counts_and_held_out_values(tmp_path):
    page = qrl.report(bandit([0, 3], 20), path=tmp_path).read_text()
    assert all(words in page for words in ("estimated optimal value", "held-out half", "Logged steps with it"))
    assert pd.read_csv(tmp_path / "log" / "states.csv")["count"].dropna().tolist() == [20] * 200
    facts = pd.read_csv(tmp_path / "environments.csv").iloc[0]
    assert (facts.optimum, round(facts.held_out_value), round(2 * facts.behaviour_value)) == ("estimate", 3, 3)
