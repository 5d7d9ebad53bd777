"""Q-learning's steps a second, against the loop of Gymnasium's tutorials. Needs no peer installed."""

import time
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np

import qrl
from benchmarks.timing import compile_seconds, heading, row, timed
from qrl.core.arrays import Floats
from qrl.core.mdp import MDP

ALPHA, EPSILON, PEER_STEPS = 0.2, 0.1, 300_000
LAKE = ["S" + "F" * 99, *["F" * 100] * 98, "F" * 99 + "G"]
TASKS = {
    "Taxi": {"id": "Taxi-v4"},
    "FrozenLake, 10,000 states": {
        "id": "FrozenLake-v1",
        "options": {"desc": LAKE, "success_rate": 0.8, "reward_schedule": (-1, -1, -1)},
    },
}

Peer = Callable[[MDP], tuple[float, Floats]]  # gives steps a second, and Q indexed [state, action]


def tutorial_loop(task: MDP) -> tuple[float, Floats]:
    simulator = gymnasium.make(task.source["id"], max_episode_steps=-1, **task.source["options"])
    q, rng = np.zeros((task.states, len(task.action_names))), np.random.default_rng(0)
    state, _ = simulator.reset(seed=0)
    began = time.perf_counter()
    for _ in range(PEER_STEPS):
        action = simulator.action_space.sample() if rng.random() < EPSILON else int(np.argmax(q[state]))
        after, reward, ended, _, _ = simulator.step(action)
        q[state, action] += ALPHA * (reward + task.discount * (not ended) * np.max(q[after]) - q[state, action])
        state = simulator.reset()[0] if ended else after
    return PEER_STEPS / (time.perf_counter() - began), q


def main(peers: dict[str, Peer]) -> None:
    learn = partial(qrl.learn, method="q_learning", alpha=ALPHA, alpha_decay=0, epsilon=EPSILON, progress=False)
    tiny = qrl.environment(kind="rooms", room_size=2)
    print(f"Compiling or loading the kernels: {compile_seconds(partial(learn, tiny, steps=10, seeds=1)):.1f} s")
    heading("Q-learning, steps a second, for the whole of qrl.learn", "Task", "qrl", "Peer", "Its speed", "Ratio")
    for name, keys in TASKS.items():
        task = qrl.environment(kind="gymnasium", **keys)
        speed = 10**8 / timed(partial(learn, task, steps=10**8, seeds=1), repeats=3)[0]
        ours = learn(task, steps=PEER_STEPS, seeds=1).q()
        for peer, loop in ({"Gymnasium loop": tutorial_loop} | peers).items():
            their_speed, theirs = max((loop(task) for _ in range(2)), key=lambda result: result[0])
            theirs = theirs[task.graph.state_of_pair, task.graph.action]
            np.testing.assert_allclose(np.abs(ours).mean(), np.abs(theirs).mean(), rtol=0.1)
            row(name, f"{speed:,.0f}", peer, f"{their_speed:,.0f}", f"{speed / their_speed:,.0f}×")

    task = qrl.environment(kind="rooms", rows=10, columns=10, slip=0.2, rough=0.3, discount=0.998)
    qrl.modify(task)
    began = time.process_time()
    learning = learn(task, steps=10**8, seeds=1).results.runs[0].curve["seconds"][-1]
    share = 1 - learning / (time.process_time() - began)
    print(f"\nSolving and scoring take {share:.0%} of the CPU time of 100 million steps at 10,180 states.")


if __name__ == "__main__":
    main({})
