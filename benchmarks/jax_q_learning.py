"""Q-learning as JAX users write it: scan over steps, vmap over seeds, and a key split each step."""

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.q_learning import ALPHA, EPSILON, PEER_STEPS
from benchmarks.timing import timed
from qrl.core.arrays import Floats
from qrl.core.mdp import MDP

SEEDS = 32


def learn(task: MDP) -> tuple[float, Floats]:
    rows, graph = task.outcomes(), task.graph
    slot = np.arange(len(rows.state)) - graph.first_outcome[graph.pair_of_outcome]
    shape = task.states, len(task.action_names), slot.max() + 1

    def padded(column: np.ndarray) -> jax.Array:
        table = np.zeros(shape, column.dtype)
        table[rows.state, rows.action, slot] = column
        return jnp.asarray(table)

    successor, reward, ends = padded(rows.successor), padded(rows.reward), padded(graph.ends)
    up_to, starts = padded(rows.probability).cumsum(axis=-1), jnp.asarray(np.flatnonzero(graph.starts))

    def step(carry: tuple, _: None) -> tuple[tuple, None]:
        q, state, key = carry
        key, exploring, choosing, moving, starting = jax.random.split(key, 5)
        wander = jax.random.randint(choosing, (), 0, shape[1])
        action = jnp.where(jax.random.uniform(exploring) < EPSILON, wander, q[state].argmax())
        outcome = state, action, (jax.random.uniform(moving) > up_to[state, action, :-1]).sum()
        target = reward[outcome] + task.discount * ~ends[outcome] * q[successor[outcome]].max()
        q = q.at[state, action].add(ALPHA * (target - q[state, action]))
        return (q, jnp.where(ends[outcome], jax.random.choice(starting, starts), successor[outcome]), key), None

    def run(key: jax.Array) -> jax.Array:
        return jax.lax.scan(step, (jnp.zeros(shape[:2]), starts[0], key), length=PEER_STEPS)[0][0]

    keys = jax.random.split(jax.random.key(0), SEEDS)
    compiled = jax.jit(jax.vmap(run)).lower(keys).compile()
    seconds, q = timed(lambda: compiled(keys).block_until_ready())
    return SEEDS * PEER_STEPS / seconds, np.asarray(q[0])
