import re

import numpy as np
import pandas as pd
import pytest

import qrl

HEADER = "state,action,reward,next_state,terminal\n"
FLAGGED = "state,action,reward,next_state,terminal,truncated\n"


def log(write, text, **settings):
    return qrl.environment(kind="log", path=write("log.csv", text), **{"discount": 1} | settings)


def test_the_model_is_the_counts_and_an_action_never_taken_is_not_offered(write):
    task = log(write, HEADER + "a,try,-1,a,0\n" * 3 + "a,try,-1,b,0\nb,pay,-2,z,1\n")
    assert qrl.solve(task).start_value == pytest.approx(-6)
    assert (task.tries.tolist(), task.graph.pairs) == ([4, 1], 2)
    assert "5 logged rows" in task.estimated


def test_where_a_log_merely_stops_nothing_has_ended(write):
    task = log(write, HEADER + "a,far,-10,z,1\na,near,-1,b,0\nb,on,-1,c,0\n")
    assert qrl.solve(task).start_value == -10
    assert "from which nothing is logged" in task.remarks[0]
    assert task.start_value(qrl.evaluate(task, {"a": "near", "b": "on"})) == pytest.approx(-12)
    assert qrl.solve(log(write, "s,a,r,sp,truncated\na,far,-10,z,0\na,near,-1,b,1\n")).start_value == -10


def test_a_loss_counts_though_the_episode_was_cut_off_after_it(write):
    steps = "port,sail,8,sold,1,0\n" + "port,sail,-40,adrift,0,1\n" + "port,truck,5,sold,1,0\n"
    task = log(write, FLAGGED + steps * 40)
    assert qrl.solve(task).q.tolist() == [-16, 5]
    advice = qrl.recommend(task)
    assert advice.policy.query("probability > 0")["action"].tolist() == ["truck"]
    assert (advice.value, advice.behaviour_value) == pytest.approx((5, -9))


def shift(steps, last="1"):
    return "on,work,2,on,0\n" * (steps - 1) + f"on,work,2,on,{last}\n"


def test_done_at_a_time_limit_is_no_ending(write):
    text = HEADER + shift(4) * 3 + "on,work,2,on,0\non,quit,7,off,1\n"
    task = log(write, text, discount=0.8)
    assert qrl.solve(task).start_value == pytest.approx(10)
    assert "time limit" in task.remarks[0]
    both = FLAGGED + ("on,work,2,on,0,0\n" * 3 + "on,work,2,on,1,1\n") * 2
    assert qrl.solve(log(write, both, discount=0.8)).start_value == pytest.approx(10)
    unnamed = HEADER + ("on,work,2,on,0\n" * 9 + "on,work,2,,1\n") * 5
    assert qrl.solve(log(write, unnamed, discount=0.8)).start_value == pytest.approx(10)
    lumped = unnamed.replace(",,1", ",over,1") + "on,quit,7,over,1\n"
    assert qrl.solve(log(write, lumped, discount=0.8)).q == pytest.approx([10, 7])


def test_resets_are_found_in_two_logs_that_were_joined(write):
    lap = "a,go,1,b,0\nb,go,2,z,1\n"
    one = "z,go,0,a,0\n".join([lap] * 10)
    assert qrl.solve(log(write, HEADER + one + one, discount=0.5)).start_value == 2


def test_endings_by_chance_stay_endings_and_a_doubtful_one_is_refused(write):
    lengths = np.random.default_rng(0).geometric(0.2, 300)
    assert qrl.solve(log(write, HEADER + "".join(map(shift, lengths)))).start_value == pytest.approx(2 * lengths.mean())
    with pytest.raises(qrl.InputError, match=r"line 3: .*time limit\? Add a column truncated"):
        log(write, HEADER + shift(2))


def recorded(mode, episodes=400):
    """FrozenLake with a short time limit, as a vector environment hands out its steps, and as they really were."""
    from gymnasium import make_vec

    simulator = make_vec("FrozenLake-v1", 1, "sync", {"autoreset_mode": mode}, max_episode_steps=6)
    rng, (state, _), rows, real, over = np.random.default_rng(0), simulator.reset(seed=0), [], [], False
    while episodes:
        action = rng.integers(4, size=1)
        after, reward, ends, cut, info = simulator.step(action)
        rows.append([state[0], action[0], reward[0] - (not over), after[0], ends[0], cut[0]])
        real += [] if over else [[*rows[-1][:3], info.get("final_obs", after)[0], *rows[-1][4:]]]
        state, over, episodes = after, mode == "NextStep" and (ends[0] or cut[0]), episodes - (ends[0] or cut[0])
    frames = (pd.DataFrame(steps, columns=FLAGGED.strip().split(",")) for steps in (rows, real))
    return [qrl.environment(kind="log", data=frame, discount=0.9) for frame in frames]


def test_a_vector_environments_reset_is_no_step():
    given, real = recorded("NextStep")
    assert qrl.solve(given).start_value == pytest.approx(qrl.solve(real).start_value)
    assert "resets" in given.remarks[0]


def test_a_reset_within_the_last_step_is_not_its_successor(write):
    given, real = recorded("SameStep")

    def moves(task):
        names, rows = np.array(task.state_names), task.outcomes()
        return {*zip(names[rows.state[~rows.ends]], names[rows.successor[~rows.ends]], strict=True)}

    assert {after for _, after in moves(given) - moves(real)} <= {"(not logged)"}
    laps = "gate,in,9,yard,0,0\nyard,wait,-1,yard,0,0\nyard,wait,-1,gate,0,1\n" * 2
    assert qrl.solve(log(write, FLAGGED + laps, discount=0.5)).start_value == pytest.approx(8)


def test_rows_that_may_or_may_not_be_resets_are_refused(write):
    with pytest.raises(qrl.InputError, match=r"line 3: .*vector environment's resets"):
        log(write, HEADER + "a,x,1,b,1\nb,x,0,c,0\nc,x,1,d,1\n")


def test_numbers_as_numpy_saves_them(tmp_path):
    np.savetxt(path := tmp_path / "log.csv", [[0, 0, 3, 1, 0], [1, 0, 4, 2, 1]], delimiter=",")
    task = qrl.environment(kind="log", path=path, columns=HEADER.strip().split(","), discount=0.5)
    assert (qrl.solve(task).start_value, task.state_names) == (5, ["0", "1", "2"])


@pytest.mark.parametrize(
    ("header", "hint"),
    [
        ("where,action,reward,then,new_state", "{state: ..., next_state: 'new_state'}"),
        ("row_x,row_y,action,reward,next_x,next_y", "{state: ...}"),
        ("x,y,action,reward,next_x,next_y", "{state: ['x', 'y']}"),
        ('{"state":0,"action":1,"reward":2,"next_state":3}', "qrl reads rows as CSV"),
    ],
)
def test_a_mapping_is_suggested_only_where_the_names_support_it(write, header, hint):
    with pytest.raises(qrl.InputError, match=re.escape(hint)):
        log(write, header + "\n")


def test_episodes_begin_where_they_did_in_the_log(write):
    in_order = log(write, HEADER + "a,x,0,b,0\nb,x,1,,1\n" * 3 + "b,x,1,,1\n")
    shuffled = log(write, "episode,step,s,a,r,sp\n1,1,b,x,1,z\n2,0,b,x,1,z\n1,0,a,x,0,b\n")
    assert dict(zip(in_order.state_names, in_order.start, strict=True)) == {"a": 0.75, "b": 0.25, "(end)": 0}
    assert dict(zip(shuffled.state_names, shuffled.start, strict=True)) == {"a": 0.5, "b": 0.5, "z": 0}


def test_numbers_that_pandas_wrote_as_floats_are_the_same_states(write):
    frame = pd.DataFrame({"s": [0, 1], "a": 0, "r": [1, 2], "sp": [1, None], "done": [False, True]})
    assert qrl.solve(log(write, frame.to_csv())).start_value == 3
    assert qrl.solve(qrl.environment(kind="log", data=frame, discount=1)).start_value == 3
